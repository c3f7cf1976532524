//! The table of our figures beside LLVM's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::name_of;
use crate::process::{Cost, beside_us, sample};
use crate::row::{Row, Unit};

const PEAK_MEMORY_TARGET: f64 = 2.0;

/// Compiles `llvm_side.cpp`, unless the last build was of the same text.
pub fn build_llvm_side() -> Result<PathBuf> {
    let text = include_str!("../llvm_side.cpp");
    let (program, source) = (beside_us("llvm-side")?, beside_us("llvm-side.cpp")?);
    if program.exists() && fs::read_to_string(&source).is_ok_and(|built| built == text) {
        return Ok(program);
    }
    let shell = Shell::new()?;
    shell.remove_path(&program)?;
    shell.write_file(&source, text)?;
    let flags = cmd!(shell, "llvm-config-22 --cxxflags --ldflags --libs").read();
    let flags = flags.context("LLVM's side needs llvm-22-dev and clang-22; --ours does without it")?;
    let flags = flags.split_whitespace();
    // Symbols are bound at the start, and so not under the clock.
    cmd!(shell, "clang++-22 -O2 -DNDEBUG {source} {flags...} -Wl,-z,now -o {program}").quiet().run()?;
    Ok(program)
}

/// A line of the table.
struct Line {
    name: String,
    unit: Unit,
    ours: u64,
    llvm: Option<u64>,
    target: Option<f64>,
    work: String,
}

pub fn report(files: &[PathBuf], rows: &[Row], llvm_side: Option<&Path>, runs: u32) -> Result<()> {
    for file in files {
        let size = fs::metadata(file).with_context(|| format!("cannot read {}", file.display()))?.len();
        println!("{}, {}, CPU time, best of {runs}", file.display(), Unit::Bytes.show(size));
        print_cells(["row", "ours", "LLVM 22", "ratio", "target", "", "work"]);
        for &row in rows {
            match row {
                Row::Process => whole_process(file, llvm_side.is_some(), runs)?.iter().for_each(Line::print),
                _ => side_by_side(row, file, llvm_side, runs)?.print(),
            }
        }
        println!();
    }
    Ok(())
}

fn side_by_side(row: Row, file: &Path, llvm_side: Option<&Path>, runs: u32) -> Result<Line> {
    let name = name_of(row);
    let (mut ours, mut llvm, mut work) = (Vec::new(), Vec::new(), String::new());
    for _ in 0..runs {
        let our = sample(Command::new(env::current_exe()?).args(["--once", &name, "--"]).arg(file))?;
        if let Some(program) = llvm_side {
            let refused = our.refused.iter().map(usize::to_string);
            let their = sample(Command::new(program).arg(&name).arg(file).args(refused))?;
            ensure!(our.work == their.work, "{name}: the work differs\n  ours: {}\n  LLVM: {}", our.work, their.work);
            llvm.push(their.amount);
        }
        ours.push(our.amount);
        work = match our.refused.len() {
            0 => our.work,
            refused => format!("{}; {refused} refused, so left out", our.work),
        };
    }
    let unit = if row == Row::Heap { Unit::Bytes } else { Unit::Nanoseconds };
    let ours = ours.into_iter().min().expect("there is at least one run");
    Ok(Line { name, unit, ours, llvm: llvm.into_iter().min(), target: row.target(&work), work })
}

fn whole_process(file: &Path, with_llvm: bool, runs: u32) -> Result<[Line; 2]> {
    let mut commands = [Command::new(beside_us("ir-clone")?), Command::new("opt-22")];
    commands[0].arg("print").arg(file);
    commands[1].arg("-S").arg(file);
    let costs = Cost::best_of(runs, &mut commands[..1 + usize::from(with_llvm)])?;
    let line = |name: &str, unit, target, figure: fn(&Cost) -> u64| {
        let (ours, llvm) = (figure(&costs[0]), costs.get(1).map(figure));
        Line { name: name.into(), unit, ours, llvm, target, work: "read, verify, print".into() }
    };
    Ok([
        line("process time", Unit::Nanoseconds, Row::Process.target(""), |cost| cost.nanoseconds),
        line("process peak", Unit::Bytes, Some(PEAK_MEMORY_TARGET), |cost| cost.peak_bytes),
    ])
}

impl Line {
    fn print(&self) {
        let ratio = self.llvm.map(|llvm| llvm as f64 / self.ours as f64);
        let verdict = ratio.zip(self.target).map(|(ratio, target)| if ratio >= target { "met" } else { "MISSED" });
        print_cells([
            &self.name,
            &self.unit.show(self.ours),
            &self.llvm.map_or("-".into(), |llvm| self.unit.show(llvm)),
            &ratio.map_or("-".into(), |ratio| format!("{ratio:.2}")),
            &self.target.map_or("-".into(), |target| target.to_string()),
            verdict.unwrap_or(""),
            &self.work,
        ]);
    }
}

fn print_cells([name, ours, llvm, ratio, target, verdict, work]: [&str; 7]) {
    println!("{name:<14}{ours:>11}{llvm:>12}{ratio:>8}{target:>8} {verdict:<7} {work}");
}
