//! What LLVM defines, as tables. Each fact stands here once, and nothing here imports from the rest of the crate.
//!
//! Every column of a table is mandatory, so an incomplete entry does not compile.
//!
//! **This module follows LLVM.** Rows and columns come and go with its releases, so match with a `_` arm, and expect
//! to adjust when a later version of this crate supports a new one.

#[macro_use]
pub mod release;

pub mod attachments;
pub mod attributes;
pub mod bundles;
pub mod calling_conv;
pub mod cpuid;
pub mod debug_info;
pub mod dwarf;
pub(crate) mod history;
pub mod instrumentation;
pub mod intrinsics;
pub mod layout_upgrades;
pub mod libcalls;
pub mod module_flags;
pub mod personalities;
pub mod retyping;
pub mod startup;
pub mod systems;
pub mod targets;
mod text_table;
