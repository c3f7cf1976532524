//! What an instruction's annotation says.

use std::any::Any;

use crate::inst::{BinaryOp, Class, CustomInst, Effects};
use crate::text::{Parsed, Parser, Printer};
use crate::{Data, FunctionRef, Inst, Module, Opcode, Operands, RemapClone, Shape, Type, TypeId};

/// An instruction struct. Derive it, with an `#[inst(...)]` annotation.
pub trait OpCode: Operands + RemapClone + Variant {
    #[doc(hidden)]
    const INFO: &'static InstInfo;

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

    /// What running this instance may do besides giving its result.
    fn effects(&self, _module: &Module) -> Effects {
        Self::INFO.effects
    }

    /// The type of its result, were it in `function`.
    fn result_type(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError>;

    /// Checks its operands and fields against each other.
    fn check(&self, function: FunctionRef<'_>) -> Result<(), TypeError>;

    /// Clears every poison flag.
    fn clear_flags(&mut self);

    /// Keeps only the poison flags that `other` has too.
    fn intersect_flags(&mut self, other: &Self);

    #[doc(hidden)]
    fn fields_to_data(&self) -> Vec<Data>;

    #[doc(hidden)]
    fn fields_from_data(fields: Vec<Data>) -> Option<Self>;
}

/// How a struct is stored in an [`Inst`]. The defaults are for users' instructions.
pub trait Variant: Sized + Send + Sync + 'static {
    /// Its opcode.
    const OPCODE: Opcode;

    /// Stores it.
    fn wrap(self) -> Inst
    where
        Self: OpCode,
    {
        Inst::Custom(CustomInst(Box::new(self)))
    }

    /// Finds it again.
    fn peek(inst: &Inst) -> Option<&Self> {
        (inst.erased() as &dyn Any).downcast_ref()
    }
}

/// The facts of an annotation, for code that has an opcode and no struct.
#[allow(missing_docs)]
pub struct InstInfo {
    pub mnemonic: &'static str,
    pub class: Class,
    pub commutative: bool,
    pub pad: bool,
    pub effects: Effects,
    pub fields: &'static [(&'static str, Shape)],
    pub rust_type: fn() -> std::any::TypeId,
    pub rust_name: fn() -> &'static str,
    pub from_data: fn(Vec<Data>) -> Option<Inst>,
    pub parse: fn(&mut Parser<'_>) -> Parsed<Inst>,
    pub print: fn(&Inst, &mut Printer<'_>),
}

/// The type of a result. Working it out only reads the module, so it may be one that is not interned yet.
#[derive(Clone, Debug, PartialEq, Eq)]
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
