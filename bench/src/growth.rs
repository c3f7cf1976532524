//! How time and memory grow when the input grows ten times.

use std::env;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::process::{Cost, beside_us, samples};
use crate::row::Unit;
use crate::shapes::Shape;
use crate::{chosen, name_of};

const FACTOR: usize = 10;
/// A ratio over this is marked.
const LIMIT: f64 = 12.0;
const REPLACE_CALLS: usize = 100_000;

#[derive(clap::Args)]
#[group(id = "growth_options", requires = "growth")]
#[command(next_help_heading = "With --growth")]
pub struct Options {
    /// Only these jobs
    #[arg(long = "job", value_name = "JOB", value_delimiter = ',')]
    jobs: Vec<Job>,
    /// Only these shapes of input
    #[arg(long = "shape", value_name = "SHAPE", value_delimiter = ',')]
    shapes: Vec<Shape>,
    /// How many times the smaller input repeats its pattern
    #[arg(long, default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..))]
    size: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Job {
    Print,
    Verify,
    Duplicate,
    Mem2reg,
    Simplify,
    Cse,
    Dce,
    Reg2mem,
    LowerSwitch,
    StripDebug,
    StripToLines,
    Internalize,
    List,
    Dot,
    Specialize,
    Extract,
    ExtractDelete,
    Split,
    Import,
    Link,
    Peel,
    Unroll,
    UnrollFull,
    Outline,
    Sroa,
    Retype,
    UndoByval,
    AddArg,
    Inline,
    WriteJson,
    ReadJson,
    WriteBitcode,
    ReadBitcode,
    ReplaceUses,
}

impl Job {
    /// The arguments that come before the input. `None` if the job is no command of the program.
    fn arguments(self) -> Option<&'static str> {
        Some(match self {
            Self::Print | Self::ReadJson | Self::ReadBitcode => "print",
            Self::Verify => "verify",
            Self::Duplicate => "duplicate --redirect",
            Self::Mem2reg => "mem2reg",
            Self::Simplify => "simplify",
            Self::Cse => "cse",
            Self::Dce => "dce",
            Self::Reg2mem => "reg2mem",
            Self::LowerSwitch => "lower-switch",
            Self::StripDebug => "strip-debug",
            Self::StripToLines => "strip-debug --keep-lines",
            Self::Internalize => "internalize --keep root",
            Self::List => "list",
            Self::Link => "link -",
            Self::WriteBitcode => "print --emit bc",
            Self::Dot => "dot",
            Self::Specialize => "specialize --auto --max-growth inf",
            Self::Extract => "extract -f root",
            Self::ExtractDelete => "extract --delete -f root",
            Self::Split => "split --parts 8",
            Self::Import => "import - -f root --copy-state --from",
            Self::Peel => "peel",
            Self::Unroll => "unroll --count 3 --max-growth inf",
            Self::UnrollFull => "unroll --full --max-growth inf",
            Self::Outline => "outline --loops",
            Self::Sroa => "sroa",
            Self::Retype => "retype --from float --to double",
            Self::UndoByval => "undo-byval",
            Self::AddArg => "add-arg --name ctx --type i64 --value 7 --thread",
            Self::Inline => "inline --max-growth inf",
            Self::WriteJson => "print --emit json",
            Self::ReplaceUses => return None,
        })
    }
}

pub fn report(options: &Options, runs: u32) -> Result<()> {
    let jobs = chosen(&options.jobs);
    let commands: Vec<_> = jobs.iter().filter_map(|&job| Some((job, job.arguments()?))).collect();
    for shape in chosen(&options.shapes).into_iter().filter(|_| !commands.is_empty()) {
        let [small, large] = [1, FACTOR].map(|factor| generate(shape, factor * options.size as usize));
        let inputs = [small?, large?];
        println!("{}, CPU time and peak memory, best of {runs}", name_of(shape));
        let sizes = [fs::metadata(&inputs[0])?.len(), fs::metadata(&inputs[1])?.len()];
        println!("{:<15}{:35}{}", "(input)", "", growth(Unit::Bytes, sizes));
        for &(job, arguments) in &commands {
            let [small, large] = inputs.each_ref().map(|input| command(job, arguments, input));
            let costs = Cost::best_of(runs, &mut [small?, large?])?;
            let time = growth(Unit::Nanoseconds, [costs[0].nanoseconds, costs[1].nanoseconds]);
            let memory = growth(Unit::Bytes, [costs[0].peak_bytes, costs[1].peak_bytes]);
            println!("{:<15}{time}{memory}{}", name_of(job), costs[1].summary.lines().next().unwrap_or(""));
        }
        println!();
    }
    if jobs.contains(&Job::ReplaceUses) {
        let time = growth(Unit::Nanoseconds, replace_uses(runs)?);
        println!("{:<15}{time}{REPLACE_CALLS} calls in one function, then {FACTOR} times that", "replace-uses");
    }
    Ok(())
}

/// The file stays, for a profiler.
fn generate(shape: Shape, size: usize) -> Result<PathBuf> {
    let folder = beside_us("growth")?;
    fs::create_dir_all(&folder)?;
    let path = folder.join(format!("{}-{size}.ll", name_of(shape)));
    let mut file = BufWriter::new(File::create(&path)?);
    shape.write(size, &mut file)?;
    file.flush()?;
    Ok(path)
}

fn command(job: Job, arguments: &str, input: &Path) -> Result<Command> {
    let program = beside_us("ir-clone")?;
    let mut command = Command::new(&program);
    command.args(arguments.split(' ')).env("RAYON_NUM_THREADS", "1");
    if job == Job::Split {
        command.arg("-o").arg(input.with_extension("parts"));
    }
    if let Job::ReadJson | Job::ReadBitcode = job {
        let converted = input.with_extension(if job == Job::ReadJson { "json" } else { "bc" });
        Cost::of(Command::new(program).args(["print", "-o"]).arg(&converted).arg(input))?;
        command.arg(converted);
    } else {
        command.arg(input);
    }
    Ok(command)
}

fn replace_uses(runs: u32) -> Result<[u64; 2]> {
    let mut best = [u64::MAX; 2];
    for _ in 0..runs {
        for (best, calls) in best.iter_mut().zip([REPLACE_CALLS, FACTOR * REPLACE_CALLS]) {
            let run = samples(Command::new(env::current_exe()?).arg("--replace-uses").arg(calls.to_string()))?;
            *best = run[0].amount.min(*best);
        }
    }
    Ok(best)
}

fn growth(unit: Unit, [small, large]: [u64; 2]) -> String {
    let ratio = large as f64 / small as f64;
    let mark = if ratio > LIMIT { "OVER" } else { "" };
    format!("{:>10}{:>12}{ratio:>6.1}x {mark:<5}", unit.show(small), unit.show(large))
}
