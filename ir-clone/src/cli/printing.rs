//! `--print-after` and `--print-changed`: showing a module between the steps.

use std::path::PathBuf;

use anyhow::Result;
use ir_core::Module;

use crate::cli::{bad_usage, differences, log};

#[derive(Clone, Default, clap::Args)]
pub struct PrintArgs {
    /// Print the module on standard error after each step of this name, or after the step at this position from 1; may be repeated
    #[arg(long, value_name = "STEP")]
    pub print_after: Vec<String>,
    /// Print what each step changed on standard error, as `diff` does
    #[arg(long)]
    pub print_changed: bool,
}

/// What is shown of a pipeline's steps. By default, nothing.
#[derive(Default)]
pub struct Printing {
    /// The indices of the steps after which the module is printed.
    after: Vec<usize>,
    pub shows_changes: bool,
    /// The file to add to, if not standard error.
    pub log: Option<PathBuf>,
}

impl PrintArgs {
    /// `names` are those of the pipeline's steps.
    pub fn printing(&self, names: &[&str]) -> Result<Printing> {
        let mut after = Vec::new();
        for wanted in &self.print_after {
            let is_wanted = |&index: &usize| names[index] == wanted || wanted.parse() == Ok(index + 1);
            let found: Vec<usize> = (0..names.len()).filter(is_wanted).collect();
            if found.is_empty() {
                let has = if names.is_empty() { "none".into() } else { names.join(", ") };
                return Err(bad_usage(&format!(
                    "`--print-after {wanted}` names no step of `--passes`, which has {has}"
                )));
            }
            after.extend(found);
        }
        Ok(Printing { after, shows_changes: self.print_changed, log: None })
    }

    pub fn is_any(&self) -> bool {
        self.print_changed || !self.print_after.is_empty()
    }
}

/// Each text is written in one call, so that those of a parallel build do not mix. Its heading is a comment of LLVM's.
impl Printing {
    pub fn print_module(&self, index: usize, heading: &str, module: &Module) {
        if self.after.contains(&index) {
            log(self.log.as_deref(), format_args!("; {heading}\n{module}"));
        }
    }

    pub fn print_changes(&self, heading: &str, before: &Module, after: &Module) -> Result<()> {
        let changes = ir_core::diff(before, after);
        let mut lines = Vec::new();
        differences::write(&mut lines, &changes, false)?;
        let verdict = if changes.is_empty() { ": no change" } else { "\n" };
        log(self.log.as_deref(), format_args!("; {heading}{verdict}{}", String::from_utf8_lossy(&lines)));
        Ok(())
    }
}
