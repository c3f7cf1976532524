//! For pairs of caller and callee that differ in attributes and features, we inline where LLVM's inliner does.
#![cfg(feature = "llvm")]

use std::fmt::Write;

use ir_clone::inline::{InlineOptions, can_inline};
use ir_core::Module;
use ir_tests::llvm;

/// The attributes that mean the same on every target.
const GENERAL: &str = r#"|sanitize_address|sanitize_thread|sanitize_memory|sanitize_hwaddress|sanitize_memtag|sanitize_type
    |sanitize_numerical_stability|sanitize_realtime|sanitize_alloc_token|disable_sanitizer_instrumentation|safestack
    |shadowcallstack|noprofile|skipprofile|nosanitize_coverage|strictfp|null_pointer_is_valid|noimplicitfloat|ssp|sspreq
    |noinline|noinline optnone|minsize optsize|nocf_check|speculative_load_hardening|noredzone|returns_twice|naked
    |presplitcoroutine|"no-builtins"|"no-builtin-memset"|"no-builtin-memset" "no-builtin-strlen"|"no-builtin-unheard"
    |"denormal-fp-math"="preserve-sign"|"denormal-fp-math"="dynamic"|"denormal-fp-math-f32"="positive-zero,ieee"
    |"use-sample-profile"="true"|"sign-return-address"="all"|"sign-return-address"="all" "sign-return-address-key"="b_key"|"loader-replaceable"
    |"branch-target-enforcement"|"no-nans-fp-math"="true"|"no-jump-tables"="true"|"probe-stack"="inline-asm"|"unheard""#;

