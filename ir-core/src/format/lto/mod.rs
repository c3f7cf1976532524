//! What link-time optimisation needs in addition to a module's code: its summary, and the two modules of a split unit.
//!
//! Any edit makes a summary stale, so a module only records that it has one, and each writer computes it anew. The
//! linker drops, renames, internalises and devirtualises based on the summary, so an incomplete one miscompiles.
//! Whatever cannot be computed here is therefore a [`Refusal`].

#[cfg(feature = "bitcode")]
mod cfi;
mod code;
mod frequencies;
pub mod identity;
pub mod profile;
#[cfg(feature = "bitcode")]
pub mod split;
pub mod summary;
pub mod type_tests;
mod vtables;

use crate::ir::{GlobalRef, Module, Node};
use crate::spec::attachments::AttachmentKind;

/// Why a module gets no summary. The text completes "since ...".
#[derive(Clone, Copy, Debug)]
pub struct Refusal(pub &'static str);

/// The module flag that is 0 in a module for full LTO.
const THIN_LTO: &str = "ThinLTO";
/// The function that the linker fills in for cross-DSO CFI, which it does only in the full-LTO module.
const CFI_CHECK: &str = "__cfi_check";

impl Module {
    /// Whether the module is written with a summary for link-time optimisation. It is, if it was read with one.
    ///
    /// As in LLVM, the summary is for full LTO if the module flag `"ThinLTO"` is 0, and else for ThinLTO.
    ///
    /// ```
    /// use ir_core::Module;
    ///
    /// let mut module = Module::parse("define void @f() { ret void }")?;
    /// module.set_lto_summary(true);
    /// assert!(Module::parse(module.to_string())?.has_lto_summary());
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    pub fn has_lto_summary(&self) -> bool {
        self.has_lto_summary
    }

    /// Sets whether the module is written with a summary. A linker treats bitcode with none as full LTO, which is wrong
    /// among objects that were compiled for CFI or with `-fwhole-program-vtables`.
    #[doc(alias = "buildModuleSummaryIndex")]
    pub fn set_lto_summary(&mut self, has_summary: bool) {
        self.has_lto_summary = has_summary;
    }
}

fn is_set(module: &Module, flag: &str) -> bool {
    module.module_flag_u64(flag).is_some_and(|value| value != 0)
}

pub fn is_for_full_lto(module: &Module) -> bool {
    module.module_flag_u64(THIN_LTO) == Some(0)
}

/// Whether the linker expects the unit's vtables in a module for full LTO.
fn is_split_unit(module: &Module) -> bool {
    is_set(module, "EnableSplitLTOUnit")
}

/// Whether the unit must be written as two modules.
pub fn needs_splitting(module: &Module) -> bool {
    let belongs_in_full_part = |global: GlobalRef<'_>| has_types(module, global) || global.name() == CFI_CHECK;
    is_split_unit(module) && !is_for_full_lto(module) && module.globals().any(belongs_in_full_part)
}

/// Each `!type !{offset, identifier}` of a global.
fn types<'m>(module: &'m Module, global: GlobalRef<'m>) -> impl Iterator<Item = Node<'m>> {
    let attachments = module.attachments(global.attachments()).iter();
    let types = attachments.filter(|attachment| module.symbol(attachment.kind) == AttachmentKind::Type.keyword());
    types.map(|attachment| module.node(attachment.node))
}

fn has_types(module: &Module, global: GlobalRef<'_>) -> bool {
    types(module, global).next().is_some()
}
