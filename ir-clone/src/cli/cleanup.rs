//! What the commands that run a pass on each function share.

use anyhow::Result;
use ir_core::{EditError, FunctionMut, Module};

use crate::cli::filter::FunctionFilter;
use crate::cli::summary::{Summary, counted};
use crate::error::CloneError;

/// Runs `pass`, which says what it did if it did anything. Returns "2 of 5 functions".
pub fn run_on_each(
    filter: &FunctionFilter,
    module: &mut Module,
    summary: &mut Summary,
    mut pass: impl FnMut(&mut FunctionMut<'_>) -> Result<Option<String>, EditError>,
) -> Result<String> {
    let mut changed = 0;
    let taken = filter.each(module, summary, |module, function| {
        if module.function(function).is_declaration() {
            return Err(CloneError::Declaration.to_string());
        }
        if module.function(function).awaits_gcov() {
            return Err(CloneError::Gcov.to_string());
        }
        let done = pass(&mut module.edit(function)).map_err(|refusal| refusal.to_string())?;
        Ok(done.inspect(|_| changed += 1))
    })?;
    Ok(format!("{changed} of {}", counted(taken, "function")))
}

/// Runs a pass that returns a count. The words make a total such as "removed 3 instructions from 2 of 5 functions".
pub fn run_counting(
    filter: &FunctionFilter,
    module: &mut Module,
    summary: &mut Summary,
    pass: fn(&mut FunctionMut<'_>) -> usize,
    words: [&str; 3],
) -> Result<String> {
    try_counting(filter, module, summary, |function| Ok(pass(function)), words)
}

/// Like [`run_counting`], for a pass that may refuse a function.
pub fn try_counting(
    filter: &FunctionFilter,
    module: &mut Module,
    summary: &mut Summary,
    pass: impl Fn(&mut FunctionMut<'_>) -> Result<usize, EditError>,
    [verb, noun, preposition]: [&str; 3],
) -> Result<String> {
    let mut total = 0;
    let functions = run_on_each(filter, module, summary, |function| {
        let count = pass(function)?;
        total += count;
        Ok((count > 0).then(|| format!("{verb} {}", counted(count, noun))))
    })?;
    Ok(format!("{verb} {} {preposition} {functions}", counted(total, noun)))
}
