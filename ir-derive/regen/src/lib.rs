//! Writes what a derive cannot, because it sees one struct at a time: the registration of a crate's
//! instructions, an enum over them, their builder methods and their reference page.
//!
//! A whole `xtask/src/main.rs`:
//!
//! ```no_run
//! # #[cfg(feature = "generator")]
//! fn main() -> std::process::ExitCode {
//!     ir_regen::main(&[ir_regen::Generator::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../dsp"))])
//! }
//! # #[cfg(not(feature = "generator"))] fn main() {}
//! ```

#[cfg(feature = "generator")]
mod emit;
#[cfg(feature = "generator")]
mod generator;
#[doc(hidden)]
pub mod model;
#[cfg(feature = "generator")]
mod output;
#[cfg(feature = "generator")]
mod scan;

#[cfg(feature = "generator")]
pub use {generator::*, output::Mode};
