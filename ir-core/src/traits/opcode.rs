//! What an instruction's annotation says.

use crate::inst::{BinaryOp, Effects, Opcode};
use crate::ir::{FunctionRef, Module, Type, TypeId, Value};
use crate::traits::derived::Variant;
use crate::traits::roles::Roles;
use crate::traits::{Operands, RemapClone};

/// An instruction struct. It can only be derived, from an `#[inst(...)]` annotation, and may gain methods.
///
/// ```
/// use ir_core::prelude::*;
///
/// #[derive(Operands, OpCode, RemapClone)]
/// #[inst(name = "dsp.mean", class = binary, commutative, pure)]
/// struct Mean {
///     lhs: Value,
///     rhs: Value,
/// }
///
/// let mut module = Module::new();
/// let mean = Mean { lhs: module.const_int(TypeId::I8, 1), rhs: module.const_int(TypeId::I8, 3) };
/// assert!(mean.opcode().is_commutative() && mean.effects(&module).is_empty());
/// assert!(mean.operands().eq([mean.lhs, mean.rhs]));
/// ```
pub trait OpCode: Operands + RemapClone + Send + Sync + 'static + Roles + Variant {
    /// Which instruction this is. The opcode knows its mnemonic and class.
    #[inline]
    fn opcode(&self) -> Opcode {
        Self::OPCODE
    }

    /// Opcode, left and right, if its class is binary.
    #[inline]
    fn binary(&self) -> Option<BinaryOp> {
        BinaryOp::of(Self::OPCODE, self)
    }

    /// What running this instance may do besides giving its result. A call has its callee's effects and its own.
    #[inline]
    fn effects(&self, module: &Module) -> Effects {
        self.own_effects(module) | self.call_site().map_or(Effects::empty(), |call| call.effects(module))
    }

    /// The type of its result, were it in `function`.
    ///
    /// # Errors
    /// If its operands and fields give it none.
    fn result_type(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError>;

    /// Checks its operands and fields against each other.
    ///
    /// # Errors
    /// The first rule that they break.
    fn check(&self, function: FunctionRef<'_>) -> Result<(), TypeError>;

    /// The constant or the operand that it always gives, by the `fold` key of its annotation. LLVM's own instructions
    /// have none: [`fold`](crate::fold()) folds those.
    fn fold(&self, _module: &mut Module) -> Option<Value> {
        None
    }

    /// Clears every poison flag.
    fn clear_flags(&mut self);

    /// Keeps only the poison flags that `other` has too.
    fn intersect_flags(&mut self, other: &Self);
}

/// The type of a result. Working it out only reads the module, so it may be one that is not interned yet.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ResultType {
    /// A type that the module has.
    Known(TypeId),
    /// A type that it may not have yet.
    New(Type),
}

impl ResultType {
    /// Its id in `module`.
    #[inline]
    pub fn intern(self, module: &mut Module) -> TypeId {
        match self {
            Self::Known(ty) => ty,
            Self::New(ty) => module.intern_type(ty),
        }
    }

    /// Whether it is `ty`.
    #[inline]
    pub fn is(&self, ty: TypeId, module: &Module) -> bool {
        match self {
            Self::Known(known) => *known == ty,
            Self::New(new) => new == module.ty(ty),
        }
    }
}

impl From<TypeId> for ResultType {
    fn from(ty: TypeId) -> Self {
        Self::Known(ty)
    }
}

impl From<Type> for ResultType {
    fn from(ty: Type) -> Self {
        Self::New(ty)
    }
}

/// A rule that an instruction's operands or fields break.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct TypeError(Box<str>);

impl TypeError {
    /// An error that says which rule is broken.
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into().into())
    }
}
