//! The forms in which a module is stored: LLVM's text and bitcode, and snapshots.

#[cfg(feature = "bitcode")]
pub mod bitcode;
#[cfg(feature = "bitcode")]
mod detect;
pub(crate) mod lto;
#[cfg(feature = "serde")]
pub mod snapshot;
pub(crate) mod text;
