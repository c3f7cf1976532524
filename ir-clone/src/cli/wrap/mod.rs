//! Running passes inside a build, with no plugin: the compiler is made to write bitcode, and is given it back changed.
//!
//! - Around clang ([`clang`]), `clang -###` lists the driver's *jobs* ([`jobs`]). Each job that generates code is split
//!   into a front-end job that writes bitcode and a back-end job that reads it, and the passes run in between. This
//!   costs two more runs of clang for a translation unit.
//! - Around cargo ([`cargo`]), this program is run again as `RUSTC_WRAPPER` ([`rustc`]), to ask for bitcode, and as the
//!   linker ([`linker`]), to transform that. So the passes run on every crate again at each link.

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

use crate::cli::driver::{Driver, DriverArgs, Performance};
use crate::cli::input::InputSelection;
use crate::cli::report::{ModuleReport, Reporting};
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
        let driver_args = DriverArgs {
            performance: Performance { jobs: Some(NonZero::<usize>::MIN), timings: false },
            no_verify: false,
        };
        let pipeline = passes.pipeline(&tool.steps)?;
        let mut driver = Driver::new(&tool.insts, driver_args);
        driver.is_detailed = reporting.is_detailed();
        Ok(Self { driver, passes, pipeline, reporting })
    }

    /// The files that its flags name.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.pipeline.inputs().chain(self.reporting.report.as_deref())
    }

    /// The new bitcode, and the lines to print. Messages call the module `label`.
    fn transform(&self, input: Vec<u8>, label: &str, keeps_summary: bool) -> Result<(Vec<u8>, Vec<String>)> {
        let mut report = ModuleReport { file: label.into(), ..ModuleReport::default() };
        let run = || {
            let (mut module, _) = self.driver.load(input, Path::new("its IR"), InputSelection::default())?;
            report.steps = self.driver.transform(&mut module, &self.pipeline, None)?;
            module.set_lto_summary(module.has_lto_summary() && keeps_summary);
            anyhow::Ok(module.to_bitcode()?)
        };
        let output = run().with_context(|| format!("cannot transform {label}"))?;
        if let Some(path) = &self.reporting.report {
            append(path, &format!("{}\n", report.to_json()))?;
        }
        // Without `-v`, a wrapped build prints only what a plain one does.
        let lines = if self.reporting.verbose { report.lines(true) } else { Vec::new() };
        Ok((output, lines.iter().map(|line| format!("{label}: {line}")).collect()))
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
