//! The one place where the program makes bitcode.

use anyhow::Result;
use ir_core::Module;
use ir_core::bitcode::WriteError;

use crate::cli::input::Origin;
use crate::cli::report::Report;

/// The bitcode of a module that was read from `origin`, with a summary if that had one. A loss is noted in the report.
pub fn encode(module: &Module, origin: Origin, report: &mut Report) -> Result<Vec<u8>> {
    if origin.has_thin_lto_summary {
        match module.to_thin_lto_bitcode() {
            Err(WriteError::NoSummary(reason)) => {
                let file = &report.file;
                report
                    .notes
                    .push(format!("{file} gets no new ThinLTO summary, so a linker takes it as full LTO: {reason}"));
            }
            written => return Ok(written?),
        }
    }
    Ok(module.to_bitcode()?)
}

pub fn note_lost_summary(origin: Origin, report: &mut Report) {
    if origin.has_thin_lto_summary {
        let file = &report.file;
        report.notes.push(format!("the ThinLTO summary of {file} is gone, so a linker takes the result as full LTO"));
    }
}
