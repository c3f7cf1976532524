//! Casts that are chosen by the types. Each gives the value itself if it has the type, and folds a constant.

use super::fold::fold;
use crate::edit::Builder;
use crate::inst::{AddrSpaceCast, BitCast, FPExt, FPTrunc, Inst, IntToPtr, PtrToInt, SExt, Trunc, ZExt};
use crate::ir::{FloatKind, Type, TypeId, Value};
use crate::traits::{IntoValue, Operands};

impl Builder<'_> {
    /// An unsigned integer, or a vector of them, at another width.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse("define void @f(i8 %x) { ret void }")?;
    /// let mut builder = module.cursor(module.definitions()[0]);
    /// let x = builder.params()[0];
    ///
    /// assert_eq!(builder.zext_or_trunc(x, TypeId::I8), x);
    /// assert!(builder.zext_or_trunc(-1i8, TypeId::I64).is_constant());
    /// builder.zext_or_trunc(x, TypeId::I64);
    /// assert!(module.to_string().contains("zext i8 %x to i64"));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    ///
    /// # Panics
    /// If there is no such cast between the two types, as do the other casts.
    #[track_caller]
    #[doc(alias("CreateZExtOrTrunc", "CreateIntCast"))]
    pub fn zext_or_trunc(&mut self, value: impl IntoValue, ty: TypeId) -> Value {
        self.cast_by(value, ty, |value, from, to| match from.scalar_bits() < to.scalar_bits() {
            true => ZExt::new(value, ty).into(),
            false => Trunc::new(value, ty).into(),
        })
    }

    /// A signed integer, or a vector of them, at another width.
    #[track_caller]
    #[doc(alias("CreateSExtOrTrunc", "CreateIntCast"))]
    pub fn sext_or_trunc(&mut self, value: impl IntoValue, ty: TypeId) -> Value {
        self.cast_by(value, ty, |value, from, to| match from.scalar_bits() < to.scalar_bits() {
            true => SExt::new(value, ty).into(),
            false => Trunc::new(value, ty).into(),
        })
    }

    /// A floating-point number, or a vector of them, in another format. Between `half` and `bfloat` it goes through
    /// `float`, where LLVM's helper keeps the bits and so changes the number.
    #[track_caller]
    #[doc(alias = "CreateFPCast")]
    pub fn fpext_or_trunc(&mut self, value: impl IntoValue, ty: TypeId) -> Value {
        let mut value = value.into_field(self.module_mut());
        let module = self.module();
        let is_16_bits =
            |ty| matches!(module.ty(module.scalar_type(ty)), Type::Float(FloatKind::Half | FloatKind::BFloat));
        if self.type_of(value) != ty && is_16_bits(self.type_of(value)) && is_16_bits(ty) {
            let wide = module.ty(ty).vector_len().map(|len| Type::Vector { len, element: TypeId::FLOAT });
            let wide = wide.map_or(TypeId::FLOAT, |vector| self.module_mut().intern_type(vector));
            value = self.fpext_or_trunc(value, wide);
        }
        self.cast_by(value, ty, |value, from, to| match from.scalar_bits() < to.scalar_bits() {
            true => FPExt::new(value, ty).into(),
            false => FPTrunc::new(value, ty).into(),
        })
    }

    /// A pointer in another address space or as an integer, or an integer as a pointer; or vectors of those. Between
    /// any other two types of one size, it is a `bitcast`.
    #[track_caller]
    #[doc(alias("CreatePointerCast", "CreateBitOrPointerCast", "CreatePointerBitCastOrAddrSpaceCast"))]
    pub fn pointer_cast(&mut self, value: impl IntoValue, ty: TypeId) -> Value {
        self.cast_by(value, ty, |value, from, to| match (from, to) {
            (Type::Ptr(from), Type::Ptr(to)) if from != to => AddrSpaceCast::new(value, ty).into(),
            (Type::Ptr(_), Type::Int(_)) => PtrToInt::new(value, ty).into(),
            (Type::Int(_), Type::Ptr(_)) => IntToPtr::new(value, ty).into(),
            _ => BitCast::new(value, ty).into(),
        })
    }

    /// `choose` is given the value, the type of its lanes, and that of the result's.
    #[track_caller]
    fn cast_by(
        &mut self,
        value: impl IntoValue,
        ty: TypeId,
        choose: impl FnOnce(Value, &Type, &Type) -> Inst,
    ) -> Value {
        let value = value.into_field(self.module_mut());
        let (from, module) = (self.type_of(value), self.module());
        if from == ty {
            return value;
        }
        let cast = choose(value, module.ty(module.scalar_type(from)), module.ty(module.scalar_type(ty)));
        let can_fold = cast.operands().all(Value::is_constant) && cast.check(self.view()).is_ok();
        match can_fold.then(|| fold(self, &cast)).flatten() {
            Some(folded) => folded,
            None => self.insert(cast).into(),
        }
    }
}
