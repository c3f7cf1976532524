//! The sets of files on which the checks run, and how much of each a run covers.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use xshell::{Shell, cmd};

use super::checks::Check;
use super::judge::Judge;
use super::runner::{Batch, Runner};
use super::suite::Suite;
use super::{every_nth, find_files, find_or_build, libraries, older};
use crate::{corpus, workspace_root};

#[derive(clap::Args)]
pub struct Options {
    /// The parts to run; all of them by default
    #[arg(value_name = "PART")]
    parts: Vec<Part>,
    /// The files of the part `suite`: a folder, or a .tar.xz, that has `valid` and `invalid`
    #[arg(long, value_name = "PATH")]
    suite: Option<PathBuf>,
    /// The folder for `cargo xtask corpus`, which builds the programs that are not there [default: target/real]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Part {
    /// Real programs from older compilers and from `-flto` objects, a unit at a time
    Older,
    /// The self-checking programs of tests/cases
    Cases,
    /// The real programs of `cargo xtask corpus`
    Programs,
    /// LLVM's regression files, which are no part of this project: see `--suite`
    Suite,
    /// Real programs from other releases of clang, each of which is the judge
    Releases,
    /// The bitcode of Debian's device libraries, and of the Rust toolchain
    Libraries,
}

/// How much of each part a run covers.
pub struct Extent {
    /// Every Nth file of the suite and of the libraries is checked.
    pub file_stride: usize,
    /// Every Nth case is built and run.
    case_stride: usize,
    /// The programs of `Programs`; with none, all of the corpus.
    programs: &'static [&'static str],
    pub older_compilers: &'static [u32],
    pub older_programs: &'static [older::Sources],
    /// The releases that judge every check of `Releases`.
    releases: &'static [u32],
    /// The releases that judge only bitcode.
    bitcode_releases: &'static [u32],
    /// The programs that each release compiles.
    release_programs: &'static [&'static str],
    pub library_packages: &'static [&'static str],
    /// The commands that a sample checks in chains, to save building the result of each.
    chained: &'static [&'static str],
}

pub const SAMPLE: Extent = Extent {
    file_stride: 53,
    case_stride: 7,
    programs: &["lua-O2-g"],
    older_compilers: &[14],
    older_programs: &[older::Sources::Lua],
    releases: &[23],
    bitcode_releases: &[],
    release_programs: &["json-O2-g"],
    library_packages: &["rocm-device-libs"],
    chained: &[
        "run --passes 'mem2reg; simplify; cse; dce; lower-switch; reg2mem; internalize'",
        "run --passes 'sroa; unroll --full --max-trips 16; unroll --count 2; outline --loops'",
    ],
};

pub const WHOLE: Extent = Extent {
    file_stride: 1,
    case_stride: 1,
    programs: &[],
    older_compilers: &[14, 15, 16, 19],
    older_programs: &[older::Sources::Lua, older::Sources::Json],
    releases: &[23, 21, 20, 18, 17],
    bitcode_releases: &[15, 19],
    release_programs: &["json-O0", "json-O2-g", "sqlite-O0", "sqlite-O2-g"],
    library_packages: &["rocm-device-libs", "libclc-14", "libclc-16", "libclc-22"],
    chained: &[
        "outline --loops",
        "unroll --count 3",
        "unroll --full",
        "sroa",
        "mem2reg",
        "simplify",
        "cse",
        "dce",
        "reg2mem",
        "lower-switch",
        "strip-debug",
        "strip-debug --keep-lines",
        "internalize",
    ],
};

impl Extent {
    /// The transforms that every part checks.
    pub fn commands(&self) -> Vec<&'static str> {
        [COMMANDS, self.chained].concat()
    }
}

/// Each transform that is not chained, with the flags that make it do the most.
const COMMANDS: &[&str] = &[
    "duplicate --redirect",
    "specialize --auto",
    "peel",
    "extract",
    "undo-byval",
    "add-arg --name ctx --type i64 --value 7 --thread",
    "inline --ignore-noinline",
    "link",
];

/// The transforms that have optional flags above, without them; and `multiversion`, which needs the host's target.
const PLAIN_COMMANDS: &[&str] =
    &["duplicate", "add-arg --name ctx --type i64 --value 7", "inline", "multiversion --features +avx2"];

/// This program takes too long to build after each command, so LLVM only reads the results.
const LARGEST_PROGRAM: &str = "regex-O0-g";

/// A check of one kind for each command.
pub fn for_commands(kind: fn(Vec<String>) -> Check, commands: &[&str]) -> Vec<Check> {
    commands.iter().map(|command| kind(shlex::split(command).expect("its quotes are balanced"))).collect()
}

/// The path of a release's clang, which is installed if Debian lacks it.
pub fn clang_of_release(release: u32) -> Result<PathBuf> {
    let shell = Shell::new()?;
    let script = workspace_root().join(".ci/clang");
    Ok(cmd!(shell, "{script}").arg(release.to_string()).read()?.into())
}

