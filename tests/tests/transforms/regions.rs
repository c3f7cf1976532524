//! Copying blocks, edges and loops: what is renewed, what is refused, and what debug info sees.

use std::fmt::Write;

use ir_clone::Budget;
use ir_clone::region::{PeelOptions, RegionError, SourceAtoms, Span, declared_scopes, peel_innermost_loops, peel_loop};
use ir_clone::{CloneError, Cloner, Unmapped, ValueMap};
use ir_core::prelude::*;
use ir_tests::case_text;
use ir_tests::checked::assert_holds;
use ir_tests::regions::*;

fn parse(text: &str) -> Module {
    let module = Module::parse(text).unwrap();
    ir_core::verify(&module).unwrap();
    module
}

/// The text of a module that must be valid.
#[track_caller]
fn checked(module: &Module) -> String {
    ir_core::verify(module).unwrap_or_else(|errors| panic!("{errors}\n{module}"));
    module.to_string()
}

/// `@f`, with some code before, in and after a loop.
fn looping(before: &str, inside: &str, after: &str, rest: &str) -> Module {
    parse(&format!(
        "define void @f(i1 %c, i32 %n) personality ptr null {{
         entry:\n{before}\nbr label %loop
         loop:\n{inside}\nbr i1 %c, label %loop, label %done
         done:\n{after}\nret void
         }}
         declare void @g()
         declare void @use(...)\n{rest}"
    ))
}

fn peel(module: &mut Module) -> Result<(), RegionError> {
    let header = block(module, "loop");
    peel_loop(&mut edit_f(module), header, &PeelOptions::new(), &mut Budget::of_size(u64::MAX)).map(drop)
}

fn copy_loop(module: &mut Module) -> Result<(), RegionError> {
    let (header, condition) = (block(module, "loop"), edit_f(module).params()[0]);
    clone_loop(module, header, condition.into()).map(drop)
}

fn copy_edge(module: &mut Module) -> Result<(), RegionError> {
    duplicate_block(module, "entry", "loop").map(drop)
}

type Transform = fn(&mut Module) -> Result<(), RegionError>;
const TRANSFORMS: [Transform; 3] = [peel, copy_loop, copy_edge];

#[track_caller]
fn assert_refused(module: &Module, transform: Transform, variant: &str) {
    let mut after = module.clone();
    let error = transform(&mut after).unwrap_err();
    assert!(format!("{error:?}").starts_with(variant), "{error:?}");
    assert_eq!(after.to_string(), module.to_string());
}

#[test]
fn what_cannot_be_copied_or_merged_is_refused() {
    let coroutine = "declare token @llvm.coro.save(ptr)\ndeclare i8 @llvm.coro.suspend(token, i1)";
    for (inside, after, variant) in [
        ("call void @g() noduplicate", "", "NoDuplicate"),
        ("call void @g() convergent", "", "Convergent"),
        ("%t = call token @llvm.coro.save(ptr null)", "call i8 @llvm.coro.suspend(token %t, i1 false)", "Unmergeable"),
        ("%e = alloca swifterror ptr", "store ptr null, ptr %e", "Unmergeable"),
    ] {
        TRANSFORMS
            .into_iter()
            .for_each(|transform| assert_refused(&looping("", inside, after, coroutine), transform, variant));
    }
    let contained = "%t = call token @llvm.coro.save(ptr null)\ncall i8 @llvm.coro.suspend(token %t, i1 false)";
    for transform in TRANSFORMS {
        let mut module = looping("", contained, "", coroutine);
        transform(&mut module).unwrap();
        assert_eq!(checked(&module).matches("= call token").count(), 2);
    }
}

