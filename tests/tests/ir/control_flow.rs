//! Conditions and loops in the middle of a block, splitting edges, positions, and the canonical forms of loops.

use ir_core::analysis::{Cfg, PostDomTree};
use ir_core::attachments::BranchWeights;
use ir_core::prelude::*;
use ir_core::{Edge, Use};
use ir_tests::checked::{assert_holds, assert_in_order, checked, named, read};
use ir_tests::graphs::{add_graph, any_graph, seeded};
use ir_tests::regions::analyse;
use proptest::prelude::*;

fn inst(function: &FunctionMut<'_>, name: &str) -> InstId {
    function.find_value(name).and_then(Value::as_inst).unwrap()
}

#[test]
fn a_condition_keeps_allocas_in_the_entry_and_mends_phis() {
    let mut module = read(
        "define i8 @f(i1 %c, i8 %x) { entry: %y = add i8 %x, 1  %slot = alloca i8  br label %end  end: %r = phi i8 [ %y, %entry ]  ret i8 %r }",
    );
    let mut function = module.edit(named(&module, "f"));
    let (&[c, x], y) = (function.params().try_into().unwrap(), inst(&function, "y"));
    let mut builder = function.at(Position::before(y));
    let chosen = builder.if_then_else(
        c,
        BranchWeights::new([3, 1]),
        |it| it.mul(x, 2i8),
        |it| it.if_then(c, None, |_| Value::from(x)),
    );
    let only = builder.if_then_else(c, None, |it| it.unreachable(), |it| it.sub(x, 1i8));
    let nothing = builder.if_then_else(c, None, |it| it.fence(AtomicOrdering::Acquire), |_| {});
    builder.set_operand(y, 0, chosen.unwrap());
    builder.set_operand(y, 1, only.unwrap());

    assert_eq!(nothing, None);
    assert_in_order(
        &checked(&module),
        &["%slot = alloca i8\n  br i1 %c", "!prof", "mul", "phi i8", "unreachable", "sub", "%y = add", "i32 3, i32 1"],
    );
}

#[test]
fn a_condition_can_be_built_in_a_function_that_is_not_finished() {
    let mut module = Module::new();
    let signature = module.function_type(TypeId::VOID, &[TypeId::I1, TypeId::PTR, TypeId::I32]);
    let id = module.add_function("f", signature).unwrap();
    let mut function = module.edit(id);
    let (entry, &[c, p, n]) = (function.append_block("entry"), function.params().try_into().unwrap());
    let mut builder = function.at(Position::End(entry));
    builder.if_then(c, None, |builder| builder.counted_loop(n, |builder, index| builder.store(index, p)));
    builder.ret(None);
    assert_in_order(
        &checked(&module),
        &["br i1 %0", "icmp ne i32 %2, 0", "phi i32 [ 0,", "store", "add nuw", "ret void"],
    );
}

#[test]
fn split_critical_edges_keep_phis_weights_and_the_id_of_a_loop() {
    let mut module = read(
        r#"define i8 @f(i8 %x, ptr %to) {
        entry:
          switch i8 %x, label %loop [ i8 0, label %end  i8 1, label %end ], !prof !{!"branch_weights", i32 1, i32 2, i32 3}
        loop:
          %more = icmp ne i8 %x, 7
          br i1 %more, label %loop, label %jump, !llvm.loop !0
        jump:
          indirectbr ptr %to, [label %end, label %loop]
        end:
          %r = phi i8 [ 1, %entry ], [ 1, %entry ], [ 2, %jump ]
          ret i8 %r
        }
        !0 = distinct !{!0}"#,
    );
    let mut function = module.edit(named(&module, "f"));
    assert_eq!(function.split_critical_edges().len(), 4);
    assert!(function.split_critical_edges().is_empty());
    let (_, loops) = analyse(&function);
    let latches = loops.latches(&function, loops.iter().next().unwrap());
    let has_id = |&latch: &BlockId| function.attachment(function.terminator(latch).unwrap(), "llvm.loop").is_some();
    assert_eq!(latches.iter().filter(|latch| has_id(latch)).count(), 1);
    assert_holds(&checked(&module), &["i32 1, i32 2, i32 3"]);
}

