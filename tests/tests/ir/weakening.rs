//! The plain edits keep attributes true, with no further call.

use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read};

const PURE: &str = "
@cell = global i32 0
declare void @trace()
declare void @quiet() nounwind memory(none)
define i32 @f(i32 %x, ptr %p) nounwind memory(none) {
  %slot = alloca i32
  %field = getelementptr i32, ptr %slot, i64 0
  store i32 %x, ptr %field
  call void @quiet() nounwind memory(none)
  %y = udiv exact i32 %x, 3
  ret i32 %y
}
define i32 @top() nounwind memory(none) {
  %y = call i32 @f(i32 1, ptr null) nounwind memory(none)
  ret i32 %y
}";

fn insts_of(module: &Module, name: &str) -> Vec<InstId> {
    module.function(named(module, name)).insts().collect()
}

fn may_write(module: &Module, name: &str) -> bool {
    module.function(named(module, name)).attrs(AttrSlot::Function).memory().overall().writes()
}

fn calls_may_write(module: &Module, name: &str) -> bool {
    let mut calls = module.function(named(module, name)).body().calls();
    calls.all(|(_, call)| module.attrs(call.attrs, AttrSlot::Function).memory().overall().writes())
}

fn store_at_start(module: &mut Module, name: &str) -> InstId {
    let cell = module.find_global("cell").unwrap();
    let mut function = module.edit(named(module, name));
    function.at(Position::Start(function.entry())).store(1, cell)
}

#[test]
fn a_traced_pure_function_still_prints_once_it_is_optimised() {
    let mut module = read(
        r#"@line = private constant [7 x i8] c"traced\00"
        declare i32 @puts(ptr)
        define internal i32 @f(i32 %x) noinline nounwind willreturn memory(none) { %y = udiv i32 %x, 3  ret i32 %y }
        define internal void @between() noinline nounwind willreturn memory(none) {
          call i32 @f(i32 1) nounwind memory(none)
          ret void
        }
        define i32 @main() { call void @between() nounwind memory(none)  ret i32 0 }"#,
    );
    let (puts, line) = (named(&module, "puts"), module.find_global("line").unwrap());
    let division = insts_of(&module, "f")[0];
    module.edit(named(&module, "f")).at(Position::before(division)).call_function(puts, [line]);
    let text = checked(&module);
    assert_lacks(&text, &["memory(none)", "nounwind", "willreturn"]);
    if cfg!(feature = "llvm") {
        assert_eq!(ir_tests::llvm::build_and_run(&[&text], "-O2"), "traced\n");
    }
}

