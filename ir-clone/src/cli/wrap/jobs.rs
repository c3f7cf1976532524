//! What clang's driver would run, as `clang -###` prints it.

use std::ffi::{OsStr, OsString};
use std::io::IsTerminal;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::cli::wrap::process;

/// The actions of the compiler proper that turn source into code or IR.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// Only clang's driver prints this.
const BANNER: &str = "\nInstalledDir: ";

/// One run of the compiler proper, the assembler, the linker or another tool.
#[derive(Clone)]
pub struct ClangJob {
    pub program: OsString,
    pub args: Vec<OsString>,
}

impl ClangJob {
    pub fn has(&self, flag: &str) -> bool {
        self.args.iter().any(|arg| arg == flag)
    }

    pub fn has_prefix(&self, start: &str) -> bool {
        self.args.iter().any(|arg| arg.as_encoded_bytes().starts_with(start.as_bytes()))
    }

    /// Whether the program is clang itself, which prints its own errors.
    pub fn is_clang(&self) -> bool {
        self.args.first().is_some_and(|mode| mode == "-cc1" || mode == "-cc1as")
    }

    /// The action by which it makes code or IR of a translation unit. A ThinLTO back end has none: its IR was transformed before.
    pub fn code_action(&self) -> Option<&OsString> {
        let is_compiler = self.args.first().is_some_and(|mode| mode == "-cc1") && !self.has_prefix("-fthinlto-index=");
        self.args.iter().rfind(|&arg| is_compiler && CODE_ACTIONS.iter().any(|action| arg == action))
    }

    pub fn output(&self) -> Option<&OsString> {
        self.args.windows(2).rfind(|pair| pair[0] == "-o").map(|pair| &pair[1])
    }

    /// Whether it needs a file, which may be the value of a flag.
    pub fn reads(&self, file: &OsStr) -> bool {
        let names = |arg: &OsString| {
            let prefix = arg.as_encoded_bytes().strip_suffix(file.as_encoded_bytes());
            prefix.is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(b"="))
        };
        self.args.windows(2).any(|pair| pair[0] != "-o" && names(&pair[1]))
    }

    /// Where `-x LANGUAGE FILE` starts, for the compiler proper.
    fn input_index(&self) -> Result<usize> {
        self.args.windows(3).rposition(|three| three[0] == "-x").context("clang's driver names no input for a job")
    }

    pub fn input(&self) -> Result<&OsString> {
        Ok(&self.args[self.input_index()? + 2])
    }

    /// The same compilation, up to bitcode in `file`.
    pub fn front_end_job(&self, file: &Path) -> Self {
        let mut job = self.without("-o", 1);
        // The back-end job would add these a second time.
        job.args.retain(|arg| !arg.as_encoded_bytes().starts_with(b"-fembed-offload-object="));
        job.args.retain(|arg| CODE_ACTIONS.iter().all(|action| arg != action));
        job.args.splice(1..1, ["-emit-llvm-bc".into(), "-o".into(), file.into()]);
        job
    }

    /// The rest of the compilation, from bitcode. It reads standard input, as a file's name would show in the result.
    pub fn back_end_job(&self) -> Result<Self> {
        // The front-end job has done what these ask for.
        let mut job = self.without("-serialize-diagnostic-file", 1).without("-mlink-bitcode-file", 1);
        job = job.without("-mlink-builtin-bitcode", 1).without("-v", 0);
        let index = job.input_index()?;
        // It has also warned of unknown options, and may have made the triple more exact.
        let input = ["-Wno-unknown-warning-option", "-Wno-override-module", "-x", "ir", "-"];
        job.args.splice(index..index + 3, input.map(OsString::from));
        Ok(job)
    }

    /// Without each `flag` and the values after it.
    pub fn without(&self, flag: &str, values: usize) -> Self {
        let (mut args, mut rest) = (Vec::new(), self.args.iter());
        while let Some(arg) = rest.next() {
            if arg == flag { rest.by_ref().take(values).for_each(drop) } else { args.push(arg.clone()) }
        }
        Self { program: self.program.clone(), args }
    }
}

/// The output of `clang -###`.
pub struct DriverOutput {
    pub jobs: Vec<ClangJob>,
    /// What the driver itself would have printed.
    pub messages: Vec<u8>,
    pub has_failed: bool,
}

impl DriverOutput {
    /// Asks the driver. The files between the jobs get names in `scratch`.
    pub fn of(clang: &OsStr, args: &[OsString], scratch: &Path) -> Result<Self> {
        let mut driver = Command::new(clang);
        // The driver sees a pipe here. The user's own flag comes later, and so wins.
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != "dumb");
        let has_color = std::io::stderr().is_terminal() && is_set("TERM") && !is_set("NO_COLOR");
        driver.arg("-###").args(has_color.then_some("-fcolor-diagnostics")).args(args).env("TMPDIR", scratch);
        let answer = process::output(&mut driver)?;

        let has = |line: &[u8], word: &str| line.windows(word.len()).any(|part| part == word.as_bytes());
        let (mut jobs, mut others) = (Vec::new(), Vec::new());
        let mut lines = answer.stderr.split_inclusive(|&byte| byte == b'\n');
        while let Some(line) = lines.next() {
            if !line.starts_with(b" \"") {
                others.push(line);
                continue;
            }
            // An argument may have line breaks, and then its quote is still open.
            let mut text = line.to_vec();
            let words = loop {
                match shlex::bytes::split(text.trim_ascii()) {
                    Some(words) => break words,
                    None => text.extend(lines.next().context("clang's driver printed a job that does not end")?),
                }
            };
            let mut words = words.into_iter().map(process::os_string);
            jobs.extend(words.next().map(|program| ClangJob { program, args: words.collect() }));
        }
        let has_banner = has(&answer.stderr, BANNER);
        // `--version` and an error in a response file come before the banner, so ask again without them.
        ensure!(
            has_banner || has(&process::output(Command::new(clang).arg("-###"))?.stderr, BANNER),
            "{} is neither clang nor cargo, so the passes cannot run on what it compiles",
            clang.display()
        );
        // Before clang 17, the status is 0 after an error too.
        let has_failed =
            !answer.status.success() || others.iter().any(|line| has(line, "error: ") && !has(line, "warning: "));
        let is_verbose = jobs.iter().any(|job| job.is_clang() && job.has("-v"));
        if has_banner && !is_verbose {
            others.retain(|line| ["error: ", "warning: ", "note: ", "remark: "].iter().any(|kind| has(line, kind)));
        }
        Ok(Self { jobs, messages: others.concat(), has_failed })
    }
}
