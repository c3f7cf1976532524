//! The release, the triple and the data layout of the result.

use std::ops::RangeInclusive;

use ir_core::{LlvmRelease, Module};

use crate::error::CloneError;
use crate::module::target;

/// The releases of the inputs so far.
#[derive(Default)]
pub(super) struct Agreement {
    releases: Vec<RangeInclusive<LlvmRelease>>,
}

impl Agreement {
    /// Makes `result`, which is empty, a module that can hold the code of one more input.
    pub fn add(&mut self, input: &Module, result: &mut Module) -> Result<(), CloneError> {
        target::check_triples(input, result)?;
        let is_newer = input.llvm_releases().start() > result.llvm_releases().end();
        let is_older = input.llvm_releases().end() < result.llvm_releases().start();
        let gives_triple = target::merge_triples(input, result);
        let gives_layout = is_newer || !is_older && (gives_triple || target::has_later_layout(input, result));
        if result.data_layout.is_empty() || gives_layout && !input.data_layout.is_empty() {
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
