//! The call graph and its components.

use ir_core::analysis::CallGraph;
use ir_core::prelude::*;
use ir_tests::graphs::seeded;
use proptest::prelude::*;

#[test]
fn aliases_are_followed_and_pointers_are_noted() {
    let module = Module::parse(
        r#"@other = alias void (), ptr @leaf
           @picked = ifunc void (), ptr @resolve
           define void @leaf() { call void asm "", ""()  ret void }
           define ptr @resolve() { ret ptr @leaf }
           define void @by_alias() { call void @other()  call i8 @leaf(i8 1)  ret void }
           define void @by_pointer(ptr %p) { call void %p()  ret void }
           define void @by_ifunc() { call void @picked()  ret void }"#,
    )
    .unwrap();
    let (graph, all) = (CallGraph::new(&module), module.definitions());
    assert!(graph.callers(all[0]).eq([all[2]]) && graph.callees(all[2]).eq([all[0]]));
    assert!(all.iter().map(|&id| graph.has_unknown_callee(id)).eq([false, false, false, true, true]));
    assert_eq!(graph.bottom_up().count(), 5);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn components_are_the_cycles_with_callees_first(calls in prop::collection::vec((0..8usize, 0..8usize), 0..16)) {
        let mut module = Module::new();
        let signature = module.function_type(TypeId::VOID, &[]);
        let ids: Vec<_> = (0..8).map(|_| module.add_function("", signature).unwrap()).collect();
        let graph = CallGraph::of_calls(calls.iter().map(|&(from, to)| (ids[from], ids[to])));
        let mut leads = [[false; 8]; 8];
        calls.iter().for_each(|&(from, to)| leads[from][to] = true);
        for (via, from, to) in (0..512).map(|step| (step / 64, step / 8 % 8, step % 8)) {
            leads[from][to] |= leads[from][via] && leads[via][to];
        }
        for (from, to) in (0..64).map(|step| (step / 8, step % 8)) {
            let [Some(caller), Some(callee)] = [from, to].map(|node| graph.component(ids[node])) else { continue };
            prop_assert_eq!(caller == callee, from == to || leads[from][to] && leads[to][from]);
            prop_assert!(!leads[from][to] || callee <= caller);
            prop_assert_eq!(graph.is_recursive(ids[from]), leads[from][from]);
            prop_assert!(graph.bottom_up().nth(caller).unwrap().contains(&ids[from]));
        }
    }
}
