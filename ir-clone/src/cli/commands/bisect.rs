use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use ir_core::Module;

use crate::cli::bisect::{self, Finding, Test};
use crate::cli::driver::{DriverArgs, Performance};
use crate::cli::io::{Form, InputArgs};
use crate::cli::step::Passes;
use crate::cli::summary::counted;
use crate::cli::tool::Tool;
use crate::cli::{bad_usage, files};

/// Find the step, and the function, at which a test starts to fail
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  ir-clone bisect in.ll --passes 'mem2reg; inline; cse' --test 'clang \"$1\" -o \"$1.exe\" && \"$1.exe\"'"
)]
pub struct Args {
    #[command(flatten)]
    source: InputArgs,
    #[command(flatten)]
    passes: Passes,
    /// A command for `sh` that exits with 0 if the module in the file "$1" is good; if it has no $1, the file is its last argument
    #[arg(long, value_name = "COMMAND", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    test: String,
    /// End a test that runs longer, and count it as failed [default: 600 for the input; then 5 times what that took, and at least 10]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The folder for the last good module, the first bad one, and what the test printed on that
    #[arg(short, long = "output", value_name = "DIR", default_value = "bisect")]
    output: PathBuf,
    /// The form in which the test gets a module [default: bc if FILE is bitcode; else ll]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    /// Do not list the runs of the test
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    performance: Performance,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let limit = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.filter(|limit| !limit.is_zero()).ok_or("expected a number of seconds above 0")
}

impl Args {
    pub fn run(self, tool: &Tool) -> Result<()> {
        let pipeline = self.passes.pipeline(&tool.steps)?;
        if pipeline.steps.is_empty() {
            return Err(bad_usage("`--passes` has no step"));
        }
        let inputs = pipeline.inputs_with(&self.source.file)?;
        let mut driver =
            self.source.driver(&tool.insts, DriverArgs { no_verify: false, performance: self.performance });
        driver.selection.is_member_shared = pipeline.shares_member();
        driver.progress_since.take_if(|_| self.quiet);
        let (mut module, origin) = self.source.read(&driver)?;
        driver.label = files::label(&self.source.file);

        let form = self.emit.unwrap_or(if origin.is_bitcode { Form::Bc } else { Form::Ll });
        let [good, bad] = ["good", "bad"].map(|name| self.output.join(name).with_extension(form.ending()));
        let kept = Kept { folder: &self.output, form, good, bad, log: self.output.join("bad.log") };
        for file in [&kept.good, &kept.bad, &kept.log] {
            if inputs.iter().any(|input| files::is_same_file(input, file)) {
                return Err(bad_usage(&format!("the input {} would be replaced; give another `-o`", file.display())));
            }
        }

        let mut stages = vec![Module::clone(&module)];
        for index in 0..pipeline.steps.len() {
            driver.run_step(&mut module, &pipeline, index)?;
            stages.push(Module::clone(&module));
        }
        let mut test = Test::new(self.test.clone(), form, self.timeout, self.quiet)?;
        let step = bisect::find_step(&mut test, &pipeline, &stages)?;
        // The second search is the long one, and may be interrupted.
        kept.write(&step)?;
        match bisect::find_functions(&mut test, &step) {
            Ok(functions) => kept.write(&functions)?,
            Err(error) => print(&[format!("no function can be named: {error:#}")])?,
        }
        print(&[
            format!("last good module: {}", kept.good.display()),
            format!("first bad module: {}", kept.bad.display()),
            format!("the test's output on it: {}", kept.log.display()),
            format!("{} of the test", counted(test.run_count(), "run")),
        ])
    }
}

/// The files that are left for the user.
struct Kept<'a> {
    folder: &'a Path,
    form: Form,
    good: PathBuf,
    bad: PathBuf,
    log: PathBuf,
}

impl Kept<'_> {
    /// Prints a finding, and keeps its modules in the place of an earlier one's.
    fn write(&self, finding: &Finding) -> Result<()> {
        print(&finding.lines)?;
        fs::create_dir_all(self.folder).with_context(|| format!("cannot make {}", self.folder.display()))?;
        files::write(&self.good, |out| self.form.write(&finding.good, out))?;
        files::write(&self.bad, |out| self.form.write(&finding.bad, out))?;
        files::write(&self.log, |out| Ok(std::io::copy(&mut fs::File::open(&finding.failure.log)?, out).map(drop)?))
    }
}

fn print(lines: &[String]) -> Result<()> {
    files::write_bytes(Path::new("-"), (lines.join("\n") + "\n").as_bytes())
}
