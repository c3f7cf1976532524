//! Writes what a derive cannot, because it sees one struct at a time: the registration of a crate's
//! instructions, an enum over them, their builder methods and their reference page.
//!
//! What it writes is meant to be committed, and to be written again after an upgrade of ir-core.
//!
//! The program in this package starts such a crate: `ir-regen new dsp`. To add the generator to one that you have,
//! this is a whole `xtask/src/main.rs`:
//!
//! ```no_run
//! # #[cfg(feature = "generator")]
//! fn main() -> std::process::ExitCode {
//!     ir_regen::main(&[ir_regen::Generator::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../dsp"))])
//! }
//! # #[cfg(not(feature = "generator"))] fn main() {}
//! ```

#[cfg(feature = "generator")]
mod core_set;
#[cfg(feature = "generator")]
mod emit;
#[cfg(feature = "generator")]
mod error;
#[cfg(feature = "generator")]
mod generator;
mod model;
#[cfg(feature = "generator")]
mod output;
#[cfg(feature = "generator")]
mod scan;

#[cfg(feature = "generator")]
pub use {
    error::Error,
    generator::{Generator, main},
    output::Mode,
};

/// For ir-derive, which pins its version of this crate, for the program, and for ir-core's own xtask. No promise covers this module.
#[doc(hidden)]
pub mod __private {
    #[cfg(feature = "generator")]
    pub use crate::core_set::regen_ir_core;
    #[cfg(feature = "generator")]
    pub use crate::emit::user::camel_case;
    pub use crate::model::{
        Access, AccessSize, Class, Exit, Field, FieldRole, Given, Instruction, Layout, Origin, ResultRule, TypeRule,
        Variant,
    };
}
