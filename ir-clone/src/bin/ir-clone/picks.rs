//! `-f NAME`, and the summary of what a command did with the functions that it took.

use std::collections::{BTreeMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fmt::{self, Display};

use anyhow::{Result, anyhow, bail};
use ir_core::{FunctionId, Module};

/// The functions that a command is to take.
#[derive(clap::Args)]
pub struct Picks {
    /// A function to take, with or without its `@`; may be repeated [default: every one that can be taken safely]
    #[arg(short = 'f', long = "function", value_name = "NAME")]
    pub names: Vec<OsString>,
}

/// A name as the user typed it, less its sigil and the quotes that LLVM's text may have around it.
pub fn bare_name(name: &OsStr, sigil: u8) -> &[u8] {
    let name = name.as_encoded_bytes();
    let name = name.strip_prefix(&[sigil]).unwrap_or(name);
    name.strip_prefix(b"\"").and_then(|quoted| quoted.strip_suffix(b"\"")).unwrap_or(name)
}

/// The function that the user named, or an error that suggests near names.
pub fn find_function(module: &Module, typed: &OsStr) -> Result<FunctionId> {
    let name = bare_name(typed, b'@');
    if let Some(function) = module.find_function(name).or_else(|| module.find_function(typed.as_encoded_bytes())) {
        return Ok(function);
    }
    let wanted = String::from_utf8_lossy(name);
    if let Some(global) = module.find_global(name) {
        bail!("@{wanted} is no function, but a global {}", module.global(global).kind());
    }
    // A mangled name has the one in the source somewhere inside it.
    let likeness = |known: &str| {
        if known.contains(&*wanted) { 0.9 } else { strsim::normalized_damerau_levenshtein(known, &wanted) }
    };
    let names = module.functions().map(|function| function.name().to_string());
    let mut near: Vec<_> =
        names.map(|known| (likeness(&known), known)).filter(|(likeness, _)| *likeness >= 0.5).collect();
    near.sort_by(|left, right| right.0.total_cmp(&left.0).then(left.1.len().cmp(&right.1.len())));
    let near: Vec<_> = near.iter().take(3).map(|(_, known)| format!("@{known}")).collect();
    Err(match near.is_empty() {
        true => anyhow!("there is no function @{wanted}"),
        false => anyhow!("there is no function @{wanted}; did you mean {}?", near.join(" or ")),
    })
}

impl Picks {
    /// Whether the user named functions, so that one that cannot be taken is a refusal.
    pub fn are_named(&self) -> bool {
        !self.names.is_empty()
    }

    /// The functions that were named, each once; with none named, every definition.
    pub fn functions(&self, module: &Module) -> Result<Vec<FunctionId>> {
        if !self.are_named() {
            return Ok(module.definitions());
        }
        let mut functions = self.names.iter().map(|name| find_function(module, name)).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        functions.retain(|&function| seen.insert(function));
        Ok(functions)
    }

    /// Deals with a function that cannot be taken: an error if it was named, else a line in the summary.
    pub fn refuse(&self, summary: &mut Summary, name: impl Display, reason: impl Display) -> Result<()> {
        if self.are_named() {
            bail!("cannot {} @{name}: {reason}", summary.verb);
        }
        summary.skip(format!("@{name}"), reason);
        Ok(())
    }

    /// Calls `take` on each function, and returns how many it took.
    pub fn each<E: Display>(
        &self,
        module: &mut Module,
        summary: &mut Summary,
        mut take: impl FnMut(&mut Module, FunctionId) -> Result<(), E>,
    ) -> Result<usize> {
        let mut taken = 0;
        for function in self.functions(module)? {
            match take(module, function) {
                Ok(()) => taken += 1,
                Err(reason) => self.refuse(summary, module.function(function).name(), reason)?,
            }
        }
        Ok(taken)
    }
}

/// What a command did, and what it skipped and why.
pub struct Summary {
    verb: &'static str,
    done: String,
    skipped: BTreeMap<String, Vec<String>>,
}

impl Summary {
    /// `verb` completes "cannot ... @f".
    pub fn new(verb: &'static str) -> Self {
        Self { verb, done: String::new(), skipped: BTreeMap::new() }
    }

    pub fn skip(&mut self, what: impl Display, reason: impl Display) {
        self.skipped.entry(reason.to_string()).or_default().push(what.to_string());
    }

    /// Sets the first line, such as "duplicated 3 functions".
    pub fn done(self, done: String) -> Self {
        Self { done, ..self }
    }
}

impl Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Mangled names are long, so a list ends with the one that takes it past this many bytes.
        const WIDTH: usize = 60;
        formatter.write_str(&self.done)?;
        for (reason, skipped) in &self.skipped {
            let starts = skipped.iter().scan(0, |width, what| Some(std::mem::replace(width, *width + what.len())));
            let shown = starts.take_while(|&start| start < WIDTH).count();
            write!(formatter, "\nskipped {}", skipped[..shown].join(", "))?;
            if skipped.len() > shown {
                write!(formatter, " and {} more", skipped.len() - shown)?;
            }
            write!(formatter, ": {reason}")?;
        }
        Ok(())
    }
}

/// "1 call", "2 calls".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
