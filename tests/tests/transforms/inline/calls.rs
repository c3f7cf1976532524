use super::*;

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
fn a_nounwind_call_passes_that_on() {
    let (module, results) = inline_with(
        "declare void @h() define void @f() { call void @h()\n ret void } define void @g() { call void @f() nounwind\n ret void }",
        &InlineOptions::new(),
    );
    let call = module.function(named(&module, "g")).body().inst(results[0].call_sites[0]).call_site().unwrap();
    assert!(call.has_attr(&module, ir_core::AttrKind::NoUnwind));
}