pub fn run(options: &Options, extent: &Extent, program: Option<&Path>) -> Result<()> {
    let parts = if options.parts.is_empty() { Part::value_variants() } else { &options.parts };
    // Before anything is built, so that a wrong path costs no time.
    let suite = match (&options.suite, parts.contains(&Part::Suite)) {
        (Some(path), true) => Some(Suite::open(path)?),
        (None, true) => bail!("the part `suite` needs --suite PATH; or name the other parts"),
        (Some(_), false) => bail!("--suite is given, but `suite` is not among the parts"),
        (None, false) => None,
    };
    let corpus = std::path::absolute(options.corpus.clone().unwrap_or_else(|| workspace_root().join("target/real")))?;
    let mut runner = Runner::new(find_or_build(program)?);
    for part in parts {
        let result = match part {
            Part::Older => older::check(&runner.program, extent, &corpus),
            Part::Cases => check_cases(&mut runner, extent),
            Part::Programs => check_programs(&mut runner, extent, &corpus),
            Part::Suite => suite.as_ref().expect("it was opened above").check(&mut runner, extent),
            Part::Releases => check_releases(&mut runner, extent, &corpus),
            Part::Libraries => libraries::check(&mut runner, extent),
        };
        if let Err(error) = result {
            runner.fail(format!("{part:?}: {error:#}"));
        }
    }
    runner.finish()
}

fn check_cases(runner: &mut Runner, extent: &Extent) -> Result<()> {
    let cases = find_files(&workspace_root().join("tests/cases"), &["ll"])?;
    let built = every_nth(&cases, extent.case_stride);
    runner.run(&Batch::new("cases", cases), &[Check::Text, Check::Bitcode])?;
    let mut checks = for_commands(Check::Runs, &[&extent.commands(), PLAIN_COMMANDS].concat());
    checks.push(Check::SplitRuns);
    runner.run(&Batch::new("cases", built), &checks)
}

fn check_programs(runner: &mut Runner, extent: &Extent, corpus: &Path) -> Result<()> {
    let names = if extent.programs.is_empty() { &corpus::names()[..] } else { extent.programs };
    corpus::build(corpus, names)?;
    for &name in names {
        let kind = if name == LARGEST_PROGRAM { Check::Valid } else { Check::Runs };
        let mut checks = vec![Check::SplitRuns, Check::Bitcode, Check::Text];
        checks.extend(for_commands(kind, &[&extent.commands(), PLAIN_COMMANDS].concat()));
        runner.run(&Batch::new(name, vec![corpus.join(name).with_extension("ll")]), &checks)?;
    }
    Ok(())
}

fn check_releases(runner: &mut Runner, extent: &Extent, corpus: &Path) -> Result<()> {
    corpus::build(corpus, extent.release_programs)?;
    let mut checks = vec![Check::Bitcode, Check::Text];
    checks.extend(for_commands(Check::Runs, &extent.commands()));
    for &release in extent.releases {
        runner.run(&compile_with_release(release, extent.release_programs, corpus)?, &checks)?;
    }
    for &release in extent.bitcode_releases {
        runner.run(&compile_with_release(release, extent.release_programs, corpus)?, &[Check::Bitcode])?;
    }
    Ok(())
}

/// The programs as the clang of a release compiles them, with that clang as the judge. They are kept in the corpus.
fn compile_with_release(release: u32, names: &[&str], corpus: &Path) -> Result<Batch> {
    let shell = Shell::new()?;
    shell.change_dir(workspace_root());
    let clang = clang_of_release(release)?;
    let folder = shell.create_dir(corpus.join(format!("clang-{release}")))?;
    let mut files = Vec::new();
    for name in names {
        let module = folder.join(name).with_extension("ll");
        if !module.exists() {
            let source = if name.starts_with("json-") { "json_main.cpp" } else { "sqlite_main.c" };
            let flags = if name.ends_with("-O0") { "-O0 -Xclang -disable-O0-optnone" } else { "-O2 -g" }.split(' ');
            // A clang from conda-forge does not look for the system's headers by itself.
            let host = ["--target=x86_64-linux-gnu", "--sysroot=/", "--gcc-toolchain=/usr"];
            let include = corpus::sqlite_sources(corpus);
            cmd!(shell, "{clang} -w {host...} -S -emit-llvm {flags...} -I{include} xtask/corpus/{source} -o {module}")
                .quiet()
                .run()
                .with_context(|| format!("clang {release} cannot compile {name}"))?;
        }
        // An empty file is a valid module, and would pass every check but `runs`.
        ensure!(fs::metadata(&module)?.len() > 0, "{} is empty", module.display());
        shell.copy_file(corpus.join(name).with_extension("out"), &folder)?;
        files.push(module);
    }
    Ok(Batch { judge: Judge::Clang(clang), ..Batch::new(&format!("clang {release}"), files) })
}