#[test]
fn a_block_that_is_jumped_to_by_address_is_refused() {
    let module = parse(
        "define void @f(i1 %c, ptr %to) {
         entry: indirectbr ptr blockaddress(@f, %loop), [label %loop]
         loop: br i1 %c, label %loop, label %done
         done: ret void
         }",
    );
    TRANSFORMS.into_iter().for_each(|transform| assert_refused(&module, transform, "AddressTaken"));

    let mut only_shown = looping("", "call void (...) @use(ptr blockaddress(@f, %loop))", "", "");
    peel(&mut only_shown).unwrap();
    assert_eq!(checked(&only_shown).matches("blockaddress(@f, %loop)").count(), 2);
}

#[test]
fn a_loop_that_starts_at_a_pad_can_only_be_peeled() {
    let mut module = parse(
        "define i32 @f(i1 %c) personality ptr null {
         entry: invoke void @g() to label %never unwind label %loop
         loop:
           %tries = phi i32 [ 0, %entry ], [ %next, %loop ]
           %caught = landingpad { ptr, i32 } cleanup
           %next = add i32 %tries, 1
           invoke void @g() to label %done unwind label %loop
         done: ret i32 %next
         never: ret i32 0
         }
         declare void @g()",
    );
    assert_refused(&module, copy_loop, "ExceptionPad");
    assert_refused(&module, copy_edge, "ExceptionPad");
    peel(&mut module).unwrap();
    assert_holds(
        &checked(&module),
        &["unwind label %loop.peel", "phi i32 [ %next, %loop ], [ %next.peel, %loop.peel ]"],
    );
}

#[test]
fn the_result_of_an_invoke_leaves_by_its_normal_edge() {
    for transform in [peel, copy_loop] {
        let mut module = parse(
            "define i32 @f(i1 %c) personality ptr null {
             entry: br label %loop
             loop: %got = invoke i32 @g() to label %done unwind label %retry
             retry:
               landingpad { ptr, i32 } cleanup
               br i1 %c, label %loop, label %failed
             done: ret i32 %got
             failed: ret i32 0
             }
             declare i32 @g()",
        );
        transform(&mut module).unwrap();
        assert_holds(&checked(&module), &["ret i32 %got.lcssa"]);
    }
}

#[test]
fn a_token_pad_that_is_used_keeps_its_one_invoke() {
    let with_pad = |user: &str| {
        parse(&format!(
            "define void @f() personality ptr null {{
             entry: br label %loop
             loop: invoke void @g() to label %loop unwind label %pad
             pad: %t = landingpad token cleanup\n{user}\nret void
             }}
             declare void @g()"
        ))
    };
    assert_refused(&with_pad("call void @g() [ \"site\"(token %t) ]"), peel, "Unmergeable");
    let mut unused = with_pad("");
    peel(&mut unused).unwrap();
    assert_eq!(checked(&unused).matches("unwind label %pad").count(), 2);
}

#[test]
fn bad_requests_are_refused() {
    let module = looping("", "%late = icmp eq i32 %n, 0", "", "");
    fn guarded_by(module: &mut Module, name: &str) -> Result<(), RegionError> {
        let (header, condition) = (block(module, "loop"), edit_f(module).find_value(name).unwrap());
        clone_loop(module, header, condition).map(drop)
    }
    assert_refused(&module, |module| guarded_by(module, "late"), "BadCondition");
    assert_refused(&module, |module| guarded_by(module, "n"), "BadCondition");
    assert_refused(&module, |module| duplicate_block(module, "loop", "done").map(drop), "OnlyEdge");
    let (mut function, [header, done]) = (module.clone(), ["loop", "done"].map(|name| block(&module, name)));
    let mut function = edit_f(&mut function);
    assert_eq!(
        peel_loop(&mut function, done, &PeelOptions::new(), &mut Budget::of_size(u64::MAX)),
        Err(RegionError::NotAHeader(done))
    );
    assert_eq!(
        peel_loop(&mut function, header, &PeelOptions::new().count(usize::MAX), &mut Budget::of_size(u64::MAX)),
        Err(RegionError::TooLarge)
    );
    let mut budget = Budget::new(&module);
    let refusal = peel_loop(&mut function, header, &PeelOptions::new().count(1_000_000), &mut budget);
    assert_eq!((refusal, budget), (Err(ir_clone::Limit::Budget.into()), Budget::new(&module)));
    let (edge, ret) = (function.edges_to(header).next().unwrap(), function.terminator(done).unwrap());
    assert_eq!(duplicate(function.module_mut(), edge, ret).unwrap_err(), RegionError::BadStop(ret));

    let tail = "define void @f(i1 %c, i32 %n) {
        entry: br i1 %c, label %loop, label %loop
        loop: musttail call void @f(i1 %c, i32 %n)\n ret void\n}";
    assert_refused(&parse(tail), copy_edge, "Inseparable");
}

