//! Copy, specialise, inline and outline LLVM functions, and change their signatures and types.
//!
//! | To | Use |
//! |---|---|
//! | Copy a function | [`clone_function`], then [`redirect_calls`] |
//! | Copy it with constants for some parameters | [`specialize`], or for all calls [`specialize_calls`] |
//! | Copy into a function that exists, or from another module | [`Cloner`], with a [`ValueMap`] |
//! | Copy a module, or cut it in two | [`clone_module`], [`ModuleSplit`] |
//! | Join whole modules | [`Linker`] |
//! | Copy a function for each kind of processor | [`multiversion`] |
//! | Copy blocks, and peel, unroll or version loops | [`region`] |
//! | Inline a call, or many within a [`Budget`] | [`inline`] |
//! | Make a function of a loop, or of some blocks | [`outline`] |
//! | Change a type in a whole module | [`retype`] |
//! | Add, remove or retype parameters | [`signature`] |
//! | Give your own passes a command line, and run them in a build | `cli`, with the feature of that name |
//! | Keep attributes true after adding code | [`weaken_attrs`] |
//!
//! Every transform takes a module that passes [`ir_core::verify()`], and checks before it edits: a refusal is a
//! typed error, and leaves the module as it was.
//!
//! ```
//! use ir_clone::{SpecializeOptions, specialize};
//! use ir_core::prelude::*;
//!
//! let mut module = Module::parse(
//!     "define i32 @scale(i32 %x, i32 %by) {
//!        %r = mul i32 %x, %by
//!        ret i32 %r
//!      }
//!      define i32 @main() {
//!        %r = call i32 @scale(i32 7, i32 1)
//!        ret i32 %r
//!      }",
//! )?;
//! let scale = module.find_function("scale").unwrap();
//! let by_one = (module.function(scale).params()[1], module.const_int(TypeId::I32, 1));
//!
//! let copy = specialize(&mut module, scale, &[by_one], "same", &SpecializeOptions::new())?;
//! assert_eq!(copy.redirect_calls(&mut module), 1);
//!
//! let text = module.to_string();
//! assert!(text.contains("@same(i32 %x) {\n  ret i32 %x\n}") && text.contains("call i32 @same(i32 7)"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_debug_implementations)]

mod abi;
mod budget;
mod check;
#[cfg(feature = "cli")]
pub mod cli;
mod error;
mod function;
mod info;
pub mod inline;
mod map;
mod module;
pub mod outline;
pub mod region;
pub mod retype;
pub mod signature;

pub use abi::weaken::weaken_attrs;
pub use budget::{Budget, Limit};
pub use error::CloneError;
pub use function::specialize::{
    SpecializeOptions, SpecializeReport, Specialized, can_bind, specialize, specialize_calls,
};
pub use function::{ClonedFunction, clone_function, multiversion, redirect_calls};
pub use info::ClonedCode;
pub use map::{Cloner, GlobalPolicy, Hooks, MetadataPolicy, Unmapped, ValueMap};
pub use module::clone_module;
pub use module::link::{LinkError, LinkWarning, Linked, Linker};
pub use module::split::{ModulePartition, ModuleParts, ModuleSplit};
