//! Reaching the struct of any `Inst`.
//!
//! A jump through a table is mostly mispredicted, so each hot method takes one at most, and has code for each variant.
//! The others go through `ErasedInst`, which takes two.

use super::{Inst, Opcode};
use crate::ir::{FunctionRef, TypeId};
use crate::traits::derived::{Indexed, Variant};
use crate::traits::{
    ErasedInst, Mapper, OpCode, Operands, Reference, ReferenceMut, RemapClone, ResultType, Role, TypeError,
};

impl Inst {
    /// Which instruction this is.
    #[inline]
    pub fn opcode(&self) -> Opcode {
        match self {
            Self::Custom(inst) => inst.opcode(),
            _ => self.builtin_opcode().expect("it is LLVM's"),
        }
    }

    /// Apart from `opcode`, since a `match` whose arms are all constants becomes a load.
    #[inline]
    pub(crate) fn builtin_opcode(&self) -> Option<Opcode> {
        match_struct!(self, (&) inst => Some(inst.opcode()), _ => None)
    }

    /// See [`OpCode::result_type`].
    ///
    /// # Errors
    /// If its operands and fields give it no type.
    pub fn result_type(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        match_struct!(self, (&) inst => inst.result_type(function), custom => custom.0.result_type_erased(function))
    }

    pub(crate) fn check_with_type(&self, function: FunctionRef<'_>, ty: TypeId) -> Result<(), TypeError> {
        match_struct!(self,
            (&) inst => inst.check_with_type_erased(function, ty),
            custom => custom.0.check_with_type_erased(function, ty)
        )
    }

    #[inline]
    pub(crate) fn erased(&self) -> &dyn ErasedInst {
        match_struct!(self, (&) inst => inst, custom => &*custom.0)
    }

    #[inline]
    pub(crate) fn erased_mut(&mut self) -> &mut dyn ErasedInst {
        match_struct!(self, (&mut) inst => inst, custom => &mut *custom.0)
    }

    /// `visit_mut` with one jump.
    #[inline(always)]
    pub(crate) fn visit_mut_inline(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>)) {
        match_struct!(self, (&mut) inst => inst.visit_mut(visitor), custom => custom.0.visit_mut_erased(visitor));
    }

    /// Hands `store` the copy, in a call of its own for each variant.
    #[inline(always)]
    pub(crate) fn remap_into<M: Mapper + ?Sized, R>(&self, mut mapper: &mut M, store: impl FnOnce(Self) -> R) -> R {
        match_struct!(self,
            (&) inst => store(inst.remap_clone(mapper).wrap()),
            custom => store(custom.0.remap_erased(&mut mapper))
        )
    }
}

impl Operands for Inst {
    #[inline]
    fn visit(&self, visitor: &mut impl FnMut(Reference)) {
        match_struct!(self, (&) inst => inst.visit(visitor), custom => custom.0.visit_erased(visitor));
    }

    fn visit_mut(&mut self, visitor: &mut impl FnMut(ReferenceMut<'_>)) {
        self.erased_mut().visit_mut_erased(visitor);
    }
}

impl Indexed for Inst {
    #[inline]
    fn nth(&self, role: Role, skip: &mut usize) -> Option<Reference> {
        self.erased().nth_erased(role, skip)
    }

    fn nth_mut(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>> {
        self.erased_mut().nth_mut_erased(role, skip)
    }
}

impl RemapClone for Inst {
    #[inline]
    fn remap_clone<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        self.remap_into(mapper, |copy| copy)
    }
}
