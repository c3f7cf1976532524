//! `-v`, `-q` and `--report`: how the summaries of a run reach the user.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::{Value, json};

use crate::cli::summary::Summary;
use crate::cli::{files, say};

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

/// What became of one module.
#[derive(Default)]
pub struct Report {
    /// What messages call the input.
    pub file: String,
    pub steps: Vec<(&'static str, Summary)>,
}

impl Report {
    pub fn lines(&self, is_verbose: bool) -> Vec<String> {
        let mut lines = Vec::new();
        for (step, summary) in &self.steps {
            let own = if is_verbose { summary.in_full() } else { summary.in_brief() };
            lines.extend(
                own.into_iter().map(|line| if self.steps.len() > 1 { format!("{step}: {line}") } else { line }),
            );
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
    pub fn write(&self, report: &Report) -> Result<()> {
        let Some(path) = &self.report else { return Ok(()) };
        files::write(path, |out| Ok(writeln!(out, "{:#}", report.to_json())?))
    }

    /// Tells standard error.
    pub fn tell(&self, report: &Report) {
        let lines = if self.quiet { Vec::new() } else { report.lines(self.verbose) };
        if !lines.is_empty() {
            say(lines.join("\n"));
        }
    }
}
