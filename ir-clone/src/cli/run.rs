//! The phases that every command goes through: parse, verify, transform, verify, print.

use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use ir_core::Module;

use crate::cli::summary::Summary;
use crate::cli::{files, progress, say};

/// The arguments of a command that writes a module.
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub io: Io,
    /// The form to write [default: json if OUT ends in `.json`, else ll]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// LLVM's text
    Ll,
    /// A snapshot, which every command reads
    Json,
}

/// The arguments of a command that reads a module and writes anything.
#[derive(clap::Args)]
pub struct Io {
    /// The module to read, as text or as a JSON snapshot; `-` is standard input
    #[arg(default_value = "-", hide_default_value = true)]
    file: PathBuf,
    /// Where to write; a file is replaced only once all is well [default: standard output]
    #[arg(short, long = "output", value_name = "OUT", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Check the result never, and the input only if the command cannot cope with it
    #[arg(long)]
    no_verify: bool,
    /// Print the time of each phase on standard error
    #[arg(long)]
    timings: bool,
    #[arg(skip = Instant::now())]
    start: Instant,
}

impl Io {
    /// For a command that writes nothing.
    pub fn reading(file: PathBuf, timings: bool) -> Self {
        Self { file, output: "-".into(), no_verify: false, timings, start: Instant::now() }
    }

    fn phase<T>(&self, name: &'static str, work: impl FnOnce() -> T) -> T {
        self.timed(name, || progress::during(name, self.start, work))
    }

    fn timed<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = work();
        if self.timings {
            say(format_args!("{name} {:.1} ms", began.elapsed().as_secs_f64() * 1e3));
        }
        result
    }

    pub fn reads_standard_input(&self) -> bool {
        files::is_standard_stream(&self.file)
    }

    /// Reads and verifies FILE. The module is never dropped, since exiting frees it faster.
    pub fn input(&self) -> Result<ManuallyDrop<Module>> {
        self.read(&self.file)
    }

    /// Reads and verifies a module.
    pub fn read(&self, path: &Path) -> Result<ManuallyDrop<Module>> {
        let (text, label) = (files::read(path)?, files::label(path));
        let has_snapshot_name = names_snapshot(path);
        let module = self.phase("parse", || parse(&text, &label, has_snapshot_name))?;
        if self.no_verify {
            verify_on_panic(move || verify(&parse(&text, &label, has_snapshot_name)?, &label));
        } else {
            drop(text);
            self.verify(&module, &label)?;
        }
        Ok(ManuallyDrop::new(module))
    }

    fn verify(&self, module: &Module, label: &str) -> Result<()> {
        if self.no_verify { Ok(()) } else { self.phase("verify", || verify(module, label)) }
    }

    /// Writes OUT.
    pub fn output(&self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let write = || files::write(&self.output, contents);
        // A spinner would land in the middle of what goes to the same terminal.
        let to_terminal = files::is_standard_stream(&self.output) && std::io::stdout().is_terminal();
        if to_terminal { self.timed("print", write) } else { self.phase("print", write) }
    }
}

impl Run {
    /// Writes a module to OUT.
    pub fn write(&self, module: &Module) -> Result<()> {
        let by_name = if names_snapshot(&self.io.output) { Form::Json } else { Form::Ll };
        self.io.output(|out| match self.emit.unwrap_or(by_name) {
            Form::Ll => Ok(module.write_to(out)?),
            Form::Json => Ok(module.write_json(out)?),
        })
    }

    /// Reads FILE, changes it, and writes it to OUT.
    pub fn transform(&self, change: impl FnOnce(&mut Module) -> Result<Summary>) -> Result<()> {
        let mut module = self.io.input()?;
        let summary = self.io.phase("transform", || change(&mut module))?;
        self.io.verify(&module, "the result")?;
        self.write(&module)?;
        say(summary);
        Ok(())
    }
}

fn parse(text: &[u8], label: &str, has_snapshot_name: bool) -> Result<Module> {
    // No text of LLVM's starts with a brace, so a snapshot can come through a pipe too.
    let start = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text).trim_ascii_start();
    if has_snapshot_name || start.starts_with(b"{") {
        Module::from_json(text).with_context(|| format!("cannot load the snapshot {label}"))
    } else {
        Ok(Module::parse(text).map_err(|error| error.in_file(label))?)
    }
}

fn verify(module: &Module, label: &str) -> Result<()> {
    ir_core::verify(module).map_err(|faults| anyhow!("{label} is not valid:\n{faults}"))
}

/// The transforms may panic on invalid input. If one panics and `check` finds a fault in the input, that is the error.
fn verify_on_panic(check: impl Fn() -> Result<()> + Send + Sync + 'static) {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let Err(error) = check() else { return report(panic) };
        say(format_args!("error: {error:#}"));
        std::process::exit(1);
    }));
}

fn names_snapshot(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "json")
}
