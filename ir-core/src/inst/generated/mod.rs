//! What `cargo xtask regen` writes.

#[rustfmt::skip]
mod enums;
#[rustfmt::skip]
#[macro_use]
mod match_struct;
#[rustfmt::skip]
mod roles;

pub use enums::{Inst, Opcode};
