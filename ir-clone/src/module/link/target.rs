//! The release, the triple and the data layout of the result.

use std::ops::RangeInclusive;

use ir_core::{LlvmRelease, Module};

use crate::error::CloneError;
use crate::module::compatible;

/// The releases of the inputs so far.
#[derive(Default)]
pub(super) struct Agreement {
    releases: Vec<RangeInclusive<LlvmRelease>>,
}

impl Agreement {
    /// Makes `result`, which is empty, a module that can hold the code of one more input.
    pub fn add(&mut self, input: &Module, result: &mut Module) -> Result<(), CloneError> {
        compatible::check_architectures(input, result)?;
        let is_newer = input.llvm_releases().start() > result.llvm_releases().end();
        if result.target_triple.is_empty() {
            result.target_triple.clone_from(&input.target_triple);
        }
        if result.data_layout.is_empty() || is_newer && !input.data_layout.is_empty() {
            result.data_layout.clone_from(&input.data_layout);
        }
        if !self.releases.contains(&input.llvm_releases()) {
            self.releases.push(input.llvm_releases());
            let oldest = self.releases.iter().map(|range| *range.start()).max().expect("one was just added");
            let ends = self.releases.iter().map(|range| *range.end());
            result.upgrade_to(oldest..=ends.filter(|&end| end >= oldest).min().unwrap_or(oldest));
        }
        Ok(())
    }
}
