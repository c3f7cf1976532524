//! Running steps on text within the calling process, for users' tests.

use std::fmt;
use std::path::Path;

use anyhow::Result;

use crate::cli::driver::{Driver, DriverArgs};
use crate::cli::input::InputSelection;
use crate::cli::pass::Pass;
use crate::cli::step::{Passes, Pipeline};
use crate::cli::tool::Tool;

/// Why [`Pass::run`] or [`Tool::run_steps`] gave no text. It prints as the program's message, also under `unwrap`.
#[derive(Clone, PartialEq, Eq)]
pub struct RunError {
    message: String,
    is_usage: bool,
}

impl RunError {
    /// Whether the options were refused, for which the program exits with 2. The module was then not read.
    pub fn is_usage(&self) -> bool {
        self.is_usage
    }

    fn new(error: anyhow::Error) -> Self {
        let message = format!("{error:#}");
        let message = message.strip_prefix("error: ").unwrap_or(&message).trim_end().to_owned();
        Self { message, is_usage: error.is::<clap::Error>() }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl fmt::Debug for RunError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

impl std::error::Error for RunError {}

impl Pass {
    /// Runs the pass on a module's text, and returns the text of the result. `options` are `-f`, `--match` and the
    /// pass's own flags, quoted as in a shell. For text with instructions of your own, use [`Tool::run_steps`].
    ///
    /// ```
    /// use ir_clone::cli::Pass;
    ///
    /// let hide = Pass::new("hide", "Make functions internal", |module, job| {
    ///     job.functions().into_iter().for_each(|function| module.global_mut(function).make_internal());
    ///     Ok(())
    /// });
    /// let text = hide.run("define void @f() { ret void }  define void @g() { ret void }", "-f g")?;
    /// assert!(text.contains("define void @f()") && text.contains("define internal void @g()"));
    /// # Ok::<(), ir_clone::cli::RunError>(())
    /// ```
    ///
    /// # Errors
    /// If the options are refused, the input or the result is not valid, or the pass fails.
    pub fn run(&self, text: &str, options: &str) -> Result<String, RunError> {
        let pipeline = Pipeline::of_one(&self.clone().into_step(), options);
        run(&Tool::new("ir-clone"), pipeline, text).map_err(RunError::new)
    }
}

impl Tool {
    /// Like [`Pass::run`], with this tool's instructions, for any `steps` that `--passes` takes.
    ///
    /// # Errors
    /// If the steps are refused, the input or a step's result is not valid, or a step fails.
    pub fn run_steps(&self, text: &str, steps: &str) -> Result<String, RunError> {
        let pipeline = Passes { passes: vec![steps.into()] }.pipeline(&self.steps);
        run(self, pipeline, text).map_err(RunError::new)
    }
}

fn run(tool: &Tool, pipeline: Result<Pipeline>, text: &str) -> Result<String> {
    let pipeline = pipeline?;
    // A pool would take over the caller's thread for good.
    let driver = Driver::new(&tool.insts, DriverArgs::ONE_THREAD);
    let (mut module, _) = driver.load(text.into(), Path::new("<input>"), InputSelection::default())?;
    driver.transform(&mut module, &pipeline, None)?;
    Ok(module.to_string())
}
