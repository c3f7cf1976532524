//! `-f NAME`, and the other names that users type.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;

use anyhow::{Result, anyhow, bail};
use clap::builder::{OsStringValueParser, TypedValueParser};
use ir_core::{FunctionId, Module};

use crate::cli::summary::Summary;

/// The functions that a command is to take.
#[derive(clap::Args)]
pub struct FunctionFilter {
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

/// Reads the name of a new function. An empty one would make a numbered function.
pub fn new_name() -> impl TypedValueParser<Value = OsString> {
    OsStringValueParser::new()
        .try_map(|name| if bare_name(&name, b'@').is_empty() { Err("a name cannot be empty") } else { Ok(name) })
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

impl FunctionFilter {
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