#[test]
fn each_edit_that_adds_an_effect_weakens_the_function_its_callers_and_the_calls() {
    type Edit = fn(&mut FunctionMut<'_>, &[InstId], FunctionId, GlobalId);
    let edits: [Edit; 11] = [
        |f, insts, _, cell| _ = f.at(Position::before(insts[4])).store(1, cell),
        |f, insts, trace, _| _ = f.at(Position::before(insts[4])).call_function(trace, ()),
        |f, insts, trace, _| f.set_callee(insts[3], trace),
        |f, insts, trace, _| _ = f.edit(insts[3], |call: &mut Call| call.callee = trace.into()),
        |f, _, trace, _| {
            let quiet = named(f.module(), "quiet");
            f.module_mut().replace_global_uses(quiet, trace);
        },
        |f, insts, _, cell| _ = f.edit(insts[2], |store: &mut Store| store.ptr = cell.into()),
        |f, insts, _, _| _ = f.edit(insts[2], |store: &mut Store| store.volatile = true),
        |f, insts, _, cell| f.set_operand(insts[1], 0, cell),
        |f, insts, _, cell| f.replace_and_erase(insts[0], cell),
        |f, insts, _, cell| _ = f.replace(insts[0], Freeze::new(cell.into())),
        |f, insts, _, cell| {
            let phi = f.insert(Position::before(insts[0]), Phi::new(TypeId::PTR, Default::default()));
            f.keep_attrs().replace_all_uses(insts[0], phi);
            f.add_incoming(phi, cell, f.entry());
        },
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        let mut module = read(PURE);
        let (insts, trace, cell) =
            (insts_of(&module, "f"), named(&module, "trace"), module.find_global("cell").unwrap());
        edit(&mut module.edit(named(&module, "f")), &insts, trace, cell);
        assert!(may_write(&module, "f") && may_write(&module, "top") && calls_may_write(&module, "top"), "{index}");
        assert_eq!(calls_may_write(&module, "f"), (2..5).contains(&index), "{index}");
    }
}

#[test]
fn an_edit_that_adds_no_effect_changes_no_attribute() {
    let mut module = read(PURE);
    let (insts, before) = (insts_of(&module, "f"), module.to_string());
    let mut function = module.edit(named(&module, "f"));
    function.edit(insts[4], |division: &mut UDiv| division.exact = false);
    function.edit(insts[3], |call: &mut Call| call.tail = Some(TailKind::Tail));
    function.replace_and_erase(insts[1], insts[0]);
    let mut builder = function.at(Position::before(insts[4]));
    let loaded = builder.load(TypeId::I32, insts[0]);
    let sum = builder.add(loaded, 1);
    builder.store(sum, insts[0]);
    function.split_block(Position::before(insts[4]), "rest");
    let groups = |text: &str| text.matches("#0").count();
    assert_eq!((groups(&checked(&module)), module.to_string().contains("#1")), (groups(&before), false));
}

#[test]
fn a_call_through_a_pointer_or_an_ifunc_is_weakened_if_it_may_lead_to_the_code() {
    let mut module = read(
        "@cell = global i32 0
        @table = global ptr @taken
        @picked = ifunc i8 (), ptr @resolver
        define void @taken() memory(none) { ret void }
        define i32 @untaken() memory(none) { ret i32 0 }
        define i8 @version() memory(none) { ret i8 0 }
        define ptr @resolver() { ret ptr @version }
        define void @same_type(ptr %p) memory(none) { call void %p() memory(none)  ret void }
        define void @other_type(ptr %p) memory(none) { call i32 %p() memory(none)  ret void }
        define void @by_ifunc() memory(none) { call i8 @picked() memory(none)  ret void }",
    );
    for name in ["taken", "untaken", "version"] {
        store_at_start(&mut module, name);
    }
    let facts =
        ["same_type", "other_type", "by_ifunc"].map(|name| [may_write(&module, name), calls_may_write(&module, name)]);
    assert_eq!(facts, [[true; 2], [false; 2], [true; 2]]);
}

#[test]
fn a_function_that_takes_the_place_of_another_in_an_alias_weakens_its_calls() {
    let mut module = read(
        "@name = alias void (), ptr @old
        define void @old() memory(none) { ret void }
        define void @new() { fence seq_cst  ret void }
        define void @top() memory(none) { call void @name() memory(none)  ret void }",
    );
    module.replace_global_uses(named(&module, "old"), named(&module, "new"));
    assert!(may_write(&module, "top") && calls_may_write(&module, "top"));
}

#[test]
fn a_pointer_that_comes_back_from_memory_may_be_a_captured_parameter() {
    let mut module = read(
        "define void @f(ptr readonly captures(none) %p, ptr readonly captures(none) %q) memory(none) { ret void }",
    );
    let mut function = module.edit(named(&module, "f"));
    let p = function.params()[0];
    let mut builder = function.at(Position::Start(function.entry()));
    let slot = builder.alloca(TypeId::PTR);
    builder.store(p, slot);
    let again = builder.load(TypeId::PTR, slot);
    builder.store(1, again);
    assert_holds(
        &checked(&module),
        &["(ptr %p, ptr readonly captures(none) %q)", "memory(write, inaccessiblemem: none"],
    );
}

#[test]
fn an_exception_passes_up_through_calls_and_invokes() {
    let mut module = read(
        "declare i32 @personality(...)
        declare void @throws()
        define void @f() nounwind { ret void }
        define void @top() nounwind personality ptr @personality {
          invoke void @f() nounwind to label %done unwind label %cleanup
        cleanup:
          %exception = landingpad { ptr, i32 } cleanup
          resume { ptr, i32 } %exception
        done:
          call void @f() nounwind
          ret void
        }",
    );
    let (throws, mut function) = (named(&module, "throws"), module.edit(named(&module, "f")));
    function.at(Position::Start(function.entry())).call_function(throws, ());
    assert_lacks(&checked(&module), &["nounwind"]);
}

#[test]
fn what_is_promised_anew_is_weakened_anew() {
    for on_call in [false, true] {
        let mut module = read(PURE);
        let [f, top] = ["f", "top"].map(|name| named(&module, name));
        let (pure, call) = (module.global(top).attrs, insts_of(&module, "top")[0]);
        let store = store_at_start(&mut module, "f");
        module.edit(f).erase(store).unwrap();
        if on_call {
            module.edit(top).add_call_attr(call, AttrSlot::Function, Attribute::Memory(ir_core::MemoryEffects::NONE));
        } else {
            module.global_mut(top).attrs = pure;
        }
        store_at_start(&mut module, "f");
        assert!(may_write(&module, "top") && calls_may_write(&module, "top"));
    }
}

#[test]
fn what_a_front_end_states_holds_until_its_function_is_finished() {
    let mut module = read(PURE);
    let (trace, ty) = (named(&module, "trace"), module.function_type(TypeId::VOID, &[]));
    let [stated, copied] = ["stated", "copied"].map(|name| module.add_function(name, ty).unwrap());
    module.edit(stated).add_attr(AttrSlot::Function, AttrKind::NoUnwind);
    module.global_mut(copied).attrs = module.global(stated).attrs;
    let is_nounwind = |module: &Module, id| module.function(id).attrs(AttrSlot::Function).has(AttrKind::NoUnwind);
    for id in [stated, copied] {
        let mut function = module.edit(id);
        let [entry, exit] = ["entry", "exit"].map(|name| function.append_block(name));
        function.at(Position::End(entry)).br(exit);
        let mut builder = function.at(Position::End(exit));
        builder.call_function(trace, ());
        builder.ret(None::<Value>);
    }
    assert_eq!([stated, copied].map(|id| is_nounwind(&module, id)), [true, false]);

    let mut function = module.edit(stated);
    function.at(Position::Start(function.entry())).call_function(trace, ());
    assert!(!is_nounwind(&module, stated));
}

#[test]
fn undoing_puts_attributes_back_and_later_edits_weaken_again() {
    let mut module = read(PURE);
    let before = module.to_string();
    let failed: Result<(), ()> = module.transaction(|module| {
        store_at_start(module, "f");
        Err(())
    });
    assert_eq!((failed, module.to_string()), (Err(()), before));
    store_at_start(&mut module, "f");
    assert!(may_write(&module, "top") && calls_may_write(&module, "top"));
}
