//! Where a pointer comes from.

use super::DataLayout;
use crate::inst::{Alloca, GetElementPtr, Inst};
use crate::ir::{
    Body, Constant, FunctionRef, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Integer, Module, Type, Value,
};
use crate::traits::Operands;

/// How many casts and offsets are looked through: as many as the text can nest. It keeps each question cheap.
const MAX_STEPS: usize = 256;

impl Alloca {
    /// Whether its size is constant, so that it is part of the frame if it is in the entry block.
    #[inline]
    #[doc(alias = "isStaticAlloca")]
    pub fn has_fixed_size(&self, module: &Module) -> bool {
        !self.inalloca && self.count.is_none_or(|count| module.integer(count).is_some())
    }
}

impl Inst {
    /// The pointer that it casts, or adds an offset to.
    #[inline]
    pub fn pointer_base(&self) -> Option<Value> {
        match self {
            Self::GetElementPtr(address) => Some(address.base),
            Self::BitCast(cast) => Some(cast.value),
            Self::AddrSpaceCast(cast) => Some(cast.value),
            _ => None,
        }
    }
}

impl Body {
    /// A pointer without the instructions that only cast it or add offsets. It stops after a few hundred of them.
    #[doc(alias = "getUnderlyingObject")]
    pub fn underlying_object(&self, pointer: Value) -> Value {
        let base = |pointer: &Value| self.inst(pointer.as_inst()?).pointer_base();
        std::iter::successors(Some(pointer), base).take(MAX_STEPS).last().unwrap_or(pointer)
    }
}

impl GetElementPtr {
    /// The bytes that it adds to its base, if every index is a constant and no type is scalable. It wraps at 64 bits.
    #[doc(alias = "accumulateConstantOffset")]
    pub fn constant_offset(&self, module: &Module, layout: &DataLayout) -> Option<i64> {
        let fixed = |ty| layout.type_layout(module, ty).ok().filter(|ty| !ty.is_scalable());
        let mut ty = self.source_type;
        let mut offset = 0i64;
        for (position, &index) in self.indices.iter().enumerate() {
            let index = module.integer(index)?.to_i64()?;
            if position > 0 && module.ty(ty).struct_body().is_some() {
                let field = *fixed(ty)?.field_offsets().get(usize::try_from(index).ok()?)?;
                offset = offset.wrapping_add_unsigned(field);
                ty = module.ty(ty).member(index.cast_unsigned())?;
                continue;
            }
            if position > 0 {
                let (&Type::Array { element, .. } | &Type::Vector { element, .. }) = module.ty(ty) else { return None };
                ty = element;
            }
            offset = offset.wrapping_add(fixed(ty)?.alloc_size().cast_signed().wrapping_mul(index));
        }
        Some(offset)
    }
}

impl FunctionRef<'_> {
    /// A pointer as another plus a constant number of bytes, which wraps as the target's addresses do.
    ///
    /// It looks through `getelementptr` and `bitcast`, as instructions or constants, and through aliases that the linker
    /// cannot replace. It stops at an `addrspacecast`, so the base has the pointer's type.
    ///
    /// ```
    /// let module = ir_core::Module::parse(
    ///     "define ptr @f(ptr %p) { %q = getelementptr { i8, [4 x i32] }, ptr %p, i64 0, i32 1, i64 2  ret ptr %q }",
    /// )?;
    /// let (function, layout) = (module.functions().next().unwrap(), ir_core::analysis::DataLayout::of(&module)?);
    /// let [p, q] = ["p", "q"].map(|name| function.find_value(name).unwrap());
    /// assert_eq!(function.base_and_offset(&layout, q), (p, 12));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("stripAndAccumulateConstantOffsets", "GetPointerBaseWithConstantOffset"))]
    pub fn base_and_offset(self, layout: &DataLayout, pointer: impl Into<Value>) -> (Value, i64) {
        let pointer = pointer.into();
        self.module.strip_offsets(Some(self.body), layout, pointer, self.module.ty(self.type_of(pointer)))
    }

    /// Like [`Module::constant_string`], also for a pointer that instructions compute from constants.
    pub fn constant_string(self, pointer: impl Into<Value>) -> Option<Vec<u8>> {
        let layout = DataLayout::of(self.module).ok()?;
        self.module.string_at(&layout, self.base_and_offset(&layout, pointer))
    }
}

