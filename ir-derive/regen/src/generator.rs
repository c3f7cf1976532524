//! The generator's entry points.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crate::emit::{self, NOTICE, user};
use crate::model::Origin;
use crate::output::{self, Mode};
use crate::scan::{Manifest, Sources};

/// Why the generator stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: std::io::Error,
    },
    /// Mistakes in the sources, one per line, each with its file and line.
    #[error("{0}")]
    Source(String),
    /// A generated file differs from what the annotations give.
    #[error("{} is out of date: run `cargo xtask regen`", .0.display())]
    Stale(PathBuf),
    /// A file that was not generated is where a generated one belongs.
    #[error("{} was not generated, so it is left alone: move it, or generate into another file", .0.display())]
    NotGenerated(PathBuf),
}

/// Generates the instruction set of one crate.
#[derive(Clone, Debug)]
pub struct Generator {
    package: PathBuf,
    name: Option<String>,
    output: PathBuf,
    reference: PathBuf,
}

impl Generator {
    /// For the package whose `Cargo.toml` is in this folder. Its library is read or, if it has none, `src/main.rs`.
    pub fn new(package: impl Into<PathBuf>) -> Self {
        Self {
            package: package.into(),
            name: None,
            output: "src/generated.rs".into(),
            reference: "instructions.md".into(),
        }
    }

    /// What the names of the enum and the trait start with: `Dsp` gives `DspInst` and `DspBuilder`.
    /// The default is the package's name in camel case.
    #[must_use]
    pub fn name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// The Rust file to write, from the package's folder. The default is `src/generated.rs`.
    #[must_use]
    pub fn output(mut self, path: impl Into<PathBuf>) -> Self {
        self.output = path.into();
        self
    }

    /// The reference page to write, from the package's folder. The default is `instructions.md`.
    #[must_use]
    pub fn reference(mut self, path: impl Into<PathBuf>) -> Self {
        self.reference = path.into();
        self
    }

    /// Writes or checks both files. If the sources have mistakes, it reports them all and writes nothing.
    pub fn run(&self, mode: Mode) -> Result<(), Error> {
        let package = self.package.canonicalize().map_err(|source| Error::Io { path: self.package.clone(), source })?;
        let (manifest, output) = (Manifest::read(&package)?, package.join(&self.output));
        let mut sources = Sources::read(&manifest.root, Origin::User, Some(&output))?;
        let name = self.name.clone().unwrap_or_else(|| user::camel_case(&manifest.name));
        let code = user::file(&name, &manifest, &mut sources);
        let insts = sources.finish()?;
        output::sync(&output, &emit::rust_file(code), mode)?;
        let page = emit::reference::page(&format!("Instructions of {}", manifest.name), &insts);
        output::sync(&package.join(&self.reference), &page, mode)
    }
}

/// The `main` of an xtask that does nothing else: `regen` writes the files, and `regen --check` checks them.
pub fn main(generators: &[Generator]) -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let mode = match &args[..] {
        [task] if task == "regen" => Mode::Write,
        [task, check] if task == "regen" && check == "--check" => Mode::Check,
        _ => {
            eprintln!("usage: cargo xtask regen [--check]");
            return ExitCode::from(2);
        }
    };
    let errors = generators.iter().filter_map(|generator| generator.run(mode).err());
    if errors.inspect(|error| eprintln!("{error}")).count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Regenerates ir-core's own instruction set in the workspace at `root`.
#[doc(hidden)]
pub fn regen_ir_core(root: &Path, mode: Mode) -> Result<(), Error> {
    let insts = Sources::read(&root.join("ir-core/src/inst/mod.rs"), Origin::Core, None)?.finish()?;
    for (name, code) in emit::builtin::files(&insts) {
        output::sync(&root.join("ir-core/src/inst/generated").join(name), &emit::rust_file(code), mode)?;
    }
    let mnemonics: String = insts.iter().map(|inst| format!("{}\n", inst.mnemonic)).collect();
    let list = root.join("ir-derive/regen/src/model/builtin_mnemonics.txt");
    output::sync(&list, &format!("# {NOTICE}\n{mnemonics}"), mode)?;
    output::sync(&root.join("docs/instructions.md"), &emit::reference::page("Instructions", &insts), mode)
}
