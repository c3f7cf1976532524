//! Signature changes, judged by the text that comes out.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_clone::signature::{Change, Exposure, PendingParams, Reason, Report, Rewriter};
use ir_core::prelude::*;
use ir_core::{Access, AttrSetId, EditError, MemoryLocation};
use ir_tests::checked::{assert_holds, named, read, text_of};
use ir_tests::signature::*;

fn add_everywhere(module: &mut Module, whole_program: bool) -> Report {
    let functions: Vec<_> = module.functions().map(FunctionRef::id).collect();
    let rewriter = Rewriter::new(module).whole_program(whole_program);
    rewriter.plan_add_param(module, &functions, "ctx", TypeId::I64, |_, _| 7i64).apply_accepted()
}

/// Why a change is refused. The module must be as it was.
#[track_caller]
fn refusal(module: &mut Module, change: Change<'_>) -> Reason {
    let before = module.to_string();
    let reason = Rewriter::new(module).apply(module, change).unwrap_err().reason;
    assert_eq!(checked_text(module), before);
    reason
}

#[test]
fn each_rule_refuses_with_its_reason() {
    let mut module = fixture("refusals");
    let report = add_everywhere(&mut module, false);
    let skipped = report.refusals.iter().filter(|refusal| refusal.reason != Reason::Declaration);
    assert_eq!(
        skipped.map(|refusal| (refusal.name.as_str(), refusal.reason.clone())).collect::<Vec<_>>(),
        [
            ("replaceable", Reason::Interposable),
            ("bare", Reason::Naked),
            ("handler", Reason::FixedByConvention),
            ("arm_handler", Reason::FixedByConvention),
            ("in_memory", Reason::ArgumentsInMemory),
            ("variadic_taken", Reason::Variadic(Exposure::AddressTaken)),
            ("twice", Reason::ReturnsTwice(Exposure::Exported)),
            ("continuation", Reason::FixedByCoroutine),
            ("first", Reason::MustTail),
            ("second", Reason::MustTail),
        ]
    );
    assert_eq!(report.rewritten.len(), 3);
    assert_holds(&checked_text(&module), &["musttail call tailcc void @second.tail(ptr %next, i32 1, i64 7)"]);
}

#[test]
fn one_refusal_stops_the_whole_plan() {
    let mut module = fixture("refusals");
    let (before, functions) = (module.to_string(), module.definitions());
    let refusal =
        Rewriter::new(&module).plan_thread_param(&mut module, &functions, "x", TypeId::I8, |_, _| 0i8).apply();
    assert_holds(&refusal.unwrap_err().to_string(), &["@replaceable", "interposable"]);
    assert_eq!(checked_text(&module), before);
}

#[test]
fn a_change_that_breaks_a_rule_of_its_own_is_refused() {
    let mut module = fixture("positions");
    let (mut change, [out, a, b]) = change_of(&module, "fills");
    change.reorder(&[a, b]);
    assert_eq!(refusal(&mut module, change), Reason::StructRet);

    let (mut change, _) = change_of::<3>(&module, "fills");
    change.convert_result(TypeId::I32, |_, _| unreachable!(), |_, _, _| unreachable!());
    assert_eq!(refusal(&mut module, change), Reason::StructRet);

    let (mut change, _) = change_of::<3>(&module, "fills");
    change.remove(out);
    assert_eq!(refusal(&mut module, change), Reason::ParamInUse(0));

    let (mut change, _) = change_of::<3>(&module, "fills");
    change.add(&mut module, "l", TypeId::LABEL, |_, _| 0i8);
    assert_eq!(refusal(&mut module, change), Reason::BadType);

    let [(mut first, _), (second, _)] = [(); 2].map(|()| change_of::<3>(&module, "fills"));
    first.reorder(&[out, b]);
    Rewriter::new(&module).apply(&mut module, first).unwrap();
    assert_eq!(refusal(&mut module, second), Reason::Stale);
}

#[test]
fn what_belongs_to_a_lowering_is_not_converted() {
    let mut module = read(
        "define internal void @f(ptr swifterror %error) { store ptr null, ptr %error  ret void }
        define internal ptr @ramp() presplitcoroutine { ret ptr null }",
    );
    let (mut change, [error]) = change_of(&module, "f");
    change.replace(error, |body| body.alloca(TypeId::PTR));
    assert_eq!(refusal(&mut module, change), Reason::SwiftError(0));

    let (mut change, []) = change_of(&module, "ramp");
    change.convert_result(TypeId::VOID, |_, _| unreachable!(), |_, _, _| unreachable!());
    assert_eq!(refusal(&mut module, change), Reason::FixedResult);
}

