//! Splitting a module, beside `llvm-split`.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xshell::Shell;

use crate::compare::{Line, program};
use crate::process::{Cost, beside_us};
use crate::row::{Row, Unit};

const PARTS: &str = "8";
/// The most time that `--each` should take, as a multiple of that of `print`.
const EACH_LIMIT: f64 = 20.0;

/// `llvm-split` always writes bitcode, so text is split both to bitcode and, as it is by default, to text.
pub fn in_parts(text: &Path, bitcode: &Path, with_llvm: bool, runs: u32) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for (name, input, form) in [("split .bc", bitcode, "bc"), ("split .ll", text, "bc"), ("  to text", text, "ll")] {
        let folder = beside_us("bench-parts")?;
        Shell::new()?.remove_path(&folder)?;
        fs::create_dir(&folder)?;
        let mut commands = [program("split --jobs 2", input)?, Command::new("llvm-split-22")];
        commands[0].args(["--parts", PARTS, "--emit", form, "-o"]).arg(&folder);
        commands[1].args(["-j", PARTS]).arg(input).arg("-o").arg(folder.join("llvm"));
        let costs = Cost::best_of(runs, &mut commands[..1 + usize::from(with_llvm)])?;
        let mut work = format!("read, verify and write {PARTS} parts, on two threads");
        if let [ours, llvm] = &costs[..] {
            work += &format!("; by CPU time {:.2}", llvm.nanoseconds as f64 / ours.nanoseconds as f64);
        }
        lines.push(Line {
            name: name.into(),
            unit: Unit::Nanoseconds,
            ours: costs[0].elapsed_nanoseconds,
            llvm: costs.get(1).map(|llvm| llvm.elapsed_nanoseconds),
            target: Row::Split.target(),
            work,
        });
    }
    Ok(lines)
}

/// `split --each` beside our own `print`, each from a file to the same form.
pub fn each(input: &Path, extension: &str, runs: u32) -> Result<Line> {
    let folder = beside_us("bench-parts")?;
    Shell::new()?.remove_path(&folder)?;
    let mut commands = [program("split --each --jobs 2", input)?, program("print --jobs 2", input)?];
    commands[0].arg("-o").arg(&folder);
    commands[1].arg("-o").arg(beside_us("bench-output")?.with_extension(extension));
    let costs = Cost::best_of(runs, &mut commands)?;
    let factor = costs[0].elapsed_nanoseconds as f64 / costs[1].elapsed_nanoseconds as f64;
    let verdict = if factor <= EACH_LIMIT { "within" } else { "OVER" };
    let files = fs::read_dir(folder)?.count();
    Ok(Line {
        name: format!("each .{extension}"),
        unit: Unit::Nanoseconds,
        ours: costs[0].elapsed_nanoseconds,
        llvm: None,
        target: None,
        work: format!("{files} files in {factor:.1} times the time of `print`, {verdict} {EACH_LIMIT}"),
    })
}
