//! What `cargo xtask regen` writes.

#[rustfmt::skip]
mod conversions;
#[rustfmt::skip]
mod dispatch;
#[rustfmt::skip]
mod enums;

pub use enums::{Inst, Opcode};
