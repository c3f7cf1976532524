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

const CLEANUP: &str = "invoke void @raise() to label %fine unwind label %inner
    fine: call void @raise()\n call void @quiet()\n ret void
    inner: %c = cleanuppad within none []\n call void @raise() [\"funclet\"(token %c)]\n cleanupret from %c unwind to caller";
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
fn a_handler_that_nothing_throws_to_loses_its_edge() {
    let g = inlined(&format!(
        "{DECLARED} declare void @llvm.sideeffect() define i32 @f() {{ call void @quiet()\n call void @llvm.sideeffect()\n ret i32 1 }}
         define i32 @g() personality ptr @gxx {{ entry: invoke void @raise() to label %next unwind label %pad
           next: %r = invoke i32 @f() to label %done unwind label %pad
           done: %v = phi i32 [ %r, %next ]\n ret i32 %v
           pad: %w = phi i32 [ 2, %entry ], [ 3, %next ]\n %e = landingpad i8 cleanup\n ret i32 %w }}"
    ));
    assert_in_order(
        &g,
        &[
            "call void @quiet()",
            "call void @llvm.sideeffect()",
            "%v = phi i32 [ 1, %next ]",
            "%w = phi i32 [ 2, %entry ]\n",
        ],
    );
}

#[test]
fn an_invoke_may_unwind_to_its_own_block() {
    let g = inlined(&format!(
        "{DECLARED} define void @f() personality ptr @gxx {{ invoke void @raise() to label %a unwind label %b\n a: ret void
           b: %e = landingpad i8 cleanup\n resume i8 %e }}
         define i32 @g() personality ptr @gxx {{ entry: invoke void @raise() to label %done unwind label %retry
           retry: %tries = phi i32 [ 0, %entry ], [ %more, %retry ]\n %x = landingpad i8 cleanup\n %more = add i32 %tries, 1
             invoke void @f() to label %done unwind label %retry
           done: ret i32 0 }}"
    ));
    assert_in_order(&g, &["phi i32 [ %tries, %retry ], [ %more, %b ]", "phi i8 [ %x, %retry ], [ %e, %b ]"]);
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
fn funclets_unwind_to_the_handler_of_an_invoke() {
    let g = inlined(&windows(CLEANUP, INVOKE));
    assert_in_order(
        &g,
        &[
            "call void @quiet()",
            "invoke void @raise() [ \"funclet\"(token %c) ]",
            "cleanupret from %c unwind label %outer",
        ],
    );
    assert_eq!(g.matches("[ 7, ").count(), 3);
    assert_in_order(
        &inlined(&windows(CATCH, INVOKE)),
        &["catchswitch within none [label %caught] unwind label %outer"],
    );
}

#[test]
fn a_call_in_a_funclet_that_unwinds_within_the_callee_stays_a_call() {
    let callee = CLEANUP.replace(
        "unwind to caller",
        "unwind label %last\n last: %d = cleanuppad within none []\n cleanupret from %d unwind to caller",
    );
    let g = inlined(&windows(&callee, INVOKE));
    assert_in_order(&g, &["call void @raise() [ \"funclet\"(token %c) ]", "cleanupret from %d unwind label %outer"]);
}

#[test]
fn code_inlined_in_a_funclet_is_within_it() {
    let g = inlined(&windows(CLEANUP, &format!("{IN_CLEANUP} to caller")));
    assert_in_order(
        &g,
        &[
            "call void @quiet() [ \"funclet\"(token %o) ]",
            "%c = cleanuppad within %o []",
            "cleanupret from %c unwind to caller",
        ],
    );

    let caught = format!(
        "{IN_CLEANUP} label %last\n last: %l = cleanuppad within none []\n cleanupret from %l unwind to caller"
    );
    assert_in_order(&inlined(&windows(CLEANUP, &caught)), &["%c = cleanuppad within %o []", "unreachable"]);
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

#[test]
fn a_handler_that_loses_its_only_edge_keeps_its_phis() {
    let g = inlined(&format!(
        "{DECLARED} define void @f() {{ ret void }}
        define i32 @g(i32 %x) personality ptr @gxx {{
        entry: invoke void @f() to label %done unwind label %handler
        done: ret i32 0
        handler: %seen = phi i32 [ %x, %entry ]  %pad = landingpad i8 cleanup  ret i32 %seen }}"
    ));
    assert_in_order(&g, &["br label %done", "%seen = phi i32", "%pad = landingpad", "ret i32 %seen"]);
    assert!(!g.contains("%entry"), "{g}");
}
