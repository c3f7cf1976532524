//! The generator's entry points.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::emit::{self, user};
use crate::model::Origin;
use crate::scan::{Manifest, Sources};
use crate::{Error, Mode, output};

/// Generates the instruction set of one crate.
///
/// ```
/// use ir_regen::{Generator, Mode};
///
/// # let folder = tempfile::tempdir()?;
/// # let dsp = folder.path();
/// # std::fs::create_dir(dsp.join("src"))?;
/// # std::fs::write(dsp.join("Cargo.toml"), "package.name = 'dsp'\ndependencies.ir-core = '0.1'")?;
/// std::fs::write(dsp.join("src/lib.rs"), r#"mod generated; #[inst(name = "dsp.sync")] pub struct Barrier;"#)?;
///
/// let generator = Generator::new(dsp).reference("docs/dsp.md");
/// assert!(generator.run(Mode::Check).is_err());
/// generator.run(Mode::Write)?;
/// assert!(std::fs::read_to_string(dsp.join("src/generated.rs"))?.contains("fn dsp_sync"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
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

    /// Writes or checks both files.
    ///
    /// # Errors
    /// If the sources have mistakes, it reports them all and writes nothing. It also fails on a file that it cannot
    /// read or write, on one that it did not generate, and under [`Mode::Check`] on one that is out of date.
    pub fn run(&self, mode: Mode) -> Result<(), Error> {
        let package = self.package.canonicalize().map_err(|cause| Error::io(&self.package, cause))?;
        let manifest = Manifest::read(&package)?;
        let output = package.join(&self.output);
        let mut sources = Sources::read(&manifest.root, Origin::User, Some(&output))?;
        let name = self.name.clone().unwrap_or_else(|| user::camel_case(&manifest.name));
        let code = user::file(&name, &manifest, &mut sources);
        let insts = sources.finish()?;
        output::sync(&output, &user::with_regen_advice(&emit::rust_file(code)), mode)?;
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
