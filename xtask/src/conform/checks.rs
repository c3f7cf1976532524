//! The questions that are asked about one file.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;
use std::{fmt, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};
use xshell::Shell;

use super::find_files;
use super::judge::Judge;
use super::linked::{self, Tolerated};
use super::process::{Program, first_line};

/// How many parts `split` is asked for.
const PART_COUNT: usize = 8;

/// Each is described by its subcommand. `Valid` and `Runs` hold a command of the program, with its flags.
#[derive(PartialEq)]
pub enum Check {
    Text,
    Bitcode,
    Valid(Vec<String>),
    Runs(Vec<String>),
    SplitValid,
    SplitRuns,
    Links,
    Accepts,
    Rejects,
}

impl Check {
    pub fn command(&self) -> Option<&[String]> {
        match self {
            Self::Valid(command) | Self::Runs(command) => Some(command),
            Self::Text
            | Self::Bitcode
            | Self::SplitValid
            | Self::SplitRuns
            | Self::Links
            | Self::Accepts
            | Self::Rejects => None,
        }
    }
}

impl fmt::Display for Check {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text => write!(formatter, "text"),
            Self::Bitcode => write!(formatter, "bitcode"),
            Self::Valid(command) => write!(formatter, "valid {}", command.join(" ")),
            Self::Runs(command) => write!(formatter, "runs {}", command.join(" ")),
            Self::SplitValid => write!(formatter, "split-valid"),
            Self::SplitRuns => write!(formatter, "split-runs"),
            Self::Links => write!(formatter, "links"),
            Self::Accepts => write!(formatter, "accepts"),
            Self::Rejects => write!(formatter, "rejects"),
        }
    }
}

/// What a check that passed found of the module.
#[derive(PartialEq)]
pub enum Effect {
    Unchanged,
    Changed,
    /// It links as with LLVM, but for these.
    Linked(BTreeSet<Tolerated>),
}

/// A file, and what its checks share.
pub struct Subject<'a> {
    pub path: &'a Path,
    program: &'a Program,
    judge: &'a Judge,
    /// The file as the judge prints it, or why the judge does not.
    normal_text: OnceLock<Result<Vec<u8>>>,
}

impl<'a> Subject<'a> {
    pub fn new(path: &'a Path, program: &'a Program, judge: &'a Judge) -> Self {
        Self { path, program, judge, normal_text: OnceLock::new() }
    }

    pub fn check(&self, check: &Check) -> Result<Effect> {
        match check {
            Check::Text => self.check_text()?,
            Check::Bitcode => self.check_bitcode()?,
            Check::Valid(command) => return self.check_valid(command),
            Check::Runs(command) => return self.check_runs(command),
            Check::SplitValid => _ = self.split()?,
            Check::SplitRuns => self.expect_to_run(&self.split()?)?,
            Check::Links => return linked::check(self.program, self.normal_text()?).map(Effect::Linked),
            Check::Accepts => _ = self.program.stdout(&["verify"], &self.source()?)?,
            Check::Rejects => self.check_rejects()?,
        }
        Ok(Effect::Unchanged)
    }

    fn source(&self) -> Result<Vec<u8>> {
        fs::read(self.path).context("cannot read it")
    }

    fn normal_text(&self) -> Result<&[u8]> {
        let text = self.normal_text.get_or_init(|| self.judge.print(&self.source()?));
        text.as_deref().map_err(|error| anyhow!("of the input, {error:#}"))
    }

    fn check_text(&self) -> Result<()> {
        let normal = self.normal_text()?;
        let printed = self.program.stdout(&["print"], &self.source()?)?;
        expect_same(normal, &self.judge.print(&printed)?).context("the meaning changed")?;
        expect_same(normal, &self.program.stdout(&["print"], normal)?).context("LLVM's own text changed")
    }

    /// The result of a command as the judge prints it.
    fn transform(&self, command: &[String]) -> Result<(Vec<u8>, Effect)> {
        let normal = self.normal_text()?;
        let result = self.judge.print(&self.program.stdout(command, normal)?)?;
        let effect = if expect_same(normal, &result).is_ok() { Effect::Unchanged } else { Effect::Changed };
        Ok((result, effect))
    }

    fn check_valid(&self, command: &[String]) -> Result<Effect> {
        match self.transform(command) {
            Ok((_, effect)) => Ok(effect),
            // The one refusal that is right. After `opt -strip-debug`, LLVM's back end crashes on such a module.
            Err(error)
                if error.to_string().contains("relocatable accesses for BPF")
                    && String::from_utf8_lossy(self.normal_text()?).contains("!llvm.preserve.access.index") =>
            {
                Ok(Effect::Unchanged)
            }
            Err(error) => Err(error),
        }
    }

    fn check_runs(&self, command: &[String]) -> Result<Effect> {
        let (result, effect) = self.transform(command)?;
        self.expect_to_run(&[result])?;
        Ok(effect)
    }

