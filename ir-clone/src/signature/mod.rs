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
//! A rewrite has four phases. The first is [`Rewriter::plan`], and changes nothing:
//!
//! 1. **Check** each change, and sort the uses of its function into calls to rebuild and uses that need a forwarder.
//!    Then refuse the changes that would leave the ends of a `musttail` call with different prototypes.
//! 2. **Rebuild the bodies**: split off the forwarders, run the entry and return *hooks*, and set the signatures.
//! 3. **Rebuild the calls**, running the argument and result hooks. If a hook panics, phases 2 and 3 are undone.
//! 4. **Finish**: point the remaining uses at the forwarders, and weaken the attributes that the hooks made untrue.
//!
//! One plan takes time linear in the module, however many changes it has.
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
