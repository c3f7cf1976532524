//! Exception handling, by landing pads and by funclets.

use super::rules::{Checked, first_class, require, token, whole};
use crate::format::text::{Parsed, Parser, Printer, Syntax};
use crate::ir::{FunctionRef, Type, TypeId, Value};
use crate::storage::list::List;
use crate::traits::{Field, OpCode, Operands, RemapClone, Successor};

/// Receives the exception of an `invoke`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "landingpad", effects(reads, writes, pinned), pad, result = type_of(ty), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct LandingPad {
    /// The type of what the personality hands over.
    pub ty: TypeId,
    /// It is entered for every exception.
    #[inst(default)]
    pub cleanup: bool,
    /// The exceptions that it is entered for.
    pub clauses: List<Clause, 2>,
}

/// A clause of a landing pad.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub enum Clause {
    /// Exceptions of this type.
    Catch(Value),
    /// Exceptions of none of the types in this array.
    Filter(Value),
}

impl LandingPad {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        first_class(function.module(), self.ty)?;
        require(self.cleanup || !self.clauses.is_empty(), "it needs a clause or `cleanup`")?;
        self.clauses.iter().try_for_each(|clause| match *clause {
            Clause::Catch(ty) => require(
                ty.is_constant() && matches!(whole(function, ty), Type::Ptr(_)),
                "`catch` takes a constant pointer",
            ),
            Clause::Filter(types) => require(
                types.is_constant() && matches!(whole(function, types), Type::Array { .. }),
                "`filter` takes a constant array",
            ),
        })
    }
}

impl Syntax for LandingPad {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let mut pad = Self { ty: parser.ty()?, cleanup: parser.eat_word("cleanup"), clauses: List::new() };
        loop {
            if parser.eat_word("catch") {
                pad.clauses.push(Clause::Catch(parser.typed_constant()?));
            } else if parser.eat_word("filter") {
                pad.clauses.push(Clause::Filter(parser.typed_constant()?));
            } else {
                return Ok(pad);
            }
        }
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" ");
        printer.ty(self.ty);
        printer.put_if(self.cleanup, "\n          cleanup");
        for clause in &self.clauses {
            let (start, value) = match *clause {
                Clause::Catch(ty) => ("\n          catch", ty),
                Clause::Filter(types) => ("\n          filter", types),
            };
            printer.put(start);
            printer.first_value(value);
        }
    }
}

/// Goes on unwinding from a landing pad.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "resume", class = terminator, no_return, effects(unwinds, pinned), syntax = "{exception}")]
#[inst(bitcode = operands(39))]
#[non_exhaustive]
pub struct Resume {
    /// What the landing pad gave.
    pub exception: Value,
}

/// Picks among `catchpad`s.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "catchswitch", class = terminator, effects(unwinds, pinned), pad, result = token, check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CatchSwitch {
    /// The pad that it is within, or `none`.
    pub parent: Value,
    /// The blocks of the `catchpad`s.
    pub handlers: List<Successor>,
    /// Where an exception goes on to; the caller, where there is none.
    #[inst(unwind)]
    pub unwind: Option<Successor>,
}

impl Syntax for CatchSwitch {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "within")?, parser.list(b"[]", Parser::successor)?, parse_unwind(parser)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" within ");
        printer.value_of_type(self.parent, TypeId::TOKEN);
        printer.put(" ");
        printer.successors(&self.handlers);
        print_unwind(printer, self.unwind);
    }
}

/// Starts a handler.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "catchpad", effects(reads, writes, pinned), pad, result = token, check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CatchPad {
    /// Its `catchswitch`.
    pub parent: Value,
    /// What the personality needs to match it.
    pub args: List<Value>,
}

impl Syntax for CatchPad {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "within")?, parser.list(b"[]", Parser::typed_value)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        print_pad(printer, self.parent, &self.args);
    }
}

/// Starts a cleanup.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "cleanuppad", effects(reads, writes, pinned), pad, result = token, check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CleanupPad {
    /// The pad that it is within, or `none`.
    pub parent: Value,
    /// What the personality needs to run it.
    pub args: List<Value>,
}

impl Syntax for CleanupPad {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "within")?, parser.list(b"[]", Parser::typed_value)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        print_pad(printer, self.parent, &self.args);
    }
}

/// Ends a handler, and the exception.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "catchret", class = terminator, effects(reads, writes, pinned), check = in_pad)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CatchRet {
    /// The `catchpad`.
    pub pad: Value,
    /// Where to go on.
    pub target: Successor,
}

impl Syntax for CatchRet {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let pad = parse_pad(parser, "from")?;
        parser.expect_word("to")?;
        Ok(Self::new(pad, parser.successor()?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" from ");
        printer.value_of_type(self.pad, TypeId::TOKEN);
        printer.put(" to ");
        printer.successor(self.target);
    }
}

/// Ends a cleanup, and goes on unwinding.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "cleanupret", class = terminator, effects(unwinds, pinned), check = in_pad, syntax = custom)]
#[non_exhaustive]
pub struct CleanupRet {
    /// The `cleanuppad`.
    pub pad: Value,
    /// Where an exception goes on to; the caller, where there is none.
    #[inst(unwind)]
    pub unwind: Option<Successor>,
}

impl Syntax for CleanupRet {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "from")?, parse_unwind(parser)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" from ");
        printer.value_of_type(self.pad, TypeId::TOKEN);
        print_unwind(printer, self.unwind);
    }
}

fn in_pad(inst: &impl Operands, function: FunctionRef<'_>) -> Checked {
    token(function, inst.operand(0).expect("a funclet instruction names its pad first"))
}

fn parse_pad(parser: &mut Parser<'_>, preposition: &str) -> Parsed<Value> {
    parser.expect_word(preposition)?;
    parser.value(TypeId::TOKEN)
}

fn print_pad(printer: &mut Printer<'_>, parent: Value, args: &[Value]) {
    printer.put(" within ");
    printer.value_of_type(parent, TypeId::TOKEN);
    printer.put(" [");
    printer.list(args.iter().copied(), Printer::typed_value);
    printer.put("]");
}

fn parse_unwind(parser: &mut Parser<'_>) -> Parsed<Option<Successor>> {
    parser.expect_word("unwind")?;
    if parser.eat_word("to") { parser.expect_word("caller").map(|()| None) } else { parser.successor().map(Some) }
}

fn print_unwind(printer: &mut Printer<'_>, unwind: Option<Successor>) {
    printer.put(" unwind ");
    match unwind {
        Some(successor) => printer.successor(successor),
        None => printer.put("to caller"),
    }
}
