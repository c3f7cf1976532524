//! What the commands that run a pass on each function share.

use anyhow::Result;
use ir_core::{FunctionMut, Module};

use crate::cli::filter::FunctionFilter;
use crate::cli::summary::{Summary, counted};

/// Runs `pass`, which says what it did if it did anything. Returns "2 of 5 functions".
pub fn run_on_each(
    filter: &FunctionFilter,
    module: &mut Module,
    summary: &mut Summary,
    mut pass: impl FnMut(&mut FunctionMut<'_>) -> Option<String>,
) -> Result<String> {
    let mut changed = 0;
    let taken = filter.each(module, summary, |module, function| {
        if module.function(function).is_declaration() {
            return Err(crate::error::CloneError::Declaration);
        }
        if module.function(function).awaits_gcov() {
            return Err(crate::error::CloneError::Gcov);
        }
        Ok(pass(&mut module.edit(function)).inspect(|_| changed += 1))
    })?;
    Ok(format!("{changed} of {}", counted(taken, "function")))
}
