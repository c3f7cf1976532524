//! The parser's error.

use std::fmt;

use crate::spec::release::MayBeNewer;

/// How many bytes of the line an excerpt shows on each side of the fault.
const CONTEXT: usize = 60;

/// Text that is not LLVM IR. It displays as the position and the cause, then an excerpt with a caret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    file: Option<String>,
    line: usize,
    column: usize,
    message: String,
    /// The text of the line before the fault, and from the fault on. `None` for a fault of the file as a whole.
    excerpt: Option<[String; 2]>,
    is_unknown_word: bool,
}

impl ParseError {
    pub(super) fn of_file(message: impl Into<String>) -> Self {
        Self(Box::new(Details { line: 1, column: 1, message: message.into(), ..Details::default() }))
    }

    pub(super) fn at(text: &[u8], offset: usize, message: String, is_unknown_word: bool) -> Self {
        // The end of the file is shown where the text stops, not on the empty line after it.
        let offset = if offset < text.len() { offset } else { text.trim_ascii_end().len() };
        let (before, after) = text.split_at(offset);
        let line = memchr::memchr_iter(b'\n', before).count() + 1;
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1)..];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let cut = |side: &[u8]| if side.len() > CONTEXT { "..." } else { "" };
        let excerpt = Some([
            cut(before).to_owned() + &printable(&before[before.len().saturating_sub(CONTEXT)..]),
            printable(&after[..after.len().min(CONTEXT)]) + cut(after),
        ]);
        Self(Box::new(Details { file: None, line, column: before.len() + 1, message, excerpt, is_unknown_word }))
    }

    /// The line, from 1.
    pub fn line(&self) -> usize {
        self.0.line
    }

    /// The column, from 1, in bytes.
    pub fn column(&self) -> usize {
        self.0.column
    }

    /// What is wrong, without the position.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The same error, displayed with the name of its file.
    #[must_use]
    pub fn in_file(mut self, name: impl fmt::Display) -> Self {
        self.0.file = Some(name.to_string());
        self
    }
}

/// One column for each byte, so that the caret lines up and nothing reaches the terminal as a control code.
pub(super) fn printable(bytes: &[u8]) -> String {
    let shown = |&byte: &u8| match byte {
        b' '..=b'~' => char::from(byte),
        b'\t' => ' ',
        _ => '?',
    };
    bytes.iter().map(shown).collect()
}

impl fmt::Display for ParseError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { file, line, column, message, excerpt, is_unknown_word } = &*self.0;
        if let Some(file) = file {
            write!(formatter, "{file}:")?;
        }
        write!(formatter, "{line}:{column}: {message}")?;
        if *is_unknown_word {
            write!(formatter, "; {MayBeNewer}")?;
        }
        match excerpt {
            Some([before, after]) => write!(formatter, "\n  {before}{after}\n  {:1$}^", "", before.len()),
            None => Ok(()),
        }
    }
}

impl std::error::Error for ParseError {}
