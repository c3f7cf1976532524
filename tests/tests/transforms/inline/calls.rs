use super::*;

#[test]
fn an_inner_call_gets_the_weaker_tail_kind() {
    for (inner, outer, expected) in [
        ("tail", "", ""),
        ("tail", "tail", "tail"),
        ("tail", "musttail", "tail"),
        ("tail", "notail", ""),
        ("musttail", "", ""),
        ("musttail", "tail", "tail"),
        ("musttail", "musttail", "musttail"),
        ("notail", "musttail", "notail"),
        ("", "musttail", ""),
    ] {
        let g = inlined(&format!(
            "declare i8 @h() define i8 @f() {{ %r = {inner} call i8 @h()\n ret i8 %r }} define i8 @g() {{ %s = {outer} call i8 @f()\n ret i8 %s }}"
        ));
        assert_in_order(&g, &[&format!("%r = {expected} call i8 @h()\n  ret i8 %r").replace("=  ", "= ")]);
    }
}

#[test]
fn a_musttail_call_that_survives_keeps_its_own_ret() {
    let g = inlined(
        "declare i8 @h(i1) define i8 @f(i1 %c) { %slot = alloca i8\n br i1 %c, label %on, label %off
           on: %r = musttail call i8 @h(i1 %c)\n ret i8 %r\n off: ret i8 1 }
         define i8 @g(i1 %c) { %s = musttail call i8 @f(i1 %c)\n ret i8 %s }",
    );
    assert_in_order(&g, &["musttail call i8 @h(i1 %c)\n  ret i8 %r", "lifetime.end", "ret i8 1"]);
}

#[test]
fn variadic_arguments_are_forwarded() {
    const G: &str =
        "declare void @h(i8, ...) define void @g() { call void (i8, ...) @f(i8 1, i16 signext 2, i32 3)\n ret void }";
    let forwarded = "call void (i8, ...) @h(i8 1, i16 signext 2, i32 3)";
    assert_in_order(
        &inlined(&format!(
            "{G} define void @f(i8 %x, ...) {{ musttail call void (i8, ...) @h(i8 %x, ...)\n ret void }}"
        )),
        &[forwarded],
    );

    let text = format!("{G} define void @f(i8 %x, ...) {{ call void (i8, ...) @h(i8 %x)\n ret void }}");
    assert_in_order(&inlined(&text), &["@h(i8 1)"]);
    let options = InlineOptions::new().forward_varargs_to(named(&read(&text), "h"));
    assert_in_order(&text_of(&inline_with(&text, &options).0, "g"), &[forwarded]);
}

#[test]
fn outer_deopt_state_goes_first_and_deoptimising_returns_from_the_caller() {
    let g = inlined(
        r#"declare i8 @llvm.experimental.deoptimize.i8(...)
           define i8 @f(i1 %c) { br i1 %c, label %bail, label %fine
             bail: %r = call i8 (...) @llvm.experimental.deoptimize.i8() [ "deopt"(i32 2) ]
             ret i8 %r
             fine: ret i8 0 }
           define i32 @g(i1 %c) { %a = call i8 @f(i1 %c) [ "deopt"(i32 1) ]
             %b = zext i8 %a to i32
             ret i32 %b }"#,
    );
    assert_in_order(
        &g,
        &[
            "%r = call i32 (...) @llvm.experimental.deoptimize.i32() [ \"deopt\"(i32 1, i32 2) ]\n  ret i32 %r",
            "zext i8 0",
        ],
    );
}

#[test]
fn an_attached_retain_is_kept() {
    let module = |attached| {
        format!(
            "declare ptr @llvm.objc.{attached}(ptr) define ptr @f(ptr %p) {{ ret ptr %p }}
             define ptr @g(ptr %p) {{ %r = call ptr @f(ptr %p) [ \"clang.arc.attachedcall\"(ptr @llvm.objc.{attached}) ]\n ret ptr %r }}"
        )
    };
    assert_in_order(
        &inlined(&module("retainAutoreleasedReturnValue")),
        &["call ptr @llvm.objc.retain(ptr %p)", "ret ptr %p"],
    );
    assert!(!inlined(&module("unsafeClaimAutoreleasedReturnValue")).contains("call"));
}

#[test]
fn a_nounwind_call_passes_that_on() {
    let (module, results) = inline_with(
        "declare void @h() define void @f() { call void @h()\n ret void } define void @g() { call void @f() nounwind\n ret void }",
        &InlineOptions::new(),
    );
    let call = module.function(named(&module, "g")).body().inst(results[0].call_sites[0]).call_site().unwrap();
    assert!(call.has_attr(&module, ir_core::AttrKind::NoUnwind));
}
