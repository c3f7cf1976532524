//! Spellings that the parser and the printer share.

use crate::analysis::DataLayout;
use crate::inst::Opcode;
use crate::ir::{AddrSpace, Module};
use crate::spec::history::constant_expression;
use crate::traits::Shape;

/// A character class of the lexer, as one bit in each entry of `CLASSES`.
#[derive(Clone, Copy)]
pub(super) struct ByteClass(u8);

impl ByteClass {
    pub const DIGIT: Self = Self(1);
    /// The bytes of keywords and types.
    pub const WORD: Self = Self(2);
    /// The bytes of a name that is printed without quotes.
    pub const PLAIN_NAME: Self = Self(4);
    /// The bytes of a name that is parsed without quotes: `PLAIN_NAME` and `$`.
    pub const NAME: Self = Self(8);
    /// The bytes of a label: `NAME` and `:`.
    pub const LABEL: Self = Self(16);
    /// White space, and the first bytes of comments.
    pub const BLANK: Self = Self(32);

    #[inline(always)]
    pub fn has(self, byte: u8) -> bool {
        CLASSES[usize::from(byte)] & self.0 != 0
    }

    #[inline]
    pub fn has_all(self, bytes: &[u8]) -> bool {
        bytes.iter().fold(self.0, |common, &byte| common & CLASSES[usize::from(byte)]) != 0
    }
}

static CLASSES: [u8; 256] = {
    let name = ByteClass::NAME.0 | ByteClass::LABEL.0;
    let word = ByteClass::WORD.0 | ByteClass::PLAIN_NAME.0 | name;
    let (mut classes, mut index) = ([0; 256], 0);
    while index < classes.len() {
        classes[index] = match index as u8 {
            b'0'..=b'9' => ByteClass::DIGIT.0 | word,
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => word,
            b'-' | b'.' => ByteClass::PLAIN_NAME.0 | name,
            b'$' => name,
            b':' => ByteClass::LABEL.0,
            b' ' | b'\t' | b'\n' | b'\r' | b';' | b'/' => ByteClass::BLANK.0,
            _ => 0,
        };
        index += 1;
    }
    classes
};

/// Whether some release of LLVM has a constant expression with this opcode.
pub(super) fn has_constant_form(opcode: Opcode) -> bool {
    constant_expression(opcode.mnemonic()).is_some()
}

/// Whether an expression with this opcode is written without its type, as the target of an alias or an ifunc.
pub(super) fn is_untyped_target(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::BitCast | Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::IntToPtr)
}

/// Whether the default form writes a field without `name =`: operands, successors and the fields of a tuple.
pub(super) fn is_positional(name: &str, shape: &Shape) -> bool {
    matches!(shape, Shape::Value | Shape::Global | Shape::Function | Shape::Call | Shape::Successor)
        || ByteClass::DIGIT.has_all(name.as_bytes())
}

impl Shape {
    /// Whether a constant expression writes a field of this shape before its parentheses.
    pub(super) fn is_keywords(&self) -> bool {
        matches!(self, Self::Bool | Self::Flags(_) | Self::Enum(_))
    }
}

/// The address space of functions and callees that state none. The verifier reports a bad data layout.
pub(super) fn program_space(module: &Module) -> AddrSpace {
    DataLayout::of(module).map_or(AddrSpace::DEFAULT, |layout| layout.program_addr_space())
}