const INVOKES: &str = "
declare i32 @personality(...)
declare i8 @g()
define i8 @f(i1 %c) personality ptr @personality {
entry:
  %a = invoke i8 @g() to label %second unwind label %pad
second:
  %b = invoke i8 @g() to label %third unwind label %pad
third:
  %d = invoke i8 @g() to label %end unwind label %pad
pad:
  %known = phi i8 [ 0, %entry ], [ %a, %second ], [ %b, %third ]
  %caught = landingpad { ptr, i32 } cleanup
  br i1 %c, label %end, label %throw
throw:
  resume { ptr, i32 } %caught
end:
  %r = phi i8 [ %d, %third ], [ %known, %pad ]
  ret i8 %r
}";

#[test]
fn the_predecessors_of_a_landing_pad_get_pads_of_their_own() {
    let mut module = read(INVOKES);
    let mut function = module.edit(named(&module, "f"));
    let [entry, second, pad] = ["entry", "second", "pad"].map(|name| function.find_block(name).unwrap());
    let new = function.split_predecessors(pad, &[entry, second], "early").unwrap();
    assert_eq!(function.predecessors(new).count(), 2);
    let parts = [
        "early:",
        "%known.ph = phi i8 [ 0, %entry ], [ %a, %second ]",
        "landingpad",
        "pad.others:",
        "landingpad",
        "pad:",
        "= phi { ptr, i32 }",
    ];
    assert_in_order(&checked(&module), &parts);
}

const CATCHES: &str = r#"
target triple = "x86_64-pc-windows-msvc"
declare i32 @__CxxFrameHandler3(...)
declare i8 @g()
define i8 @f() personality ptr @__CxxFrameHandler3 {
entry:
  %a = invoke i8 @g() to label %second unwind label %inner
second:
  %b = invoke i8 @g() to label %third unwind label %inner
third:
  %c = invoke i8 @g() to label %end unwind label %outer
inner:
  %first = phi i8 [ 0, %entry ], [ %a, %second ]
  %switch = catchswitch within none [label %handler] unwind label %outer
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %end
outer:
  %later = phi i8 [ %first, %inner ], [ %b, %third ]
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
end:
  %r = phi i8 [ %c, %third ], [ %first, %handler ]
  ret i8 %r
}"#;

#[test]
fn a_refused_split_changes_nothing() {
    let mut module = read(CATCHES);
    let before = checked(&module);
    let mut function = module.edit(named(&module, "f"));
    let [third, outer] = ["third", "outer"].map(|name| function.find_block(name).unwrap());
    assert_eq!(function.split_predecessors(outer, &[third], ""), Err(EditError::UnsplittableEdge));
    assert_eq!(
        function.split_edge(Edge { terminator: inst(&function, "c"), index: 1 }, ""),
        Err(EditError::UnsplittableEdge)
    );
    assert_eq!(checked(&module), before);
}

/// Puts a `freeze` after each definition of an `i8`, and another before each use.
fn freeze_everywhere(text: &str) -> String {
    let mut module = read(text);
    let mut function = module.edit(named(&module, "f"));
    for value in function.insts().filter(|&inst| function.type_of(inst) == TypeId::I8).collect::<Vec<_>>() {
        let uses: Vec<Use> = function.uses(value).collect();
        for &site in &uses {
            let position = function.position_before_use(site).unwrap();
            let frozen = function.at(position).freeze(value);
            function.set_use(site, frozen);
        }
        let position = function.position_after_def(value).unwrap();
        function.at(position).freeze(value);
    }
    checked(&module)
}

#[test]
fn there_is_room_after_each_definition_and_before_each_use() {
    assert_eq!(freeze_everywhere(INVOKES).matches("freeze").count(), 10);
    let text = freeze_everywhere(CATCHES);
    assert_eq!((text.matches("freeze").count(), text.matches("cleanuppad").count()), (12, 2), "{text}");
    let parallel = "define i8 @f(i8 %x) {
        a: %y = add i8 %x, 1  switch i8 %x, label %b [ i8 0, label %b  i8 1, label %b ]
        b: %r = phi i8 [ %y, %a ], [ %y, %a ], [ %y, %a ]  %s = phi i8 [ 1, %a ], [ 1, %a ], [ 1, %a ]  ret i8 %r }";
    assert_eq!(freeze_everywhere(parallel).matches("freeze i8 %y").count(), 4);
}