#[test]
fn a_convergent_call_stays_after_its_join() {
    assert_refused(
        &parse(&case_text("convergent_join")),
        |module| duplicate_block(module, "left", "join").map(drop),
        "Convergent",
    );
}

#[test]
fn the_guard_keeps_what_a_preheader_cannot_share() {
    let before = "%slot = alloca i32\ncall void @g() noduplicate\n%step = add i32 %n, 1";
    let mut module = looping(before, "store i32 %step, ptr %slot", "call void (...) @use(i32 %step)", "");
    copy_loop(&mut module).unwrap();
    let text = checked(&module);
    assert_holds(
        &text,
        &["br i1 %c, label %loop.ph.copy, label %loop.ph", "store i32 %step.copy, ptr %slot", "@use(i32 %step.lcssa)"],
    );
    assert_eq!(["alloca", "call void @g"].map(|part| text.matches(part).count()), [1, 1]);
}

#[test]
fn lifetime_markers_never_go_through_a_phi() {
    let markers = "declare void @llvm.lifetime.start.p0(ptr)\ndeclare void @llvm.lifetime.end.p0(ptr)";
    let inside = "%a = alloca i8\ncall void @llvm.lifetime.start.p0(ptr %a)";
    for transform in TRANSFORMS {
        let mut module = looping("", inside, "store i8 0, ptr %a\ncall void @llvm.lifetime.end.p0(ptr %a)", markers);
        transform(&mut module).unwrap();
        assert!(!checked(&module).contains("call void @llvm.lifetime"));
    }
}

#[test]
fn blocks_need_a_map_for_what_they_use() {
    let mut module = looping("%slot = alloca i32", "store i32 %n, ptr %slot", "", "");
    let (f, [entry, body]) = (edit_f(&mut module).id(), ["entry", "loop"].map(|name| block(&module, name)));
    let (g, done, text) = (module.find_function("g").unwrap(), block(&module, "done"), module.to_string());
    let (mut map, mut keeping) = (ValueMap::new(f, f), Cloner::new().unmapped(Unmapped::Keep));
    assert!(matches!(keeping.clone_blocks(&mut module, &mut map, &[entry]), Err(RegionError::EntryOnly(_))));
    let across = keeping.clone_blocks(&mut module, &mut ValueMap::new(f, g), &[body]);
    assert_eq!(across.unwrap_err(), CloneError::KeepAcrossFunctions.into());
    assert_eq!(
        Cloner::new().clone_blocks(&mut module, &mut map, &[body]).unwrap_err(),
        CloneError::UnmappedBlock(done).into()
    );
    map.insert_block(done, done);
    let n = module.function(f).params()[1].into();
    assert_eq!(
        Cloner::new().clone_blocks(&mut module, &mut map, &[body]).unwrap_err(),
        CloneError::UnmappedValue(n).into()
    );
    assert_eq!(module.to_string(), text);
}

