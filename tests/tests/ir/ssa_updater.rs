//! The SSA updater, against walks through the graph.

use std::collections::{BTreeMap, BTreeSet};

use ir_core::analysis::SsaUpdater;
use ir_core::prelude::*;
use ir_tests::graphs::{Graph, add_graph, any_graph, seeded};
use proptest::collection::vec;
use proptest::prelude::*;

/// The values other than phis that a set of phis takes in.
fn inputs(function: FunctionRef<'_>, phis: &BTreeSet<InstId>) -> BTreeSet<Value> {
    let operands = phis.iter().flat_map(|&phi| function.body().inst(phi).operands());
    operands.filter(|value| value.as_inst().is_none_or(|inst| !phis.contains(&inst))).collect()
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn each_use_sees_the_last_definition_through_no_needless_phi(graph in any_graph(14), roles in vec(0..8i32, 14)) {
        let mut module = Module::new();
        let (id, blocks) = add_graph(&mut module, "f", &graph);
        let mut function = module.edit(id);
        let mut updater = SsaUpdater::new(TypeId::I32, "v");
        let mut defined = BTreeMap::new();
        for (&block, &role) in blocks.iter().zip(&roles).filter(|(_, role)| **role < 3) {
            defined.insert(block, function.module_mut().const_int(TypeId::I32, role));
            updater.define(block, defined[&block]);
        }
        let asked = blocks.iter().zip(&roles).filter(|(_, role)| **role % 2 == 0);
        let answers: BTreeMap<BlockId, Value> = asked.map(|(&block, _)| (block, updater.value_at_start(&mut function, block))).collect();

        // Every state that a run can be in: a block, the variable, and what each phi holds.
        let poison = function.module_mut().const_poison(TypeId::I32);
        let (mut seen, mut pending) = (BTreeSet::new(), vec![(blocks[0], poison, BTreeMap::<Value, Value>::new())]);
        while let Some(state) = pending.pop().filter(|_| seen.len() < 2000) {
            let (block, variable, phis) = state.clone();
            if !seen.insert(state) {
                continue;
            }
            let read = |value: Value| phis.get(&value).copied().unwrap_or(value);
            prop_assert!(answers.get(&block).is_none_or(|&answer| read(answer) == variable));
            for to in function.successors(block) {
                let mut next = phis.clone();
                next.extend(function.phis(to).map(|(id, phi)| (Value::from(id), read(phi.value_from(block).unwrap()))));
                pending.push((to, defined.get(&block).copied().unwrap_or(variable), next));
            }
        }

        let phis = updater.inserted_phis();
        for &phi in phis {
            prop_assert_eq!(function.inst(phi).operand_count(), function.predecessors(function.block_of(phi)).count());
            prop_assert!(function.is_used(phi) || answers.values().any(|&answer| answer == phi));
        }
        for subset in 1..1u32 << phis.len() {
            let subset = phis.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1).map(|(_, &phi)| phi).collect();
            prop_assert!(inputs(function.view(), &subset).len() > 1, "{subset:?} only pass one value round");
        }
    }
}

#[test]
fn thousands_of_variables_each_search_only_their_own_diamond() {
    const DIAMONDS: usize = 20_000;
    let diamond = |top: usize| [vec![top + 1, top + 2], vec![top + 3], vec![top + 3]];
    let graph: Graph = (0..DIAMONDS).flat_map(|number| diamond(3 * number)).chain([Vec::new()]).collect();
    let mut module = Module::new();
    let (id, blocks) = add_graph(&mut module, "f", &graph);
    let (one, two) = (module.const_int(TypeId::I32, 1), module.const_int(TypeId::I32, 2));
    let mut function = module.edit(id);
    for top in (0..DIAMONDS).map(|number| 3 * number) {
        let mut updater = SsaUpdater::new(TypeId::I32, "");
        updater.define(blocks[top], one);
        updater.define(blocks[top + 1], two);
        updater.value_at_start(&mut function, blocks[top + 3]);
        assert_eq!(updater.inserted_phis().len(), 1);
    }

    // And one variable through them all needs no stack.
    let mut updater = SsaUpdater::new(TypeId::I32, "");
    (0..DIAMONDS).for_each(|number| updater.define(blocks[3 * number + 1], two));
    updater.value_at_end(&mut function, blocks[3 * DIAMONDS]);
    assert_eq!(updater.inserted_phis().len(), DIAMONDS);
}

#[test]
#[should_panic(expected = "every definition before asking")]
fn a_late_definition_is_caught() {
    let mut module = Module::new();
    let (id, blocks) = add_graph(&mut module, "f", &vec![vec![1], vec![]]);
    let mut updater = SsaUpdater::new(TypeId::I32, "");
    let value = updater.value_at_start(&mut module.edit(id), blocks[1]);
    updater.define(blocks[0], value);
}

#[test]
fn in_the_block_of_a_definition_a_use_sees_it_only_if_it_comes_later() {
    let mut module = Module::parse(
        "declare void @llvm.note(metadata)
         define void @f(i32 %x) {
         entry:\n  br label %loop
         loop:
           %early = freeze i32 %x
           call void @llvm.note(metadata i32 %x)
           %next = add i32 %x, 1
           %late = freeze i32 %x
           call void @llvm.note(metadata i32 %x)
           br label %loop
         }",
    )
    .unwrap();
    let mut function = module.edit(module.definitions()[0]);
    let [x, next] = ["x", "next"].map(|name| function.find_value(name).unwrap());
    let mut updater = SsaUpdater::new(TypeId::I32, "now");
    updater.define(function.entry(), x);
    updater.define(function.last_block().unwrap(), next);
    updater.rewrite_uses(&mut function, x);
    let expected = "
  %now = phi i32 [ %x, %entry ], [ %next, %loop ]
  %early = freeze i32 %now
  call void @llvm.note(metadata i32 %now)
  %next = add i32 %now, 1
  %late = freeze i32 %next
  call void @llvm.note(metadata i32 %next)
";
    assert!(module.to_string().contains(expected), "{module}");
}

#[test]
fn many_uses_around_a_definition_in_one_block_need_no_square() {
    const USES: usize = 40_000;
    let uses = "freeze i8 %x\n".repeat(USES);
    let text = format!("define void @f(i8 %x) {{ br label %b  b: {uses} %y = add i8 %x, 1\n {uses} ret void }}");
    let mut module = Module::parse(text).unwrap();
    let mut function = module.edit(module.definitions()[0]);
    let [x, y] = ["x", "y"].map(|name| function.find_value(name).unwrap());
    let block = function.find_block("b").unwrap();
    let mut updater = SsaUpdater::new(TypeId::I8, "");
    updater.define(function.entry(), x);
    updater.define(block, y);
    updater.rewrite_uses(&mut function, x);
    let used: Vec<_> = function.block_insts(block).filter_map(|inst| function.inst(inst).operand(0)).collect();
    assert!(used == [vec![x; USES + 1], vec![y; USES]].concat());
}
