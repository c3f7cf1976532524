//! FILE, OUT and the other arguments that commands share.

use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};
use ir_core::inst::InstSet;
use ir_core::{LlvmRelease, Module};

use crate::cli::driver::{Driver, Phases};
use crate::cli::input::Origin;
use crate::cli::report::{Report, Reporting};
use crate::cli::step::Pipeline;
use crate::cli::{bad_usage, bitcode, files};

/// The arguments of a command that reads a module.
#[derive(clap::Args)]
pub struct Source {
    /// The module to read, as text, bitcode, an object or archive with bitcode, or a JSON snapshot; `-` is standard input
    #[arg(default_value = "-", hide_default_value = true)]
    pub file: PathBuf,
    /// Which module to read, of an archive or another file that has several
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
}

impl Source {
    pub fn driver(&self, insts: &InstSet, phases: Phases) -> Driver {
        let mut driver = Driver::new(insts, phases);
        (driver.selection.member, driver.progress_since) = (self.member.clone(), Some(Instant::now()));
        driver
    }

    pub fn read(&self, driver: &Driver) -> Result<(ManuallyDrop<Module>, Origin)> {
        driver.read(&self.file, driver.selection.clone())
    }
}

/// The arguments of a command that reads a module and writes anything.
#[derive(clap::Args)]
pub struct Io {
    #[command(flatten)]
    pub source: Source,
    /// Where to write; a file is replaced only once all is well [default: standard output]
    #[arg(short, long = "output", value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    phases: Phases,
}

impl Io {
    pub fn driver(&self, insts: &InstSet) -> Driver {
        let mut driver = self.source.driver(insts, self.phases);
        driver.output = Some(self.output.clone());
        driver
    }

    /// Writes OUT.
    pub fn write(&self, driver: &Driver, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let write = || files::write(&self.output, contents);
        // A spinner would land in the middle of what goes to the same terminal.
        if self.writes_to_terminal() { driver.timed("print", write) } else { driver.phase("print", write) }
    }

    fn writes_to_terminal(&self) -> bool {
        files::is_standard_stream(&self.output) && std::io::stdout().is_terminal()
    }
}

/// The arguments of a command that writes a module.
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    io: Io,
    /// The form to write [default: by the ending of OUT; else bc if FILE is bitcode and OUT is a file; else ll]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Write for this release of LLVM; it is an error if that cannot hold the module [default: the release of FILE]
    #[arg(long, value_name = "N", value_parser = release)]
    llvm: Option<LlvmRelease>,
    #[command(flatten)]
    reporting: Reporting,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    /// LLVM's text
    Ll,
    /// LLVM's bitcode
    Bc,
    /// A snapshot, which every command reads
    Json,
}

fn release(text: &str) -> Result<LlvmRelease, String> {
    let [oldest, newest] = [LlvmRelease::OLDEST, LlvmRelease::NEWEST].map(LlvmRelease::number);
    text.parse().ok().and_then(LlvmRelease::new).ok_or_else(|| format!("expected a release from {oldest} to {newest}"))
}

impl Run {
    /// Reads FILE, runs the steps on it, and writes it to OUT.
    pub fn run(&self, insts: &InstSet, pipeline: &Pipeline) -> Result<()> {
        self.check_paths(pipeline)?;
        let mut driver = self.io.driver(insts);
        driver.selection.is_member_shared = pipeline.0.iter().any(|(_, step)| step.shares_member());
        driver.is_detailed = self.reporting.is_detailed();
        driver.progress_since.take_if(|_| self.reporting.quiet);
        let Source { file, member } = &self.io.source;
        let takes_all = pipeline.0.first().is_some_and(|(_, step)| step.takes_all_members());
        driver.selection.is_first_of_all = takes_all && member.is_none() && !files::is_standard_stream(file);
        let (mut module, origin) = self.io.source.read(&driver)?;
        driver.label = files::label(file);
        driver
            .rest_of
            .set((std::mem::take(&mut driver.selection.is_first_of_all) && origin.holds_more).then(|| file.clone()));
        let steps = driver.transform(&mut module, pipeline, self.llvm)?;
        let mut report = Report { file: files::label(&self.io.source.file), steps, notes: Vec::new() };

        let form = self.form(origin);
        let is_unreadable = form == Form::Bc && self.io.writes_to_terminal();
        ensure!(!is_unreadable, "bitcode is not for a terminal; give `-o OUT`, or redirect standard output");
        self.io.write(&driver, |out| {
            match form {
                Form::Bc => out.write_all(&bitcode::encode(&module, origin, &mut report)?)?,
                Form::Ll => module.write_to(out)?,
                Form::Json => module.write_json(out)?,
            }
            if form != Form::Bc {
                bitcode::note_lost_summary(origin, &mut report);
            }
            // Before OUT is replaced, so that a run that fails has changed no module.
            self.reporting.write(&report)
        })?;
        self.reporting.tell(&report);
        Ok(())
    }

    fn check_paths(&self, pipeline: &Pipeline) -> Result<()> {
        let inputs = || pipeline.inputs().chain([self.io.source.file.as_path()]);
        if inputs().filter(|path| files::is_standard_stream(path)).count() > 1 {
            return Err(bad_usage("FILE and another input cannot both be standard input"));
        }
        let Some(report) = &self.reporting.report else { return Ok(()) };
        let is_report = |path: &Path| files::is_same_place(path, report);
        if is_report(&self.io.output) || !files::is_standard_stream(report) && inputs().any(is_report) {
            return Err(bad_usage("`--report` needs a file of its own, which is neither an input nor OUT"));
        }
        Ok(())
    }

    fn form(&self, origin: Origin) -> Form {
        let output = &self.io.output;
        self.emit.unwrap_or(match output.extension().and_then(|end| end.to_str()) {
            Some("json") => Form::Json,
            Some("bc") => Form::Bc,
            Some("ll") => Form::Ll,
            _ if origin.is_bitcode && !files::is_standard_stream(output) => Form::Bc,
            _ => Form::Ll,
        })
    }
}
