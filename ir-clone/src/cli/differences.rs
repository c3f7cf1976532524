//! The text that shows how two modules differ.

use std::io::{self, Write};

use ir_core::{ModuleDifference, demangle};

use crate::cli::hunks;
use crate::cli::names::escaped;

/// Writes a heading for each difference and, unless `is_brief`, its lines.
pub fn write(out: &mut dyn Write, differences: &[ModuleDifference], is_brief: bool) -> io::Result<()> {
    for (index, difference) in differences.iter().enumerate() {
        let [old, new] = [&difference.old, &difference.new].map(|text| text.as_deref().unwrap_or_default());
        let gap = if index > 0 && !is_brief { "\n" } else { "" };
        writeln!(out, "{gap}{}", heading(difference))?;
        if !is_brief {
            hunks::write(out, old, new)?;
        }
    }
    Ok(())
}

pub fn heading(ModuleDifference { name, symbol, old, new, .. }: &ModuleDifference) -> String {
    let verb = match (old, new) {
        (None, _) => "added",
        (_, None) => "removed",
        (Some(_), Some(_)) => "changed",
    };
    match symbol.as_deref().and_then(demangle) {
        Some(source) => format!("{verb} {name} ({})", escaped(source.as_bytes())),
        None => format!("{verb} {name}"),
    }
}
