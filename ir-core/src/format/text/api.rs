//! The public entry points of the parser and the printer.

use std::{fmt, io};

use super::{ParseError, Parser, PartPrinter, Printer, parse};
use crate::edit::FunctionMut;
use crate::inst::InstSet;
use crate::ir::{FunctionRef, InstId, Module, TypeId, Value};

impl Module {
    /// Reads the text of a `.ll` file. It checks syntax and names; the rules of the IR are the verifier's.
    ///
    /// # Errors
    /// At the first token that is not LLVM IR, or that passes a limit of size or nesting.
    ///
    /// ```
    /// # use ir_core::Module;
    /// let module = Module::parse("define i32 @id(i32 %x) { ret i32 %x }")?;
    /// assert_eq!(module.to_string(), "define i32 @id(i32 %x) {\n  ret i32 %x\n}\n");
    ///
    /// let error = Module::parse("define i32 @id(i32 %x) {\n  ret i32 %y\n}").unwrap_err();
    /// assert_eq!((error.line(), error.column(), error.message()), (2, 11, "`%y` is never defined"));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Self, ParseError> {
        Self::parse_with(text, &InstSet::new())
    }

    /// Like [`parse`](Self::parse), for text that may hold these instructions of your own.
    ///
    /// # Errors
    /// As `parse`.
    pub fn parse_with(text: impl AsRef<[u8]>, insts: &InstSet) -> Result<Self, ParseError> {
        parse::whole_module(text.as_ref(), insts)
    }

    /// Reads a type, which may name the module's structs.
    ///
    /// # Errors
    /// If the text is not one type, or names a struct that the module lacks.
    ///
    /// ```
    /// # use ir_core::{Module, TypeId};
    /// let mut module = Module::new();
    /// assert_eq!(module.parse_type("[4 x i8]")?, module.array_type(4, TypeId::I8));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    pub fn parse_type(&mut self, text: impl AsRef<[u8]>) -> Result<TypeId, ParseError> {
        parse::fragment(self, text.as_ref(), |parser: &mut Parser<'_>| parser.ty())
    }

    /// Reads a constant of type `ty`, written without that type. It may name the module's globals.
    ///
    /// # Errors
    /// If the text is not one constant of that type, or names a global that the module lacks.
    ///
    /// ```
    /// # use ir_core::{Module, TypeId};
    /// let mut module = Module::new();
    /// assert_eq!(module.parse_constant(TypeId::I32, "-7")?, module.const_int(TypeId::I32, -7));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    pub fn parse_constant(&mut self, ty: TypeId, text: impl AsRef<[u8]>) -> Result<Value, ParseError> {
        parse::fragment(self, text.as_ref(), |parser: &mut Parser<'_>| parser.constant(ty))
    }

    /// Writes the module's text. The writes are large, so `output` needs no buffer of its own.
    ///
    /// # Errors
    /// If `output` fails.
    pub fn write_to(&self, mut output: impl io::Write) -> io::Result<()> {
        Printer::whole_module(self, &mut |piece| output.write_all(piece))?;
        output.flush()
    }

    /// A type as text. To show many, use a [`PartPrinter`].
    pub fn display_type(&self, ty: TypeId) -> impl fmt::Display + '_ {
        fmt::from_fn(move |formatter| formatter.pad(&PartPrinter::new(self).ty(ty)))
    }

    /// A constant or a global as text, without its type: what [`parse_constant`](Self::parse_constant) reads.
    pub fn display_constant(&self, value: impl Into<Value>) -> impl fmt::Display + '_ {
        let value = value.into();
        fmt::from_fn(move |formatter| formatter.pad(&Printer::new(self).text(|printer| printer.value(value))))
    }
}

impl fmt::Display for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut write = |piece: &[u8]| {
            let text = str::from_utf8(piece).expect("the printer escapes every byte that is not ASCII");
            formatter.write_str(text).map_err(io::Error::other)
        };
        Printer::whole_module(self, &mut write).map_err(|_| fmt::Error)
    }
}

impl<'m> FunctionRef<'m> {
    /// An instruction as text, with no indentation. Each call numbers the whole function, so in a loop use a
    /// [`PartPrinter`].
    pub fn display_inst(self, inst: InstId) -> impl fmt::Display + 'm {
        fmt::from_fn(move |formatter| formatter.pad(&PartPrinter::new(self.module()).item(self, inst)))
    }
}

impl FunctionMut<'_> {
    /// See [`FunctionRef::display_inst`].
    pub fn display_inst(&self, inst: InstId) -> impl fmt::Display + '_ {
        self.view().display_inst(inst)
    }
}

impl fmt::Display for FunctionMut<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(formatter)
    }
}

/// The definition or declaration, with its attributes inline instead of in a `#N` group.
impl fmt::Display for FunctionRef<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Printer::new(self.module()).text(|printer| printer.function(*self)))
    }
}
