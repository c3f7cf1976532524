//! What a command tells the user once it is done.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

/// What a command did, and what it skipped and why.
pub struct Summary {
    pub verb: &'static str,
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
