//! Pruned and specialised copies.

use ir_clone::{CloneError, Cloner, SpecializeOptions, Specialized, ValueMap, specialize};
use ir_core::prelude::*;
use ir_tests::case_text;
use ir_tests::checked::*;

/// Makes `@g` of `@f`, with a constant for the parameter at one position, and sends it the calls that it serves.
fn bound_by(
    options: &SpecializeOptions,
    text: &str,
    position: usize,
    constant: &str,
) -> Result<(Module, Specialized), CloneError> {
    let mut module = read(text);
    let (before, f) = (module.to_string(), named(&module, "f"));
    let param = module.function(f).params()[position];
    let value = module.parse_constant(module.function(f).param_type(param), constant).unwrap();
    let copy = specialize(&mut module, f, &[(param, value)], "g", options)
        .inspect_err(|_| assert_eq!(module.to_string(), before))?;
    copy.redirect_calls(&mut module);
    checked(&module);
    Ok((module, copy))
}

#[track_caller]
fn specialized(text: &str, position: usize, constant: &str) -> String {
    text_of(&bound_by(&SpecializeOptions::new(), text, position, constant).unwrap().0, "g")
}

const MODES: &str = "define i32 @f(i32 %mode, i32 %x) {
    entry: %next = add i32 %mode, 1
      switch i32 %next, label %join [ i32 1, label %double  i32 2, label %join  i32 3, label %stop ]
    double: %twice = shl i32 %x, 1\n br label %join
    stop: unreachable
    join: %r = phi i32 [ %x, %entry ], [ %x, %entry ], [ %twice, %double ]\n ret i32 %r }
    define i32 @main() { %a = call i32 @f(i32 0, i32 4)\n %b = call i32 @f(i32 1, i32 -8)\n %r = add i32 %a, %b\n ret i32 %r }";

#[test]
fn only_what_can_run_is_copied() {
    assert_in_order(&specialized(MODES, 0, "1"), &["@g(i32 %x) {\nentry:\n  ret i32 %x\n}"]);
    let (module, copy) = bound_by(&SpecializeOptions::new(), MODES, 0, "0").unwrap();
    assert_in_order(&text_of(&module, "g"), &["entry:\n  %twice = shl i32 %x, 1\n  ret i32 %twice\n}"]);
    assert_in_order(&text_of(&module, "main"), &["call i32 @g(i32 4)", "call i32 @f(i32 1, i32 -8)"]);

    let f = module.function(named(&module, "f"));
    let simplified =
        ["next", "twice", "r"].map(|name| copy.code.was_simplified(f.find_value(name).unwrap().as_inst().unwrap()));
    assert_eq!(simplified, [true, false, true]);
    assert_eq!(copy.map.block(f.find_block("stop").unwrap()), None);
}

#[test]
fn a_copy_may_have_no_ret() {
    assert_eq!(bound_by(&SpecializeOptions::new(), MODES, 0, "2").unwrap().1.code.returns, []);
}

#[test]
fn an_unpruned_copy_only_loses_the_parameter() {
    let (module, _) = bound_by(&SpecializeOptions::new().prune(false), MODES, 0, "0").unwrap();
    assert_in_order(&text_of(&module, "g"), &["@g(i32 %x)", "add i32 0, 1", "switch", "phi"]);
}

#[test]
fn debug_info_follows_values_that_come_later_or_never() {
    assert_in_order(&specialized(&case_text("debug_scopes"), 0, "2"), &["#dbg_value(i32 2,", "#dbg_value(i32 %r,"]);
    let (module, _) = bound_by(&SpecializeOptions::new(), &case_text("debug_assign_ids"), 0, "1").unwrap();
    assert_eq!(module.to_string().matches("distinct !DIAssignID").count(), 6);
}

#[test]
fn a_bound_byval_parameter_keeps_its_copy() {
    assert_in_order(
        &specialized(&case_text("byval_mutation"), 0, "@fixed"),
        &["%p = alloca %Triple", "memcpy.p0.p0.i64(ptr align 8 %p, ptr @fixed, i64 24"],
    );
}

#[test]
fn attributes_of_the_old_signature_go() {
    let function_attrs = |text: &str| {
        let (module, copy) = bound_by(&SpecializeOptions::new(), text, 0, "null").unwrap();
        module.function(copy.function).attrs(AttrSlot::Function).as_slice().to_vec()
    };
    for text in [
        r#"define void @f(ptr %out, ptr %format, ...) cold "modular-format"="printf,2,3,m,n,float" { ret void }"#,
        r#"define void @f(ptr %p, i8 %x) cold "vector-function-abi-variant"="_ZGV_LLVM_N2vv_f(vf)" { ret void }"#,
        r#"define void @f(ptr allocptr %p) cold allockind("free") "alloc-family"="own" { ret void }"#,
    ] {
        assert_eq!(function_attrs(text), [AttrKind::Cold.into()], "{text}");
    }
}

