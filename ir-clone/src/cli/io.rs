//! FILE, OUT and the other arguments that commands share.

use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use clap::ValueEnum;
use ir_core::bitcode::WriteError;
use ir_core::inst::InstSet;
use ir_core::{LlvmRelease, Module};

use crate::cli::driver::{Driver, DriverArgs};
use crate::cli::input::Origin;
use crate::cli::report::{ModuleReport, Reporting};
use crate::cli::step::Pipeline;
use crate::cli::{bad_usage, files};

/// The arguments of a command that reads a module.
#[derive(clap::Args)]
pub struct InputArgs {
    /// The module to read, as text, bitcode, an object or archive with bitcode, or a JSON snapshot; `-` is standard input
    #[arg(default_value = "-", hide_default_value = true)]
    pub file: PathBuf,
    /// Which module to read, of an archive or another file that has several
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
}

impl InputArgs {
    pub fn driver(&self, insts: &InstSet, driver_args: DriverArgs) -> Driver {
        let mut driver = Driver::new(insts, driver_args);
        driver.selection.member = self.member.clone();
        driver.progress_since = Some(Instant::now());
        driver
    }

    pub fn read(&self, driver: &Driver) -> Result<(ManuallyDrop<Module>, Origin)> {
        driver.read(&self.file, driver.selection.clone())
    }
}

/// The arguments of a command that reads a module and writes anything.
#[derive(clap::Args)]
pub struct IoArgs {
    #[command(flatten)]
    pub source: InputArgs,
    /// Where to write; a file is replaced only if the command succeeds [default: standard output]
    #[arg(short, long = "output", value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    #[command(flatten)]
    driver_args: DriverArgs,
}

impl IoArgs {
    /// For a command whose OUT is a list or a drawing.
    pub fn listing_driver(&self, insts: &InstSet) -> Driver {
        let mut driver = self.source.driver(insts, self.driver_args);
        driver.listing = Some(("-o", self.output.clone()));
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
pub struct RewriteArgs {
    #[command(flatten)]
    io: IoArgs,
    #[command(flatten)]
    form: FormArgs,
    #[command(flatten)]
    reporting: Reporting,
}

/// The arguments that say how a module is written.
#[derive(clap::Args)]
pub struct FormArgs {
    /// The form to write [default: by the ending of OUT; else bc if FILE is bitcode and OUT is a file; else ll]
    #[arg(long, value_name = "FORM")]
    pub emit: Option<Form>,
    /// Write for this release of LLVM; it is an error if that cannot hold the module [default: the release of FILE]
    #[arg(long, value_name = "N", value_parser = release)]
    pub llvm: Option<LlvmRelease>,
    /// Leave out the LTO summary of FILE; a linker then takes the result as full LTO, which is wrong under CFI or -fwhole-program-vtables
    #[arg(long)]
    pub no_lto_summary: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Form {
    /// LLVM's text
    Ll,
    /// LLVM's bitcode
    Bc,
    /// A snapshot, which every command reads
    Json,
}

impl Form {
    /// How the name of such a file ends.
    pub fn ending(self) -> &'static str {
        match self {
            Self::Ll => "ll",
            Self::Bc => "bc",
            Self::Json => "json",
        }
    }

    pub fn write(self, module: &Module, out: &mut dyn Write) -> Result<()> {
        match self {
            Self::Bc => out.write_all(&module.to_bitcode().map_err(with_remedy)?)?,
            Self::Ll => module.write_to(out)?,
            Self::Json => module.write_json(out)?,
        }
        Ok(())
    }
}

fn release(text: &str) -> Result<LlvmRelease, String> {
    let [oldest, newest] = [LlvmRelease::OLDEST, LlvmRelease::NEWEST].map(LlvmRelease::number);
    text.parse().ok().and_then(LlvmRelease::new).ok_or_else(|| format!("expected a release from {oldest} to {newest}"))
}

impl RewriteArgs {
    /// Reads FILE, runs the steps on it, and writes it to OUT.
    pub fn run(&self, insts: &InstSet, pipeline: &Pipeline) -> Result<()> {
        self.check_paths(pipeline)?;
        let mut driver = self.io.source.driver(insts, self.io.driver_args);
        driver.output = Some(self.io.output.clone());
        driver.listing = self.reporting.report.clone().map(|report| ("--report", report));
        driver.selection.is_member_shared = pipeline.shares_member();
        driver.is_single_step = pipeline.steps.len() == 1;
        driver.is_detailed = self.reporting.is_detailed();
        driver.progress_since.take_if(|_| self.reporting.quiet);
        let InputArgs { file, member } = &self.io.source;
        let takes_all = pipeline.steps.first().is_some_and(|(_, step)| step.takes_all_members());
        let (mut module, origin) = if takes_all && member.is_none() {
            driver.read_unless_several(file)?
        } else {
            self.io.source.read(&driver)?
        };
        driver.label = files::label(file);
        let form = self.form(origin)?;
        let steps = driver.transform(&mut module, pipeline, self.form.llvm)?;
        let report = ModuleReport { file: files::label(file), steps };
        if self.form.no_lto_summary {
            module.set_lto_summary(false);
        }

        self.io.write(&driver, |out| {
            form.write(&module, out)?;
            // Before OUT is replaced, so that a run that fails has changed no module.
            self.reporting.write(&report)
        })?;
        self.reporting.print(&report);
        Ok(())
    }

    fn check_paths(&self, pipeline: &Pipeline) -> Result<()> {
        let inputs = pipeline.inputs_with(&self.io.source.file)?;
        let Some(report) = &self.reporting.report else { return Ok(()) };
        let is_report = |path: &Path| files::is_same_destination(path, report);
        if is_report(&self.io.output) || !files::is_standard_stream(report) && inputs.into_iter().any(is_report) {
            return Err(bad_usage("`--report` needs a file of its own, which is neither an input nor OUT"));
        }
        Ok(())
    }

    fn form(&self, origin: Origin) -> Result<Form> {
        let output = &self.io.output;
        let ending = output.extension().and_then(|end| end.to_str());
        let asked = self.form.emit.or(ending.and_then(|ending| Form::from_str(ending, false).ok()));
        if asked.is_none() && files::is_replaced(output) {
            let (file, output) = (files::label(&self.io.source.file), output.display());
            let remedy = "to get the module alone, give `--emit bc` or an OUT that ends in `.bc`";
            ensure!(!origin.has_machine_code, "{file} has machine code, which {output} would lack; {remedy}");
            let loses_members = origin.has_other_contents && matches!(ending, Some("a" | "lib" | "rlib"));
            ensure!(!loses_members, "{output} is named like an archive, and would hold one module of {file}; {remedy}");
        }
        let is_bitcode = origin.is_bitcode && !files::is_standard_stream(output);
        let form = asked.unwrap_or(if is_bitcode { Form::Bc } else { Form::Ll });
        let is_unreadable = form == Form::Bc && self.io.writes_to_terminal();
        ensure!(!is_unreadable, "bitcode is not for a terminal; give `-o OUT`, or redirect standard output");
        Ok(form)
    }
}

fn with_remedy(error: WriteError) -> anyhow::Error {
    match error {
        WriteError::NoSummary(_) => anyhow!("{error}; `--no-lto-summary` leaves it out"),
        other => other.into(),
    }
}
