//! Where a pointer comes from.

use crate::inst::{Alloca, Inst};
use crate::ir::{Body, Constant, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Module, Value};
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

impl Module {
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
