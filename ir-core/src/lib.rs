//! LLVM IR in safe Rust: read it, check it, change it and write it, with no libLLVM.
//!
//! A [`Module`] owns everything, and small ids name its parts. [`Module::function`] reads a function
//! and [`Module::edit`] changes one. Each instruction is a struct in [`inst`], with [`Operands`],
//! [`OpCode`] and [`RemapClone`] derived from its fields and its annotation.

// The derives name this crate by its public name, inside it too.
extern crate self as ir_core;

#[macro_use]
mod macros;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
pub mod analysis;
mod copying;
mod edit;
pub mod inst;
mod ir;
pub mod lower;
pub mod passes;
#[cfg(feature = "serde")]
pub mod snapshot;
mod storage;
mod text;
mod traits;
mod verify;

pub use edit::*;
pub use inst::{Class, Inst, Opcode};
pub use ir::*;
pub use ir_derive::{Field, OpCode, Operands, RemapClone};
pub use storage::list::{List, ThinList};
pub use text::{ParseError, PartPrinter, write_dot};
pub use traits::*;
pub use verify::{Fault, VerifyErrors, verify, verify_function};

/// What a pass needs, in one import.
pub mod prelude {
    pub use crate::inst::*;
    pub use crate::{
        AttrKind, AttrSlot, Attribute, BlockId, Builder, Constant, Field, FunctionId, FunctionMut, FunctionRef,
        GlobalId, InstId, Linkage, Module, OpCode, Operands, ParamId, Position, RemapClone, Successor, Type, TypeId,
        Value, ValueKind,
    };
}
