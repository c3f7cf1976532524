//! The one place where the program makes bitcode.

use anyhow::Result;
use ir_core::Module;

use crate::cli::input::Origin;
use crate::cli::report::Report;

/// The bitcode of a module that was read from `origin`. What it has lost is noted in the report.
pub fn encode(module: &Module, origin: Origin, report: &mut Report) -> Result<Vec<u8>> {
    note_lost_summary(origin, report);
    Ok(module.to_bitcode()?)
}

pub fn note_lost_summary(origin: Origin, report: &mut Report) {
    if origin.has_thin_lto_summary {
        let file = &report.file;
        report.notes.push(format!("the ThinLTO summary of {file} is gone, so a linker takes the result as full LTO"));
    }
}