#[test]
fn a_pointer_that_stops_or_starts_being_an_argument_is_accounted_for() {
    let mut module = read(
        "@cell = global i32 0
        define internal i32 @f(ptr %p) memory(argmem: read) { %v = load i32, ptr %p  ret i32 %v }
        define void @g() { %own = alloca i8  tail call i32 @f(ptr @cell)  ret void }",
    );
    let (cell, own) = (module.find_global("cell").unwrap(), module.function(named(&module, "g")).find_value("own"));
    let (mut change, [p]) = change_of(&module, "f");
    change.replace(p, move |_| cell);
    change.add(&mut module, "lent", TypeId::PTR, move |_, _| own.unwrap());
    Rewriter::new(&module).apply(&mut module, change).unwrap();
    assert_holds(&checked_text(&module), &["load i32, ptr @cell", "= call i32 @f(ptr %own)"]);
    let memory = module.function(named(&module, "f")).attrs(AttrSlot::Function).memory();
    assert_eq!((memory.get(MemoryLocation::Other), memory.overall()), (Access::Read, Access::Read));
}

#[test]
fn a_whole_program_still_has_callers_outside() {
    let mut module = fixture("outside");
    let report = add_everywhere(&mut module, true);
    let in_place = report.rewritten.iter().filter(|done| done.forwarder.is_none());
    let in_place: Vec<_> = in_place.map(|done| module.function(done.function).name().to_string()).collect();
    assert_eq!(in_place, ["plain", "in_metadata", "has_frame"]);
    assert_eq!(report.rewritten.iter().map(|done| done.forwarded_calls).sum::<usize>(), 4);
    let text = checked_text(&module);
    assert_holds(&text, &["[ptr @used]", "call void (...) @other_type(i32 1)", "call fastcc void @other_convention()"]);
    assert_holds(&text, &["define available_externally void @elsewhere()", "define internal void @elsewhere.body("]);
    assert_holds(&text, &["define internal void @to_host.body(i64 %ctx) {"]);
}

#[test]
fn a_frame_stays_with_the_body_and_a_name_with_the_forwarder() {
    let mut module = fixture("outside");
    let body = named(&module, "has_frame");
    let report = add_everywhere(&mut module, false);
    assert_holds(&checked_text(&module), &["@llvm.localrecover(ptr @has_frame.body,", "!{ptr @in_metadata}"]);
    let done = report.rewritten.iter().find(|done| done.function == body).unwrap();
    assert_eq!(done.forwarder, module.find_function("has_frame"));
    assert_eq!(module.definitions()[4..6], [body, done.forwarder.unwrap()]);
}

