//! The traits that the derives implement beside the public ones.

use std::any::{Any, TypeId as RustType};

use super::roles::Exit;
use super::{Data, OpCode, Reference, ReferenceMut, Role, Shape, TypeError};
use crate::edit::Builder;
use crate::format::text::parse::{InstHead, Parsed, Parser};
use crate::format::text::print::Printer;
use crate::inst::{Class, Effects, Inst, Opcode};
use crate::ir::{FunctionRef, InstId, Value};

/// An `expand` or a `glue` function. It gives what stands for the result.
pub type Hook = fn(&Inst, &mut Builder<'_>) -> Option<Value>;

/// Operands by index, behind the methods of [`Operands`](trait@super::Operands). See [`Field::nth`](super::Field::nth).
pub trait Indexed {
    fn nth(&self, role: Role, skip: &mut usize) -> Option<Reference>;

    fn nth_mut(&mut self, role: Role, skip: &mut usize) -> Option<ReferenceMut<'_>>;
}

/// An instruction's annotation and fields, as data.
pub trait Described: Sized {
    const INFO: &'static InstInfo;

    fn fields_to_data(&self) -> Vec<Data>;

    fn fields_from_data(fields: Vec<Data>) -> Option<Self>;

    /// [`OpCode::check`], less the rules that only its format implies.
    fn check_stated(&self, function: FunctionRef<'_>) -> Result<(), TypeError>;
}

/// The facts of an annotation, for code that has an opcode and no struct.
pub struct InstInfo {
    pub mnemonic: &'static str,
    pub class: Class,
    pub commutative: bool,
    pub pad: bool,
    pub exit: Exit,
    pub expand: Option<Hook>,
    pub glue: Option<Hook>,
    pub effects: Effects,
    pub fields: &'static [(&'static str, Shape)],
    pub rust_type: fn() -> RustType,
    pub rust_name: fn() -> &'static str,
    pub from_data: fn(Vec<Data>) -> Option<Inst>,
    pub parse: fn(&mut Parser<'_>, &InstHead) -> Parsed<InstId>,
    pub print: fn(&Inst, &mut Printer<'_>),
}

/// How a struct is stored in an [`Inst`]. The defaults are for users' instructions.
pub trait Variant: Sized + 'static {
    const OPCODE: Opcode;

    fn wrap(self) -> Inst
    where
        Self: OpCode,
    {
        Inst::Custom(crate::inst::CustomInst(Box::new(self)))
    }

    fn peek(inst: &Inst) -> Option<&Self> {
        (inst.erased() as &dyn Any).downcast_ref()
    }
}