impl Module {
    /// Like [`FunctionRef::base_and_offset`], for a constant. Any other value is its own base.
    pub fn base_and_offset(&self, layout: &DataLayout, pointer: impl Into<Value>) -> (Value, i64) {
        let pointer = pointer.into();
        if !pointer.is_constant() {
            return (pointer, 0);
        }
        self.strip_offsets(None, layout, pointer, self.ty(self.type_of(pointer)))
    }

    fn strip_offsets(&self, body: Option<&Body>, layout: &DataLayout, pointer: Value, ty: &Type) -> (Value, i64) {
        let &Type::Ptr(space) = ty else { return (pointer, 0) };
        let step = |&(pointer, offset): &(Value, i64)| {
            if let Some(global) = pointer.as_global().map(|id| self.global(id)) {
                let is_fixed_alias = global.kind() == GlobalKind::Alias && !global.is_interposable();
                return Some((global.operand(GlobalOperand::Target).filter(|_| is_fixed_alias)?, offset));
            }
            let inst = match self.constant(pointer) {
                Some(Constant::Expr(expr)) => &expr.inst,
                _ => body?.inst(pointer.as_inst()?),
            };
            match inst {
                Inst::BitCast(cast) => Some((cast.value, offset)),
                Inst::GetElementPtr(address) => {
                    Some((address.base, offset.wrapping_add(address.constant_offset(self, layout)?)))
                }
                _ => None,
            }
        };
        let (base, offset) =
            std::iter::successors(Some((pointer, 0)), step).take(MAX_STEPS).last().unwrap_or((pointer, 0));
        (base, Integer::new(layout.index_bits(space), offset.into()).to_i64().unwrap_or(offset))
    }

    /// The global that a constant address is a cast of, or an offset from.
    #[doc(alias = "stripInBoundsOffsets", alias = "stripPointerCasts")]
    pub fn base_global(&self, address: Value) -> Option<GlobalId> {
        self.strip_expressions(address).as_global()
    }

    pub(crate) fn strip_expressions(&self, value: Value) -> Value {
        let inner = |&value: &Value| match self.constant(value)? {
            Constant::Expr(expr) => expr.inst.operands().find(|operand| operand.names_global()),
            _ => None,
        };
        std::iter::successors(Some(value), inner).take(MAX_STEPS).last().unwrap_or(value)
    }

    /// The global that an alias leads to directly, which may be another alias. `None` for any other global.
    #[doc(alias = "getAliasee")]
    pub fn aliasee(&self, alias: GlobalId) -> Option<GlobalRef<'_>> {
        let alias = Some(self.global(alias)).filter(|global| global.kind() == GlobalKind::Alias)?;
        Some(self.global(self.base_global(alias.operand(GlobalOperand::Target)?)?))
    }

    /// The function, variable or ifunc at the end of any aliases. `None` if they lead to none, or are hundreds.
    #[doc(alias = "getAliaseeObject")]
    pub fn aliasee_object(&self, global: GlobalId) -> Option<GlobalRef<'_>> {
        let chain = std::iter::successors(Some(self.global(global)), |global| self.aliasee(global.id()));
        chain.take(MAX_STEPS).find(|global| global.kind() != GlobalKind::Alias)
    }
}

impl Inst {
    /// Whether its result points into whatever one of its operands does: it has a base, or is a `phi` or a `select`.
    pub fn passes_pointer_on(&self) -> bool {
        self.pointer_base().is_some() || matches!(self, Inst::Phi(_) | Inst::Select(_))
    }
}
