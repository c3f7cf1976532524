//! The benchmark. `cargo xtask bench` builds it beside `ir-clone` and runs it; docs/performance.md has the method.

mod compare;
mod gauges;
mod growth;
mod link;
mod our_side;
mod process;
mod row;
mod shapes;
mod split;
mod units;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use row::Row;

/// Measure time and memory beside LLVM 22, or how they grow with the input
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
struct Options {
    /// The .ll files to measure on
    #[arg(value_name = "FILE", required_unless_present_any = ["growth", "link", "replace_uses"])]
    files: Vec<PathBuf>,
    /// Only these rows
    #[arg(long = "row", value_name = "ROW", value_delimiter = ',')]
    rows: Vec<Row>,
    /// Leave LLVM's side out
    #[arg(long)]
    ours: bool,
    /// Take the best of this many runs
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,

    /// Run each command on generated inputs of two sizes, ten times apart
    #[arg(long, conflicts_with_all = ["files", "rows", "ours"])]
    growth: bool,
    #[command(flatten)]
    growth_options: growth::Options,

    /// Link hundreds and thousands of C++ units
    #[arg(long, conflicts_with_all = ["files", "rows", "growth", "once"])]
    #[arg(help_heading = None)]
    link: bool,
    #[command(flatten)]
    link_options: link::Options,

    /// Do our side of one row once, in this process. This is what to give a profiler
    #[arg(long, value_name = "ROW", conflicts_with_all = ["growth", "rows"])]
    once: Option<Row>,
    #[arg(long, hide = true, exclusive = true)]
    replace_uses: Option<usize>,
}

fn main() -> Result<()> {
    let options = Options::parse();
    if let Some(calls) = options.replace_uses {
        println!("{}", our_side::replace_uses(calls)?);
    } else if let Some(row) = options.once {
        for file in &options.files {
            println!("{}", our_side::measure(row, file)?);
        }
    } else if options.growth {
        growth::report(&options.growth_options, options.runs)?;
    } else if options.link {
        link::report(&options.link_options, !options.ours, options.runs)?;
    } else {
        let llvm_side = (!options.ours).then(compare::build_llvm_side).transpose()?;
        compare::report(&options.files, &chosen(&options.rows), llvm_side.as_deref(), options.runs)?;
    }
    Ok(())
}

/// What the user picked, or else everything.
fn chosen<T: clap::ValueEnum>(picked: &[T]) -> Vec<T> {
    if picked.is_empty() { T::value_variants() } else { picked }.to_vec()
}

/// How the command line spells a choice.
fn name_of(choice: impl clap::ValueEnum) -> String {
    choice.to_possible_value().expect("no choice is hidden").get_name().into()
}