#[test]
fn there_is_no_room_between_a_musttail_call_and_its_return() {
    let mut module = read("define i8 @f() { %x = musttail call i8 @f()  ret i8 %x }");
    let mut function = module.edit(named(&module, "f"));
    let call = inst(&function, "x");
    let site = function.uses(call).next().unwrap();
    assert_eq!((function.position_after_def(call), function.position_before_use(site)), (None, None));
}

#[test]
fn a_value_is_invariant_in_the_loops_that_do_not_define_it() {
    let module = read(
        "define void @f(i1 %c, i8 %x) {
         entry: br label %outer
         outer: %a = add i8 %x, 1  br label %inner
         inner: %b = add i8 %a, 1  br i1 %c, label %inner, label %outer
         }",
    );
    let function = module.function(named(&module, "f"));
    let (_, loops) = analyse(&function);
    let [a, b] = ["a", "b"].map(|name| function.find_value(name).unwrap().as_inst().unwrap());
    let facts = |id| {
        [
            loops.is_invariant(&function, id, a),
            loops.is_invariant(&function, id, b),
            loops.has_invariant_operands(&function, id, b),
        ]
    };
    assert_eq!(loops.iter().map(facts).collect::<Vec<_>>(), [[false; 3], [true, false, true]]);
}

/// Gives each block a result, and each block that it immediately dominates a use of that.
fn add_values(function: &mut FunctionMut<'_>) {
    let (tree, _) = analyse(function);
    let mut results = ir_core::SideTable::<BlockId, InstId>::new();
    for block in tree.preorder() {
        let above = tree.idom(block).and_then(|idom| results.get(idom).copied());
        let mut builder = function.at(Position::Start(block));
        results.insert(block, if let Some(above) = above { builder.freeze(above) } else { builder.freeze(1) });
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn loops_get_their_canonical_form_and_the_analyses_stay_right(graph in any_graph(24)) {
        let mut module = Module::new();
        let (id, _) = add_graph(&mut module, "f", &graph);
        let mut function = module.edit(id);
        add_values(&mut function);
        let (mut tree, mut loops) = analyse(&function);
        let inner_first: Vec<_> = loops.iter().collect::<Vec<_>>().into_iter().rev().collect();
        for &id in &inner_first {
            let preheader = function.ensure_preheader(id, &mut tree, &mut loops).unwrap();
            function.form_dedicated_exits(id, &mut tree, &mut loops).unwrap();
            prop_assert_eq!(loops.preheader(&function, id), Some(preheader));
            for exit in loops.exit_blocks(&function, id) {
                prop_assert!(function.predecessors(exit).all(|from| loops.contains(id, from)));
            }
            prop_assert_eq!(&(tree.clone(), loops.clone()), &analyse(&function));
        }
        inner_first.iter().for_each(|&id| function.form_lcssa(&tree, loops.blocks(id)));
        for id in inner_first {
            let uses = loops.blocks(id).flat_map(|block| function.block_insts(block)).flat_map(|inst| function.uses(inst));
            prop_assert!(uses.filter_map(|site| function.use_block(site)).all(|block| loops.contains(id, block)));
        }
        checked(&module);
    }

    #[test]
    fn a_block_post_dominates_those_that_reach_no_return_without_it(graph in any_graph(12)) {
        let mut module = Module::new();
        let (id, blocks) = add_graph(&mut module, "f", &graph);
        let cfg = Cfg::new(&module.function(id));
        let tree = PostDomTree::new(&cfg);
        let reaching_without = |cut: Option<BlockId>| {
            let mut found: Vec<BlockId> = blocks.iter().copied().filter(|&it| cfg.successors(it).is_empty() && Some(it) != cut).collect();
            while let Some(&next) = found.iter().flat_map(|&it| cfg.predecessors(it)).find(|&&it| Some(it) != cut && !found.contains(&it)) {
                found.push(next);
            }
            found
        };
        // With an endless loop, the answer depends on which of its blocks stands for the end.
        if reaching_without(None).len() == blocks.len() {
            for &later in &blocks {
                let free = reaching_without(Some(later));
                prop_assert!(blocks.iter().all(|&earlier| tree.post_dominates(later, earlier) != free.contains(&earlier)));
            }
        }
        prop_assert_eq!(tree.preorder().count(), blocks.len());
    }
}
