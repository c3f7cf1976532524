//! The table of our figures beside LLVM's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

use crate::process::{Cost, beside_us, samples};
use crate::row::{Phase, Row, Sample, Unit};
use crate::{name_of, split};

const PEAK_MEMORY_TARGET: f64 = 3.0;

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
pub struct Line {
    pub name: String,
    pub unit: Unit,
    pub ours: u64,
    pub llvm: Option<u64>,
    pub target: Option<f64>,
    pub work: String,
}

pub fn report(files: &[PathBuf], rows: &[Row], llvm_side: Option<&Path>, runs: u32) -> Result<()> {
    for file in files {
        let size = fs::metadata(file).with_context(|| format!("cannot read {}", file.display()))?.len();
        println!("{}, {}, {runs} runs", file.display(), Unit::Bytes.show(size));
        print_heading();
        let needs_bitcode = rows
            .iter()
            .any(|row| matches!(row, Row::ReadBitcode | Row::Process | Row::Threads | Row::Split | Row::Each));
        let bitcode = if needs_bitcode { as_bitcode(file, llvm_side.is_some())? } else { PathBuf::new() };
        for &row in rows {
            let lines = match row {
                Row::Process => {
                    let [text, bitcode] = [(file, Form::Text), (&bitcode, Form::Bitcode)]
                        .map(|(input, form)| whole_process(input, form, llvm_side.is_some(), runs));
                    text?.into_iter().chain(bitcode?).collect()
                }
                Row::ThinLto if llvm_side.is_none() => Vec::new(),
                Row::ThinLto => vec![thin_lto(file, runs)?],
                Row::Threads => vec![threads(file, Form::Text, runs)?, threads(&bitcode, Form::Bitcode, runs)?],
                Row::Split => split::in_parts(file, &bitcode, llvm_side.is_some(), runs)?,
                Row::Each => vec![split::each(file, "ll", runs)?, split::each(&bitcode, "bc", runs)?],
                Row::ReadBitcode => side_by_side(row, &bitcode, llvm_side, runs)?,
                _ => side_by_side(row, file, llvm_side, runs)?,
            };
            lines.iter().for_each(Line::print);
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
        Cost::of(program("print", file)?.arg("-o").arg(&bitcode))?;
    }
    Ok(bitcode)
}

/// The library's line, and that of the program if it does the same work.
fn side_by_side(row: Row, file: &Path, llvm_side: Option<&Path>, runs: u32) -> Result<Vec<Line>> {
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
    let mut lines = vec![Line {
        name,
        unit: if row == Row::Heap { Unit::Bytes } else { Unit::Nanoseconds },
        ours: best(&ours).expect("there is at least one run"),
        llvm: best(&llvm),
        target: row.target(),
        work: match refused.len() {
            0 => work.clone(),
            refused => format!("{work}; {refused} refused, so left out"),
        },
    }];
    if let Some(Phase { command, name, target }) = row.phase(work) {
        let mut run = program(command, file)?;
        run.args(["--jobs", "1", "--timings"]);
        let mut times = (0..runs).map(|_| Cost::of(&mut run)?.phase(name)).collect::<Result<Vec<_>>>()?;
        times.sort_unstable();
        let (ours, work) = (times[times.len() / 2], format!("`{name}` of `ir-clone {command}`"));
        let unit = Unit::Nanoseconds;
        lines.push(Line { name: "  cold".into(), unit, ours, llvm: best(&llvm), target: Some(target), work });
    }
    Ok(lines)
}

pub fn program(command: &str, input: &Path) -> Result<Command> {
    let mut program = Command::new(beside_us("ir-clone")?);
    program.args(command.split(' ')).arg(input);
    Ok(program)
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Text,
    Bitcode,
}

impl Form {
    fn extension(self) -> &'static str {
        if self == Self::Text { "ll" } else { "bc" }
    }

    /// `ir-clone print` from this form to a file of the same.
    fn print(self, input: &Path, jobs: &str) -> Result<Command> {
        let mut print = program("print", input)?;
        print.args(["--jobs", jobs, "-o"]).arg(beside_us("bench-output")?.with_extension(self.extension()));
        Ok(print)
    }
}

