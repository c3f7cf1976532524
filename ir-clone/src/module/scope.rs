//! What was true of a module, and is not of a larger one.

use ir_core::analysis::Subtarget;
use ir_core::spec::attributes::StringAttr;
use ir_core::spec::module_flags::{BRANCH_PROTECTIONS, RETURN_SIGNING, is_arm_protection};
use ir_core::spec::targets::Family;
use ir_core::{AttrKind, AttrSlot, FunctionId, InstId, Module};

use crate::abi::target::triple;

/// `nocallback` promises that a call does not enter the caller's module, so it does not survive other code joining
/// that module. Intrinsics keep it, as they enter no module at all.
pub(super) fn drop_nocallback(module: &mut Module, functions: &[FunctionId]) {
    if !module.may_have_attr(AttrKind::NoCallback) {
        return;
    }
    for &id in functions {
        let function = module.function(id);
        let promises = |attrs| module.attrs(attrs, AttrSlot::Function).has(AttrKind::NoCallback);
        let is_promised = promises(function.global().attrs) && !function.is_intrinsic();
        let calls: Vec<InstId> = function.calls().filter(|(_, call)| promises(call.attrs)).map(|(id, _)| id).collect();
        if is_promised {
            module.edit(id).remove_attr(AttrSlot::Function, AttrKind::NoCallback);
        }
        for call in calls {
            module.edit(id).remove_call_attr(call, AttrSlot::Function, AttrKind::NoCallback);
        }
    }
}

/// What a module's flags and its triple ask of each function that does not say otherwise.
pub(super) struct FunctionDefaults {
    protections: Vec<StringAttr>,
    /// Which functions sign their return address, and with which key.
    signing: Option<[&'static str; 2]>,
    is_thumb: Option<bool>,
}

impl FunctionDefaults {
    pub fn of(module: &Module) -> Self {
        let mut defaults = Self { protections: Vec::new(), signing: None, is_thumb: triple(module).is_thumb() };
        if !matches!(triple(module).family(), Family::Arm | Family::AArch64) {
            return defaults;
        }
        let mut flags = module.module_flags().filter(|flag| is_arm_protection(&flag.key));
        if flags.any(|flag| module.node(flag.node).operand_u64(2) == Some(2)) {
            return defaults;
        }
        let is_set = |key| module.module_flag_u64(key) == Some(1);
        defaults.protections.extend(BRANCH_PROTECTIONS.iter().filter(|(key, _)| is_set(key)).map(|&(_, attr)| attr));
        if let [true, signs_leaves, has_b_key] = RETURN_SIGNING.map(is_set) {
            let scope = if signs_leaves { "all" } else { "non-leaf" };
            defaults.signing = Some([scope, if has_b_key { "b_key" } else { "a_key" }]);
        }
        defaults
    }

    /// Makes these definitions say it themselves, since the flags and the triple of `module` may not.
    pub fn spell_out(&self, module: &mut Module, functions: &[FunctionId]) {
        // Until LLVM 18 such an attribute is on only if it says so.
        let on = if module.llvm_releases().start().number() < 19 { "true" } else { "" };
        let mut attributes: Vec<_> = self.protections.iter().map(|&attr| (attr, on)).collect();
        let signing = [StringAttr::SignReturnAddress, StringAttr::SignReturnAddressKey];
        attributes.extend(signing.into_iter().zip(self.signing.into_iter().flatten()));
        let is_thumb = self.is_thumb.filter(|&is_thumb| triple(module).is_thumb() != Some(is_thumb));
        if attributes.is_empty() && is_thumb.is_none() {
            return;
        }
        for &id in functions {
            for &(key, value) in &attributes {
                if module.function(id).attrs(AttrSlot::Function).string(key).is_none() {
                    module.edit(id).add_attr(AttrSlot::Function, (key, value));
                }
            }
            match is_thumb.filter(|_| Subtarget::of(module.function(id)).last_setting(THUMB).is_none()) {
                Some(true) => module.edit(id).enable_target_feature(THUMB),
                Some(false) => module.edit(id).disable_target_feature(THUMB),
                None => {}
            }
        }
    }
}

const THUMB: &str = "thumb-mode";
