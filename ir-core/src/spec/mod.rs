//! What LLVM defines, as tables. Each fact stands here once, and nothing here imports from the rest of the crate.
//!
//! Every column of a table is mandatory, so an incomplete entry does not compile.
//!
//! ir-clone and the tests name it as `__private::spec`. No promise covers it, but for what the crate's root exports.
#![allow(missing_docs)]

#[macro_use]
pub mod release;

pub mod attachments;
pub mod attributes;
pub mod bundles;
pub mod calling_conv;
pub mod cpuid;
pub mod debug_info;
pub mod dwarf;
pub mod history;
pub mod instrumentation;
pub mod intrinsics;
pub mod layout_upgrades;
pub mod libcalls;
pub mod targets;
mod text_table;