#[test]
fn remapping_later_gives_what_remapping_at_once_does() {
    let [at_once, later] = [false, true].map(|remaps_later| {
        let mut module = parse(&case_text("noalias_scope_loop"));
        unroll(&mut module, remaps_later);
        checked(&module)
    });
    assert_holds(&at_once, &["%twice.odd = shl i32 %v.odd, 1", "!\"step.odd\"}"]);
    assert_eq!(at_once, later);
}

#[test]
fn only_scopes_declared_inside_are_renewed() {
    let mut module = parse(&case_text("noalias_scope_loop"));
    let body = block(&module, "loop");
    let [step] = declared_scopes(edit_f(&mut module).view(), Span::Blocks(&[body]))[..] else { panic!() };
    let new = renew_loop_scopes(&mut module).get(step).unwrap();
    assert_eq!(module.node(new).operand(1), module.node(step).operand(1));

    let function = module.function(module.find_function("f").unwrap());
    assert_eq!(declared_scopes(function, Span::Blocks(&[body])), [new]);
    let load = function.find_value("v").unwrap().as_inst().unwrap();
    assert_eq!(declared_scopes(function, Span::Range(load, function.terminator(body).unwrap())), []);
    let scopes = module.node(function.attachment(load, "noalias").unwrap()).children();
    let names: Vec<_> = scopes.map(|scope| module.node(scope).operand_string(2).unwrap().to_string()).collect();
    assert_eq!(names, ["step.new", "whole"]);
}

#[test]
fn a_copied_loop_has_its_own_id() {
    let ids = |module: &Module| {
        let function = module.function(module.find_function("f").unwrap());
        let mut ids: Vec<_> = function.insts().filter_map(|inst| function.attachment(inst, "llvm.loop")).collect();
        assert!(
            ids.iter().all(|&id| module.node(id).operand(0) == Some(id.into()) && module.node(id).fields().len() == 2)
        );
        let latches = ids.len();
        ids.sort();
        ids.dedup();
        (latches, ids.len())
    };
    let mut module = parse(&case_text("loop_nested"));
    let (outer, always) = (block(&module, "outer"), module.const_int(TypeId::I1, 1));
    let mut peeled = module.clone();
    clone_loop(&mut module, outer, always).unwrap();
    peel_loop(&mut edit_f(&mut peeled), outer, &PeelOptions::new(), &mut Budget::of_size(u64::MAX)).unwrap();
    assert_eq!([ids(&module), ids(&peeled)], [(4, 4), (3, 3)]);
}

