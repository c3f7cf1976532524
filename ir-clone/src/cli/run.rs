//! The phases that every command goes through: parse, verify, transform, verify, print.

use std::cell::Cell;
use std::io::{IsTerminal, Write};
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use ir_core::Module;

use crate::cli::input::{Origin, Selection, parse};
use crate::cli::summary::Summary;
use crate::cli::{files, progress, say};

/// The arguments of a command that writes a module.
#[derive(clap::Args)]
pub struct Run {
    #[command(flatten)]
    pub io: Io,
    /// The form to write [default: by the ending of OUT; else bc if FILE is bitcode and OUT is a file; else ll]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Form {
    /// LLVM's text
    Ll,
    /// LLVM's bitcode
    Bc,
    /// A snapshot, which every command reads
    Json,
}

/// The arguments of a command that reads a module and writes anything.
#[derive(clap::Args)]
pub struct Io {
    /// The module to read, as text, bitcode, an object or archive with bitcode, or a JSON snapshot; `-` is standard input
    #[arg(default_value = "-", hide_default_value = true)]
    file: PathBuf,
    /// Which module to read, of an archive or another file that has several
    #[arg(long, value_name = "NAME")]
    member: Option<String>,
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
    /// What FILE was, once it is read.
    #[arg(skip)]
    origin: Cell<Origin>,
    /// Whether the command has another input, which `--member` may be meant for.
    #[arg(skip)]
    pub is_member_shared: bool,
}

impl Io {
    /// For a command that writes nothing.
    pub fn reading(file: PathBuf, member: Option<String>, timings: bool) -> Self {
        let (start, origin) = (Instant::now(), Cell::default());
        Self { file, member, output: "-".into(), no_verify: false, timings, start, origin, is_member_shared: false }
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
        let (module, origin) = self.read(&self.file, self.selection())?;
        self.origin.set(origin);
        Ok(module)
    }

    /// What `--member` asks for.
    pub fn selection(&self) -> Selection {
        Selection { member: self.member.clone(), is_member_shared: self.is_member_shared, functions: Vec::new() }
    }

    /// Reads and verifies a module.
    pub fn read(&self, path: &Path, wanted: Selection) -> Result<(ManuallyDrop<Module>, Origin)> {
        let (text, label) = (files::read(path)?, files::label(path));
        let has_snapshot_name = names_snapshot(path);
        let (module, origin) = self.phase("parse", || parse(&text, &label, has_snapshot_name, &wanted))?;
        ensure!(
            !(origin.holds_more && files::is_same_file(path, &self.output)),
            "{label} holds more than this module, which would be lost; write to another file"
        );
        if self.no_verify {
            verify_on_panic(move || verify(&parse(&text, &label, has_snapshot_name, &wanted)?.0, &label));
        } else {
            drop(text);
            self.verify(&module, &label)?;
        }
        Ok((ManuallyDrop::new(module), origin))
    }

    fn verify(&self, module: &Module, label: &str) -> Result<()> {
        if self.no_verify { Ok(()) } else { self.phase("verify", || verify(module, label)) }
    }

    /// Writes OUT.
    pub fn output(&self, contents: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let write = || files::write(&self.output, contents);
        // A spinner would land in the middle of what goes to the same terminal.
        if self.writes_to_terminal() { self.timed("print", write) } else { self.phase("print", write) }
    }

    fn writes_to_terminal(&self) -> bool {
        files::is_standard_stream(&self.output) && std::io::stdout().is_terminal()
    }
}

impl Run {
    /// Writes a module to OUT.
    pub fn write(&self, module: &Module) -> Result<()> {
        let (Io { output, file, .. }, origin) = (&self.io, self.io.origin.get());
        let form = self.emit.unwrap_or(match output.extension().and_then(|end| end.to_str()) {
            Some("json") => Form::Json,
            Some("bc") => Form::Bc,
            Some("ll") => Form::Ll,
            _ if origin.is_bitcode && !files::is_standard_stream(output) => Form::Bc,
            _ => Form::Ll,
        });
        let is_unreadable = matches!(form, Form::Bc) && self.io.writes_to_terminal();
        ensure!(!is_unreadable, "bitcode is not for a terminal; give `-o OUT`, or redirect standard output");
        self.io.output(|out| match form {
            Form::Bc => Ok(out.write_all(&module.to_bitcode()?)?),
            Form::Ll => Ok(module.write_to(out)?),
            Form::Json => Ok(module.write_json(out)?),
        })?;
        if origin.has_thin_lto_summary {
            let label = files::label(file);
            say(format_args!("note: the ThinLTO summary of {label} is gone, so a linker takes the result as full LTO"));
        }
        Ok(())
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