    /// The parts that `split` writes, once the judge has accepted each.
    fn split(&self) -> Result<Vec<Vec<u8>>> {
        let whole = self.normal_text()?;
        let folder = Shell::new()?.create_temp_dir()?;
        let count = PART_COUNT.to_string();
        let args = ["split".as_ref(), "--parts".as_ref(), count.as_ref(), "-o".as_ref(), folder.path().as_os_str()];
        self.program.stdout(&args, whole)?;
        let parts = find_files(folder.path(), &["ll"])?.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
        ensure!(parts.len() == PART_COUNT, "there are {} parts, not {PART_COUNT}", parts.len());
        for (index, part) in parts.iter().enumerate() {
            // A small module leaves many parts empty, and those are alike.
            if !parts[..index].contains(part) {
                self.judge.print(part).with_context(|| format!("of part {index}"))?;
            }
        }
        let functions = |text: &[u8]| text.split(|&byte| byte == b'\n').filter(|it| it.starts_with(b"define ")).count();
        let kept: usize = parts.iter().map(|part| functions(part)).sum();
        ensure!(kept >= functions(whole), "a function is in no part");
        Ok(parts)
    }

    /// Builds the modules into one program, which must do what the file did.
    fn expect_to_run(&self, modules: &[Vec<u8>]) -> Result<()> {
        let expected_path = self.path.with_extension("out");
        let expected = if expected_path.exists() { Some(fs::read(expected_path)?) } else { None };
        let has_tokens = modules.iter().any(|module| String::from_utf8_lossy(module).contains("convergencectrl"));
        let levels: &[&str] = if has_tokens {
            // LLVM's back end at -O0 cannot take a token that crosses blocks.
            &["-O2"]
        } else if expected.is_some() {
            // A whole program takes too long to optimise.
            &["-O0"]
        } else {
            // Wrong flags and alias scopes show only once optimised.
            &["-O0", "-O2"]
        };
        for level in levels {
            let printed = self.judge.build_and_run(modules, level)?;
            ensure!(expected.as_ref().is_none_or(|expected| *expected == printed), "it prints something else");
        }
        Ok(())
    }

    fn is_bitcode(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "bc")
    }

    fn check_bitcode(&self) -> Result<()> {
        let bitcode = if self.is_bitcode() { self.source()? } else { self.judge.assemble(self.normal_text()?)? };
        let expected = self.fixed_point(&bitcode)?;
        let text = self.program.stdout(&["print", "--emit", "ll"], &bitcode)?;
        expect_same(&expected, &self.fixed_point(&text)?).context("bitcode is misread")?;
        for (form, input) in [("bitcode", &bitcode), ("text", &expected)] {
            let written = self.program.stdout(&["print", "--emit", "bc"], input)?;
            let has_magic = written.starts_with(b"BC\xc0\xde") || written.starts_with(b"\xde\xc0\x17\x0b");
            ensure!(has_magic, "from {form}, the output is not bitcode");
            expect_same(&expected, &self.fixed_point(&written)?)
                .with_context(|| format!("from {form}, bitcode is miswritten"))?;
        }
        Ok(())
    }

    /// The judge's text of a module, with no trace of whether the module came as text or as bitcode.
    fn fixed_point(&self, module: &[u8]) -> Result<Vec<u8>> {
        let mut text = self.judge.print(module)?;
        if self.is_bitcode() && matches!(self.judge, Judge::Llvm22) {
            // LLVM upgrades an old data layout only in bitcode, and declares upgraded intrinsics in no fixed order.
            let upgraded = self.judge.print(&self.judge.assemble(&text)?)?;
            let declares_intrinsic = |line: &str| line.starts_with("declare ") && line.contains("@llvm.");
            let upgraded = String::from_utf8_lossy(&upgraded);
            text = upgraded.split_inclusive('\n').filter(|line| !declares_intrinsic(line)).collect::<String>().into();
        }
        // A second reading puts the kinds of metadata in one order.
        self.judge.print(&text)
    }

    fn check_rejects(&self) -> Result<()> {
        let output = self.program.run(&["verify"], &self.source()?)?;
        ensure!(!output.status.success(), "accepted");
        ensure!(!output.stderr.is_empty(), "refused with no message");
        Ok(())
    }
}

/// Fails at the first line of IR in which two texts differ.
fn expect_same(expected: &[u8], found: &[u8]) -> Result<()> {
    let expected = String::from_utf8_lossy(expected);
    let found = String::from_utf8_lossy(found);
    let mut expected_lines = significant_lines(&expected);
    let mut found_lines = significant_lines(&found);
    loop {
        match (expected_lines.next(), found_lines.next()) {
            (None, None) => return Ok(()),
            (expected, found) if expected == found => {}
            (expected, found) => {
                let show = |line: Option<&str>| first_line(line.unwrap_or("(the end)"));
                bail!("\n    expected {}\n    found    {}", show(expected), show(found));
            }
        }
    }
}

/// The lines without LLVM's comments, and without the entries of an LTO summary, which are no part of the module.
fn significant_lines(text: &str) -> impl Iterator<Item = &str> {
    let is_significant = |line: &&str| {
        let code = line.trim_start();
        !code.is_empty() && !code.starts_with(';') && !line.starts_with('^')
    };
    text.split('\n').filter(is_significant).map(|line| {
        let label = line.split_once(" ; preds = ").map(|(label, _)| label);
        label.or_else(|| line.strip_suffix(" ; No predecessors!")).map_or(line, str::trim_end)
    })
}