#[test]
fn attributes_and_metadata_move_with_their_parameters() {
    let mut module = fixture("positions");
    let (mut allocate, [unused, _, align]) = change_of(&module, "allocate");
    allocate.remove(unused);
    let added = allocate.add(&mut module, "zone", TypeId::I8, |_, _| 1i8);
    let extended: AttrSetId = module.intern_attr_set(&[AttrKind::ZExt.into()]);
    allocate.set_attrs(added, extended);
    allocate.reorder(&[align, added]);
    let (mut broker, [unused, _, _]) = change_of(&module, "broker");
    broker.remove(unused);
    let (mut kernel, [unused, _]) = change_of(&module, "kernel");
    kernel.remove(unused);
    kernel.add(&mut module, "size", TypeId::I64, |_, _| 0i64);
    Rewriter::new(&module).plan(&mut module, [allocate, broker, kernel]).apply().unwrap();

    let text = checked_text(&module);
    assert_holds(&text, &["@allocate.body(i64 allocalign %align, i8 zeroext %zone, i64 noundef %size)"]);
    assert_holds(&text, &["call ptr @allocate.body(i64 16, i8 zeroext 1, i64 noundef 8)", "{ allocsize(2) }"]);
    assert_holds(&text, &["!{i64 0, i64 -1, i64 1, i1 false}"]);
    assert_holds(&text, &["define internal spir_func void @kernel.body(", "define internal spir_kernel void @kernel("]);
    assert_holds(&text, &["!{i32 1, i32 0}", r#"!{!"float*", !"long"}"#, r#"!{!"out", !"size"}"#]);
    let facts = ["allocate.body", "allocate"].map(|name| {
        let function = module.function(named(&module, name));
        let attached = ["type", "own"].map(|kind| function.global().attachment(kind).is_some());
        (function.attrs(AttrSlot::Function).get(AttrKind::AllocSize).cloned(), attached)
    });
    let size_at = |position| Some(Attribute::AllocSize(position, None));
    assert_eq!(facts, [(size_at(2), [false, true]), (size_at(1), [true, true])]);
}

#[test]
fn what_described_the_old_result_goes() {
    let mut module = fixture("positions");
    let changes = ["same", "allocate"].map(|name| {
        let mut change = Change::new(module.function(named(&module, name)));
        change.convert_result(
            TypeId::I64,
            |body, old| Some(body.ptrtoint(old.unwrap(), TypeId::I64).into()),
            |caller, _, new| Some(caller.inttoptr(new.unwrap(), TypeId::PTR).into()),
        );
        change
    });
    Rewriter::new(&module).plan(&mut module, changes).apply().unwrap();
    let text = checked_text(&module);
    assert_holds(&text, &["define internal i64 @same(ptr %p) {", " = call i64 @same(ptr %p), !own", "%q = inttoptr"]);
    assert_holds(&text, &["define internal i64 @allocate.body(i32 %unused, i64 noundef %size, i64 %align) !own"]);
}

#[test]
fn a_slot_is_aligned_and_out_of_reach_of_tail_calls() {
    let mut module = fixture("slots");
    let functions = module.definitions();
    let report = Rewriter::new(&module).plan_undo_byval(&mut module, &functions).apply_accepted();
    let reasons: Vec<_> = report.refusals.into_iter().map(|refusal| refusal.reason).collect();
    assert_eq!(reasons, [Reason::NoByVal, Reason::TooManyScalars]);
    checked_text(&module);
    let lends = text_of(&module, "lends");
    assert_holds(&lends, &["alloca i64, align 8, addrspace(5)", "%p = addrspacecast", "load i64, ptr %p, align 2"]);
    assert_holds(&lends, &["tail call void @other()", "  call void @read(", "tail call void @ignores.body(i64"]);
    assert_holds(&text_of(&module, "leaks"), &["alloca i64, align 64", "  call void @other()"]);
    let carrier = "{ i8, [15 x i8], [2 x i64], <4 x float>, [2 x { ptr, i8, [7 x i8] }] } %p.value";
    assert_holds(&text_of(&module, "odd"), &[carrier]);
}

#[test]
fn a_vector_is_passed_only_between_functions_with_the_same_registers() {
    let mut module = read(
        r#"define internal void @f(ptr byval({ <16 x float> }) %p) "min-legal-vector-width"="0" { ret void }
        define void @same(ptr %p) "min-legal-vector-width"="128" { call void @f(ptr byval({ <16 x float> }) %p)  ret void }
        define void @wider(ptr %p) "target-features"="+avx" { call void @f(ptr byval({ <16 x float> }) %p)  ret void }"#,
    );
    let f = named(&module, "f");
    let done = Rewriter::new(&module).plan_undo_byval(&mut module, &[f]).apply().unwrap();
    assert_eq!((done[0].rebuilt_calls, done[0].forwarded_calls), (1, 1));
    checked_text(&module);
    assert_holds(&text_of(&module, "wider"), &["@f(ptr byval("]);
    for name in ["f.body", "f", "same"] {
        let width = module.function(named(&module, name)).attrs(AttrSlot::Function).string("min-legal-vector-width");
        assert_eq!(width.unwrap(), "512", "@{name}");
    }
}

#[test]
fn a_vector_of_bytes_is_as_wide_as_one_of_integers() {
    let mut module =
        read(r#"define internal void @f(ptr byval(<64 x b8>) %p) "min-legal-vector-width"="0" { ret void }"#);
    let f = named(&module, "f");
    Rewriter::new(&module).plan_undo_byval(&mut module, &[f]).apply().unwrap();
    assert_eq!(module.function(f).attrs(AttrSlot::Function).string("min-legal-vector-width").unwrap(), "512");
}

#[test]
fn a_new_load_is_allowed_by_the_attributes_around_it() {
    let mut module = fixture("slots");
    let ignores = named(&module, "ignores");
    Rewriter::new(&module).plan_undo_byval(&mut module, &[ignores]).apply().unwrap();
    let text = checked_text(&module);
    assert_holds(&text, &["@passes(ptr %source, ptr readnone %unrelated) #1", "@ignores(ptr byval(i64) %p) #1"]);
    assert_holds(&text, &["@ignores.body(i64 %p.value) #0", "#0 = { memory(none) }", "#1 = { memory(argmem: read) }"]);
}

#[test]
fn what_hooks_do_is_allowed_in_every_caller() {
    let mut module = read(
        "@count = global i32 0
        define internal void @f() speculatable nounwind memory(none) { ret void }
        define internal void @middle() nounwind memory(none) { call void @f() memory(none)  ret void }
        define void @top() nounwind memory(none) { call void @middle()  ret void }
        define void @apart() nounwind memory(none) { ret void }",
    );
    let count = module.find_global("count").unwrap();
    let (mut change, []) = change_of(&module, "f");
    let out = change.add(&mut module, "out", TypeId::PTR, move |_, _| count);
    change.at_entry(move |body| _ = body.store(1i32, out));
    Rewriter::new(&module).apply(&mut module, change).unwrap();
    checked_text(&module);
    let facts = ["f", "middle", "top", "apart"].map(|name| {
        let attrs = module.function(named(&module, name)).attrs(AttrSlot::Function);
        (attrs.memory().overall().writes(), attrs.has(AttrKind::Speculatable), attrs.has(AttrKind::NoUnwind))
    });
    assert_eq!(facts, [(true, false, true), (true, false, true), (true, false, true), (false, false, true)]);
    let middle = module.function(named(&module, "middle"));
    assert!(
        middle.insts_of::<Call>().all(|(_, call)| module
            .attrs(call.attrs, AttrSlot::Function)
            .memory()
            .overall()
            .writes())
    );
}

#[test]
fn calls_that_hooks_make_get_a_funclet_and_a_location() {
    let mut module = fixture("funclet");
    let fetch = named(&module, "fetch");
    let ty = module.global(fetch).value_type();
    let (mut change, []) = change_of(&module, "f");
    change.add(&mut module, "x", TypeId::I32, move |caller, _| caller.call(ty, fetch, ()));
    change.at_entry(move |body| _ = body.call(ty, fetch, ()));
    Rewriter::new(&module).apply(&mut module, change).unwrap();
    let in_funclet =
        ["@fetch() [ \"funclet\"(token %pad) ], !dbg !4", "@f(i32 %1) [ \"funclet\"(token %pad) ], !dbg !4"];
    assert_holds(&checked_text(&module), &in_funclet);
    assert_holds(&text_of(&module, "f"), &["@fetch(), !dbg"]);
}

#[test]
fn pending_parameters_are_listed_abandoned_and_committed() {
    let mut module = read(
        "define internal i32 @f(i32 %x, ...) { ret i32 %x }
        define i32 @g() { %r = call i32 (i32, ...) @f(i32 1, i8 signext 9)  ret i32 %r }",
    );
    let (f, before) = (named(&module, "f"), module.to_string());
    let mut pending = PendingParams::new(module.function(f));
    pending.request(&mut module.edit(f), "dropped", TypeId::I8);
    pending.abandon(&mut module.edit(f)).unwrap();
    assert_eq!((pending.list(), checked_text(&module)), (&[][..], before));

    let mut function = module.edit(f);
    let (x, ret) = (function.params()[0], function.terminator(function.entry()).unwrap());
    let [wide, narrow, again] = [("wide", TypeId::I64), ("narrow", TypeId::I32), ("wide", TypeId::I64)]
        .map(|(name, ty)| pending.request(&mut function, name, ty));
    function.set_operand(ret, 0, narrow);
    assert_eq!(again, wide);
    assert_eq!(pending.list().iter().map(|arg| arg.param).collect::<Vec<_>>(), [wide, narrow]);
    assert!(pending.contains(narrow) && !pending.contains(x));
    assert!(matches!(pending.abandon(&mut module.edit(f)), Err(EditError::ValueInUse { user, .. }) if user == ret));

    let rewriter = Rewriter::new(&module);
    let done = pending.commit(&mut module, &rewriter, |_, _, arg| (arg.ty, arg.name.len() as u32)).unwrap();
    assert_eq!(
        done.added.iter().map(|added| (added.param, added.position)).collect::<Vec<_>>(),
        [(wide, 1), (narrow, 2)]
    );
    assert!(pending.list().is_empty() && module.function(f).has_inst(ret));
    let text = checked_text(&module);
    assert_holds(
        &text,
        &["@f(i32 %x, i64 %wide, i32 %narrow, ...)", "ret i32 %narrow", "@f(i32 1, i64 4, i32 6, i8 signext 9)"],
    );
}

#[test]
fn a_long_chain_in_one_table_changes_at_once() {
    let count = 5000;
    let entries: Vec<_> = (0..count).map(|index| format!("ptr @f{index}")).collect();
    let mut text = format!("@table = global [{count} x ptr] [{}]\n", entries.join(", "));
    let node = format!("!0 = !{{{}}}", entries.join(", "));
    text += &format!("!all = !{{!0}}\n{node}\n");
    for index in 0..count {
        let next = (index + 1) % count;
        text += &format!("define internal void @f{index}() {{ musttail call void @f{next}()  ret void }}\n");
    }
    let mut module = read(&text);
    let root = named(&module, "f0");
    let done = Rewriter::new(&module).plan_thread_param(&mut module, &[root], "c", TypeId::I8, |_, _| 0i8).apply();
    assert_eq!(done.unwrap().len(), count);
    assert_holds(&checked_text(&module), &[text.lines().next().unwrap(), &node, "musttail call void @f0.body(i8 %c)"]);
}

#[test]
#[should_panic = "a hook calls @log with its old signature"]
fn a_hook_cannot_leave_a_call_with_the_old_signature() {
    let mut module = read("define internal void @f() { ret void }  define internal void @log() { ret void }");
    let log = named(&module, "log");
    let [(mut traced, []), (mut widened, [])] = ["f", "log"].map(|name| change_of(&module, name));
    traced.at_entry(move |entry| _ = entry.call_function(log, ()));
    widened.add(&mut module, "level", TypeId::I32, |_, _| 0i32);
    _ = Rewriter::new(&module).plan(&mut module, [traced, widened]).apply();
}

/// Applies a change whose hook breaks its contract. The module must be as it was, and still fit for use.
#[track_caller]
fn assert_panics_and_changes_nothing(make: impl FnOnce(&mut Module) -> Vec<Change<'static>>) {
    let mut module = read(
        "@table = global ptr @f
         declare i32 @personality(...)
         define i32 @f(i32 %x) memory(none) {
           %slot = alloca i32
           ret i32 %x
         }
         define internal void @log() { ret void }
         define i32 @g(i1 %c) personality ptr @personality {
         entry:
           %first = tail call i32 @f(i32 1)
           br i1 %c, label %again, label %done
         again:
           %second = invoke i32 @f(i32 %first) to label %done unwind label %pad
         pad:
           %caught = landingpad { ptr, i32 } cleanup
           resume { ptr, i32 } %caught
         done:
           %r = phi i32 [ %first, %entry ], [ %second, %again ]
           ret i32 %r
         }",
    );
    let (mut untouched, changes) = (module.clone(), make(&mut module));
    let apply = AssertUnwindSafe(|| Rewriter::new(&module).plan(&mut module, changes).apply());
    catch_unwind(apply).expect_err("the hook should have made it panic");
    assert_eq!(checked_text(&module), untouched.to_string());

    for module in [&mut module, &mut untouched] {
        add_everywhere(module, false);
    }
    assert_eq!(checked_text(&module), untouched.to_string());
}

#[test]
fn a_hook_that_gives_a_value_of_the_wrong_type_changes_nothing() {
    assert_panics_and_changes_nothing(|module| {
        let (mut change, [_]) = change_of(module, "f");
        change.add(module, "depth", TypeId::I64, |_, _| 1i8);
        vec![change]
    });
    assert_panics_and_changes_nothing(|module| {
        let (mut change, [x]) = change_of(module, "f");
        change.replace(x, |_| 1i8);
        vec![change]
    });
    assert_panics_and_changes_nothing(|module| {
        let (mut change, [_]) = change_of(module, "f");
        change.convert_result(TypeId::I64, |_, old| old, |caller, _, new| Some(caller.trunc(new?, TypeId::I32).into()));
        vec![change]
    });
}

#[test]
fn a_hook_that_panics_at_the_last_call_changes_nothing() {
    assert_panics_and_changes_nothing(|module| {
        let (mut change, [_]) = change_of(module, "f");
        change.convert_result(
            TypeId::I64,
            |body, old| Some(body.zext(old?, TypeId::I64).into()),
            |caller, call, new| {
                caller.module_mut().add_c_string("called");
                assert!(!call.in_forwarder());
                Some(caller.trunc(new?, TypeId::I32).into())
            },
        );
        vec![change]
    });
}

#[test]
fn a_hook_that_leaves_a_call_with_the_old_signature_changes_nothing() {
    assert_panics_and_changes_nothing(|module| {
        let (log, (mut traced, [_]), (mut widened, [])) =
            (named(module, "log"), change_of(module, "f"), change_of(module, "log"));
        traced.at_entry(move |entry| _ = entry.call_function(log, ()));
        widened.add(module, "level", TypeId::I32, |_, _| 0i32);
        vec![traced, widened]
    });
}
