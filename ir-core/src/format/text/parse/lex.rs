//! Lexing: white space, punctuation, keywords and strings, and the errors that point at a token.

use std::fmt::Display;

use super::{Failed, Parsed, Parser};
use crate::format::text::error::printable;
use crate::format::text::spelling::ByteClass;
use crate::ir::{MAX_NESTING, Symbol};
use crate::spec::history::Feature;

impl<'a> Parser<'a> {
    /// The byte at `at`. Past the end it is 0, which is in no class and starts no token.
    #[inline(always)]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The first byte of the next token.
    #[inline(always)]
    pub(crate) fn peek(&self) -> u8 {
        self.byte(self.at)
    }

    /// The end of the run of bytes of `class` that starts at `at`.
    #[inline(always)]
    pub(super) fn run_end(&self, mut at: usize, class: ByteClass) -> usize {
        while at < self.text.len() && class.has(self.text[at]) {
            at += 1;
        }
        at
    }

    /// Moves to the first token at or after `at`.
    #[inline(always)]
    pub(super) fn advance_to(&mut self, at: usize) {
        self.at = at + usize::from(self.byte(at) == b' ');
        if ByteClass::BLANK.has(self.peek()) {
            self.skip_blanks();
        }
    }

    #[inline(never)]
    fn skip_blanks(&mut self) {
        let (text, mut at) = (self.text, self.at);
        loop {
            match text.get(at..).unwrap_or_default() {
                [b'\n', b' ', b' ', ..] => at += 3,
                [b' ', b' ', b' ', b' ', b' ', b' ', b' ', b' ', ..] => at += 8,
                [b' ' | b'\n' | b'\t' | b'\r', ..] => at += 1,
                [b';', rest @ ..] => at += 1 + memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                    Some(len) => {
                        if rest.starts_with(b" (") && rest[len..].starts_with(b"*/ i32 ") {
                            self.spellings.add(Feature::FpClassComment);
                        }
                        at += len + 4;
                    }
                    None => break,
                },
                _ => break,
            }
        }
        self.at = at;
    }

    #[inline(always)]
    pub(crate) fn eat(&mut self, punctuation: u8) -> bool {
        let found = self.peek() == punctuation;
        if found {
            self.advance_to(self.at + 1);
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect(&mut self, punctuation: u8) -> Parsed<()> {
        if self.eat(punctuation) { Ok(()) } else { self.expected_punctuation(punctuation) }
    }

    #[cold]
    fn expected_punctuation(&mut self, punctuation: u8) -> Parsed<()> {
        let follows_pointer_type = self.text.get(..self.at).is_some_and(|read| read.trim_ascii_end().ends_with(b"*"));
        if punctuation == b',' && matches!(self.peek(), b'%' | b'@') && follows_pointer_type {
            return self.fail("this is the old syntax of LLVM 3.6; name the type first, as in `load i32, ptr %p`");
        }
        self.expected(format_args!("`{}`", char::from(punctuation)))
    }

    #[inline(always)]
    pub(super) fn looking_at(&self, start: &str) -> bool {
        self.text.get(self.at..self.at + start.len()) == Some(start.as_bytes())
    }

    /// Reads these bytes, whatever follows them.
    #[inline(always)]
    pub(super) fn eat_bytes(&mut self, bytes: &str) -> bool {
        let found = self.looking_at(bytes);
        if found {
            self.advance_to(self.at + bytes.len());
        }
        found
    }

    /// Reads a keyword. A label of the same spelling, such as `cleanup:`, is not one.
    #[inline(always)]
    pub(crate) fn eat_word(&mut self, word: &str) -> bool {
        let found = self.looking_at(word) && !ByteClass::LABEL.has(self.byte(self.at + word.len()));
        if found {
            self.advance_to(self.at + word.len());
        }
        found
    }

    #[inline(always)]
    pub(crate) fn expect_word(&mut self, word: &str) -> Parsed<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected_word(word) }
    }

    #[cold]
    pub(super) fn expected_word(&mut self, word: &str) -> Parsed<()> {
        self.expected(format_args!("`{word}`"))
    }

    /// Whether the next token is a custom mnemonic at the start of a line. A custom mnemonic may be spelled like an
    /// optional keyword of the previous instruction, and only the line break tells the two apart.
    #[inline]
    pub(super) fn at_next_instruction(&self) -> bool {
        let before = self.text.get(..self.at).unwrap_or_default();
        self.module.inst_set.opcodes().next().is_some()
            && matches!(before.iter().rfind(|byte| !matches!(byte, b' ' | b'\t')), Some(b'\n' | b'\r'))
            && self.module.inst_set.find(self.peek_run(ByteClass::LABEL)).is_some()
    }

    /// The next run of bytes of `class`, without consuming it.
    #[inline(always)]
    pub(super) fn peek_run(&self, class: ByteClass) -> &'a [u8] {
        self.text.get(self.at..self.run_end(self.at, class)).unwrap_or_default()
    }

    /// Reads the next word if `lookup` accepts it. The word of a label includes the colon, so no label is a keyword.
    #[inline(always)]
    pub(crate) fn keyword<T>(&mut self, lookup: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        self.lookup_run(ByteClass::LABEL, lookup)
    }

    /// Like [`keyword`](Self::keyword), for a word that a colon may follow.
    #[inline(always)]
    pub(super) fn key<T>(&mut self, lookup: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        self.lookup_run(ByteClass::WORD, lookup)
    }

    #[inline(always)]
    fn lookup_run<T>(&mut self, class: ByteClass, lookup: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_run(class);
        let found = lookup(word)?;
        self.advance_to(self.at + word.len());
        Some(found)
    }

    /// Reads comma-separated items, and then `close`.
    #[inline(always)]
    pub(crate) fn list_until(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(b',') {
                return if self.eat(close) { Ok(()) } else { self.expected_comma_or(close) };
            }
        }
    }

    #[cold]
    fn expected_comma_or(&mut self, close: u8) -> Parsed<()> {
        self.expected(format_args!("`,` or `{}`", char::from(close)))
    }

    /// Reads a list between two brackets.
    pub(crate) fn list<T, L: Default + Extend<T>>(
        &mut self,
        [open, close]: &[u8; 2],
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<L> {
        let mut items = L::default();
        self.expect(*open)?;
        self.list_until(*close, |parser| item(parser).map(|item| items.extend([item])))?;
        Ok(items)
    }

    pub(super) fn in_parentheses<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.expect(b'(')?;
        let inside = read(self)?;
        self.expect(b')')?;
        Ok(inside)
    }

    /// Bounds the recursion: every cycle of calls in the parser goes through here.
    #[inline]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            return self.fail(format_args!("this is nested more than {MAX_NESTING} levels deep, which is the limit"));
        }
        self.nesting += 1;
        let inside = read(self);
        self.nesting -= 1;
        inside
    }

    /// Where the string that opens at `quote` ends, just past its closing quote.
    pub(super) fn string_end(&self, quote: usize) -> Option<usize> {
        memchr::memchr(b'"', &self.text[quote + 1..]).map(|len| quote + len + 2)
    }

    /// Reads a string, and returns it with its escapes still in it.
    pub(super) fn raw_string(&mut self) -> Parsed<&'a [u8]> {
        if self.peek() != b'"' {
            return self.expected("a string in double quotes");
        }
        let Some(end) = self.string_end(self.at) else { return self.fail("this string has no closing `\"`") };
        let raw = &self.text[self.at + 1..end - 1];
        self.advance_to(end);
        Ok(raw)
    }

    pub(super) fn string(&mut self) -> Parsed<&'a [u8]> {
        let raw = self.raw_string()?;
        Ok(if memchr::memchr(b'\\', raw).is_some() { self.scratch.alloc_slice_copy(&unescape(raw)) } else { raw })
    }

    pub(crate) fn string_symbol(&mut self) -> Parsed<Symbol> {
        self.string().map(|text| self.module.intern_symbol(text))
    }

    /// The token at `at`, cut short and made safe for a message.
    pub(super) fn token_at(&self, at: usize) -> String {
        let body = at + usize::from(b"%@!#$^".contains(&self.byte(at)));
        let end = match self.byte(body) {
            b'"' => self.string_end(body).unwrap_or(body + 1),
            _ => self.run_end(body, ByteClass::LABEL).max(at + 1).min(self.text.len()),
        };
        let shown = &self.text[at..end.min(at + 200)];
        printable(shown) + if shown.len() < end - at { "..." } else { "" }
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn expected<T>(&mut self, what: impl Display) -> Parsed<T> {
        let found = match self.text.get(self.at..).unwrap_or_default() {
            [] => "the end of the text".to_owned(),
            [b'/', b'*', ..] => "a comment that has no closing `*/`".to_owned(),
            [0xC2, 0xA0, ..] => "a no-break space".to_owned(),
            [0x1B, b'[', ..] => "a terminal's colour code".to_owned(),
            [byte, ..] if !byte.is_ascii_graphic() => format!("the byte 0x{byte:02X}"),
            _ => format!("`{}`", self.token_at(self.at)),
        };
        let word = self.at + usize::from(matches!(self.peek(), b'!' | b'#'));
        self.met_unknown_word =
            self.byte(word).is_ascii_alphabetic() && !is_common_word(self.peek_run(ByteClass::WORD));
        self.fail(format_args!("expected {what}, found {found}"))
    }

    #[cold]
    pub(crate) fn fail<T>(&mut self, message: impl Display) -> Parsed<T> {
        self.fail_at(self.at, message)
    }

    #[cold]
    #[inline(never)]
    pub(super) fn fail_at<T>(&mut self, at: usize, message: impl Display) -> Parsed<T> {
        self.failure = (at, message.to_string());
        Err(Failed)
    }

    /// Fails with a sentence whose subject is the token at `at`.
    #[cold]
    #[inline(never)]
    pub(super) fn fail_token<T>(&mut self, at: usize, predicate: impl Display) -> Parsed<T> {
        let token = self.token_at(at);
        self.fail_at(at, format_args!("`{token}` {predicate}"))
    }
}

/// Whether a word is so common that finding it suggests a syntax error, and not a newer release of LLVM.
fn is_common_word(word: &[u8]) -> bool {
    let is_integer_type = word.strip_prefix(b"i").is_some_and(|bits| ByteClass::DIGIT.has_all(bits));
    is_integer_type || matches!(word, b"define" | b"declare" | b"label" | b"ptr" | b"void")
}

/// The bytes that the inside of a quoted name or string of LLVM's text stands for.
///
/// `\\` is a backslash and `\XX` a byte. Any other backslash stands for itself, as in LLVM.
pub fn unescape(mut raw: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(raw.len());
    let digit = |byte: &u8| char::from(*byte).to_digit(16).unwrap_or(0) as u8;
    loop {
        let (byte, rest) = match raw {
            [] => return bytes,
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
        };
        bytes.push(byte);
        raw = rest;
    }
}
