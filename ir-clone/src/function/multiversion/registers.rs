//! What new features do to the registers that a call passes values in, and to those that it keeps.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::Subtarget;
use ir_core::spec::attributes::{Abi, StringAttr};
use ir_core::spec::calling_conv::{Convention, X86Registers};
use ir_core::spec::cpuid::{self, APX_STATE};
use ir_core::spec::targets::Family;
use ir_core::{AttrSet, AttrSlot, Attribute, CallingConv, Constant, FunctionId, FunctionRef, InstId, Module, TypeId};

use crate::abi::target::triple;
use crate::signature::vectors::RegisterUseCache;

/// Whether an attribute of a function or a call changes which registers it keeps.
pub(super) fn changes_saved_registers(module: &Module, attrs: AttrSet<'_>) -> bool {
    attrs.known().iter().any(|attribute| {
        let &Attribute::String(key, _) = attribute else { return false };
        StringAttr::from_keyword(module.symbol(key)).is_some_and(|row| row.info().abi == Abi::Saved)
    })
}

fn rule_of(module: &Module, conv: CallingConv, attrs: AttrSet<'_>) -> X86Registers {
    if changes_saved_registers(module, attrs) { X86Registers::Saves } else { Convention::of(conv.0).on_x86 }
}

/// Whether any of the sets changes the registers in which one function passes floats, and vectors.
#[derive(Clone, Copy, Default)]
struct AbiChange {
    floats: bool,
    vectors: bool,
}

pub(super) struct AbiCheck<'s> {
    sets: &'s [Vec<String>],
    /// Whether a set brings general registers that no convention saves.
    adds_apx: bool,
    register_uses: RegisterUseCache,
    abi_change: HashMap<FunctionId, AbiChange>,
}

impl<'s> AbiCheck<'s> {
    pub fn new(sets: &'s [Vec<String>]) -> Self {
        let mut of_apx = cpuid::tests().filter(|(_, test)| test.state == APX_STATE);
        let adds_apx = of_apx.any(|(name, _)| sets.iter().flatten().any(|entry| entry[1..] == *name));
        Self { sets, adds_apx, register_uses: RegisterUseCache::default(), abi_change: HashMap::new() }
    }

    fn abi_change(&mut self, function: FunctionRef<'_>) -> AbiChange {
        *self.abi_change.entry(function.id()).or_insert_with(|| {
            let subtarget = Subtarget::of(function);
            let mut abi_change = AbiChange::default();
            for set in self.sets {
                let version = subtarget.with_features(set);
                abi_change.floats |= !version.passes_floats_like(&subtarget);
                abi_change.vectors |= !version.passes_vectors_like(&subtarget);
            }
            abi_change
        })
    }

    /// Whether a copy of the function would pass something of this type otherwise than the original.
    fn moves_value(&mut self, function: FunctionRef<'_>, ty: TypeId, rule: X86Registers) -> bool {
        let held = self.register_uses.of(function.module(), ty);
        if held.vector_bits == 0 && !held.has_floats {
            return false;
        }
        // On x86 a vector of up to 128 bits goes where a float does.
        let is_usual_x86 = rule == X86Registers::Usual && triple(function.module()).family() == Family::X86;
        let narrow = if is_usual_x86 { 128 } else { 0 };
        let abi_change = self.abi_change(function);
        abi_change.floats || abi_change.vectors && held.vector_bits > narrow
    }

    /// Whether a copy of the function would disagree with the original on which registers a call under `rule` preserves.
    fn moves_saved(&mut self, function: FunctionRef<'_>, rule: X86Registers) -> bool {
        rule == X86Registers::Saves
            && triple(function.module()).family() == Family::X86
            && (self.adds_apx || self.abi_change(function).vectors)
    }

    /// Whether the callers of a function could not call a copy of it.
    pub fn breaks_entry(&mut self, function: FunctionRef<'_>) -> bool {
        let global = function.global();
        let rule = rule_of(function.module(), global.calling_conv, function.attrs(AttrSlot::Function));
        self.moves_saved(function, rule) || self.moves_value(function, global.value_type(), rule)
    }

    /// Whether a copy of the caller would make this call with another ABI, so that the callee must be copied too.
    fn breaks_call(&mut self, caller: FunctionRef<'_>, inst: InstId) -> bool {
        let module = caller.module();
        let call = caller.inst(inst).call_site().expect("it is a call");
        if caller.inst(inst).is_intrinsic_call(module)
            || matches!(module.constant(call.callee), Some(Constant::InlineAsm(_)))
        {
            return false;
        }
        let callee = caller.callee(inst).map(|callee| module.function(callee));
        let rule = match callee {
            Some(callee) if changes_saved_registers(module, callee.attrs(AttrSlot::Function)) => X86Registers::Saves,
            _ => rule_of(module, call.calling_conv, module.attrs(call.attrs, AttrSlot::Function)),
        };
        let mut types = call.args.iter().map(|&arg| caller.type_of(arg)).chain([caller.result_type(inst)]);
        self.moves_saved(caller, rule) || types.any(|ty| self.moves_value(caller, ty, rule))
    }

    /// The functions in `copies` that must keep their features: each has a call that [breaks](Self::breaks_call), and
    /// whose callee is not copied or is pinned itself.
    pub fn pinned(&mut self, module: &Module, copies: &[FunctionId]) -> HashSet<FunctionId> {
        let mut callers: HashMap<_, Vec<_>> = copies.iter().map(|&id| (id, Vec::new())).collect();
        let mut pending = Vec::new();
        for caller in copies.iter().map(|&id| module.function(id)) {
            for (inst, _) in caller.body().calls() {
                if self.breaks_call(caller, inst) {
                    let of_callee = caller.callee(inst).and_then(|callee| callers.get_mut(&callee));
                    of_callee.unwrap_or(&mut pending).push(caller.id());
                }
            }
        }
        let mut pinned = HashSet::new();
        while let Some(function) = pending.pop() {
            pinned.insert(function);
            pending.extend(callers.remove(&function).unwrap_or_default());
        }
        pinned
    }
}
