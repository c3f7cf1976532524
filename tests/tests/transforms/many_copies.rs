//! What is worked out once for many copies must give each the same as it would get alone.

use ir_clone::inline::{InlineOptions, inline_call, inline_calls};
use ir_clone::{Budget, Cloner, ValueMap, clone_function};
use ir_core::prelude::*;
use ir_core::{MdId, MdKind};
use ir_tests::checked::*;

/// Cases that meet in a wide phi: by themselves, in pairs of parallel edges, and through a loop with two entries.
fn wide_switch(cases: usize) -> String {
    let repeat = |part: &dyn Fn(usize) -> String| (0..cases).map(part).collect::<String>();
    let targets = repeat(&|n| format!("i32 {n}, label %case{n}  i32 -{}, label %join\n", n + 1));
    let blocks = repeat(&|n| match n % 4 {
        0 => format!("case{n}: br label %join\n"),
        1 => format!("case{n}: br i1 %c, label %join, label %case{}\n", n + 1),
        2 => format!("case{n}: br i1 %c, label %case{}, label %join\n", n - 1),
        _ => format!("case{n}: br i1 %c, label %case{}, label %join\n", n - 3),
    });
    let entries = repeat(&|n| format!(", [ {n}, %case{n} ], [ -1, %entry ]"));
    let constants = [0, 1, 2, 3, 38, 39, -7, 5000].map(|n| n.to_string());
    let calls: String =
        constants.iter().map(String::as_str).chain(["%x"]).map(|x| format!("call i32 @f(i32 {x}, i1 %c)\n")).collect();
    format!(
        "define i32 @f(i32 %x, i1 %c) {{ entry: switch i32 %x, label %other [ {targets} ] {blocks}
           other: br label %join
           join: %r = phi i32 [ 77, %other ]{entries}  store volatile i32 %r, ptr null  ret i32 %r }}
         define void @g(i32 %x, i1 %c) {{ {calls} ret void }}"
    )
}

#[test]
fn a_wide_switch_and_phi_are_pruned_as_for_one_call() {
    // The second has too many blocks for the tables of a copy to be dense.
    for cases in [40, 2400] {
        let (mut alone, options) = (read(&wide_switch(cases)), InlineOptions::new());
        let (mut together, g) = (alone.clone(), named(&alone, "g"));
        let calls: Vec<_> = alone.function(g).insts_of::<Call>().map(|(call, _)| (g, call)).collect();
        calls.iter().for_each(|&(g, call)| _ = inline_call(&mut alone, g, call, &options).unwrap());
        let report = inline_calls(&mut together, calls, &options, None, &mut Budget::new(&alone));

        assert_eq!((report.inlined, checked(&together)), (9, alone.to_string()));
        let stored = [
            "store volatile i32 0,",
            "[ 1, %case1 ], [ 2, %case2 ]",
            "store volatile i32 -1,",
            "store volatile i32 77,",
        ];
        assert_in_order(&text_of(&together, "g"), &stored);
    }
}

#[test]
fn a_terminator_that_many_phis_name_gets_a_block_of_its_own() {
    let phis: String = (0..100).map(|n| format!("%p{n} = phi i32 [ {n}, %entry ]\n")).collect();
    let mut module = read(&format!(
        "define void @f(i1 %c) {{ br i1 %c, label %a, label %b  a: ret void  b: ret void }}
         define i32 @g(i1 %c) {{ entry: call void @f(i1 %c)  call void @f(i1 %c)  br label %end  end: {phis} ret i32 %p7 }}"
    ));
    let g = named(&module, "g");
    let calls: Vec<_> = module.function(g).insts_of::<Call>().map(|(call, _)| call).collect();
    let sources = calls.into_iter().map(|call| {
        inline_call(&mut module, g, call, &InlineOptions::new()).unwrap();
        checked(&module);
        module.function(g).insts_of::<Phi>().next().unwrap().1.incoming[0].block
    });
    let [first, second] = sources.collect::<Vec<_>>()[..] else { panic!() };
    assert_eq!(first, second);
}

#[test]
fn a_node_that_copies_have_shared_is_renewed_once_it_reaches_something_new() {
    let mut module =
        read("declare void @into()  define void @f() { ret void, !note !0 }  !0 = !{!1}  !1 = !{!2}  !2 = !{}");
    let (f, into) = (named(&module, "f"), named(&module, "into"));
    let note = |module: &Module, function: FunctionId| -> MdId {
        let function = module.function(function);
        function.attachment(function.insts().next().unwrap(), "note").unwrap()
    };
    let note_of_copy = |module: &mut Module| {
        let copy = clone_function(module, f, "").unwrap().function;
        note(module, copy)
    };
    let root = note(&module, f);
    let leaf = std::iter::successors(Some(root), |&node| module.node(node).children().next()).last().unwrap();
    assert_eq!([note_of_copy(&mut module), note_of_copy(&mut module)], [root; 2]);

    let (mut map, distinct) = (ValueMap::new(f, into), module.distinct_node(MdKind::Tuple, &[]));
    map.insert_node(leaf, distinct);
    Cloner::new().clone_function_into(&mut module, &mut map).unwrap();
    assert_ne!(note(&module, into), root);

    module.edit_node(leaf, |fields| fields.push(distinct.into()));
    assert_ne!(note_of_copy(&mut module), root);
}

#[test]
fn a_long_set_of_attributes_answers_as_a_short_one_does() {
    for count in [1, 100] {
        let strings: String = (0..count).map(|n| format!(r#""key{n}"="{n}" "#)).collect();
        let mut module = read(&format!("declare void @f() cold {strings} memory(read)  declare void @key100()"));
        let list = module.global(named(&module, "f")).attrs;
        let set = module.attrs(list, AttrSlot::Function);
        assert_eq!(
            ["key0", "key100", "other"].map(|key| set.string(key).map(|value| value.to_string())),
            [Some("0".into()), None, None]
        );
        assert_eq!(
            (set.get(AttrKind::Cold), set.memory().overall()),
            (Some(&AttrKind::Cold.into()), ir_core::Access::Read)
        );

        let list = module.without_attr(list, AttrSlot::Function, "key0");
        let list = module.without_attr(list, AttrSlot::Function, AttrKind::Cold);
        let set = module.attrs(list, AttrSlot::Function);
        assert_eq!((set.as_slice().len(), set.string("key0"), set.has(AttrKind::Cold)), (count, None, false));
    }
}
