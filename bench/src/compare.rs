//! The table of our figures beside LLVM's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::name_of;
use crate::process::{Cost, beside_us, samples};
use crate::row::{Row, Sample, Unit};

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
    /// The ratio of the first runs, in which every page of memory is new to the process.
    first_ratio: Option<f64>,
    target: Option<f64>,
    work: String,
}

pub fn report(files: &[PathBuf], rows: &[Row], llvm_side: Option<&Path>, runs: u32) -> Result<()> {
    for file in files {
        let size = fs::metadata(file).with_context(|| format!("cannot read {}", file.display()))?.len();
        println!("{}, {}, CPU time, best of {runs}", file.display(), Unit::Bytes.show(size));
        print_cells(["row", "ours", "LLVM 22", "ratio", "first", "target", "", "work"]);
        for &row in rows {
            match row {
                Row::Process => whole_process(file, llvm_side.is_some(), runs)?.iter().for_each(Line::print),
                Row::ReadBitcode => {
                    side_by_side(row, &as_bitcode(file, llvm_side.is_some())?, llvm_side, runs)?.print()
                }
                _ => side_by_side(row, file, llvm_side, runs)?.print(),
            }
        }
        println!();
    }
    Ok(())
}

/// A file with the module as a compiler would write it, with no order of uses. Without LLVM it is our own.
fn as_bitcode(file: &Path, with_llvm: bool) -> Result<PathBuf> {
    let bitcode = beside_us("bench-input.bc")?;
    if with_llvm {
        let shell = Shell::new()?;
        cmd!(shell, "llvm-as-22 --preserve-bc-uselistorder=false {file} -o {bitcode}").quiet().run()?;
    } else {
        fs::write(&bitcode, ir_core::Module::parse(fs::read(file)?)?.to_bitcode()?)?;
    }
    Ok(bitcode)
}

fn side_by_side(row: Row, file: &Path, llvm_side: Option<&Path>, runs: u32) -> Result<Line> {
    let name = name_of(row);
    let files = vec![file; runs as usize];
    let ours = samples(Command::new(env::current_exe()?).args(["--once", &name, "--"]).args(files))?;
    let Sample { work, refused, .. } = &ours[0];
    let run_llvm = |program| {
        samples(
            Command::new(program).arg(&name).arg(file).arg(runs.to_string()).args(refused.iter().map(usize::to_string)),
        )
    };
    let llvm = llvm_side.map(run_llvm).transpose()?.unwrap_or_default();
    for their in &llvm {
        ensure!(*work == their.work, "{name}: the work differs\n  ours: {work}\n  LLVM: {}", their.work);
    }
    let best = |samples: &[Sample]| samples.iter().map(|sample| sample.amount).min();
    Ok(Line {
        name,
        unit: if row == Row::Heap { Unit::Bytes } else { Unit::Nanoseconds },
        ours: best(&ours).expect("there is at least one run"),
        llvm: best(&llvm),
        first_ratio: llvm.first().map(|their| their.amount as f64 / ours[0].amount as f64),
        target: row.target(work),
        work: match refused.len() {
            0 => work.clone(),
            refused => format!("{work}; {refused} refused, so left out"),
        },
    })
}

fn whole_process(file: &Path, with_llvm: bool, runs: u32) -> Result<[Line; 2]> {
    let mut commands = [Command::new(beside_us("ir-clone")?), Command::new("opt-22")];
    commands[0].arg("print").arg(file);
    commands[1].arg("-S").arg(file);
    let costs = Cost::best_of(runs, &mut commands[..1 + usize::from(with_llvm)])?;
    let line = |name: &str, unit, target, figure: fn(&Cost) -> u64| {
        let (ours, llvm) = (figure(&costs[0]), costs.get(1).map(figure));
        Line { name: name.into(), unit, ours, llvm, first_ratio: None, target, work: "read, verify, print".into() }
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
        let show_ratio = |ratio: Option<f64>| ratio.map_or("-".into(), |ratio| format!("{ratio:.2}"));
        print_cells([
            &self.name,
            &self.unit.show(self.ours),
            &self.llvm.map_or("-".into(), |llvm| self.unit.show(llvm)),
            &show_ratio(ratio),
            &show_ratio(self.first_ratio),
            &self.target.map_or("-".into(), |target| target.to_string()),
            verdict.unwrap_or(""),
            &self.work,
        ]);
    }
}

fn print_cells([name, ours, llvm, ratio, first, target, verdict, work]: [&str; 8]) {
    println!("{name:<14}{ours:>11}{llvm:>12}{ratio:>8}{first:>8}{target:>8} {verdict:<7} {work}");
}
