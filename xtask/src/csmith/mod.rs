//! Random C programs must print the same checksum after a random sequence of every transform.

mod trial;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use trial::{Outcome, TRANSFORMS, Target, Transform, Trial};

use crate::{given_or_built, parallel, workspace_root};

#[derive(clap::Args)]
pub struct Options {
    /// How many programs to check. A program that crashes or runs too long before any transform is replaced by the next seed's
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The first seed, which decides the program, its target, its flags and the transforms
    #[arg(long, default_value_t = 1)]
    seed: u32,
    /// The `ir-clone` to check [default: build it]
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
    skipped: u64,
    passed_by_target: BTreeMap<Target, u64>,
    /// For each transform, how many programs it changed.
    changed: BTreeMap<Transform, u64>,
}

pub fn check(options: &Options) -> Result<()> {
    let program = given_or_built(options.program.as_deref())?;
    let mut tally = Tally::default();
    let mut seeds = u64::from(options.seed)..u64::from(options.seed) + options.count;
    // In rounds, so that which seeds are tried does not depend on the threads.
    while !seeds.is_empty() {
        let round: Vec<u64> = seeds.clone().collect();
        let outcomes = parallel::map(&round, |&seed| check_seed(seed, &program));
        for (seed, outcome) in round.into_iter().zip(outcomes) {
            tally.record(seed, outcome);
        }
        seeds = seeds.end..seeds.end + options.count - tally.passed - tally.failed;
    }
    let Tally { passed, failed, skipped, passed_by_target, changed } = tally;
    println!("{passed} of {} programs print the same checksum; {skipped} more were skipped", options.count);
    println!("  by target: {passed_by_target:?}");
    for transform in TRANSFORMS {
        println!("  {transform:?} changed {}", changed.get(&transform).unwrap_or(&0));
    }
    ensure!(failed == 0, "{failed} failed");
    Ok(())
}

fn check_seed(seed: u64, program: &Path) -> Result<Outcome> {
    let folder = workspace_root().join("target/csmith").join(seed.to_string());
    let outcome = Trial::run(seed, &folder, program);
    match &outcome {
        Ok(Outcome::NoChecksum) => eprintln!("seed {seed}: crashes or runs too long before any transform"),
        Ok(Outcome::Same { .. }) => eprintln!("seed {seed}: same"),
        Err(error) => {
            eprintln!("seed {seed}: FAILED; to repeat it, `cargo xtask csmith --seed {seed} --count 1`\n{error:#}");
        }
    }
    outcome
}

impl Tally {
    fn record(&mut self, seed: u64, outcome: Result<Outcome>) {
        match outcome {
            Ok(Outcome::NoChecksum) => self.skipped += 1,
            Ok(Outcome::Same { changed_by }) => {
                self.passed += 1;
                *self.passed_by_target.entry(Target::of_seed(seed)).or_default() += 1;
                for transform in changed_by {
                    *self.changed.entry(transform).or_default() += 1;
                }
            }
            Err(_) => self.failed += 1,
        }
    }
}
