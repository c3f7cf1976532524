//! Running passes inside a build.

pub mod cargo;
pub mod clang;
mod jobs;
mod linker;
mod process;
mod rustc;

use std::fs::File;
use std::io::Write;
use std::num::NonZero;
use std::path::Path;

use anyhow::{Context, Result};

use crate::cli::driver::{Driver, Pace, Phases};
use crate::cli::input::Selection;
use crate::cli::report::{Report, Reporting};
use crate::cli::step::{Passes, Pipeline};
use crate::cli::tool::Tool;

/// Runs the passes on each module that a compiler makes.
pub struct Transformer {
    driver: Driver,
    passes: Passes,
    pipeline: Pipeline,
    reporting: Reporting,
}

impl Transformer {
    pub fn new(tool: &Tool, passes: Passes, reporting: Reporting) -> Result<Self> {
        // The build has its own jobs for the other cores.
        let phases = Phases { pace: Pace { jobs: Some(NonZero::<usize>::MIN), timings: false }, no_verify: false };
        let (mut driver, pipeline) = (Driver::new(&tool.insts, phases), passes.pipeline(&tool.steps)?);
        driver.is_detailed = reporting.is_detailed();
        Ok(Self { driver, passes, pipeline, reporting })
    }

    /// The files that its flags name.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.pipeline.inputs().chain(self.reporting.report.as_deref())
    }

    /// The new bitcode, and the lines that the user is to be told. Messages call the module `label`.
    fn transform(&self, input: Vec<u8>, label: &str, keeps_summary: bool) -> Result<(Vec<u8>, Vec<String>)> {
        let mut report = Report { file: label.into(), ..Report::default() };
        let run = || {
            let (mut module, _) = self.driver.load(input, "its IR".into(), false, Selection::default())?;
            report.steps = self.driver.transform(&mut module, &self.pipeline, None)?;
            module.set_lto_summary(module.has_lto_summary() && keeps_summary);
            anyhow::Ok(module.to_bitcode()?)
        };
        let output = run().with_context(|| format!("cannot transform {label}"))?;
        if let Some(path) = &self.reporting.report {
            append(path, &format!("{}\n", report.to_json()))?;
        }
        // A build shows what it does without us, unless more is asked for.
        if !self.reporting.verbose {
            report.steps.clear();
        }
        let lines = report.lines(true).into_iter().filter(|_| !self.reporting.quiet);
        Ok((output, lines.map(|line| format!("{label}: {line}")).collect()))
    }
}

/// Adds to a file that the other jobs of a build add to as well.
fn append(path: &Path, text: &str) -> Result<()> {
    let append = || {
        let mut file = File::options().create(true).append(true).open(path)?;
        file.lock()?;
        file.write_all(text.as_bytes())
    };
    append().with_context(|| format!("cannot write {}", path.display()))
}
