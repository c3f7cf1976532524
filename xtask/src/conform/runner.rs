//! Running checks on many files, and keeping the score.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::checks::{Check, Effect, Subject};
use super::judge::Judge;
use super::process::{Crash, Program};
use crate::parallel;

/// A command that does nothing would pass `valid` and `runs`. These change any module that defines an ordinary
/// function, so they must change some file of each batch.
const ALWAYS_CHANGING: [&str; 2] = ["duplicate", "add-arg"];

/// Files that get the same checks from one judge.
pub struct Batch {
    pub name: String,
    pub files: Vec<PathBuf>,
    pub judge: Judge,
    /// How many files may fail each check. A crash is never tolerated.
    pub tolerated_failures: usize,
}

impl Batch {
    pub fn new(name: &str, files: Vec<PathBuf>) -> Self {
        Self { name: name.into(), files, judge: Judge::Llvm22, tolerated_failures: 0 }
    }
}

pub struct Runner {
    pub program: Program,
    /// A line for each check or part that has failed. The run goes on, so that a long one reports all it can.
    failures: Vec<String>,
}

impl Runner {
    pub fn new(program: Program) -> Self {
        Self { program, failures: Vec::new() }
    }

    /// Runs each check on each file, and prints each failure and then a count for each check.
    pub fn run(&mut self, batch: &Batch, checks: &[Check]) -> Result<()> {
        ensure!(!batch.files.is_empty(), "there are no files to check in {}", batch.name);
        let subjects: Vec<_> = batch.files.iter().map(|path| Subject::new(path, &self.program, &batch.judge)).collect();
        // One list of jobs for all the checks, so that a batch of one large file keeps every core busy too.
        let jobs: Vec<_> = checks.iter().flat_map(|check| subjects.iter().map(move |file| (check, file))).collect();
        let results = parallel::map(&jobs, |(check, subject)| {
            subject.check(check).inspect_err(|error| println!("{}: {check}: {error:#}", subject.path.display()))
        });
        for (check, results) in checks.iter().zip(results.chunks(batch.files.len())) {
            self.score(batch, check, results);
        }
        Ok(())
    }

    fn score(&mut self, batch: &Batch, check: &Check, results: &[Result<Effect>]) {
        let failed = results.iter().filter(|result| result.is_err()).count();
        let crashed = results.iter().filter(|result| result.as_ref().is_err_and(|error| error.is::<Crash>())).count();
        let changed = results.iter().filter(|result| matches!(result, Ok(Effect::Changed))).count();

        let total = results.len();
        let mut line = format!("{}: {check}: {} of {total} pass, {crashed} crashed", batch.name, total - failed);
        if check.command().is_some() {
            line += &format!(", {changed} changed");
        }
        let mut files_by_difference = BTreeMap::new();
        for result in results {
            if let Ok(Effect::Linked(differences)) = result {
                differences.iter().for_each(|difference| *files_by_difference.entry(difference).or_insert(0) += 1);
            }
        }
        for (difference, files) in files_by_difference {
            line += &format!(", {files} with {difference:?}");
        }
        println!("{line}");

        let must_change = check.command().is_some_and(|command| ALWAYS_CHANGING.contains(&command[0].as_str()));
        if crashed > 0 || failed > batch.tolerated_failures || (must_change && changed == 0) {
            self.fail(line);
        }
    }

    pub fn fail(&mut self, line: String) {
        self.failures.push(line);
    }

    pub fn finish(self) -> Result<()> {
        ensure!(self.failures.is_empty(), "these checks failed:\n  {}", self.failures.join("\n  "));
        Ok(())
    }
}
