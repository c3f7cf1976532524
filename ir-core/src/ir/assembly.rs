//! What the lines of `module asm` are assembled for.

use super::module::Module;
use super::name::Symbol;
use crate::traits::Field;

/// The properties of `module asm(...)`. Where one is `None`, the lines get the back end's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct AssemblyTarget {
    /// `target_features`
    pub features: Option<Symbol>,
    /// `target_cpu`
    pub cpu: Option<Symbol>,
}

impl Module {
    /// What the line of [`assembly`](Self::assembly) at this index is assembled for.
    pub fn assembly_target(&self, line: usize) -> AssemblyTarget {
        self.assembly_targets.get(line).copied().unwrap_or_default()
    }

    /// Adds a line to [`assembly`](Self::assembly), with what it is assembled for.
    #[doc(alias = "appendModuleInlineAsm")]
    pub fn push_assembly(&mut self, line: impl Into<Vec<u8>>, target: AssemblyTarget) {
        if target != AssemblyTarget::default() || !self.assembly_targets.is_empty() {
            self.assembly_targets.resize(self.assembly.len(), AssemblyTarget::default());
            self.assembly_targets.push(target);
        }
        self.assembly.push(line.into());
    }

    pub(crate) fn has_assembly_targets(&self) -> bool {
        self.assembly_targets.iter().take(self.assembly.len()).any(|&target| target != AssemblyTarget::default())
    }
}
