//! `-f NAME` and `--match GLOB`, which pick the functions that a command takes.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fmt::Display;

use anyhow::{Result, bail};
use ir_core::{FunctionId, GlobalId, GlobalKind, Module};
use wildmatch::WildMatch;

use crate::cli::bad_usage;
use crate::cli::names::{find, find_function, spellings};
use crate::cli::summary::{Subject, Summary, counted};
use crate::error::CloneError;

#[derive(clap::Args)]
pub struct FunctionFilter {
    /// A function to take, by its symbol or its demangled name; may be repeated [default: every one that can be taken safely]
    #[arg(short = 'f', long = "function", value_name = "NAME")]
    pub names: Vec<OsString>,
    /// Take the definitions whose symbol or demangled name fits, with `*` and `?`; may be repeated, and may fit none
    #[arg(long = "match", value_name = "GLOB", conflicts_with = "names", value_parser = glob)]
    globs: Vec<WildMatch>,
}

/// [`FunctionFilter`] and `-g`, for a command that takes variables too.
#[derive(clap::Args)]
pub struct GlobalFilter {
    #[command(flatten)]
    functions: FunctionFilter,
    /// A variable to take, or an alias or an ifunc, by its symbol or its demangled name; may be repeated
    #[arg(short = 'g', long = "global", value_name = "NAME", conflicts_with = "globs")]
    others: Vec<OsString>,
}

impl GlobalFilter {
    pub fn names(&self) -> Vec<OsString> {
        [&self.functions.names[..], &self.others].concat()
    }

    pub fn are_named(&self) -> bool {
        self.functions.are_named() || !self.others.is_empty()
    }

    pub fn takes_all(&self) -> bool {
        self.functions.takes_all() && self.others.is_empty()
    }

    /// The globals that were named, each once; with none named, every function that is defined and matches.
    pub fn globals(&self, module: &Module) -> Result<Vec<GlobalId>> {
        let has_functions = self.functions.are_named() || self.others.is_empty();
        let functions = if has_functions { self.functions.functions(module)? } else { Vec::new() };
        let others =
            self.others.iter().map(|name| find(module, name, "variable", |it| it.kind() != GlobalKind::Function));
        unique(functions.into_iter().map(|id| Ok(id.global())).chain(others))
    }
}

/// "2 functions", or "2 functions, 1 variable".
pub fn counted_by_kind(module: &Module, globals: &[GlobalId]) -> String {
    let count = |kind| globals.iter().filter(|&&global| module.global(global).kind() == kind).count();
    let [functions, variables] = [GlobalKind::Function, GlobalKind::Variable].map(count);
    let counts =
        [(functions, "function"), (variables, "variable"), (globals.len() - functions - variables, "other global")];
    let shown = counts.into_iter().filter(|&(count, noun)| count > 0 || globals.is_empty() && noun == "function");
    shown.map(|(count, noun)| counted(count, noun)).collect::<Vec<_>>().join(", ")
}

/// The first occurrence of each id, or the first error.
fn unique<T: Copy + Eq + std::hash::Hash>(ids: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut seen = HashSet::new();
    ids.filter(|id| id.as_ref().map_or(true, |&id| seen.insert(id))).collect()
}

pub fn glob(text: &str) -> Result<WildMatch> {
    Ok(WildMatch::new(text.strip_prefix('@').unwrap_or(text)))
}

/// Whether a symbol, or its name in the source, fits one of these globs.
pub fn fits_any(globs: &[WildMatch], name: &[u8]) -> bool {
    !globs.is_empty() && spellings(name).any(|known| globs.iter().any(|glob| glob.matches(&known)))
}

impl FunctionFilter {
    /// Whether the user named functions, so that one that cannot be taken is a refusal.
    pub fn are_named(&self) -> bool {
        !self.names.is_empty()
    }

    /// Whether there is neither `-f` nor `--match`.
    pub fn takes_all(&self) -> bool {
        self.names.is_empty() && self.globs.is_empty()
    }

    /// Whether `--match` lets a global of this name through. With no `--match`, all pass.
    pub fn matches(&self, name: &[u8]) -> bool {
        self.globs.is_empty() || fits_any(&self.globs, name)
    }

    /// The functions that were named, each once; with none named, every definition that matches.
    pub fn functions(&self, module: &Module) -> Result<Vec<FunctionId>> {
        if !self.are_named() {
            let definitions = module.definitions().into_iter();
            return Ok(definitions.filter(|&id| self.matches(&module.global(id).name())).collect());
        }
        unique(self.names.iter().map(|name| find_function(module, name)))
    }

    /// Like [`functions`](Self::functions), but a declaration is an error. `verb` completes "cannot ... @f".
    pub fn definitions(&self, module: &Module, verb: &str) -> Result<Vec<FunctionId>> {
        let functions = self.functions(module)?;
        match functions.iter().map(|&id| module.global(id)).find(|global| global.is_declaration()) {
            Some(declared) => bail!("cannot {verb} {}: {}", Subject::from(declared.name()), CloneError::Declaration),
            None => Ok(functions),
        }
    }

    /// Refuses `--as` with several `-f`.
    pub fn check_new_name(&self, new_name: Option<&OsString>) -> Result<()> {
        if new_name.is_some() && self.names.len() > 1 {
            return Err(bad_usage("`--as` names one copy, so it takes one `-f`"));
        }
        Ok(())
    }

    /// Reports a function that cannot be transformed: as an error if `-f` named it, else as a line in the summary.
    pub fn refuse(&self, summary: &mut Summary, what: impl Into<Subject>, reason: impl Display) -> Result<()> {
        summary.skip_or_fail(self.are_named(), what, reason)
    }

    /// Calls `take` on each function, and returns how many it took. `take` says what it did, if anything.
    pub fn each<D: Display, E: Display>(
        &self,
        module: &mut Module,
        summary: &mut Summary,
        mut take: impl FnMut(&mut Module, FunctionId) -> Result<Option<D>, E>,
    ) -> Result<usize> {
        let mut taken = 0;
        for function in self.functions(module)? {
            match take(module, function) {
                Ok(done) => {
                    taken += 1;
                    done.into_iter().for_each(|done| summary.did(module.global(function).name(), done));
                }
                Err(reason) => self.refuse(summary, module.global(function).name(), reason)?,
            }
        }
        Ok(taken)
    }
}
