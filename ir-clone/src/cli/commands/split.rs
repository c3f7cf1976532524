use std::fs;
use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use ir_core::{GlobalKind, Module};
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};

use crate::cli::driver::{Driver, DriverArgs};
use crate::cli::io::{Form, FormArgs, InputArgs};
use crate::cli::part_files::{PartNames, Staging};
use crate::cli::report::{ModuleReport, Reporting};
use crate::cli::summary::{Summary, counted};
use crate::cli::tool::Tool;
use crate::cli::{bad_usage, files};
use crate::module::split::ModuleParts;

/// A build expects as many files as it asked for, even empty ones. Past this, more parts than definitions is a mistake.
const MAX_SPARE_PARTS: usize = 1024;

/// Cut a module into several files that link and run as the whole did, as llvm-split does
#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("how").required(true),
    mut_arg("emit", |arg| arg.help("The form to write [default: bc if FILE is bitcode; else ll]")),
    mut_arg("verbose", |arg| arg.help("List each definition with its file")),
    mut_arg("report", |arg| arg.help("Write each definition with its file to FILE, as JSON")),
    after_help = "Examples:\n  ir-clone split program.bc --parts 8 -o parts && clang parts/*.bc\n  ir-clone split in.ll --each -o functions"
)]
pub struct Args {
    #[command(flatten)]
    source: InputArgs,
    /// Make N parts of about equal size
    #[arg(long, value_name = "N", group = "how", value_parser = part_count)]
    parts: Option<NonZero<usize>>,
    /// Make a part for each function, and one for the variables that remain
    #[arg(long, group = "how")]
    each: bool,
    /// The folder to write in, which is made if need be; the parts of an earlier split of FILE there are replaced
    #[arg(short, long = "output", value_name = "DIR")]
    output: PathBuf,
    #[command(flatten)]
    driver_args: DriverArgs,
    #[command(flatten)]
    form: FormArgs,
    #[command(flatten)]
    reporting: Reporting,
}

fn part_count(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.parse().map_err(|_| "expected a number of parts, from 1 up to that of the definitions")
}

impl Args {
    pub fn run(self, tool: &Tool) -> Result<()> {
        self.check_paths()?;
        let mut driver = self.source.driver(&tool.insts, self.driver_args);
        driver.listing = self.reporting.report.clone().map(|report| ("--report", report));
        driver.is_detailed = self.reporting.is_detailed();
        driver.progress_since.take_if(|_| self.reporting.quiet);
        let (mut module, origin) = self.source.read(&driver)?;
        let form = self.form.emit.unwrap_or(if origin.is_bitcode { Form::Bc } else { Form::Ll });
        let part_names = PartNames::new(&self.source.file, form);
        let earlier = part_names.earlier(&self.output)?;
        self.check_input_survives(&earlier)?;
        if let Some(release) = self.form.llvm {
            module.set_llvm_release(release)?;
        }
        if self.form.no_lto_summary {
            module.set_lto_summary(false);
        }

        let parts = ManuallyDrop::new(driver.phase("transform", || self.plan(&module))?);
        let count = parts.count();
        let name = |index| part_names.name(index, count, self.label(&module, &parts, index));
        let names: Vec<String> = (0..count).map(name).collect();
        let summary = self.summarize(&driver, &module, &parts, &names, earlier.len());
        let report = ModuleReport { file: files::label(&self.source.file), steps: vec![("split", summary)] };

        let staging = Staging::new(&self.output)?;
        let write_part = |index: usize| {
            let part = parts.part(index).module;
            // The bodies were verified in the whole, and a second look would add a fifth to the run.
            if !self.driver_args.no_verify {
                ir_core::verify_except_bodies(&part)
                    .map_err(|faults| anyhow!("{} is not valid:\n{faults}", names[index]))?;
            }
            staging.write(&names[index], |out| form.write(&part, out))
        };
        driver.phase("print", || for_each_index(count, write_part))?;
        self.reporting.write(&report)?;
        staging.commit(&earlier, &names)?;
        self.reporting.print(&report);
        Ok(())
    }

    fn check_paths(&self) -> Result<()> {
        if files::is_standard_stream(&self.output) {
            return Err(bad_usage("`split` writes several files, so `-o` must name a folder"));
        }
        let report = self.reporting.report.as_deref().filter(|report| !files::is_standard_stream(report));
        if report.is_some_and(|report| files::is_same_destination(report, &self.source.file)) {
            return Err(bad_usage("`--report` needs a file of its own, which is not the input"));
        }
        Ok(())
    }

    /// FILE may be a link to an earlier part, or standard input may be one.
    fn check_input_survives(&self, earlier: &[String]) -> Result<()> {
        let file = &self.source.file;
        let input = fs::canonicalize(if files::is_standard_stream(file) { Path::new("/dev/stdin") } else { file });
        let (Ok(input), Ok(folder)) = (input, fs::canonicalize(&self.output)) else { return Ok(()) };
        let is_lost = earlier.iter().any(|name| folder.join(name) == input);
        ensure!(!is_lost, "{} is the input, and would be replaced; give another DIR", input.display());
        Ok(())
    }

    fn plan<'m>(&self, module: &'m Module) -> Result<ModuleParts<'m>> {
        let Some(count) = self.parts else { return Ok(ModuleParts::per_function(module)) };
        let definitions = module.globals().filter(|global| !global.is_declaration()).count();
        ensure!(
            count.get() <= definitions.max(MAX_SPARE_PARTS),
            "cannot make {count} parts of {}; `--each` makes one for each function",
            counted(definitions, "definition")
        );
        Ok(ModuleParts::balanced(module, count))
    }

    /// What the name of a file says of its contents.
    fn label<'m>(&self, module: &'m Module, parts: &ModuleParts<'_>, index: usize) -> &'m [u8] {
        if !self.each {
            return b"";
        }
        let mut definitions = parts.definitions(index).iter().map(|&global| module.global(global));
        match definitions.find(|global| global.kind() == GlobalKind::Function) {
            Some(function) if function.name().is_empty() => b"unnamed",
            Some(function) => function.name().as_bytes(),
            None => b"",
        }
    }

    fn summarize(
        &self,
        driver: &Driver,
        module: &Module,
        parts: &ModuleParts<'_>,
        names: &[String],
        replaced: usize,
    ) -> Summary {
        let mut summary = driver.summary("split");
        let mut definitions = 0;
        let mut empty = 0;
        for (index, name) in names.iter().enumerate() {
            let own = parts.definitions(index);
            own.iter().for_each(|&global| summary.did(module.global(global).name(), name));
            definitions += own.len();
            empty += usize::from(own.is_empty());
        }
        if empty > 0 && !self.each {
            summary.note(format_args!("{} left empty: too few definitions can be parted", counted(empty, "part")));
        }
        let folder = self.output.display();
        let mut done =
            format!("split {} into {} in {folder}", counted(definitions, "definition"), counted(names.len(), "part"));
        if replaced > 0 {
            done += &format!(", in place of {}", counted(replaced, "earlier part"));
        }
        summary.done(done)
    }
}

/// Does the work for each index, on the threads of the pool if there is one. The error is that of the lowest index
/// that fails, whatever the timing.
fn for_each_index(count: usize, work: impl Fn(usize) -> Result<()> + Sync) -> Result<()> {
    if rayon::current_thread_index().is_none() {
        return (0..count).try_for_each(work);
    }
    (0..count).into_par_iter().with_max_len(1).find_map_first(|index| work(index).err()).map_or(Ok(()), Err)
}
