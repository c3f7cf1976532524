//! The printer: it appends bytes to a buffer, and spells everything as the module's release of LLVM does.
//!
//! It also serves the verifier and people who debug a pass, so it takes any module, however broken. What
//! has no text, such as an erased operand, is shown in angle brackets, which no parser accepts.

mod attribute;
mod cache;
mod chunks;
mod constant;
mod field;
mod function;
mod global;
mod metadata;
mod names;
mod operand;
mod stable;
mod summary;
mod types;

use std::io;

pub(crate) use stable::ModulePart;

use super::spelling::program_space;
use crate::ir::{AddrSpace, FunctionRef, MAX_NESTING, Module, Symbol};

/// The buffer is drained to the sink once it holds this many bytes.
const BUFFER_LEN: usize = 1 << 16;

type Sink<'s> = dyn FnMut(&[u8]) -> io::Result<()> + 's;

/// Prints the parts of one module. Reuse one printer for many parts: it assigns slots once.
pub struct Printer<'m> {
    module: &'m Module,
    /// The module whose release decides between spellings. It is another only for `diff`.
    spelled_as: &'m Module,
    out: Vec<u8>,
    nesting: u32,
    /// Set at the nesting limit. The rest of that type or constant is skipped, since ids of another module can form a
    /// cycle.
    cut_off: bool,
    program_space: Option<AddrSpace>,
    names: names::GlobalNames,
    nodes: metadata::NodeNumbers,
    /// Only for a whole module. A part that is printed alone has its attributes inline.
    groups: Option<attribute::Groups>,
    cache: cache::TextCache,
    function: Option<FunctionRef<'m>>,
    locals: names::LocalNames,
    /// Only in a worker that cannot know the slots of groups and new nodes: the offsets in `out` where they belong.
    gaps: Option<Vec<(usize, chunks::Gap)>>,
    /// Only for `diff`.
    stable: Option<Box<stable::StableLabels>>,
}

impl<'m> Printer<'m> {
    pub(crate) fn new(module: &'m Module) -> Self {
        Self {
            module,
            spelled_as: module,
            out: Vec::new(),
            nesting: 0,
            cut_off: false,
            program_space: None,
            names: Default::default(),
            nodes: metadata::NodeNumbers::new(module),
            groups: None,
            cache: Default::default(),
            function: None,
            locals: Default::default(),
            gaps: None,
            stable: None,
        }
    }

    /// Returns the output of `write`: `printer.text(|printer| printer.inst(id))`.
    pub(crate) fn text(&mut self, write: impl FnOnce(&mut Self)) -> String {
        self.out.clear();
        write(self);
        String::from_utf8_lossy(&self.out).into_owned()
    }

    /// Passes the buffer to the sink, if it is full enough.
    #[inline]
    fn drain(&mut self, sink: &mut Sink<'_>) -> io::Result<()> {
        if self.out.len() > BUFFER_LEN {
            // The last byte stays, since an empty buffer means the start of the file to `paragraph`.
            let piece = self.out.len() - 1;
            sink(&self.out[..piece])?;
            self.out.drain(..piece);
        }
        Ok(())
    }

    fn program_space(&mut self) -> AddrSpace {
        *self.program_space.get_or_insert_with(|| program_space(self.module))
    }

    #[inline(always)]
    pub(crate) fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    pub(crate) fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.put(text);
        }
    }

    /// Writes a space and a keyword.
    #[inline(always)]
    pub(crate) fn word(&mut self, word: &str) {
        self.out.push(b' ');
        self.put(word);
    }

    /// The slow path, for rare syntax.
    fn display(&mut self, text: impl std::fmt::Display) {
        self.put(&text.to_string());
    }

    /// Writes the items with `, ` between them.
    #[inline(always)]
    pub(crate) fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            self.put_if(index > 0, ", ");
            write(self, item);
        }
    }

    #[inline]
    fn symbol_bytes(&self, symbol: Symbol) -> &'m [u8] {
        if symbol.index() < self.module.symbols.len() { self.module.symbols.get(symbol.index()) } else { b"<unknown>" }
    }

    fn escape(&mut self, byte: u8) {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        self.out.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)]);
    }

    fn escaped(&mut self, bytes: &[u8]) {
        // With no table and no early exit, this loop is vectorised.
        if bytes.iter().fold(true, |plain, &byte| plain & is_plain_in_string(byte)) {
            return self.out.extend_from_slice(bytes);
        }
        for &byte in bytes {
            match byte {
                b'\\' => self.put("\\\\"),
                _ if is_plain_in_string(byte) => self.out.push(byte),
                _ => self.escape(byte),
            }
        }
    }

    fn string(&mut self, bytes: &[u8]) {
        self.put("\"");
        self.escaped(bytes);
        self.put("\"");
    }

    pub(crate) fn string_symbol(&mut self, symbol: Symbol) {
        self.string(self.symbol_bytes(symbol));
    }

    /// Bounds the recursion: every cycle of calls in the printer goes through here. The limit is above what the parser
    /// accepts, type aliases included, so only a module built through the API can reach it.
    #[inline]
    fn nested(&mut self, write: impl FnOnce(&mut Self)) {
        if self.cut_off || self.nesting > 2 * MAX_NESTING {
            self.cut_off = true;
            return self.put("<nested too deeply>");
        }
        self.nesting += 1;
        write(self);
        self.nesting -= 1;
        self.cut_off &= self.nesting > 0;
    }
}

#[inline(always)]
fn is_plain_in_string(byte: u8) -> bool {
    matches!(byte, b' '..=b'~') & (byte != b'"') & (byte != b'\\')
}
