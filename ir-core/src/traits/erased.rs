//! The derived traits as one trait object, which is how `Inst` holds users' instructions and
//! dispatches whatever is not hot.

use std::any::Any;

use crate::inst::rules::require;
use crate::inst::{CallBase, Effects, Inst, Opcode};
use crate::ir::{FunctionRef, Module, TypeId, Value};
use crate::traits::access::StatedAccess;
use crate::traits::{Data, Mapper, OpCode, Reference, ReferenceMut, ResultType, Role, Successor, TypeError};

pub(crate) trait ErasedInst: Any + Send + Sync {
    fn opcode_erased(&self) -> Opcode;
    fn visit_erased(&self, visitor: &mut dyn FnMut(Reference));
    fn visit_mut_erased(&mut self, visitor: &mut dyn FnMut(ReferenceMut<'_>));
    fn nth_erased(&self, role: Role, skip: &mut usize) -> Option<Reference>;
    fn nth_mut_erased(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>>;
    fn remap_erased(&self, mapper: &mut dyn Mapper) -> Inst;
    fn effects_erased(&self, module: &Module) -> Effects;
    fn result_type_erased(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError>;
    fn check_erased(&self, function: FunctionRef<'_>) -> Result<(), TypeError>;
    /// Also checks that its result has type `ty`.
    fn check_with_type_erased(&self, function: FunctionRef<'_>, ty: TypeId) -> Result<(), TypeError>;
    fn fold_erased(&self, module: &mut Module) -> Option<Value>;
    fn clear_flags_erased(&mut self);
    fn intersect_flags_erased(&mut self, other: &Inst);
    fn data_erased(&self) -> Vec<Data>;
    #[cfg(feature = "serde")]
    fn check_stated_erased(&self, function: FunctionRef<'_>) -> Result<(), TypeError>;
    fn call_base_erased(&self) -> Option<&CallBase>;
    fn call_base_mut_erased(&mut self) -> Option<&mut CallBase>;
    fn returned_erased(&self) -> Option<Value>;
    fn set_returned_erased(&mut self, value: Option<Value>) -> bool;
    fn unwind_index_erased(&self) -> Option<usize>;
    fn own_effects_erased(&self, module: &Module) -> Effects;
    fn fold_successor_erased(&self, module: &mut Module) -> Option<Successor>;
    fn accesses_erased(&self, function: FunctionRef<'_>, visit: &mut dyn FnMut(StatedAccess));
}

impl<T: OpCode> ErasedInst for T {
    fn opcode_erased(&self) -> Opcode {
        T::OPCODE
    }

    fn visit_erased(&self, mut visitor: &mut dyn FnMut(Reference)) {
        self.visit(&mut visitor);
    }

    fn visit_mut_erased(&mut self, mut visitor: &mut dyn FnMut(ReferenceMut<'_>)) {
        self.visit_mut(&mut visitor);
    }

    fn nth_erased(&self, role: Role, skip: &mut usize) -> Option<Reference> {
        self.nth(role, skip)
    }

    fn nth_mut_erased(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>> {
        self.nth_mut(role, skip)
    }

    fn remap_erased(&self, mapper: &mut dyn Mapper) -> Inst {
        self.remap_clone(mapper).wrap()
    }

    fn effects_erased(&self, module: &Module) -> Effects {
        self.effects(module)
    }

    fn result_type_erased(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        self.result_type(function)
    }

    fn check_erased(&self, function: FunctionRef<'_>) -> Result<(), TypeError> {
        self.check(function)
    }

    fn check_with_type_erased(&self, function: FunctionRef<'_>, ty: TypeId) -> Result<(), TypeError> {
        self.check(function)?;
        let has_type = self.result_type(function)?.is(ty, function.module());
        require(has_type, "its result does not have the type that it gives")
    }

    fn fold_erased(&self, module: &mut Module) -> Option<Value> {
        self.fold(module)
    }

    fn clear_flags_erased(&mut self) {
        self.clear_flags();
    }

    fn intersect_flags_erased(&mut self, other: &Inst) {
        match other.get() {
            Some(other) => self.intersect_flags(other),
            None => self.clear_flags(),
        }
    }

    fn data_erased(&self) -> Vec<Data> {
        self.fields_to_data()
    }

    #[cfg(feature = "serde")]
    fn check_stated_erased(&self, function: FunctionRef<'_>) -> Result<(), TypeError> {
        self.check_stated(function)
    }

    fn call_base_erased(&self) -> Option<&CallBase> {
        self.call_base()
    }

    fn call_base_mut_erased(&mut self) -> Option<&mut CallBase> {
        self.call_base_mut()
    }

    fn returned_erased(&self) -> Option<Value> {
        self.returned()
    }

    fn set_returned_erased(&mut self, value: Option<Value>) -> bool {
        self.set_returned(value)
    }

    fn unwind_index_erased(&self) -> Option<usize> {
        self.unwind_index()
    }

    fn own_effects_erased(&self, module: &Module) -> Effects {
        self.own_effects(module)
    }

    fn fold_successor_erased(&self, module: &mut Module) -> Option<Successor> {
        self.fold_successor(module)
    }

    fn accesses_erased(&self, function: FunctionRef<'_>, visit: &mut dyn FnMut(StatedAccess)) {
        self.accesses(function, visit);
    }
}