fn whole_process(input: &Path, form: Form, with_llvm: bool, runs: u32) -> Result<[Line; 2]> {
    let mut commands = [form.print(input, "2")?, Command::new("opt-22")];
    commands[1].args((form == Form::Text).then_some("-S")).arg(input).arg("-o").arg(beside_us("bench-output.llvm")?);
    let costs = Cost::best_of(runs, &mut commands[..1 + usize::from(with_llvm)])?;
    let line = |name: &str, unit, target, figure: fn(&Cost) -> u64| {
        let (name, ours, llvm) = (format!("{name} .{}", form.extension()), figure(&costs[0]), costs.get(1).map(figure));
        Line { name, unit, ours, llvm, target: Some(target), work: "read, verify and write, on two threads".into() }
    };
    let time_target = if form == Form::Text { 10.0 } else { 8.0 };
    Ok([
        line("process", Unit::Nanoseconds, time_target, |cost| cost.elapsed_nanoseconds),
        line("peak", Unit::Bytes, PEAK_MEMORY_TARGET, |cost| cost.peak_bytes),
    ])
}

fn thin_lto(file: &Path, runs: u32) -> Result<Line> {
    let (shell, object, flags) = (Shell::new()?, beside_us("bench-input.o")?, ["-module-summary", "-module-hash"]);
    cmd!(shell, "opt-22 {flags...} {file} -o {object}").quiet().run()?;
    let mut commands = [Form::Bitcode.print(&object, "2")?, Command::new("opt-22")];
    commands[1].args(flags).arg(&object).arg("-o").arg(beside_us("bench-output.llvm")?);
    let costs = Cost::best_of(runs, &mut commands)?;
    Ok(Line {
        name: "thin-lto".into(),
        unit: Unit::Nanoseconds,
        ours: costs[0].elapsed_nanoseconds,
        llvm: Some(costs[1].elapsed_nanoseconds),
        target: Row::ThinLto.target(),
        work: "read, verify, summarise and write, on two threads".into(),
    })
}

fn threads(input: &Path, form: Form, runs: u32) -> Result<Line> {
    let mut commands = [form.print(input, "1")?, form.print(input, "2")?];
    commands.iter_mut().for_each(|command| _ = command.arg("--timings"));
    let costs = Cost::best_of(runs, &mut commands)?;
    let gain = |times: [u64; 2]| times[0] as f64 / times[1] as f64;
    let whole = gain([costs[0].elapsed_nanoseconds, costs[1].elapsed_nanoseconds]);
    // By Amdahl's law, so what the threads cost counts as serial.
    let mut work = format!("two are {whole:.2} times as fast as one, so {:.0}% is serial", 100.0 * (2.0 / whole - 1.0));
    for name in ["parse", "verify", "print"] {
        work += &format!("; {name} {:.2}", gain([costs[0].phase(name)?, costs[1].phase(name)?]));
    }
    let (name, ours) = (format!("threads .{}", form.extension()), costs[1].elapsed_nanoseconds);
    Ok(Line { name, unit: Unit::Nanoseconds, ours, llvm: None, target: None, work })
}

impl Line {
    pub fn print(&self) {
        let ratio = self.llvm.map(|llvm| llvm as f64 / self.ours as f64);
        let verdict = ratio.zip(self.target).map(|(ratio, target)| if ratio >= target { "met" } else { "MISSED" });
        let show_ratio = |ratio: Option<f64>| ratio.map_or("-".into(), |ratio| format!("{ratio:.2}"));
        print_cells([
            &self.name,
            &self.unit.show(self.ours),
            &self.llvm.map_or("-".into(), |llvm| self.unit.show(llvm)),
            &show_ratio(ratio),
            &self.target.map_or("-".into(), |target| target.to_string()),
            verdict.unwrap_or(""),
            &self.work,
        ]);
    }
}

pub fn print_heading() {
    print_cells(["row", "ours", "LLVM 22", "ratio", "target", "", "work"]);
}

fn print_cells([name, ours, llvm, ratio, target, verdict, work]: [&str; 7]) {
    println!("{name:<14}{ours:>11}{llvm:>12}{ratio:>8}{target:>8} {verdict:<7} {work}");
}
