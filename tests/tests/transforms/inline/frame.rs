use super::*;

const USE: &str = "declare void @use(ptr)";
const LATE_CALL: &str = "define void @g() { entry: br label %later\n later: call void @f()\n ret void }";

#[test]
fn static_allocas_move_to_the_entry_and_get_lifetimes() {
    let text = format!(
        "{USE} define void @f() {{ %a = alloca i32\n %b = alloca i8, i32 4\n call void @use(ptr %a)\n ret void }} {LATE_CALL}"
    );
    let marked =
        ["%a = alloca", "%b = alloca", "later:", "lifetime.start.p0(ptr %a)", "@use(", "lifetime.end.p0(ptr %a)"];
    assert_in_order(&inlined(&text), &marked);
    assert!(!inline_with(&text, &InlineOptions::new().lifetime_markers(false)).0.to_string().contains("lifetime"));
}

#[test]
fn markers_follow_the_modules_declaration_and_are_not_doubled() {
    let g = inlined(&format!(
        "declare void @llvm.lifetime.start.p0(i64, ptr)
         define void @f() {{ %a = alloca i32\n %b = alloca i32\n call void @llvm.lifetime.start.p0(i64 4, ptr %a)\n ret void }} {LATE_CALL}"
    ));
    assert_in_order(&g, &["start.p0(i64 -1, ptr %b)", "start.p0(i64 4, ptr %a)", "end.p0(i64 -1, ptr %b)"]);
    assert_eq!(g.matches("lifetime").count(), 3);
}

#[test]
fn a_constant_argument_makes_an_alloca_static() {
    let module = |size| {
        format!(
            "{USE} define void @f(i32 %n) {{ %a = alloca i8, i32 %n\n call void @use(ptr %a)\n ret void }} define void @g(i32 %n) {{ call void @f(i32 {size})\n ret void }}"
        )
    };
    assert!(!inlined(&module("8")).contains("stacksave"));
    assert_in_order(
        &inlined(&module("%n")),
        &["%1 = call ptr @llvm.stacksave.p0()", "alloca i8, i32 %n", "@use(", "@llvm.stackrestore.p0(ptr %1)"],
    );
}

#[test]
fn byval_is_copied_at_the_call_even_when_readonly() {
    let g = inlined(&format!(
        "{USE} define void @f(ptr readonly byval({{ i8, i32 }}) align 32 %p) memory(read) {{ call void @use(ptr %p)\n ret void }}
         define void @g(ptr %q) {{ entry: br label %later\n later: call void @f(ptr byval({{ i8, i32 }}) align 32 %q)\n ret void }}"
    ));
    let copy = "@llvm.memcpy.p0.p0.i64(ptr align 32 %p, ptr %q, i64 8, i1 false)";
    assert_in_order(
        &g,
        &[
            "%p = alloca { i8, i32 }, align 32",
            "later:",
            "lifetime.start.p0(ptr %p)",
            copy,
            "@use(ptr %p)",
            "lifetime.end.p0(ptr %p)",
        ],
    );
}

#[test]
fn the_stack_is_given_back_on_unwinding() {
    let (module, _) = inline_with(&ir_tests::case_text("dynamic_alloca_unwind"), &InlineOptions::new());
    assert_in_order(
        &text_of(&module, "main"),
        &["stacksave", "invoke void @raise", "landingpad", "catch ptr @_ZTIi", "stackrestore", "pad:"],
    );
}
