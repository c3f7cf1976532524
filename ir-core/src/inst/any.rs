//! What any `Inst` can be asked.

use std::any::Any;

use super::{BinaryOp, Effects};
use crate::{FunctionRef, Inst, Module, OpCode, ResultType, TypeError};

impl<T: OpCode> From<T> for Inst {
    #[inline]
    fn from(inst: T) -> Self {
        inst.wrap()
    }
}

impl Inst {
    /// Its struct, if it is a `T`: a built-in one or a user's.
    #[inline]
    pub fn get<T: OpCode>(&self) -> Option<&T> {
        T::peek(self)
    }

    /// Like [`get`](Self::get), for changing.
    #[inline]
    pub fn get_mut<T: OpCode>(&mut self) -> Option<&mut T> {
        (self.erased_mut() as &mut dyn Any).downcast_mut()
    }

    /// Opcode, left and right, if its class is binary.
    #[inline]
    pub fn binary(&self) -> Option<BinaryOp> {
        BinaryOp::of(self.opcode(), self)
    }

    /// See [`OpCode::effects`].
    #[inline]
    pub fn effects(&self, module: &Module) -> Effects {
        self.erased().effects_erased(module)
    }

    /// See [`OpCode::result_type`].
    ///
    /// # Errors
    /// If its operands and fields give it no type.
    #[inline]
    pub fn result_type(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        self.erased().result_type_erased(function)
    }

    /// See [`OpCode::check`].
    ///
    /// # Errors
    /// The first rule that its operands and fields break.
    pub fn check(&self, function: FunctionRef<'_>) -> Result<(), TypeError> {
        self.erased().check_erased(function)
    }

    /// Clears every poison flag.
    pub fn clear_flags(&mut self) {
        self.erased_mut().clear_flags_erased();
    }

    /// Keeps only the poison flags that `other` has too; none, if it is another instruction.
    pub fn intersect_flags(&mut self, other: &Inst) {
        self.erased_mut().intersect_flags_erased(other);
    }
}
