//! Random C programs must print the same checksum after a random sequence of every transform.

mod trial;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::thread;

use anyhow::{Result, ensure};
use trial::{Outcome, TRANSFORMS, Target, Transform, Trial};

#[derive(clap::Args)]
pub struct Options {
    /// How many programs to check. One that crashes or runs for too long untouched gives way to the next seed
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..))]
    count: u64,
    /// The first seed, which decides the program, its target, its flags and the transforms
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

#[derive(Default)]
struct Tally {
    passed: u64,
    failed: u64,
    passed_over: u64,
    passed_by_target: BTreeMap<Target, u64>,
    /// For each transform, how many programs it changed.
    changed: BTreeMap<Transform, u64>,
}

/// `programs` is the folder that has `ir-clone`.
pub fn check(options: &Options, programs: &Path) -> Result<()> {
    let tally = Mutex::new(Tally::default());
    let mut seeds = u64::from(options.seed)..u64::from(options.seed) + options.count;
    // In rounds, so that which seeds are tried does not depend on the threads.
    while !seeds.is_empty() {
        check_seeds(seeds.clone(), programs, &tally);
        let Tally { passed, failed, .. } = *tally.lock().unwrap();
        seeds = seeds.end..seeds.end + options.count - passed - failed;
    }
    let Tally { passed, failed, passed_over, passed_by_target, changed } = tally.into_inner()?;
    println!("{passed} of {} programs print the same checksum; {passed_over} more print none untouched", options.count);
    println!("  by target: {passed_by_target:?}");
    for transform in TRANSFORMS {
        println!("  {transform:?} changed {}", changed.get(&transform).unwrap_or(&0));
    }
    ensure!(failed == 0, "{failed} failed");
    Ok(())
}

fn check_seeds(seeds: Range<u64>, programs: &Path, tally: &Mutex<Tally>) {
    let seeds = Mutex::new(seeds);
    let next_seed = || seeds.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, NonZero::get) {
            scope.spawn(|| {
                while let Some(seed) = next_seed() {
                    let folder = programs.with_file_name("csmith").join(seed.to_string());
                    let outcome = Trial::run(seed, &folder, &programs.join("ir-clone"));
                    tally.lock().unwrap().record(seed, outcome);
                }
            });
        }
    });
}

impl Tally {
    fn record(&mut self, seed: u64, outcome: Result<Outcome>) {
        match outcome {
            Ok(Outcome::NoChecksum) => {
                self.passed_over += 1;
                eprintln!("seed {seed}: crashes or runs too long untouched");
            }
            Ok(Outcome::Same { changed_by }) => {
                self.passed += 1;
                *self.passed_by_target.entry(Target::of_seed(seed)).or_default() += 1;
                for transform in changed_by {
                    *self.changed.entry(transform).or_default() += 1;
                }
                eprintln!("seed {seed}: same");
            }
            Err(error) => {
                self.failed += 1;
                eprintln!("seed {seed}: FAILED; to repeat it, `cargo xtask csmith --seed {seed} --count 1`\n{error:#}");
            }
        }
    }
}
