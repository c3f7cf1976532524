//! Running the steps on one module of a build, and keeping what the user needs to follow that.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use ir_core::bitcode::{self, EntryPlace};
use ir_core::inst::InstSet;
use ir_core::spec::module_flags::OF_COMPILATION;
use ir_core::{FlagBehavior, Module};

use crate::cli::driver::{Driver, DriverArgs};
use crate::cli::input::InputSelection;
use crate::cli::printing::PrintArgs;
use crate::cli::report::{ModuleReport, Reporting};
use crate::cli::step::{Passes, Pipeline};
use crate::cli::tool::Tool;
use crate::cli::{bad_usage, files, log};

/// The flags of `wrap`.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pub passes: Passes,
    /// Run the steps after LLVM's optimiser, and not before it
    #[arg(long)]
    pub after_optimizer: bool,
    /// Keep each module in DIR, as it was before the steps and after them
    #[arg(long, value_name = "DIR")]
    pub save_temps: Option<PathBuf>,
    #[command(flatten)]
    pub reporting: Reporting,
    #[command(flatten)]
    pub printing: PrintArgs,
}

/// Turns a module into the file that the compiler is to get back.
pub type Writer = fn(&mut Module) -> Result<Vec<u8>>;

/// What the steps made of a module.
pub struct Transformed {
    /// The module, as the [`Writer`] wrote it. `None` if the steps changed nothing.
    pub changed: Option<Vec<u8>>,
    pub report: ModuleReport,
}

pub struct Transformer {
    pub options: Options,
    insts: InstSet,
    pipeline: Pipeline,
}

impl Transformer {
    pub fn new(tool: &Tool, options: Options) -> Result<Self> {
        let pipeline = options.passes.pipeline(&tool.steps)?.with_printing(&options.printing)?;
        if pipeline.inputs().chain(options.reporting.report.as_deref()).any(files::is_standard_stream) {
            return Err(bad_usage("the standard streams are the compiler's, so `-` is no file here"));
        }
        Ok(Self { options, insts: tool.insts.clone(), pipeline })
    }

    /// Sends the lines of `-v`, `--print-after` and `--print-changed` to a file, and not to standard error.
    pub fn log_to(&mut self, file: Option<PathBuf>) {
        self.pipeline.printing.log = file;
    }

