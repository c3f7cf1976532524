//! What must follow when a pass or a hook adds code: attributes, and the entry block.

use ir_clone::signature::{Change, Reason, Report, Rewriter};
use ir_clone::weaken_attrs;
use ir_core::prelude::*;
use ir_core::{Access, MemoryLocation};
use ir_tests::checked::{assert_holds, assert_in_order, assert_lacks, named, read, text_of};
use ir_tests::signature::checked_text;

/// Inserts one instruction at the start of `@f`, and weakens for it.
fn add_to_f(module: &mut Module, code: impl FnOnce(&mut Builder<'_>) -> InstId) {
    let f = named(module, "f");
    let mut function = module.edit(f);
    let inst = code(&mut function.at(Position::Start(function.entry())));
    weaken_attrs(module, [(f, inst)]);
}

/// Gives every function a change that has only this entry hook.
fn at_every_entry(module: &mut Module, code: impl FnMut(&mut Builder<'_>) + Copy) -> Report {
    let change = |function| {
        let mut change = Change::new(function);
        change.at_entry(code);
        change
    };
    let changes: Vec<_> = module.functions().map(change).collect();
    Rewriter::new(module).plan(module, changes).apply_accepted()
}

#[test]
fn a_load_weakens_only_memory_and_also_past_a_caller_that_promises_nothing() {
    let mut module = read(
        "@cell = global i32 0
        define void @f() nounwind memory(none) { ret void }
        define void @silent() { call void @f()  ret void }
        define void @top() nounwind memory(none) { call void @silent() memory(none)  call void @top()  ret void }
        define void @apart() memory(none) { ret void }",
    );
    let cell = module.find_global("cell").unwrap();
    add_to_f(&mut module, |start| start.load(TypeId::I32, cell));
    let facts = ["f", "top", "apart"].map(|name| {
        let attrs = module.function(named(&module, name)).attrs(AttrSlot::Function);
        (attrs.memory().get(MemoryLocation::Other), attrs.memory().overall(), attrs.has(AttrKind::NoUnwind))
    });
    let reads = (Access::Read, Access::Read, true);
    assert_eq!(facts, [reads, reads, (Access::None, Access::None, false)]);
    let (_, call) = module.function(named(&module, "top")).body().insts_of::<Call>().next().unwrap();
    assert_eq!(module.attrs(call.attrs, AttrSlot::Function).memory().overall(), Access::Read);
}

#[test]
fn a_call_breaks_the_promises_that_its_callee_does_not_make() {
    let mut module = read(
        "declare void @log(ptr) nounwind
        define void @f(ptr readnone captures(none) %p) nofree nounwind willreturn memory(none) { ret void }
        define void @top(ptr readnone captures(none) %p, ptr readnone %other) nounwind willreturn memory(none) {
          call void @f(ptr %p)  ret void }",
    );
    let log = named(&module, "log");
    add_to_f(&mut module, |start| start.call_function(log, [start.params()[0]]));
    let text = checked_text(&module);
    assert_holds(&text, &["@f(ptr %p) #0", "@top(ptr %p, ptr readnone %other) #0", "#0 = { nounwind }"]);
}

#[test]
fn weakening_follows_aliases_and_no_other_holder_of_the_address() {
    let mut module = read(
        "@table = global ptr @f
        @near = alias void (ptr), ptr @f
        @far = alias void (ptr), ptr @near
        define void @f(ptr readonly %p) memory(none) { ret void }
        define void @top(ptr readonly %p) memory(none) { call void @far(ptr readonly %p) memory(none)  ret void }
        define void @apart(ptr readonly %p) memory(none) { call void @table(ptr %p)  ret void }",
    );
    add_to_f(&mut module, |start| start.store(true, start.params()[0]));
    let text = checked_text(&module);
    assert_holds(&text, &["@top(ptr %p) #0", "@far(ptr %p) #0", "#0 = { memory(argmem: write) }"]);
    assert_holds(&text, &["@apart(ptr readonly %p) #1", "#1 = { memory(none) }"]);
}

#[test]
fn a_change_that_keeps_the_signature_needs_no_forwarder() {
    let mut module = read(
        "@seen = global ptr @exported
        declare void @declared()
        define void @bare() naked { unreachable }
        define void @exported() memory(none) { ret void }
        define void @variadic(...) { ret void }
        define weak void @replaceable() { ret void }
        define void @in_memory(ptr inalloca(i32) %p) { ret void }
        define void @chained() { musttail call void @declared()  ret void }",
    );
    let (seen, functions) = (module.find_global("seen").unwrap(), module.definitions());
    let report = at_every_entry(&mut module, move |entry| _ = entry.store(seen, seen));
    let reasons: Vec<_> = report.refusals.into_iter().map(|refusal| refusal.reason).collect();
    assert_eq!(reasons, [Reason::Declaration, Reason::Naked]);
    assert_eq!(module.definitions(), functions);
    let text = checked_text(&module);
    assert_eq!(text.matches("store ptr @seen").count(), 5);
    assert_lacks(&text, &["internal", "memory(none)"]);
}

#[test]
fn a_refused_end_of_a_chain_does_not_hold_up_one_that_keeps_its_signature() {
    let mut module = read(
        "define internal void @f() { musttail call void @g()  ret void }
        define internal void @g() { ret void }",
    );
    let [f, g] = ["f", "g"].map(|name| named(&module, name));
    let [kept, mut widened] = [f, g].map(|id| Change::new(module.function(id)));
    widened.add(&mut module, "x", TypeId::I8, |_, _| 0i8);
    let report = Rewriter::new(&module).plan(&mut module, [kept, widened]).apply_accepted();
    assert_eq!((report.rewritten[0].function, report.refusals.len(), report.refusals[0].function), (f, 1, g));
}

#[test]
fn a_hook_that_branches_leaves_the_frame_in_the_entry_block() {
    let mut module = read(
        "declare void @llvm.localescape(...)
        define void @f(i32 %n) {
        entry:
          %first = alloca i8
          %sized = alloca i8, i32 %n
          %second = alloca i8, i32 4
          call void (...) @llvm.localescape(ptr %second)
          br label %later
        later:
          %each_time = alloca i8
          ret void
        }",
    );
    at_every_entry(&mut module, |entry| {
        let position = entry.position();
        let rest = entry.split_block(position, "rest");
        entry.set_position(Position::Start(rest));
    });
    checked_text(&module);
    let order = ["%first", "%second", "@llvm.localescape", "rest:", "%sized", "later:", "%each_time"];
    assert_in_order(&text_of(&module, "f"), &order);
}

#[test]
fn the_entry_hook_of_a_plan_gets_the_new_parameter_and_the_old_name() {
    let mut module = read(
        "declare void @log(ptr, ptr)
        define internal void @leaf() memory(none) { ret void }
        define void @root() memory(none) { call void @leaf()  ret void }",
    );
    let [log, root] = ["log", "root"].map(|name| named(&module, name));
    let null = module.parse_constant(TypeId::PTR, "null").unwrap();
    let plan = Rewriter::new(&module).plan_thread_param(&mut module, &[root], "ctx", TypeId::PTR, |_, _| null);
    let plan = plan.at_entry(|entry, done| {
        let name = entry.module_mut().add_c_string(&done.name);
        entry.call_function(log, (done.added[0].param, name));
    });
    assert_eq!(plan.apply().unwrap().len(), 2);
    let text = checked_text(&module);
    assert_holds(&text, &["@.str = private unnamed_addr constant [5 x i8] c\"root\\00\"", "c\"leaf\\00\""]);
    assert_in_order(&text_of(&module, "root.body"), &["@log(ptr %ctx, ptr @.str)", "@leaf(ptr %ctx)"]);
    assert_lacks(&text, &["memory(none)"]);
}
