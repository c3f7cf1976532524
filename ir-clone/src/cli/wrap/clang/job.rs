//! One run of the compiler proper, the assembler, the linker or another tool.

use std::ffi::{OsStr, OsString};
use std::process::ExitStatus;

use anyhow::{Context, Result};

use crate::cli::wrap::process;

pub const NO_PASSES: &str = "-disable-llvm-passes";

/// The actions of the compiler proper that turn source into code or IR.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

/// The flags whose value is the next argument, and may look like a flag, as in `-target-feature -v`.
const FLAGS_WITH_ANY_VALUE: [&str; 14] = [
    "-D",
    "-I",
    "-MT",
    "-U",
    "-Xanalyzer",
    "-Xassembler",
    "-Xclang",
    "-Xlinker",
    "-Xpreprocessor",
    "-main-file-name",
    "-mllvm",
    "-o",
    "-target-feature",
    "-x",
];

/// A program and its arguments.
#[derive(Clone, Default)]
pub struct ClangJob {
    pub program: OsString,
    pub args: Vec<OsString>,
    /// Whether the driver would run it in its own process.
    pub is_in_process: bool,
}

impl ClangJob {
    /// The arguments that are not such values, with their indices.
    fn flags(&self) -> impl Iterator<Item = (usize, &OsStr)> {
        let mut is_value = false;
        self.args.iter().map(OsString::as_os_str).enumerate().filter(move |&(_, arg)| {
            let is_flag = !is_value;
            let takes_value = FLAGS_WITH_ANY_VALUE.iter().any(|flag| arg == *flag);
            is_value = is_flag && (takes_value || arg.as_encoded_bytes().starts_with(b"-plugin-arg-"));
            is_flag
        })
    }

    pub fn has(&self, flag: &str) -> bool {
        self.flags().any(|(_, arg)| arg == flag)
    }

    pub fn has_prefix(&self, start: &str) -> bool {
        self.joined_values(start).next().is_some()
    }

    /// What follows `start` in each flag that begins with it.
    pub fn joined_values(&self, start: &str) -> impl Iterator<Item = OsString> {
        let rests = self.flags().filter_map(move |(_, arg)| arg.as_encoded_bytes().strip_prefix(start.as_bytes()));
        rests.map(|rest| process::os_string(rest.to_vec()))
    }

    /// The argument after each `flag`.
    pub fn values<'a>(&'a self, flag: &str) -> impl Iterator<Item = &'a OsStr> {
        self.flags().filter(move |&(_, arg)| arg == flag).filter_map(|(index, _)| Some(&**self.args.get(index + 1)?))
    }

    /// The argument after the last `flag`.
    pub fn value(&self, flag: &str) -> Option<&OsStr> {
        self.values(flag).last()
    }

    /// Whether the program is clang itself, which prints its own errors.
    pub fn is_clang(&self) -> bool {
        self.args.first().is_some_and(|mode| mode == "-cc1" || mode == "-cc1as")
    }

    /// Whether clang itself has ended otherwise than with success or with errors.
    pub fn has_crashed(&self, status: ExitStatus) -> bool {
        self.is_clang() && !matches!(status.code(), Some(0 | 1))
    }

    /// The action by which it makes code or IR of a translation unit. A ThinLTO back end has none: its IR was transformed before.
    pub fn code_action(&self) -> Option<&'static str> {
        if self.args.first()? != "-cc1" || self.has_prefix("-fthinlto-index=") {
            return None;
        }
        self.flags().filter_map(|(_, arg)| CODE_ACTIONS.into_iter().find(|&action| arg == action)).last()
    }

    /// Its output, unless that is standard output.
    pub fn output_file(&self) -> Option<&OsStr> {
        self.value("-o").filter(|&file| file != "-")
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
    pub fn input_index(&self) -> Result<usize> {
        let starts = self.flags().filter(|&(index, arg)| arg == "-x" && index + 2 < self.args.len());
        starts.last().map(|(index, _)| index).context("clang's driver names no input for a job")
    }

    pub fn input(&self) -> Result<&OsStr> {
        Ok(&self.args[self.input_index()? + 2])
    }

    /// Adds flags after the others, so that they win.
    pub fn with(mut self, flags: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let index = self.input_index().unwrap_or(self.args.len());
        self.args.splice(index..index, flags.into_iter().map(Into::into));
        self
    }

    pub fn with_output(self, file: impl AsRef<OsStr>) -> Self {
        self.without("-o", 1).with(["-o".as_ref(), file.as_ref()])
    }

    pub fn with_action(self, action: &str) -> Self {
        self.without_where(|arg| CODE_ACTIONS.iter().any(|action| arg == *action), 0).with([action])
    }

    /// Without each `flag` and this many values after it.
    pub fn without(self, flag: &str, values: usize) -> Self {
        self.without_where(|arg| arg == flag, values)
    }

    pub fn without_prefix(self, start: &str) -> Self {
        self.without_where(|arg| arg.as_encoded_bytes().starts_with(start.as_bytes()), 0)
    }

    fn without_where(mut self, is_unwanted: impl Fn(&OsStr) -> bool, values: usize) -> Self {
        let starts: Vec<_> = self.flags().filter(|&(_, arg)| is_unwanted(arg)).map(|(index, _)| index).collect();
        for start in starts.into_iter().rev() {
            self.args.drain(start..self.args.len().min(start + 1 + values));
        }
        self
    }

    /// What the driver prints for it under `-v`.
    pub fn echo(&self) -> Vec<u8> {
        let mut line = Vec::from(if self.is_in_process { " (in-process)\n" } else { "" });
        for (index, word) in [&self.program].into_iter().chain(&self.args).enumerate() {
            let word = word.as_encoded_bytes();
            let is_quoted = index == 0 || word.iter().any(|byte| b" \"\\$".contains(byte));
            line.push(b' ');
            line.extend(is_quoted.then_some(b'"'));
            for &byte in word {
                line.extend(b"\"\\$".contains(&byte).then_some(b'\\'));
                line.push(byte);
            }
            line.extend(is_quoted.then_some(b'"'));
        }
        line.push(b'\n');
        line
    }
}
