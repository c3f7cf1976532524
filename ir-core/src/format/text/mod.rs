//! LLVM's text: a byte-level parser and a printer.

mod api;
mod diff;
mod dot;
mod error;
mod float;
#[expect(missing_debug_implementations, reason = "only derived code sees its types")]
pub(crate) mod parse;
mod parts;
#[expect(missing_debug_implementations, reason = "only derived code sees its types")]
pub(crate) mod print;
mod spelling;
mod syntax;

use crate::inst::Inst;
use crate::ir::{InstId, TypeId, Value};
use crate::traits::{Data, Field, OpCode};
pub use diff::{ModuleDifference, diff};
pub use dot::write_dot;
pub use error::ParseError;
use parse::InstHead;
pub use parse::unescape;
pub(crate) use parse::{Parsed, Parser};
pub use parts::PartPrinter;
pub(crate) use print::Printer;

/// The text of an instruction after its mnemonic. It is derived, except under `syntax = custom`.
pub trait Syntax: Sized {
    /// Reads it.
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self>;

    /// Writes the fields, after the space that separates them from the mnemonic.
    fn print(&self, printer: &mut Printer<'_>);
}

/// Reads an instruction and adds it to its block, for a caller that has only the opcode.
pub fn parse_inst<T: OpCode + Syntax>(parser: &mut Parser<'_>, head: &InstHead) -> Parsed<InstId> {
    let inst = T::parse(parser)?;
    parser.add_inst(head, inst)
}

/// The mnemonic and [`Syntax::print`], for a caller that has only the `Inst`.
pub fn print_inst<T: OpCode + Syntax>(inst: &Inst, printer: &mut Printer<'_>) {
    printer.put(T::INFO.mnemonic);
    T::peek(inst).expect("an instruction is printed by its own opcode").print(printer);
}

/// The type that `source` gives in a format's `{field:source}`: the type that it holds, or the type of its value.
#[inline(always)]
fn given_type(source: &impl Field, type_of: impl FnOnce(Value) -> TypeId) -> TypeId {
    match source.to_data() {
        Data::Type(ty) => ty,
        Data::Value(value) => type_of(value),
        _ => unreachable!("the derive checks the shape"),
    }
}
