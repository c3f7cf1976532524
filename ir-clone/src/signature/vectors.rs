//! Floats and vectors in a new signature. Which registers carry one depends on the features of each function, and not
//! only on the convention.

use hashbrown::HashMap;
use ir_core::analysis::Subtarget;
use ir_core::spec::attributes::StringAttr;
use ir_core::{AttrSlot, FunctionId, FunctionRef, Module, Type, TypeId};

use super::Change;
use crate::abi::target::lane_bits;

const LEGAL_WIDTH: &str = StringAttr::MinLegalVectorWidth.keyword();

/// The floats and vectors in some types: what is passed in registers that a subtarget may lack.
#[derive(Clone, Copy, Default)]
pub(crate) struct RegisterUse {
    /// The width of the widest vector; 0 if there is none.
    pub vector_bits: u64,
    pub has_floats: bool,
}

impl RegisterUse {
    fn union(self, other: Self) -> Self {
        Self { vector_bits: self.vector_bits.max(other.vector_bits), has_floats: self.has_floats || other.has_floats }
    }

    /// Whether two functions would pass it all in the same way.
    pub fn is_passed_alike(self, caller: FunctionRef<'_>, callee: FunctionRef<'_>) -> bool {
        if self.vector_bits == 0 && !self.has_floats {
            return true;
        }
        let [caller, callee] = [caller, callee].map(Subtarget::of);
        if self.vector_bits > 0 { caller.passes_vectors_like(&callee) } else { caller.passes_floats_like(&callee) }
    }
}

/// The [`RegisterUse`] of each type that has been asked about.
#[derive(Default)]
pub(crate) struct RegisterUseCache(HashMap<TypeId, RegisterUse>);

impl RegisterUseCache {
    /// The use of the new parameters and the new result.
    pub(super) fn of_change(&mut self, function: FunctionRef<'_>, change: &Change<'_>) -> RegisterUse {
        change
            .new_types(function)
            .map(|ty| self.of(function.module(), ty))
            .fold(RegisterUse::default(), RegisterUse::union)
    }

    pub fn of(&mut self, module: &Module, root: TypeId) -> RegisterUse {
        // A type comes off the stack twice, before and after its members.
        let mut pending = vec![(root, false)];
        while let Some((id, has_members)) = pending.pop() {
            let ty = module.ty(id);
            if has_members {
                let lanes = ty.vector_len().map_or(0, |len| u64::from(len.min()));
                let vector_bits = lanes * lane_bits(module.ty(module.scalar_type(id))).max(8);
                let own = RegisterUse { vector_bits, has_floats: matches!(ty, Type::Float(_)) };
                let all = ty.children().map(|member| self.0[&member]).fold(own, RegisterUse::union);
                self.0.insert(id, all);
            } else if self.0.try_insert(id, RegisterUse::default()).is_ok() {
                pending.push((id, true));
                pending.extend(ty.children().map(|member| (member, false)));
            }
        }
        self.0[&root]
    }
}

/// x86 splits a vector of over 256 bits in a function that has not asked for such widths, so both ends must ask.
pub(super) fn make_legal(module: &mut Module, functions: impl Iterator<Item = FunctionId>, bits: u64) {
    for function in functions.take_while(|_| bits > 256) {
        let stated = module.function(function).attrs(AttrSlot::Function).string(LEGAL_WIDTH);
        if stated.and_then(|width| width.to_string().parse::<u64>().ok()).is_some_and(|width| width < bits) {
            let old = module.global(function).attrs;
            let width = (LEGAL_WIDTH, bits.to_string());
            module.global_mut(function).attrs = module.with_attr(old, AttrSlot::Function, width);
        }
    }
}
