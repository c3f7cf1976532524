//! A build under `wrap` must differ from a plain one only by its steps.
//!
//! Each line of `wrapped/cases.txt` is built plainly, and then in each [`Mode`]. With no steps, every file, message and
//! status must be the same, byte for byte. That holds easily, since `wrap` then has the source job compile the unit. So
//! it is also built with a step that adds a constant that needs no space, which makes `wrap` compile its own bitcode. Then
//! the [`digest`]s of the files must be the same.

mod digest;
mod outcome;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use digest::MARK;
use outcome::Outcome;

use crate::conform::parts::clang_of_release;
use crate::{given_or_built, parallel, workspace_root};

const TARGETS: [&str; 18] = [
    "x86_64-linux-gnu",
    "i686-linux-gnu",
    "aarch64-linux-gnu",
    "armv7a-linux-gnueabihf -mfpu=neon-vfpv4",
    "thumbv6m-none-eabi",
    "riscv64-linux-gnu -march=rv64gc",
    "powerpc64le-linux-gnu",
    "powerpc64-ibm-aix -maltivec",
    "s390x-linux-gnu",
    "mips64el-linux-gnuabi64",
    "loongarch64-linux-gnu",
    "wasm32-unknown-unknown",
    "arm64-apple-macos13",
    "armv7-apple-ios9",
    "x86_64-pc-windows-msvc -mno-incremental-linker-compatible -gno-codeview-command-line",
    "aarch64-pc-windows-msvc -mno-incremental-linker-compatible -gno-codeview-command-line",
    "x86_64-w64-mingw32 -mno-incremental-linker-compatible",
    "i686-w64-mingw32 -mno-incremental-linker-compatible",
];

/// A sample has every so many builds. It is prime, so that it meets each target and each mode.
const SAMPLE_STRIDE: usize = 7;

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_parser = ["sample", "whole"])]
    extent: String,
    /// The releases of clang
    #[arg(long, value_name = "N", value_delimiter = ',', default_value = "17,22,23")]
    clang: Vec<u32>,
    /// Only the builds whose line has this text
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The `ir-clone` to check [default: build it]
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    NoSteps,
    NoStepsAfterOptimizer,
    Marked,
    MarkedAfterOptimizer,
}

impl Mode {
    const ALL: [Self; 4] = [Self::NoSteps, Self::NoStepsAfterOptimizer, Self::Marked, Self::MarkedAfterOptimizer];

    fn is_marked(self) -> bool {
        matches!(self, Self::Marked | Self::MarkedAfterOptimizer)
    }

    fn flag(self) -> &'static str {
        if matches!(self, Self::NoStepsAfterOptimizer | Self::MarkedAfterOptimizer) { "--after-optimizer" } else { "" }
    }
}

#[derive(Clone)]
struct Case {
    clang: PathBuf,
    line: String,
    /// What a refusal must name, if one is allowed.
    refusal: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Same,
    SameDigest,
    BothCrash,
    Refused,
    Different,
}

pub fn run(options: &Options) -> Result<()> {
    let program = given_or_built(options.program.as_deref())?;
    let mut cases = Vec::new();
    for &release in &options.clang {
        cases.extend(cases_for(&clang_of_release(release)?));
    }
    cases.retain(|case| options.filter.as_ref().is_none_or(|text| case.line.contains(text)));
    let stride = if options.extent == "sample" { SAMPLE_STRIDE } else { 1 };
    let cases: Vec<_> = cases.into_iter().step_by(stride).collect();
    ensure!(!cases.is_empty(), "no build has that text");

    let mut tally = BTreeMap::<Mode, BTreeMap<Verdict, usize>>::new();
    let mut plain_failures = 0;
    for result in parallel::map(&cases, |case| check(case, &program)) {
        let (has_built, verdicts) = result?;
        plain_failures += usize::from(!has_built);
        for (mode, verdict) in Mode::ALL.into_iter().zip(verdicts) {
            *tally.entry(mode).or_default().entry(verdict).or_default() += 1;
        }
    }
    println!("{} builds, of which {plain_failures} fail without `wrap` too", cases.len());
    tally.iter().for_each(|(mode, verdicts)| println!("  {mode:?}: {verdicts:?}"));
    ensure!(tally.values().all(|verdicts| !verdicts.contains_key(&Verdict::Different)), "some builds differ");
    Ok(())
}

fn cases_for(clang: &Path) -> Vec<Case> {
    let targets = TARGETS.map(|target| format!("--target={target}"));
    let variables: [(&str, Vec<&str>); 4] = [
        ("$TARGET", targets.iter().map(String::as_str).collect()),
        ("$LEVEL", vec!["-O0", "-O2"]),
        ("$LTO", vec!["-flto", "-flto=thin"]),
        // The clang of conda-forge does not look for the system's libraries by itself.
        ("$HOST", vec!["--target=x86_64-linux-gnu --sysroot=/ --gcc-toolchain=/usr"]),
    ];
    let mut cases = Vec::new();
    for line in
        include_str!("../../wrapped/cases.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let refusal = line.strip_prefix("refused ").and_then(|rest| rest.split_once(": "));
        let mut lines = vec![refusal.map_or(line, |(_, line)| line).to_owned()];
        for (name, values) in variables.iter().filter(|(name, _)| line.contains(name)) {
            lines = lines.iter().flat_map(|line| values.iter().map(|value| line.replace(name, value))).collect();
        }
        cases.extend(lines.into_iter().map(|line| Case { clang: clang.into(), line, refusal: refusal.map(|it| it.0) }));
    }
    cases
}

/// Whether the plain build succeeds, and the verdict for each mode.
fn check(case: &Case, program: &Path) -> Result<(bool, Vec<Verdict>)> {
    // Each build has the same folder, since debug info names it.
    let folder = tempfile::tempdir()?;
    let sources = workspace_root().join("xtask/wrapped");
    let marker = folder.path().join(format!("{MARK}.ll"));
    std::fs::write(&marker, format!("@{MARK} = available_externally constant i8 0"))?;
    let build =
        |compiler: &str, steps: &str| Outcome::of(&case.line, compiler, steps, &sources, &folder.path().join("build"));
    let clang = case.clang.display();
    let plain = build(&clang.to_string(), "")?;

    let mut verdicts = Vec::new();
    for mode in Mode::ALL {
        let steps =
            if mode.is_marked() { format!("import --from {} -g {MARK}", marker.display()) } else { String::new() };
        let wrapped = build(&format!("{} wrap {} -- {clang}", program.display(), mode.flag()), &steps)?;
        let is_refused = mode.is_marked() && case.refusal.is_some_and(|word| wrapped.is_refusal_of(word));
        let mut difference = plain.difference(&wrapped);
        let verdict = if difference.is_none() {
            Verdict::Same
        } else if is_refused {
            Verdict::Refused
        } else if plain.has_crashed() && !wrapped.has_succeeded() {
            Verdict::BothCrash
        } else {
            if mode.is_marked() {
                difference = plain.digested(&case.clang)?.difference(&wrapped.digested(&case.clang)?);
            }
            if difference.is_none() { Verdict::SameDigest } else { Verdict::Different }
        };
        if let Some(difference) = difference.filter(|_| verdict == Verdict::Different) {
            eprintln!(
                "{mode:?}, {}: {}\n  {difference}",
                case.clang.file_name().unwrap_or_default().display(),
                case.line
            );
        }
        verdicts.push(verdict);
    }
    Ok((plain.has_succeeded(), verdicts))
}