fn with_debug_info() -> Module {
    parse(
        "define void @f(i1 %c, i32 %n) !dbg !3 {
         entry:
           %slot = alloca i32
           br label %loop
         loop:
           %used = add i32 %n, 1, !dbg !DILocation(line: 2, scope: !3, atomGroup: 4, atomRank: 2)
           %shown = add i32 %n, 2
           store i32 %used, ptr %slot, !DIAssignID !6, !dbg !DILocation(line: 2, scope: !3, atomGroup: 4, atomRank: 1)
           #dbg_assign(i32 %used, !4, !DIExpression(), !6, ptr %slot, !DIExpression(), !5)
           br i1 %c, label %loop, label %done
         done:
           #dbg_value(i32 %used, !4, !DIExpression(), !5)
           #dbg_value(i32 %shown, !4, !DIExpression(), !5)
           store i32 %used, ptr %slot
           ret void
         }
         !llvm.dbg.cu = !{!0}
         !llvm.module.flags = !{!2}
         !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
         !1 = !DIFile(filename: \"f.c\", directory: \"\")
         !2 = !{i32 2, !\"Debug Info Version\", i32 3}
         !3 = distinct !DISubprogram(name: \"f\", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition, keyInstructions: true)
         !4 = !DILocalVariable(name: \"v\", scope: !3)
         !5 = !DILocation(line: 1, scope: !3)
         !6 = distinct !DIAssignID()",
    )
}

#[test]
fn debug_uses_follow_a_phi_but_never_cause_one() {
    for (transform, merged) in TRANSFORMS.into_iter().zip(["lcssa", "lcssa", "merged"]) {
        let mut module = with_debug_info();
        transform(&mut module).unwrap();
        let text = checked(&module);
        assert_holds(&text, &[&format!("#dbg_value(i32 %used.{merged},"), "#dbg_value(i32 poison,"]);
        assert_eq!(["= phi", "!DIAssignID()", "!DISubprogram("].map(|part| text.matches(part).count()), [1, 2, 1]);
    }
}

#[test]
fn atoms_are_renewed_on_request_and_by_peeling() {
    let mut module = with_debug_info();
    let mut atoms = SourceAtoms::new(edit_f(&mut module).view());
    let copy = duplicate_block(&mut module, "entry", "loop").unwrap().block;
    assert!(!checked(&module).contains("atomGroup: 5"));
    atoms.renew(&mut edit_f(&mut module), &[copy]);
    assert_holds(
        &checked(&module),
        &["atomGroup: 4, atomRank: 1", "atomGroup: 5, atomRank: 1", "atomGroup: 5, atomRank: 2"],
    );

    let mut module = with_debug_info();
    let report =
        peel_innermost_loops(&mut edit_f(&mut module), &PeelOptions::new().count(2), &mut Budget::of_size(u64::MAX));
    let (function, peeled) = (edit_f(&mut module), &report.peeled[0]);
    let names = [&[peeled.header][..], &peeled.blocks].concat().into_iter().map(|block| function.block_name(block));
    assert_eq!(names.map(|name| name.to_string()).collect::<Vec<_>>(), ["loop", "loop.peel", "loop.peel"]);
    assert_holds(&checked(&module), &["atomGroup: 4,", "atomGroup: 5,", "atomGroup: 6,"]);
}

#[test]
fn a_chain_of_loops_needs_one_phi_per_value() {
    const LOOPS: usize = 3000;
    let mut text = "define void @f(i1 %c, ptr %p) {\nentry: br label %l0\n".to_owned();
    for at in 0..LOOPS {
        writeln!(text, "l{at}: %v{at} = load volatile i8, ptr %p\n br i1 %c, label %l{at}, label %l{}", at + 1)
            .unwrap();
    }
    writeln!(text, "l{LOOPS}:").unwrap();
    (0..LOOPS).for_each(|at| writeln!(text, "store i8 %v{at}, ptr %p").unwrap());
    let mut module = parse(&(text + "ret void\n}"));
    assert_eq!(
        peel_innermost_loops(&mut edit_f(&mut module), &PeelOptions::new(), &mut Budget::of_size(u64::MAX))
            .peeled
            .len(),
        LOOPS
    );
    assert_eq!(checked(&module).matches("= phi").count(), LOOPS);
}

#[test]
fn a_debug_scope_in_the_map_takes_the_scopes_inside_it_along() {
    let mut module = Module::parse(
        "define void @f() !dbg !0 { ret void, !dbg !DILocation(line: 1, scope: !2) }
         !0 = distinct !DISubprogram(name: \"f\")
         !1 = distinct !DILexicalBlock(scope: !0)
         !2 = distinct !DILexicalBlock(scope: !1)",
    )
    .unwrap();
    let (f, scope) = (module.definitions()[0], ir_core::MdKey::Scope);
    let outer_scope = |module: &Module, block| {
        let function = module.function(f);
        let location = module.node(function.location(function.terminator(block).unwrap()).unwrap());
        location.child(scope).unwrap().child(scope).unwrap().id()
    };
    let (entry, subprogram) = (module.function(f).entry(), module.function(f).subprogram().unwrap());
    let mut map = ValueMap::new(f, f);
    map.insert_node(outer_scope(&module, entry), subprogram);
    let copy = Cloner::new().clone_blocks(&mut module, &mut map, &[entry]).unwrap().blocks[0];
    assert_eq!(outer_scope(&module, copy), subprogram);
}
