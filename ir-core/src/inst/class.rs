//! What is known of an instruction without knowing which it is.

use std::fmt;

use crate::inst::Opcode;
use crate::ir::Value;
use crate::traits::derived::InstInfo;
use crate::traits::roles::Exit;
use crate::traits::{Operands, Role, Shape};

/// The family of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// One operand, and a result of its type.
    Unary,
    /// Two operands of one type.
    Binary(BinaryKind),
    /// One operand, converted to another type.
    Cast,
    /// A comparison.
    Compare,
    /// Allocation, access or addressing.
    Memory,
    /// An operation on the lanes of vectors.
    Vector,
    /// An operation on the members of a struct or an array.
    Aggregate,
    /// The end of a block.
    Terminator,
    /// None of these.
    Other,
}

/// The two families of binary operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinaryKind {
    /// `add`, `fmul` and the like.
    Arithmetic,
    /// Shifts, `and`, `or` and `xor`.
    Bitwise,
}

/// Any binary operation. Its flags are in the instruction's own struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BinaryOp {
    /// Which one.
    pub opcode: Opcode,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

impl BinaryOp {
    #[inline]
    pub(crate) fn of(opcode: Opcode, inst: &impl Operands) -> Option<Self> {
        if !opcode.is_binary() {
            return None;
        }
        Some(Self { opcode, lhs: inst.operand(0)?, rhs: inst.operand(1)? })
    }
}

flag_set! {
    /// What an instruction may do besides giving its result. With none, it is pure: it can be erased when
    /// unused, and merged with an equal one that dominates it. It may still have undefined behaviour.
    pub struct Effects: u8 {
        /// It may read memory.
        READS = 1;
        /// It may write memory, or order other accesses.
        WRITES = 2;
        /// It may throw.
        UNWINDS = 4;
        /// It may never finish.
        DIVERGES = 8;
        /// Its result depends on its position, or differs from one execution to the next, as with `phi` and `alloca`.
        PINNED = 16;
        /// Threads run it together, so it must gain no control dependence.
        CONVERGENT = 32;
        /// It may be moved, but never copied.
        NO_DUPLICATE = 64;
    }
}

impl Opcode {
    #[inline]
    pub(crate) fn info(self) -> &'static InstInfo {
        match self {
            Self::Custom(opcode) => opcode.0,
            _ => self.builtin_info().expect("it is LLVM's"),
        }
    }

    /// How the text spells it.
    #[inline]
    pub fn mnemonic(self) -> &'static str {
        self.info().mnemonic
    }

    /// Its family.
    #[inline]
    pub fn class(self) -> Class {
        self.info().class
    }

    /// Whether its class is binary.
    #[inline]
    pub fn is_binary(self) -> bool {
        matches!(self.class(), Class::Binary(_))
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        self.class() == Class::Terminator
    }

    /// Whether it returns to the caller, as `ret` does.
    #[inline]
    pub fn is_return(self) -> bool {
        self.info().exit == Exit::Returns
    }

    /// Whether it is a terminator that has no field for a successor, and says neither `returns` nor `no_return`.
    /// It may well return, so a transform that must find each return refuses it.
    pub fn has_unknown_exit(self) -> bool {
        self.is_terminator()
            && self.info().exit == Exit::Unstated
            && !Shape::Struct(self.info().fields).may_hold(Role::Successor)
    }

    /// Whether its two operands can be swapped.
    #[inline]
    pub fn is_commutative(self) -> bool {
        self.info().commutative
    }

    /// Whether it is an exception pad, which comes first in its block after the phis.
    #[inline]
    pub fn is_pad(self) -> bool {
        self.info().pad
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.mnemonic())
    }
}
