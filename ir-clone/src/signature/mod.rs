//! Changing what a function takes and returns, and every call of it.
//!
//! A [`Change`] describes a new signature and the code that converts between it and the old one, and a
//! [`Rewriter`] applies it. The function keeps its id and its body. Whatever still needs the old signature
//! gets a *forwarder*, which takes over the name, the linkage and the address.
//!
//! [`Rewriter::plan_undo_byval`], [`Rewriter::plan_add_param`], [`Rewriter::plan_thread_param`] and
//! [`PendingParams`] build the changes that are wanted most. A function has *parameters*, and a call passes
//! *arguments* for them.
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

mod add_param;
mod attributes;
mod byval;
mod carrier;
mod chains;
mod change;
mod check;
mod error;
pub(crate) mod external_uses;
pub(crate) mod forwarder;
mod getter;
mod hook_code;
mod pending;
mod plan;
mod rebuild;
pub(crate) mod vectors;

pub use change::{Change, RebuiltCall};
pub use error::{Exposure, Reason, SignatureError};
pub use pending::{PendingParam, PendingParams};
pub use plan::{AddedParam, Plan, Report, Rewriter, Rewritten};
