use ir_clone::inline::Illegal;

use super::*;

const DECLARED: &str =
    "declare void @raise() declare void @quiet() nounwind declare i32 @__CxxFrameHandler3(...) declare i32 @gxx(...)";

fn windows(callee: &str, caller: &str) -> String {
    let personality = "personality ptr @__CxxFrameHandler3";
    format!(
        "{DECLARED} define void @f(i32 %n) {personality} {{ {callee} }} define void @g(i32 %n) {personality} {{ {caller} }}"
    )
}

const CATCH: &str = "invoke void @raise() to label %fine unwind label %inner
    fine: ret void
    inner: %s = catchswitch within none [label %caught] unwind to caller
    caught: %c = catchpad within %s [ptr null, i32 64, ptr null]\n catchret from %c to label %fine";
const INVOKE: &str = "entry: invoke void @f(i32 %n) to label %done unwind label %outer
    done: ret void
    outer: %from = phi i32 [ 7, %entry ]\n %o = cleanuppad within none []\n cleanupret from %o unwind to caller";
const IN_CLEANUP: &str = "invoke void @raise() to label %done unwind label %outer
    done: ret void
    outer: %o = cleanuppad within none []\n call void @f(i32 %n) [\"funclet\"(token %o)]\n cleanupret from %o unwind";

#[test]
fn through_a_landing_pad() {
    let (module, _) = inline_with(&ir_tests::case_text("invoke_landingpad_resume"), &InlineOptions::new());
    let main = text_of(&module, "main");
    assert_eq!((main.matches("invoke void @raise_if").count(), main.matches("resume").count()), (4, 0));
    assert_in_order(&main, &["cleanup:", "landingpad { ptr, i32 }\n          cleanup\n          catch ptr @_ZTIi"]);
}

#[test]
fn landing_pads_of_two_types_cannot_share_a_function() {
    let body = |callee, ty| {
        format!(
            "personality ptr @gxx {{ invoke void @{callee}() to label %a unwind label %b\n a: ret void\n b: %e = landingpad {ty} cleanup\n ret void }}"
        )
    };
    let text = format!("{DECLARED} define void @f() {} define void @g() {}", body("raise", "i8"), body("f", "i16"));
    assert_eq!(refusal(&text, &InlineOptions::new()), Illegal::Personality.into());
}

#[test]
fn what_funclets_cannot_do_is_refused() {
    let options = InlineOptions::new();
    assert_eq!(refusal(&windows(CATCH, &format!("{IN_CLEANUP} to caller")), &options), Illegal::PadInFunclet.into());
    assert_eq!(
        refusal(&windows("%a = alloca i8, i32 %n\n call void @raise()\n ret void", INVOKE), &options),
        Illegal::DynamicAllocaInFunclets.into()
    );
}
