//! Module-level inline assembly.

use super::module::Module;
use super::name::Symbol;
use crate::traits::Field;

/// The properties of `module asm(...)`. Where a property is `None`, the back end uses its own setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct AssemblyTarget {
    /// `target_features`
    pub features: Option<Symbol>,
    /// `target_cpu`
    pub cpu: Option<Symbol>,
}

/// One line of `module asm`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "appendModuleInlineAsm")]
#[non_exhaustive]
pub struct AssemblyLine {
    /// The assembly.
    pub text: Vec<u8>,
    /// What it is assembled for.
    pub target: AssemblyTarget,
}

impl AssemblyLine {
    /// A line to add to [`Module::assembly`].
    pub fn new(text: impl Into<Vec<u8>>, target: AssemblyTarget) -> Self {
        Self { text: text.into(), target }
    }
}

impl Module {
    pub(crate) fn has_assembly_targets(&self) -> bool {
        self.assembly.iter().any(|line| line.target != AssemblyTarget::default())
    }
}
