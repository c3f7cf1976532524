//! What a step did and skipped, as data for the summary, `-v` and `--report`.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anyhow::{Result, ensure};
use ir_core::{Name, demangle};
use serde_json::{Value, json};

use crate::cli::names::{escaped, shown};

/// What a change or a refusal is about: a global, or a part of one.
#[derive(Clone, Debug)]
pub enum Subject {
    Global(Box<[u8]>),
    Call { callee: Box<[u8]>, caller: Box<[u8]> },
    Loop { header: Box<[u8]>, function: Box<[u8]> },
}

impl From<Name<'_>> for Subject {
    fn from(global: Name<'_>) -> Self {
        Self::Global(global.as_bytes().into())
    }
}

impl Display for Subject {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Global(name) => formatter.write_str(&shown(name)),
            Self::Call { callee, caller } => write!(formatter, "{} in {}", shown(callee), shown(caller)),
            Self::Loop { header, function } if header.is_empty() => write!(formatter, "a loop of {}", shown(function)),
            Self::Loop { header, function } => {
                write!(formatter, "the loop %{} of {}", escaped(header), shown(function))
            }
        }
    }
}

impl Subject {
    /// An entry of `--report`, with `text` under `key`.
    fn to_json(&self, key: &str, text: &str) -> Value {
        let (name, part) = match self {
            Self::Global(name) => (name, None),
            Self::Call { callee, caller } => (callee, Some(("caller", caller))),
            Self::Loop { header, function } => (function, Some(("loop", header))),
        };
        let mut object = json!({ "name": String::from_utf8_lossy(name), "demangled": demangle(name) });
        part.into_iter().for_each(|(key, name)| object[key] = String::from_utf8_lossy(name).into());
        object[key] = text.into();
        object
    }
}

/// What a step did, and what it skipped and why.
#[derive(Default)]
pub struct Summary {
    /// Completes "cannot ... @f".
    verb: &'static str,
    /// Whether to record each change, for `-v` or `--report`.
    is_detailed: bool,
    total: String,
    done: Vec<(Subject, String)>,
    skipped: Vec<(Subject, String)>,
    notes: Vec<String>,
}

impl Summary {
    pub fn new(verb: &'static str, is_detailed: bool) -> Self {
        Self { verb, is_detailed, ..Self::default() }
    }

    /// Records one thing done, such as "copied to @f.copy".
    pub fn did(&mut self, what: impl Into<Subject>, action: impl Display) {
        if self.is_detailed {
            self.done.push((what.into(), action.to_string()));
        }
    }

    pub fn skip(&mut self, what: impl Into<Subject>, reason: impl Display) {
        self.skipped.push((what.into(), reason.to_string()));
    }

    /// Skips something, or fails the step if the user asked for it by name.
    pub fn skip_or_fail(&mut self, is_named: bool, what: impl Into<Subject>, reason: impl Display) -> Result<()> {
        ensure!(!is_named, "cannot {} {}: {reason}", self.verb, what.into());
        self.skip(what, reason);
        Ok(())
    }

    /// Adds a line that is shown without `-v` too.
    pub fn note(&mut self, line: impl Display) {
        self.notes.push(line.to_string());
    }

    /// Sets the first line, such as "duplicated 3 functions".
    pub fn done(self, total: String) -> Self {
        Self { total, ..self }
    }

    /// The total, and a line for each reason to skip.
    pub fn brief_lines(&self) -> Vec<String> {
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        self.skipped.iter().for_each(|(what, reason)| by_reason.entry(reason).or_default().push(what));
        let skipped = by_reason.into_iter().map(|(reason, all)| format!("skipped {}: {reason}", abridged_list(&all)));
        [self.total.clone()].into_iter().chain(skipped).chain(self.notes.iter().cloned()).collect()
    }

    /// A line for each thing, and the total.
    pub fn verbose_lines(&self) -> Vec<String> {
        let done = self.done.iter().map(|(what, action)| format!("{what}: {action}"));
        let skipped = self.skipped.iter().map(|(what, reason)| format!("skipped {what}: {reason}"));
        done.chain(skipped).chain([self.total.clone()]).chain(self.notes.iter().cloned()).collect()
    }

    pub fn to_json(&self, step: &str) -> Value {
        let list = |entries: &[(Subject, String)], key: &str| -> Vec<Value> {
            entries.iter().map(|(what, text)| what.to_json(key, text)).collect()
        };
        let done = list(&self.done, "action");
        let skipped = list(&self.skipped, "reason");
        json!({ "step": step, "summary": self.total, "done": done, "skipped": skipped, "notes": self.notes })
    }
}

/// "@f, @g and 3 more". Names can be long, so the list stops once it is wider than a line.
pub fn abridged_list(all: &[impl Display]) -> String {
    const WIDTH: usize = 60;
    let mut shown: Vec<String> = Vec::new();
    while shown.len() < all.len() && shown.iter().map(String::len).sum::<usize>() < WIDTH {
        shown.push(all[shown.len()].to_string());
    }
    match all.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 call", "2 calls".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