#[test]
fn what_needs_its_signature_is_refused() {
    let refusal = |text: &str, constant| bound_by(&SpecializeOptions::new(), text, 0, constant).unwrap_err();
    assert_eq!(refusal(&case_text("musttail_chain"), "1"), CloneError::MustTail);
    assert_eq!(refusal(&case_text("weak_callee"), "1"), CloneError::Interposable);
    for text in [
        "define void @f(ptr swifterror %e) { ret void }",
        "define x86_intrcc void @f(ptr byval(i32) %frame, i64 %code) { ret void }",
    ] {
        assert!(matches!(refusal(text, "null"), CloneError::Unbindable { position: 0, .. }), "{text}");
    }
    let coroutine = "@size = global <{ i32, i32 }> zeroinitializer
         declare token @llvm.coro.id.async(i32, i32, i32, ptr)
         define void @f(ptr %p, ptr %context) { call token @llvm.coro.id.async(i32 8, i32 8, i32 1, ptr @size)\n ret void }";
    assert_eq!(refusal(coroutine, "null"), CloneError::AsyncCoroutine);
}

#[test]
fn a_copy_can_start_in_the_middle() {
    let mut module = read(
        "define i32 @f(i32 %x) { entry: %a = add i32 %x, 1\n %b = mul i32 %a, 3\n %big = icmp sgt i32 %b, 9\n br i1 %big, label %loop, label %done
           loop: %again = icmp eq i32 %a, 0\n br i1 %again, label %loop, label %done
           done: %r = phi i32 [ %b, %entry ], [ %x, %loop ]\n ret i32 %r }
         declare i32 @main()",
    );
    let (f, main) = (module.function(named(&module, "f")), named(&module, "main"));
    let [x, a, b, again] = ["x", "a", "b", "again"].map(|name| f.find_value(name).unwrap());
    let mut map = ValueMap::new(f.id(), main);
    map.insert(a, module.const_int(TypeId::I32, 4));
    let from = |module: &mut Module, map: &mut ValueMap, start: Value| {
        Cloner::new().prune_from_inst(module, map, start.as_inst().unwrap())
    };

    assert_eq!(from(&mut module, &mut map, again).unwrap_err(), CloneError::BadStart);
    assert_eq!(from(&mut module, &mut map, b).unwrap_err(), CloneError::UnmappedValue(x));
    map.insert(x, module.const_zero(TypeId::I32));
    from(&mut module, &mut map, b).unwrap();
    checked(&module);
    assert_in_order(&text_of(&module, "main"), &["ret i32 0"]);
}

#[test]
fn a_pruned_copy_can_go_to_another_module() {
    let (source, mut module) = (read(MODES), read("declare i32 @main()"));
    let f = source.function(named(&source, "f"));
    let mut map = ValueMap::new(f.id(), named(&module, "main"));
    f.params().iter().for_each(|&param| map.insert(param, module.const_zero(TypeId::I32)));
    Cloner::importing(&source).prune_function_into(&mut module, &mut map).unwrap();
    assert_in_order(&checked(&module), &["entry:\n  ret i32 0\n}"]);
}

#[test]
fn a_parameter_is_asked_about_by_its_id_wherever_it_has_moved() {
    let mut module = read("define void @f(i32 %gone, ptr swifterror %error, i32 %x) { ret void }");
    let f = named(&module, "f");
    let [gone, error, x] = *module.function(f).params() else { unreachable!() };
    let mut change = ir_clone::signature::Change::new(module.function(f));
    change.remove(gone);
    ir_clone::signature::Rewriter::new(&module).apply(&mut module, change).unwrap();
    let [gone, error, x] = [gone, error, x].map(|param| ir_clone::can_bind(module.function(f), param));
    assert!(matches!(gone, Err(CloneError::BadBinding(_))) && x.is_ok());
    assert!(matches!(error, Err(CloneError::Unbindable { position: 0, .. })));
}

#[test]
fn calls_go_only_to_a_function_with_the_same_signature() {
    let mut module = read(
        "define void @f() { call void @f()  ret void }
        declare void @same()  declare i8 @typed()  declare fastcc void @fast()  declare void @far() addrspace(1)",
    );
    let (f, before) = (named(&module, "f"), module.to_string());
    for other in ["typed", "fast", "far"].map(|name| named(&module, name)) {
        assert_eq!(ir_clone::redirect_calls(&mut module, f, other), Err(CloneError::SignaturesDiffer));
    }
    assert_eq!(module.to_string(), before);
    let same = named(&module, "same");
    assert_eq!(ir_clone::redirect_calls(&mut module, f, same), Ok(1));
}
