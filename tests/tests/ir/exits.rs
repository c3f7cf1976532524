//! Turning a call into an `invoke`, and every point at which a function is left.

use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_in_order, assert_lacks, checked, named, read};

const DECLARATIONS: &str = "declare void @leave(i1) nounwind  declare void @g()  declare void @quiet() nounwind\n";

/// Calls `@leave` at each exit of `@f`, with whether it unwinds.
fn with_hooks(text: &str) -> Result<String, EditError> {
    let mut module = read(&format!("{text}\n{DECLARATIONS}"));
    let (leave, before) = (named(&module, "leave"), checked(&module));
    let mut function = module.edit(named(&module, "f"));
    match function.exit_points() {
        Ok(exits) => exits.iter().for_each(|exit| _ = function.at(exit.position).call_function(leave, [exit.unwinds])),
        Err(error) => {
            assert_eq!(checked(&module), before);
            return Err(error);
        }
    }
    Ok(checked(&module))
}

#[test]
fn a_landing_pad_that_only_catches_is_entered_for_other_exceptions_too() {
    let text = with_hooks(
        "@int = external global ptr
         declare i32 @__gxx_personality_v0(...)
         define void @f() personality ptr @__gxx_personality_v0 {
           invoke void @g() to label %done unwind label %pad
         done:
           call void @quiet()
           ret void
         pad:
           %caught = landingpad { ptr, i32 } catch ptr @int
           call void @g()
           resume { ptr, i32 } %caught
         }",
    );
    let parts = [
        "call void @quiet()\n  call void @leave(i1 false)",
        "cleanup\n          catch ptr @int",
        "invoke void @g()",
        "@leave(i1 true)",
        "@leave(i1 true)",
    ];
    assert_in_order(&text.unwrap(), &parts);
}

#[test]
fn a_function_gets_the_personality_of_its_module_or_else_of_its_target() {
    let cases = [
        ("target triple = \"x86_64-linux-gnu\"", "@__gcc_personality_v0", "landingpad"),
        ("declare i32 @rust_eh_personality(i32)", "@rust_eh_personality", "landingpad"),
        ("target triple = \"x86_64-w64-windows-gnu\"", "@__gcc_personality_seh0", "landingpad"),
        ("target triple = \"x86_64-pc-windows-msvc\"", "@__CxxFrameHandler3", "cleanuppad"),
        ("declare i32 @__gxx_wasm_personality_v0(...)", "@__gxx_wasm_personality_v0", "cleanuppad"),
    ];
    for (header, personality, pad) in cases {
        let text = with_hooks(&format!("{header}\ndefine void @f() {{ call void @g()  ret void }}")).unwrap();
        assert_holds(&text, &[&format!("personality ptr {personality}"), pad, "@leave(i1 true)"]);
    }
}

#[test]
fn a_function_that_cannot_throw_gets_no_cleanup_and_a_tail_call_stays_last() {
    let text = with_hooks("define void @f() nounwind { call void @g()  ret void }").unwrap();
    assert_lacks(&text, &["personality", "invoke"]);
    let text = with_hooks("define void @f() { musttail call void @g()  ret void }").unwrap();
    assert_holds(&text, &["call void @leave(i1 false)\n  musttail call void @g()\n  ret void"]);
}

#[test]
fn every_funclet_that_unwinds_to_the_caller_passes_one_cleanup() {
    let text = with_hooks(
        r#"declare i32 @__CxxFrameHandler3(...)
        define void @f() personality ptr @__CxxFrameHandler3 {
          invoke void @g() to label %next unwind label %dispatch
        next:
          invoke void @g() to label %done unwind label %inner
        inner:
          %first = cleanuppad within none []
          call void @g() [ "funclet"(token %first) ]
          cleanupret from %first unwind label %outer
        outer:
          %second = cleanuppad within none []
          cleanupret from %second unwind to caller
        dispatch:
          %switch = catchswitch within none [label %handler] unwind to caller
        handler:
          %pad = catchpad within %switch [ptr null, i32 64, ptr null]
          call void @g() [ "funclet"(token %pad) ]
          catchret from %pad to label %done
        done:
          ret void
        }"#,
    );
    let text = text.unwrap();
    assert_eq!(text.matches("unwind to caller").count(), 1);
    // That funclet unwinds to `%outer`, so a call in it that says otherwise never throws.
    assert_holds(
        &text,
        &[
            "call void @g() [ \"funclet\"(token %first)",
            "invoke void @g() [ \"funclet\"(token %pad)",
            "@leave(i1 true) [ \"funclet\"",
        ],
    );
}

#[test]
fn exits_that_cannot_be_seen_are_refused() {
    for (attribute, reason) in [("presplitcoroutine", "coroutine"), ("naked", "naked")] {
        let error = with_hooks(&format!("define void @f() {attribute} {{ call void @g()  unreachable }}")).unwrap_err();
        assert_holds(&error.to_string(), &[reason]);
    }
}

#[test]
fn an_invoke_keeps_what_its_call_had_and_gives_the_handlers_phis_their_values() {
    let mut module = read(
        r#"declare i32 @personality(...)
        declare fastcc float @g(i8)
        define float @f() personality ptr @personality {
        entry:
          %x = tail call nnan fastcc noundef float @g(i8 signext 1) [ "deopt"() ], !prof !{!"branch_weights", i32 5}, !tbaa !0
          %y = invoke fastcc float @g(i8 2) to label %done unwind label %pad
        pad:
          %which = phi float [ %x, %entry ]
          %caught = landingpad i8 cleanup
          ret float %which
        done:
          %z = musttail call float @f()
          ret float %z
        }
        !0 = !{!1, !1, i64 0}
        !1 = !{!"int", !2, i64 0}
        !2 = !{!"root"}"#,
    );
    let mut function = module.edit(named(&module, "f"));
    let [x, z] = ["x", "z"].map(|name| function.find_value(name).unwrap().as_inst().unwrap());
    let pad = function.find_block("pad").unwrap();
    assert!(matches!(function.change_to_invoke(z, pad, [0.0f32]), Err(EditError::Unsupported(_))));
    let rest = function.change_to_invoke(x, pad, [2.5f32]).unwrap();
    function.set_block_name(rest, "rest");
    let text = checked(&module);
    assert_holds(
        &text,
        &[
            "%x = invoke fastcc noundef float @g(i8 signext 1) [ \"deopt\"() ]",
            "!prof",
            "[ %x, %rest ], [ 2.500000e+00, %entry ]",
        ],
    );
    assert_lacks(&text, &["!tbaa"]);
}
