//! Calls, and reading variadic arguments.

use super::FastMathFlags;
use super::rules::{Checked, fast_math_result, first_class};
use crate::ir::{AttrListId, CallingConv, FunctionRef, Symbol, TypeId, Value};
use crate::storage::list::{List, ThinList};
use crate::traits::{Field, OpCode, Operands, RemapClone, Successor};

keyword_enum! {
    /// What a call says about being a tail call.
    pub enum TailKind {
        Tail = "tail",
        MustTail = "musttail",
        NoTail = "notail",
    }
}

/// An operand bundle: `"tag"(operands)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct Bundle {
    /// The tag.
    pub tag: Symbol,
    /// The operands.
    pub operands: List<Value>,
}

impl Bundle {
    /// `"tag"(operands)`
    pub fn new(tag: Symbol, operands: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self { tag, operands: operands.into_iter().map(Into::into).collect() }
    }
}

/// Calls a function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "call", calls, effects(), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct Call {
    /// `tail`, `musttail` or `notail`.
    #[inst(default)]
    pub tail: Option<TailKind>,
    /// The fast-math flags.
    #[inst(flags)]
    pub flags: FastMathFlags,
    /// The calling convention.
    #[inst(default)]
    pub calling_conv: CallingConv,
    /// The signature that the call assumes.
    pub function_type: TypeId,
    /// A function, any other pointer, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub args: List<Value>,
    /// The attributes of the call, its result and its arguments.
    #[inst(default)]
    pub attrs: AttrListId,
    /// The operand bundles.
    #[inst(default)]
    pub bundles: ThinList<Bundle>,
}

impl Call {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        fast_math_result(function.module(), self.flags, call_site_of!(self).signature(function.module())?.ret)
    }
}

/// Calls a function, and catches what it throws.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "invoke", class = terminator, boxed, calls, effects())]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct Invoke {
    /// The calling convention.
    #[inst(default)]
    pub calling_conv: CallingConv,
    /// The signature that the call assumes.
    pub function_type: TypeId,
    /// A function, any other pointer, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub args: List<Value>,
    /// The attributes of the call, its result and its arguments.
    #[inst(default)]
    pub attrs: AttrListId,
    /// The operand bundles.
    #[inst(default)]
    pub bundles: ThinList<Bundle>,
    /// Where to go when it returns.
    pub normal: Successor,
    /// Where to go when it throws.
    #[inst(unwind)]
    pub unwind: Successor,
}

/// Runs inline assembly that may jump.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "callbr", class = terminator, boxed, calls, effects())]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CallBr {
    /// The calling convention.
    #[inst(default)]
    pub calling_conv: CallingConv,
    /// The signature that the call assumes.
    pub function_type: TypeId,
    /// A function, any other pointer, or inline assembly.
    pub callee: Value,
    /// The arguments.
    pub args: List<Value>,
    /// The attributes of the call, its result and its arguments.
    #[inst(default)]
    pub attrs: AttrListId,
    /// The operand bundles.
    #[inst(default)]
    pub bundles: ThinList<Bundle>,
    /// Where to go when it does not jump.
    pub fallthrough: Successor,
    /// Where it may jump to.
    pub indirect: List<Successor>,
}

/// Reads the next variadic argument.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "va_arg", effects(reads, writes), result = type_of(ty), check = Self::rules)]
#[inst(syntax = "{list}, {ty}")]
#[non_exhaustive]
pub struct VaArg {
    /// The address of the `va_list`.
    pub list: Value,
    /// The type of the argument.
    pub ty: TypeId,
}

impl VaArg {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        first_class(function.module(), self.ty)
    }
}
