//! The instructions: one annotated struct each, a file per family.
//!
//! Fields are in the order of the text, which is the order of the operands. `new` takes the required
//! ones, and each of the others has a `with_` setter.

mod terminator;

mod arithmetic;
mod bitwise;

mod vector;

mod aggregate;

mod memory;

mod atomic;

mod cast;

mod compare;

mod data_flow;

mod call;

mod exception;

mod any;
mod call_site;
mod cast_rules;
mod class;
mod custom;
mod flags;
mod generated;
pub(crate) mod rules;

pub use aggregate::*;
pub use arithmetic::*;
pub use atomic::*;
pub use bitwise::*;
pub use call::*;
pub use call_site::*;
pub use cast::*;
pub use class::*;
pub use compare::*;
pub use custom::*;
pub use data_flow::*;
pub use exception::*;
pub use flags::*;
pub use generated::{Inst, Opcode};
pub use memory::*;
pub use terminator::*;
pub use vector::*;

use crate::traits::{InstInfo, OpCode};
