//! The traits that are derived for every instruction, and the `Field` trait that they rest on.

pub(crate) mod access;
mod data;
#[expect(missing_docs, missing_debug_implementations, reason = "only derived code sees its types")]
pub(crate) mod derived;
mod erased;
mod field;
mod globals;
mod into_field;
mod opcode;
mod operands;
mod remap;
#[expect(missing_docs, missing_debug_implementations, reason = "only derived code sees its types")]
pub(crate) mod roles;
#[expect(missing_docs, missing_debug_implementations, reason = "only derived code sees its types")]
pub(crate) mod type_rule;

pub use data::{Data, Shape};
pub(crate) use erased::ErasedInst;
pub use field::{Field, IncomingBlock, PoisonFlags, Successor};
pub use into_field::{IntoField, IntoValue};
pub use ir_derive::{Field, OpCode, Operands, RemapClone};
pub use opcode::{OpCode, ResultType, TypeError};
pub use operands::{Operands, Reference, ReferenceMut, Role};
pub(crate) use remap::Identity;
pub use remap::{Mapper, RemapClone};
