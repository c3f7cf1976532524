//! The rules that the user may lift.

use ir_core::__private::ModuleShortCuts;
use ir_core::inst::CallSite;
use ir_core::{AttrKind, AttrSet, AttrSlot, DenormalKind, FloatKind, FunctionRef};

use super::survey::Survey;
use super::{InlineOptions, Policy, attributes};

const SAME_INSTRUMENTATION: [AttrKind; 13] = [
    AttrKind::SanitizeAddress,
    AttrKind::SanitizeThread,
    AttrKind::SanitizeType,
    AttrKind::SanitizeMemory,
    AttrKind::SanitizeHwAddress,
    AttrKind::SanitizeMemTag,
    AttrKind::SanitizeNumericalStability,
    AttrKind::SanitizeRealtime,
    AttrKind::SanitizeRealtimeBlocking,
    AttrKind::DisableSanitizerInstrumentation,
    AttrKind::SafeStack,
    AttrKind::ShadowCallStack,
    AttrKind::NoProfile,
];
const SAME_STRINGS: [&str; 4] =
    ["use-sample-profile", "sign-return-address", "sign-return-address-key", "branch-protection-pauth-lr"];

pub(super) fn check<'m>(
    caller: FunctionRef<'m>,
    callee: FunctionRef<'m>,
    site: CallSite<'_>,
    survey: &Survey,
    consumes_callee: bool,
    options: &InlineOptions,
) -> Result<(), Policy> {
    let rule = |policy, is_broken: &dyn Fn() -> bool| {
        if options.enforces(policy) && is_broken() { Err(policy) } else { Ok(()) }
    };
    let (module, [outer, inner]) =
        (caller.module(), [caller, callee].map(|function| function.attrs(AttrSlot::Function)));
    let own = module.attrs(site.attrs, AttrSlot::Function);
    rule(Policy::Interposable, &|| callee.global().is_interposable())?;
    rule(Policy::NoDuplicate, &|| survey.has_no_duplicate && !consumes_callee)?;
    rule(Policy::NoInline, &|| {
        own.has(AttrKind::NoInline) || inner.has(AttrKind::NoInline) && !own.has(AttrKind::AlwaysInline)
    })?;
    if outer.id() == inner.id() {
        return Ok(());
    }
    // Functions of one compilation nearly always have the same strings, which settles most rules at once.
    let strings = |attrs: AttrSet<'m>| attrs.as_slice().iter().filter(|attribute| attribute.kind().is_none());
    let differ = !strings(outer).eq(strings(inner));
    rule(Policy::TargetFeatures, &|| differ && !has_features_of(outer, inner, survey))?;
    rule(Policy::Instrumentation, &|| {
        SAME_INSTRUMENTATION.iter().any(|&kind| module.may_have_attr(kind) && outer.has(kind) != inner.has(kind))
            || differ && SAME_STRINGS.iter().any(|key| outer.string(key) != inner.string(key))
    })?;
    rule(Policy::FloatEnvironment, &|| {
        inner.has(AttrKind::StrictFp) && !outer.has(AttrKind::StrictFp) || differ && !has_denormal_mode_of(outer, inner)
    })?;
    rule(Policy::AttributeAssumptions, &|| !options.merge_attributes && attributes::assumes_more(outer, inner))
}

fn has_features_of(caller: AttrSet<'_>, callee: AttrSet<'_>, survey: &Survey) -> bool {
    let [outer_cpu, inner_cpu] = [caller, callee].map(|attrs| attrs.string("target-cpu"));
    let [outer, inner] = [caller, callee].map(|attrs| attrs.string("target-features").unwrap_or_default().as_bytes());
    if (outer_cpu, outer) == (inner_cpu, inner) {
        return true;
    }
    let includes = |all: &[u8], some: &[u8], sign| {
        let mut wanted = some.split(|&byte| byte == b',').filter(|feature| feature.first() == Some(&sign));
        wanted.all(|feature| all.split(|&byte| byte == b',').any(|present| present == feature))
    };
    // Every x86-64 processor has what the baseline has.
    let cpu_fits = inner_cpu.is_none_or(|cpu| Some(cpu) == outer_cpu || cpu == "x86-64" || cpu == "generic");
    cpu_fits && includes(outer, inner, b'+') && includes(inner, outer, b'-') && !survey.passes_vectors
}

/// Whether the callee treats denormals as the caller does, or as whoever calls it does.
fn has_denormal_mode_of(caller: AttrSet<'_>, callee: AttrSet<'_>) -> bool {
    let fits = |outer, inner| outer == inner || inner == DenormalKind::Dynamic;
    [FloatKind::Float, FloatKind::Double].into_iter().all(|kind| {
        let [outer, inner] = [caller, callee].map(|attrs| attrs.denormal_mode(kind));
        fits(outer.output, inner.output) && fits(outer.input, inner.input)
    })
}
