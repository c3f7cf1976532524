//! Building and reading debug info, with a type for each kind of node.
//!
//! ```
//! use ir_core::{debug_info::*, prelude::*};
//!
//! let mut module = Module::parse("define void @f() { ret void }")?;
//! let file = DIFile::new("f.c", "/src").build(&mut module);
//! let unit = DICompileUnit::new(Language::C11, file).producer("mine").build(&mut module);
//! let signature = DISubroutineType::new([None]).build(&mut module);
//! let subprogram = DISubprogram::definition(unit, "f", signature).line(3).build(&mut module);
//! subprogram.attach(&mut module.edit(module.definitions()[0]));
//!
//! ir_core::verify(&module)?;
//! assert_eq!(subprogram.line(&module), 3);
//! assert_eq!(subprogram.file(&module).unwrap().filename(&module), "f.c");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Each type is the id of a node, and has a method to read each field. Its `new` takes the required fields and gives a
//! [`Draft`], which has a method to set each field. So a required field cannot be left out:
//!
//! ```compile_fail,E0061
//! ir_core::debug_info::DILocalVariable::new().name("x");
//! ```
//!
//! Nor can a field get the wrong kind of node:
//!
//! ```compile_fail,E0277
//! fn variable_in(file: ir_core::debug_info::DIFile) {
//!     ir_core::debug_info::DILocalVariable::new(file);
//! }
//! ```
#![doc(alias = "DIBuilder")]

mod attach;
mod draft;
#[rustfmt::skip]
mod generated;
mod macros;
mod read;
mod sets;
mod shorthands;

pub use draft::{DebugInfoError, Draft};
pub use generated::*;
pub use sets::{DILocalScope, DIScope, DIType};
