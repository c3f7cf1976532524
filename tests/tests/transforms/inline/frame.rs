use super::*;

const USE: &str = "declare void @use(ptr)";
const LATE_CALL: &str = "define void @g() { entry: br label %later\n later: call void @f()\n ret void }";

#[test]
fn static_allocas_move_to_the_entry_and_get_lifetimes() {
    let text = format!(
        "{USE} define void @f() {{ %a = alloca i32\n %b = alloca i8, i32 4\n call void @use(ptr %a)\n ret void }} {LATE_CALL}"
    );
    let marked =
        ["%a = alloca", "%b = alloca", "later:", "start.p0(i64 -1, ptr %a)", "@use(", "end.p0(i64 -1, ptr %a)"];
    assert_in_order(&inlined(&text), &marked);
    assert!(!inline_with(&text, &InlineOptions::new().lifetime_markers(false)).0.to_string().contains("lifetime"));
}

#[test]
fn the_stack_is_given_back_on_unwinding() {
    let (module, _) = inline_with(&ir_tests::case_text("dynamic_alloca_unwind"), &InlineOptions::new());
    assert_in_order(
        &text_of(&module, "main"),
        &["stacksave", "invoke void @raise", "landingpad", "catch ptr @_ZTIi", "stackrestore", "pad:"],
    );
}