    /// The files that the steps are read from, and those that they read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut inputs = Vec::new();
        for path in self.pipeline.inputs() {
            inputs.push(path.to_owned());
            // The step itself reports a file that it cannot read.
            let entries = File::open(path).ok().and_then(|file| bitcode::archive_entries(file).ok()?);
            for entry in entries.unwrap_or_default() {
                if let EntryPlace::Outside(member) = entry.place {
                    inputs.push(path.with_file_name(member));
                }
            }
        }
        inputs
    }

    /// A text that changes whenever the steps may do something else.
    pub fn stamp(&self) -> Result<String> {
        let program = fs::metadata(env::current_exe()?)?;
        let inputs: Vec<u64> = self.inputs().iter().map(|path| files::read(path).map(hash)).collect::<Result<_>>()?;
        let steps = (&self.options.passes.passes, self.options.after_optimizer);
        Ok(format!("{:016x}", hash((steps, inputs, program.len(), program.modified()?))))
    }

    /// Runs the steps on bitcode or text. Messages call the module `label`.
    pub fn transform(&self, input: &[u8], label: &str, write: Writer) -> Result<Transformed> {
        let save_temps = self.options.save_temps.as_deref();
        let name = || format!("{}-{:08x}", label.rsplit('/').next().unwrap_or(label), hash(input) as u32);
        let saved = save_temps.map(|folder| save(folder, &name(), "before", input)).transpose()?;

        let outcome = panic::catch_unwind(AssertUnwindSafe(|| self.run_steps(input, label, write)));
        let error = match outcome.unwrap_or_else(|_| Err(anyhow!("a step panicked"))) {
            Ok(transformed) => {
                if let Some(folder) = save_temps {
                    save(folder, &name(), "after", transformed.changed.as_deref().unwrap_or(input))?;
                }
                return Ok(transformed);
            }
            Err(error) => error,
        };
        let keep = || save(&tempfile::TempDir::with_prefix("ir-failed-")?.keep(), &name(), "before", input);
        let advice = match saved.map_or_else(keep, Ok).and_then(|file| self.command_for(&file)) {
            Ok(command) => format!("to reproduce this: {command}"),
            Err(cause) => format!("the module is not kept: {cause:#}"),
        };
        Err(anyhow!("cannot transform {label}: {error:#}\n{advice}"))
    }

    fn run_steps(&self, input: &[u8], label: &str, write: Writer) -> Result<Transformed> {
        // The build has its own jobs for the other cores.
        let mut driver = Driver::new(&self.insts, DriverArgs::ONE_THREAD);
        driver.label = label.into();
        driver.is_detailed = self.options.reporting.is_detailed();
        let (mut module, _) = driver.load(input.to_vec(), Path::new("its IR"), InputSelection::default())?;
        let mut report = ModuleReport { file: label.into(), steps: Vec::new() };
        if self.pipeline.steps.is_empty() {
            return Ok(Transformed { changed: None, report });
        }
        // A user's pass need not say what it changed, so the files are compared.
        let before = write(&mut module)?;
        let of_compilation = compilation_flags(&module);
        report.steps = driver.transform(&mut module, &self.pipeline, None)?;
        // A link lowers these to what the other modules have, but all the code will be compiled as this one is.
        for (behavior, key, value) in of_compilation {
            if module.module_flag_u64(key) != Some(value.into()) {
                module.set_module_flag(behavior, key, value);
            }
        }
        let after = write(&mut module)?;
        Ok(Transformed { changed: (after != before).then_some(after), report })
    }

    /// The shell command that runs the steps on a file.
    fn command_for(&self, file: &Path) -> Result<String> {
        let quote = |word: &str| anyhow::Ok(shlex::try_quote(word)?.into_owned());
        let path = |path: PathBuf| quote(&path.to_string_lossy());
        let folder = path(env::current_dir()?)?;
        let program = path(env::current_exe()?)?;
        let mut command = format!("cd {folder} && {program} run {}", path(std::path::absolute(file)?)?);
        for text in &self.options.passes.passes {
            command += &format!(" --passes {}", quote(text)?);
        }
        Ok(command + " --emit bc -o /dev/null")
    }

    /// Gives what `-v` and `--report` ask for. Without them, a wrapped build prints only what a plain one does.
    pub fn publish(&self, report: &ModuleReport) -> Result<()> {
        if let Some(path) = &self.options.reporting.report {
            files::append(path, format!("{}\n", report.to_json()).as_bytes())?;
        }
        if !self.options.reporting.verbose || report.steps.is_empty() {
            return Ok(());
        }
        let lines: Vec<_> = report.lines(true).iter().map(|line| format!("{}: {line}", report.file)).collect();
        log(self.pipeline.printing.log.as_deref(), lines.join("\n"));
        Ok(())
    }
}

fn compilation_flags(module: &Module) -> Vec<(FlagBehavior, &'static str, u32)> {
    let find = |key| {
        let behavior = module.module_flags().find(|flag| flag.key == key)?.behavior;
        Some((behavior, key, module.module_flag_u64(key)?.try_into().ok()?))
    };
    OF_COMPILATION.into_iter().filter_map(find).collect()
}

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn save(folder: &Path, name: &str, stage: &str, module: &[u8]) -> Result<PathBuf> {
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let ending = if bitcode::is_binary(module) { "bc" } else { "ll" };
    let path = folder.join(format!("{name}.{stage}.{ending}"));
    files::write_bytes(&path, module)?;
    Ok(path)
}
