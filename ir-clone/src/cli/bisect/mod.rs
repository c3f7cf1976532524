//! Finding the step, and then the functions, at which a test starts to fail.
//!
//! Both are binary searches: over the results of the steps, and over [mixes](mix) that keep ever more of one step's
//! changes. Each function that is found is then tested with only those found before it. If that passes, the failure
//! needs another function too, and the search is repeated. All that is reported has been tested, and is not inferred.

mod mix;
mod test;

use anyhow::{Result, bail};
use ir_core::Module;

use crate::cli::differences;
use crate::cli::step::Pipeline;
use crate::cli::summary::{abridged_list, counted};
use mix::Mixer;
pub use test::{Run, Test};

/// Each further function that a failure needs costs another search.
const MAX_FUNCTIONS: usize = 4;
/// How many lines of a list or of a test's output a message shows.
const MAX_LINES: usize = 10;

/// Two modules that are as close as the search could bring them, and what it has to say of them.
pub struct Finding {
    pub good: Module,
    pub bad: Module,
    pub failure: Run,
    pub lines: Vec<String>,
}

/// The least `n` in `1..=count` that fails, given that 0 passes and `count` fails.
fn first_failing(count: usize, mut passes: impl FnMut(usize) -> Result<bool>) -> Result<usize> {
    let (mut good, mut bad) = (0, count);
    while bad - good > 1 {
        let middle = good.midpoint(bad);
        if passes(middle)? { good = middle } else { bad = middle }
    }
    Ok(bad)
}

/// Finds a step whose input passes and whose result fails. `stages` are the input and the result of each step.
pub fn find_step(test: &mut Test, pipeline: &Pipeline, stages: &[Module]) -> Result<Finding> {
    let mut run = |stage: usize| match stage {
        0 => test.run(&stages[0], "the input"),
        _ => test.run(&stages[stage], format_args!("after {}", pipeline.label(stage - 1))),
    };
    let Run { verdict, log } = run(0)?;
    if !verdict.passes() {
        let output = String::from_utf8_lossy(&std::fs::read(log).unwrap_or_default()).into_owned();
        let skipped = output.lines().count().saturating_sub(MAX_LINES);
        let last: String = output.lines().skip(skipped).map(|line| format!("\n  {line}")).collect();
        bail!("the test {verdict} on the input, before any step; it must exit with 0 on a good module{last}");
    }
    if run(stages.len() - 1)?.verdict.passes() {
        bail!("the test passes on the result of all the steps, so there is nothing to find");
    }
    let bad = first_failing(stages.len() - 1, |stage| Ok(run(stage)?.verdict.passes()))?;
    let failure = run(bad)?;
    let lines = vec![format!("the test starts to fail at {}", pipeline.label(bad - 1))];
    Ok(Finding { good: stages[bad - 1].clone(), bad: stages[bad].clone(), failure, lines })
}

/// Narrows what [`find_step`] found down to functions, or says why it cannot.
pub fn find_functions(test: &mut Test, step: &Finding) -> Result<Finding> {
    let mut search = FunctionSearch { mixer: Mixer::new(&step.good, &step.bad), test };
    let (base, run) = search.run(&[], "with no function changed")?;
    if !run.verdict.passes() {
        let lines = search.beyond_functions(&step.good, &base);
        return Ok(Finding { good: step.good.clone(), bad: base, failure: run, lines });
    }

    let mut found = Vec::new();
    let mut good = base;
    // The functions of `found` pass alone, and fail with the first `suspects` functions.
    let mut suspects = search.mixer.count();
    while suspects > 0 && found.len() < MAX_FUNCTIONS {
        let with_first = |count: usize| Vec::from_iter((0..count).chain(found.iter().copied()));
        suspects = first_failing(suspects, |count| search.passes(&with_first(count)))? - 1;
        found.insert(0, suspects);
        let (module, run) = search.run(&found, &format!("with only {} changed", search.names(&found)))?;
        if !run.verdict.passes() {
            return Ok(Finding { good, bad: module, failure: run, lines: search.blame(&found)? });
        }
        good = module;
    }
    let all = Vec::from_iter((0..suspects).chain(found.iter().copied()));
    let (bad, failure) = search.run_some(&all)?;
    let line = format!(
        "no single function is to blame: the test fails with the changes to {} and to some of {}, but not with those {} alone",
        search.names(&found),
        counted(suspects, "other function"),
        found.len(),
    );
    Ok(Finding { good, bad, failure, lines: vec![line] })
}

struct FunctionSearch<'a> {
    mixer: Mixer<'a>,
    test: &'a mut Test,
}

impl FunctionSearch<'_> {
    fn run(&mut self, kept: &[usize], label: &str) -> Result<(Module, Run)> {
        let module = match self.mixer.mix(kept) {
            Ok(module) => module,
            Err(error) => bail!("old and new functions do not make a valid module together: {error:#}"),
        };
        let run = self.test.run(&module, label)?;
        Ok((module, run))
    }

    fn run_some(&mut self, kept: &[usize]) -> Result<(Module, Run)> {
        self.run(kept, &format!("with {} of {} changed", kept.len(), counted(self.mixer.count(), "function")))
    }

    fn passes(&mut self, kept: &[usize]) -> Result<bool> {
        Ok(self.run_some(kept)?.1.verdict.passes())
    }

    fn names(&self, functions: &[usize]) -> String {
        functions.iter().map(|&index| self.mixer.label(index)).collect::<Vec<_>>().join(" and ")
    }

    /// The lines for functions whose changes are enough to fail.
    fn blame(&mut self, found: &[usize]) -> Result<Vec<String>> {
        let names = self.names(found);
        let mut lines = vec![match found {
            [_] => format!("the change to {names} is enough to fail it"),
            _ => format!("no single function is to blame: the changes to {names} fail it only together"),
        }];
        for &index in found {
            let added = self.mixer.added_for(index);
            if !added.is_empty() {
                let name = self.mixer.label(index);
                lines.push(format!("the fault may be in what the step added for {name}: {}", abridged_list(&added)));
            }
        }
        // A change may be right, and fail only because another that it goes with was taken back.
        let others: Vec<usize> = (0..self.mixer.count()).filter(|index| !found.contains(index)).collect();
        lines.push(match self.passes(&others)? {
            true => format!("with {names} as before and all other changes, the test passes"),
            false => format!(
                "with {names} as before, the test still fails: there is another fault, or the step's changes only work together"
            ),
        });
        Ok(lines)
    }

    /// The lines for a failure that remains when all is restored that can be.
    fn beyond_functions(&self, before: &Module, restored: &Module) -> Vec<String> {
        let mut lines = vec![match self.mixer.count() {
            0 if self.mixer.pinned.is_empty() => {
                "no function is to blame: the step changed none that both modules define".into()
            }
            0 => "no single function can be blamed: none of those that changed can be restored alone".into(),
            count => format!(
                "no single function can be blamed: the test fails even with {} as before",
                counted(count, "changed function")
            ),
        }];
        let remaining: Vec<_> = ir_core::diff(before, restored).iter().map(differences::heading).collect();
        for (title, list) in [("cannot be restored alone:", &self.mixer.pinned), ("what differs:", &remaining)] {
            if !list.is_empty() {
                lines.push(title.into());
            }
            lines.extend(list.iter().take(MAX_LINES).map(|line| format!("  {line}")));
            if list.len() > MAX_LINES {
                lines.push(format!("  and {} more", list.len() - MAX_LINES));
            }
        }
        lines
    }
}
