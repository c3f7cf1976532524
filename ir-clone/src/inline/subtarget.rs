//! Whether a callee's code can be compiled for its caller's processor, features and modes.

use ir_core::analysis::Subtarget;
use ir_core::spec::attributes::StringAttr::{self, *};
use ir_core::spec::calling_conv::Convention;
use ir_core::spec::targets::{Family, FeatureRule};
use ir_core::{AttrSet, AttrSlot, FunctionRef};

use super::callee_info::{ArgClass, CalleeInfo};
use crate::abi::target::triple;

pub(super) fn has_features_of(caller: FunctionRef<'_>, callee: FunctionRef<'_>, info: &CalleeInfo) -> bool {
    let module = caller.module();
    let [outer, inner] = [caller, callee].map(Subtarget::of);
    if outer == inner {
        return true;
    }
    let Some(back_end) = triple(module).back_end() else {
        return lists_features_of(&outer, &inner) && info.widest_call < ArgClass::Vectors;
    };
    let [has, needs] = [&outer, &inner].map(|subtarget| subtarget.features(back_end));
    let mut is_same = true;
    let fits = has.symmetric_difference(&needs).all(|&feature| {
        let rule = back_end.rule(feature);
        is_same &= rule == FeatureRule::Ignored;
        match rule {
            FeatureRule::Ignored => true,
            FeatureRule::Subset => has.contains(feature),
            FeatureRule::Superset => needs.contains(feature),
            FeatureRule::Equal => false,
        }
    });
    // The callee's own calls will pass their arguments as the caller does.
    let passes_alike = || match info.widest_call {
        ArgClass::Integers => true,
        ArgClass::Floats => outer.passes_floats_like(&inner),
        ArgClass::Vectors => outer.passes_vectors_like(&inner),
    };
    // On x86, LLVM trusts no vector or aggregate to be passed alike.
    fits && (is_same || passes_alike() && !(back_end.family() == Family::X86 && info.has_compound_calls))
}

/// With no back end to ask, the lists are compared as they stand.
fn lists_features_of(caller: &Subtarget<'_>, callee: &Subtarget<'_>) -> bool {
    let is_met = |entry: &str| match entry.split_at_checked(1) {
        Some(("+", name)) => caller.has_feature(name),
        Some(("-", name)) => !caller.has_feature(name),
        _ => true,
    };
    let mut disabled = caller.entries().filter_map(|entry| entry.strip_prefix('-'));
    // Every x86-64 processor has what the baseline has.
    (callee.cpu() == caller.cpu() || matches!(callee.cpu(), "" | "x86-64" | "generic"))
        && callee.entries().all(is_met)
        && disabled.all(|name| callee.last_setting(name) == Some(false))
}

/// Whether AMDGPU's mode register is the same in both. Shaders turn IEEE mode off.
pub(super) fn has_mode_register_of(caller: FunctionRef<'_>, callee: FunctionRef<'_>) -> bool {
    let modes = |function: FunctionRef<'_>| {
        let stated = |key: StringAttr| function.attrs(AttrSlot::Function).string(key).map(|value| value == "true");
        let is_shader = Convention::of(function.global().calling_conv.0).is_amdgpu_shader();
        (stated(AmdgpuIeee).unwrap_or(!is_shader), stated(AmdgpuDx10Clamp).unwrap_or(true))
    };
    modes(caller) == modes(callee) || triple(caller.module()).family() != Family::AmdGpu
}

/// What a function says of the state of Arm's scalable matrix extension.
struct Sme {
    streaming: Streaming,
    /// Whether its prologue turns ZA or ZT0 on.
    makes_state: bool,
    shares_za: bool,
    shares_zt0: bool,
    has_za: bool,
    has_zt0: bool,
    is_agnostic: bool,
}

/// The mode that a body runs in.
#[derive(Clone, Copy, PartialEq)]
enum Streaming {
    Off,
    On,
    Either,
}

impl Sme {
    fn of(attrs: AttrSet<'_>) -> Self {
        let any = |keys: &[StringAttr]| keys.iter().any(|key| attrs.string(key).is_some());
        let shares_za = any(&[Aarch64InZa, Aarch64OutZa, Aarch64InoutZa, Aarch64PreservesZa, Aarch64PstateZaShared]);
        let shares_zt0 = any(&[Aarch64InZt0, Aarch64OutZt0, Aarch64InoutZt0, Aarch64PreservesZt0]);
        let new_za = any(&[Aarch64NewZa, Aarch64PstateZaNew]);
        let new_zt0 = any(&[Aarch64NewZt0]);
        let is_streaming = any(&[Aarch64PstateSmEnabled, Aarch64PstateSmBody]);
        let otherwise = if any(&[Aarch64PstateSmCompatible]) { Streaming::Either } else { Streaming::Off };
        Self {
            streaming: if is_streaming { Streaming::On } else { otherwise },
            makes_state: new_za || new_zt0,
            shares_za,
            shares_zt0,
            has_za: shares_za || new_za,
            has_zt0: shares_zt0 || new_zt0,
            is_agnostic: any(&[Aarch64ZaStateAgnostic]),
        }
    }
}

/// Whether the callee needs the switch of mode, or the saving of state, that a call of it makes.
pub(super) fn needs_sme_transition(
    caller: AttrSet<'_>,
    callee: AttrSet<'_>,
    attrs_differ: bool,
    info: &CalleeInfo,
) -> bool {
    // With equal attributes, the only transition is for state that the callee creates.
    if !attrs_differ {
        return [Aarch64NewZa, Aarch64NewZt0, Aarch64PstateZaNew].iter().any(|key| callee.string(key).is_some());
    }
    let [outer, inner] = [caller, callee].map(Sme::of);
    if inner.makes_state || (outer.streaming, inner.streaming) == (Streaming::Off, Streaming::On) {
        return true;
    }
    let switches_mode = inner.streaming != Streaming::Either && inner.streaming != outer.streaming;
    let saves_state = !inner.is_agnostic
        && (outer.is_agnostic
            || outer.has_za && !inner.shares_za && !inner.shares_zt0
            || outer.has_zt0 && !inner.shares_zt0);
    // Ordinary instructions can be compiled for any mode.
    (switches_mode || saves_state) && info.has_target_code
}
