use ir_clone::inline::{Illegal, Policy};

use super::*;

const CALLER: &str = "define void @g() { call void @f()\n ret void }";

#[track_caller]
fn assert_illegal(reason: Illegal, text: &str) {
    assert_eq!(refusal(text, &InlineOptions::new()), reason.into());
}

/// The rule must refuse the call, and ignoring it must let the call through.
#[track_caller]
fn assert_policy(rule: Policy, text: &str) {
    assert_eq!(refusal(text, &InlineOptions::new()), rule.into());
    inline_with(text, &InlineOptions::new().ignore(rule));
}

#[test]
fn sites() {
    const F: &str = "define void @f() { ret void }";
    assert_illegal(Illegal::Indirect, &format!("{F} define void @g(ptr %p) {{ call void %p()\n ret void }}"));
    assert_illegal(Illegal::Declaration, &format!("declare void @f() {CALLER}"));
    assert_illegal(Illegal::SignatureMismatch, &format!("{F} define void @g() {{ call void @f(i32 1)\n ret void }}"));
    assert_illegal(Illegal::SignatureMismatch, &format!("{F} define void @g() {{ call fastcc void @f()\n ret void }}"));
    assert_illegal(
        Illegal::UnknownBundle,
        &format!("{F} define void @g() {{ call void @f() [\"mine\"()]\n ret void }}"),
    );
    assert_illegal(
        Illegal::GarbageCollector,
        "define void @f() gc \"erlang\" { ret void } define void @g() gc \"ocaml\" { call void @f()\n ret void }",
    );
    assert_illegal(
        Illegal::Personality,
        "declare void @a() declare void @b() define void @f() personality ptr @a { ret void }
         define void @g() personality ptr @b { call void @f()\n ret void }",
    );

    let module = read(&format!("{F} {CALLER}"));
    let f = module.function(named(&module, "f"));
    assert_eq!(
        can_inline(&module, f.id(), f.insts().next().unwrap(), &InlineOptions::new()),
        Err(Illegal::NotACall.into())
    );
}

#[test]
fn convergence() {
    const DECLARED: &str = "declare token @llvm.experimental.convergence.entry() convergent
        declare token @llvm.experimental.convergence.anchor() convergent declare void @meet() convergent";
    let f = |body| format!("{DECLARED} define void @f() convergent {{ {body}\n ret void }}");
    assert_illegal(
        Illegal::MissingConvergenceToken,
        &(f("%t = call token @llvm.experimental.convergence.entry()") + CALLER),
    );
    assert_illegal(Illegal::MixedConvergence, &(f("%t = call token @llvm.experimental.convergence.anchor()") + CALLER));
    let controlled = "define void @g() convergent { %t = call token @llvm.experimental.convergence.entry()
        call void @f() [\"convergencectrl\"(token %t)]\n ret void }";
    assert_illegal(Illegal::MixedConvergence, &(f("call void @meet()") + controlled));
}

#[test]
fn bodies_bound_to_their_frame_or_labels() {
    for (reason, callee) in [
        (Illegal::BlockAddress, "define void @f() { indirectbr ptr null, [label %a]\n a: ret void }"),
        (Illegal::BlockAddress, "@t = global ptr blockaddress(@f, %a) define void @f() { br label %a\n a: ret void }"),
        (
            Illegal::FrameEscapes,
            "declare void @llvm.localescape(...) define void @f() { %a = alloca i8\n call void (...) @llvm.localescape(ptr %a)\n ret void }",
        ),
        (
            Illegal::ReturnsTwice,
            "declare void @setjmp() returns_twice define void @f() { call void @setjmp()\n ret void }",
        ),
        (Illegal::Naked, "define void @f() naked { unreachable }"),
        (Illegal::UnsplitCoroutine, "define void @f() presplitcoroutine { ret void }"),
        (
            Illegal::UsesComdatLocal,
            "$f = comdat any @n = internal global i8 0, comdat($f) define linkonce_odr void @f() comdat { store i8 1, ptr @n\n ret void }",
        ),
    ] {
        assert_illegal(reason, &format!("{callee} {CALLER}"));
    }
    assert_illegal(Illegal::VaStart, &ir_tests::case_text("va_start_callee").replace("@main", "@g"));
    let marked =
        "declare void @setjmp() returns_twice define void @f() returns_twice { call void @setjmp()\n ret void }";
    assert_in_order(&inlined(&format!("{marked} {CALLER}")), &["call void @setjmp()"]);
}

#[test]
fn a_byval_copy_needs_the_stacks_address_space() {
    assert_illegal(
        Illegal::ByVal,
        "define void @f(ptr addrspace(1) byval(i8) %p) { ret void }
         define void @g(ptr addrspace(1) %p) { call void @f(ptr addrspace(1) byval(i8) %p)\n ret void }",
    );
}

#[test]
fn policy_is_kept_unless_it_is_lifted() {
    for (rule, linkage, attrs) in [
        (Policy::Interposable, "weak", "alwaysinline"),
        (Policy::NoInline, "", "noinline"),
        (Policy::TargetFeatures, "", "\"target-features\"=\"+avx2\""),
        (Policy::TargetFeatures, "", "\"target-cpu\"=\"skylake\""),
        (Policy::Instrumentation, "", "sanitize_address"),
        (Policy::FloatEnvironment, "", "strictfp"),
        (Policy::FloatEnvironment, "", "\"denormal-fp-math\"=\"preserve-sign,preserve-sign\""),
    ] {
        assert_policy(rule, &format!("define {linkage} void @f() {attrs} {{ ret void }} {CALLER}"));
    }
    assert_policy(
        Policy::NoInline,
        "define void @f() { ret void } define void @g() { call void @f() noinline\n ret void }",
    );
    assert_policy(
        Policy::NoDuplicate,
        &format!("declare void @once() noduplicate define void @f() {{ call void @once()\n ret void }} {CALLER}"),
    );
}

#[test]
fn fewer_target_features_fit_unless_vectors_are_passed() {
    let module = |body| {
        format!(
            "declare void @take(<8 x float>) define void @f() \"target-features\"=\"+sse2\" {{ {body}\n ret void }}
             define void @g() \"target-features\"=\"+avx2,+sse2\" {{ call void @f()\n ret void }}"
        )
    };
    assert!(!inlined(&module("")).contains("call"));
    assert_policy(Policy::TargetFeatures, &module("call void @take(<8 x float> zeroinitializer)"));
}

#[test]
fn the_only_copy_of_a_noduplicate_call_moves() {
    let text = format!(
        "declare void @once() noduplicate define internal void @f() {{ call void @once()\n ret void }} {CALLER}"
    );
    let (module, results) = inline_with(&text, &InlineOptions::new());
    assert!(results[0].callee_erased && module.find_function("f").is_none());
    assert_eq!(module.to_string().matches("call void @once()").count(), 1);
}

#[test]
fn without_merging_the_callers_assumptions_must_hold() {
    let (text, options) = (
        format!("define void @f() null_pointer_is_valid {{ ret void }} {CALLER}"),
        InlineOptions::new().merge_attributes(false),
    );
    assert_eq!(refusal(&text, &options), Policy::AttributeAssumptions.into());
    let (module, _) = inline_with(&text, &options.ignore(Policy::AttributeAssumptions));
    assert!(text_of(&module, "g").contains("@g() {"));
}
