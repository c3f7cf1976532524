//! `-v`, `-q` and `--report`: how the summaries of a run reach the user.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::summary::Summary;
use crate::cli::{files, say_lines};

#[derive(clap::Args)]
pub struct Reporting {
    /// List each thing that was done or skipped
    #[arg(short, long)]
    pub verbose: bool,
    /// Print nothing but errors
    #[arg(short, long, conflicts_with = "verbose")]
    pub quiet: bool,
    /// Write each thing that was done or skipped to FILE, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,
}

/// The summaries of the steps that ran on one module.
#[derive(Default)]
pub struct ModuleReport {
    /// What messages call the input.
    pub file: String,
    pub steps: Vec<(&'static str, Summary)>,
}

impl ModuleReport {
    pub fn lines(&self, is_verbose: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for (step, summary) in &self.steps {
            let own = if is_verbose { summary.verbose_lines() } else { summary.brief_lines() };
            let prefix = if self.steps.len() > 1 { format!("{step}: ") } else { String::new() };
            lines.extend(own.into_iter().map(|line| format!("{prefix}{line}")));
        }
        lines
    }

    pub fn to_json(&self) -> Value {
        let steps: Vec<_> = self.steps.iter().map(|(step, summary)| summary.to_json(step)).collect();
        json!({ "file": self.file, "steps": steps })
    }
}

impl Reporting {
    pub fn is_detailed(&self) -> bool {
        self.verbose || self.report.is_some()
    }

    /// Writes `--report`.
    pub fn write(&self, report: &ModuleReport) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        files::write(path, |out| Ok(writeln!(out, "{:#}", report.to_json())?))
    }

    /// Prints the summaries on standard error.
    pub fn print(&self, report: &ModuleReport) {
        if !self.quiet {
            say_lines(&report.lines(self.verbose));
        }
    }
}
