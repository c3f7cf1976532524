//! Linking many C++ units, beside `llvm-link`.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

use crate::compare::{Line, print_heading};
use crate::process::{Cost, beside_us};
use crate::row::Unit;
use crate::{chosen, units};

const TIME_TARGET: f64 = 4.0;

#[derive(clap::Args)]
#[group(id = "link_options", requires = "link")]
#[command(next_help_heading = "With --link")]
pub struct Options {
    /// How many units to link
    #[arg(long = "units", value_name = "COUNT", value_delimiter = ',', default_values_t = [300, 3000])]
    #[arg(value_parser = clap::value_parser!(u32).range(1..=i64::from(units::MOST_UNITS)))]
    counts: Vec<u32>,
    /// Only units that are compiled so
    #[arg(long = "build", value_name = "BUILD", value_delimiter = ',')]
    builds: Vec<Build>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Build {
    /// With debug info
    G,
    /// Without debug info
    Plain,
}

pub fn report(options: &Options, with_llvm: bool, runs: u32) -> Result<()> {
    for build in chosen(&options.builds) {
        for &count in &options.counts {
            // The files stay, for a profiler.
            let folder = beside_us("units")?.join(crate::name_of(build)).join(count.to_string());
            let list = units::write(&folder, count, build == Build::G)?;
            let size = fs::read_to_string(&list)?.lines().map(|unit| size_of(unit.as_ref())).sum::<Result<u64>>()?;
            let kind = if build == Build::G { "with" } else { "without" };
            println!("{count} units {kind} debug info, {}, {runs} runs", Unit::Bytes.show(size));
            print_heading();
            measure(&list, with_llvm, runs)?.iter().for_each(Line::print);
            println!();
        }
    }
    Ok(())
}

fn measure(list: &Path, with_llvm: bool, runs: u32) -> Result<[Line; 3]> {
    let outputs = ["ours.bc", "llvm.bc"].map(|name| list.with_file_name(name));
    let mut inputs = OsString::from("@");
    inputs.push(list);
    let mut commands = [Command::new(beside_us("ir-clone")?), Command::new("llvm-link-22")];
    commands[0].arg("link");
    for (command, output) in commands.iter_mut().zip(&outputs) {
        command.arg(&inputs).arg("-o").arg(output);
    }
    let sides = 1 + usize::from(with_llvm);
    let costs = Cost::best_of(runs, &mut commands[..sides])?;
    let sizes = outputs[..sides].iter().map(|output| size_of(output)).collect::<Result<Vec<_>>>()?;
    let mut work = "read, link, verify and write".to_owned();
    if with_llvm {
        let (ours, theirs) = (count_definitions(&outputs[0])?, count_definitions(&outputs[1])?);
        ensure!(ours == theirs, "the work differs: {ours} external definitions, and {theirs} on LLVM's side");
        work += &format!("; {ours} external definitions");
    }
    let line = |name: &str, unit, target, figures: Vec<u64>, work: &str| {
        let (ours, llvm) = (figures[0], figures.get(1).copied());
        Line { name: name.into(), unit, ours, llvm, target: Some(target), work: work.into() }
    };
    let times = costs.iter().map(|cost| cost.elapsed_nanoseconds).collect();
    let peaks = costs.iter().map(|cost| cost.peak_bytes).collect();
    Ok([
        line("link", Unit::Nanoseconds, TIME_TARGET, times, &work),
        line("peak", Unit::Bytes, 1.0, peaks, ""),
        line("output", Unit::Bytes, 1.0, sizes, ""),
    ])
}

fn size_of(file: &Path) -> Result<u64> {
    Ok(fs::metadata(file)?.len())
}

/// Other programs do the counting, since this one's peak of memory would count toward the next row's.
fn count_definitions(bitcode: &Path) -> Result<usize> {
    let shell = Shell::new()?;
    let script = r#"llvm-nm-22 --defined-only --extern-only --no-sort "$1" | wc -l"#;
    Ok(cmd!(shell, "bash -o pipefail -c {script} bash {bitcode}").read()?.trim().parse()?)
}
