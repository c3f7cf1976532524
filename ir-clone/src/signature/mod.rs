//! Changing what a function takes and returns, and every call of it.
//!
//! A [`Change`] describes a new signature and the code that converts between it and the old one, and a
//! [`Rewriter`] applies it. The function keeps its id and its body. Whatever still needs the old signature
//! gets a *forwarder*, which takes over the name, the linkage and the address.
//!
//! [`Rewriter::undo_byval`], [`Rewriter::add_argument`], [`Rewriter::thread_argument`] and [`PendingArgs`]
//! build the changes that are wanted most.
//!
//! ```
//! use ir_clone::signature::{Change, Rewriter};
//! use ir_core::prelude::*;
//!
//! let mut module = Module::parse(
//!     "define i32 @f(i32 %unused, i32 %x) {
//!        ret i32 %x
//!      }",
//! )?;
//! let f = module.find_function("f").unwrap();
//! let mut change = Change::new(module.function(f));
//! change.remove(module.function(f).params()[0]);
//! change.add(&mut module, "depth", TypeId::I64, |_, _| 0i64);
//!
//! let done = Rewriter::new(&module).apply(&mut module, change)?;
//! assert!(module.to_string().contains("define internal i32 @f.body(i32 %x, i64 %depth)"));
//! assert_eq!(done.forwarder, module.find_function("f"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod attributes;
mod byval;
mod carrier;
mod chains;
mod change;
mod check;
mod forwarder;
mod hook_code;
mod pending;
mod plan;
mod promises;
mod rebuild;
mod refusal;
mod survey;
mod vectors;

pub use change::{CallInfo, Change};
pub use pending::{PendingArg, PendingArgs};
pub use plan::{AddedParam, Plan, Report, Rewriter, Rewritten};
pub use refusal::{Exposure, Reason, Refusal};