/// A triple, then processors (`=`), tunings (`~`), features (`+`, `-`) and other attributes, which `;` joins.
#[rustfmt::skip]
const TARGETS: &[(&str, &str)] = &[
    ("x86_64-unknown-linux-gnu", r#"|=x86-64|=x86-64;+sse,+sse2|=x86-64-v3|=haswell|=znver4|=skylake-avx512|=atom|+avx2|+avx2,-fma
        |+avx512f,-avx|+sse4.2|-sse2|+popcnt|=x86-64;~skylake|+slow-incdec|+retpoline|=haswell;-avx|"use-soft-float"="true""#),
    ("i686-unknown-linux-gnu", "|=i386|=i686|=pentium4|+sse2|=i686;+sse,-x87"),
    ("aarch64-unknown-linux-gnu", r#"|=generic;+v8a|+sve|+sve2|-neon|+lse|=cortex-a53|=neoverse-v2|=apple-m1|~cortex-a57
        |+execute-only|+strict-align|+reserve-x18"#),
    ("aarch64-unknown-linux-gnu", r#"+sme|+sme;"aarch64_pstate_sm_enabled"|+sme;"aarch64_pstate_sm_body"|+sme;"aarch64_pstate_sm_compatible"
        |+sme;"aarch64_pstate_sm_compatible" "aarch64_pstate_sm_body"|+sme;"aarch64_new_za"|+sme;"aarch64_inout_za"
        |+sme;"aarch64_preserves_za" "aarch64_pstate_sm_enabled"|+sme2;"aarch64_new_zt0"|+sme2;"aarch64_in_zt0"
        |+sme2;"aarch64_za_state_agnostic""#),
    ("armv7-unknown-linux-gnueabihf", r#"|+thumb-mode|-thumb-mode|+neon|-neon|+vfp4|=cortex-a9|=cortex-a15|+strict-align|+crc
        |+execute-only,+thumb-mode|"use-soft-float"="true""#),
    ("thumbv7em-unknown-none-eabi", "|=cortex-m4|=cortex-m7|=cortex-m4;-fpregs|+hwdiv"),
    ("riscv64-unknown-linux-gnu", "|+m|+m,+a,+f,+d,+c|+v|+zba,+zbb|+b|=sifive-u74|=generic-rv64;+m|~sifive-7-series|+relax"),
    ("powerpc64le-unknown-linux-gnu", r#"|=pwr8|=pwr9|=ppc64le|-vsx|+htm|"use-soft-float"="true""#),
    ("s390x-unknown-linux-gnu", "|=z13|=z15|=z13;-vector|+backchain"),
    ("loongarch64-unknown-linux-gnu", "|+lasx|-lsx|=la464"),
    ("mips-unknown-linux-gnu", r#"|=mips32r2|=mips32r2;+dsp|"mips16"|"micromips"|"nomips16"|"use-soft-float"="true""#),
    ("wasm32-unknown-unknown", "|=mvp|=generic|+simd128|=mvp;+sign-ext|+atomics,+bulk-memory|=bleeding-edge"),
    ("nvptx64-nvidia-cuda", "|=sm_70|=sm_90;+ptx80|+ptx63"),
    ("amdgcn-amd-amdhsa", r#"=gfx900|=gfx906|=gfx90a|=gfx1100|=gfx900;+xnack|=gfx1100;+wavefrontsize64|=gfx900;+dl-insts
        |=gfx900;"amdgpu-ieee"="false"|=gfx900;"amdgpu-dx10-clamp"="false""#),
    ("bpfel", "|=v3|+alu32"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Body {
    Plain,
    Assembly,
    PassesVector,
    PassesFloat,
}

impl Body {
    fn text(self) -> &'static str {
        match self {
            Self::Plain => "store volatile i8 0, ptr null",
            Self::Assembly => r#"call void asm sideeffect "", ""()"#,
            Self::PassesVector => "call void @vector(<8 x i32> zeroinitializer)",
            Self::PassesFloat => "call void @float(double 1.0)",
        }
    }
}

fn attributes(variant: &str) -> String {
    let attribute = |part: &str| match part.split_at_checked(1) {
        Some(("=", cpu)) => format!(r#" "target-cpu"="{cpu}""#),
        Some(("~", cpu)) => format!(r#" "tune-cpu"="{cpu}""#),
        Some(("+" | "-", _)) => format!(r#" "target-features"="{part}""#),
        _ => format!(" {part}"),
    };
    variant.split(';').map(attribute).collect()
}

/// The differences that docs/inlining.md lists, each with its reason there.
fn is_listed(caller: &str, callee: &str, body: Body, we_inline: bool) -> bool {
    if we_inline {
        // The caller takes the attribute on.
        return callee == "null_pointer_is_valid";
    }
    let only_one_has = |word: &str| caller.contains(word) != callee.contains(word);
    only_one_has("disable_sanitizer_instrumentation")
        || callee == "naked"
        // The call in the callee would pass its argument in other registers. The file tests pin when.
        || matches!(body, Body::PassesVector | Body::PassesFloat) && caller != callee
}

/// The pairs on which we and LLVM disagree, and how many we inline of how many.
fn compare(triple: &str, variants: &str, bodies: &[Body]) -> (Vec<String>, usize, usize) {
    let variants: Vec<&str> = variants.split('|').map(str::trim).collect();
    let mut text =
        format!("target triple = \"{triple}\"\ndeclare void @vector(<8 x i32>)\ndeclare void @float(double)\n");
    let mut pairs = Vec::new();
    for (inner, callee) in variants.iter().enumerate() {
        for &body in bodies {
            let name = format!("callee.{inner}.{body:?}");
            writeln!(text, "define void @{name}(){} {{ {}  ret void }}", attributes(callee), body.text()).unwrap();
            for caller in &variants {
                let (number, attributes) = (pairs.len(), attributes(caller));
                writeln!(text, "define void @caller.{number}(){attributes} {{ call void @{name}()  ret void }}")
                    .unwrap();
                pairs.push((*caller, *callee, body));
            }
        }
    }
    let ours = Module::parse(&text).unwrap();
    let theirs = llvm::tool("opt-22", &["-S", "-passes=inline", "-inline-threshold=100000"], &text);
    let theirs = Module::parse(theirs).unwrap();

    let (mut differences, mut inlined) = (Vec::new(), 0);
    for (number, &(caller, callee, body)) in pairs.iter().enumerate() {
        let [before, after] =
            [&ours, &theirs].map(|module| module.function(module.find_function(format!("caller.{number}")).unwrap()));
        let verdict = can_inline(&ours, before.id(), before.insts().next().unwrap(), &InlineOptions::new());
        let is_left = after
            .insts()
            .filter_map(|inst| after.callee(inst))
            .any(|called| after.name_of(called).starts_with(b"callee"));
        inlined += usize::from(verdict.is_ok());
        if verdict.is_ok() == is_left && !is_listed(caller, callee, body, verdict.is_ok()) {
            differences.push(format!("{triple}: [{callee}] {body:?} into [{caller}]: {verdict:?}"));
        }
    }
    (differences, inlined, pairs.len())
}

#[test]
fn attributes_decide_as_in_llvm() {
    let (differences, inlined, all) = compare("x86_64-unknown-linux-gnu", GENERAL, &[Body::Plain]);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(inlined > all / 10 && inlined < all / 2, "{inlined} of {all}");
}

#[test]
fn features_decide_as_in_llvm() {
    let bodies = [Body::Plain, Body::Assembly, Body::PassesVector, Body::PassesFloat];
    let results: Vec<_> = TARGETS.iter().map(|(triple, variants)| compare(triple, variants, &bodies)).collect();
    let differences: Vec<&str> = results.iter().flat_map(|result| &result.0).map(String::as_str).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!(results.iter().all(|&(_, inlined, _)| inlined > 0));
}
