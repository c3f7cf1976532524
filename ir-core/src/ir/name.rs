//! Names and strings, which are bytes and need not be UTF-8.

use std::fmt;
use std::ops::Deref;

use crate::ir::Module;

id_type! {
    /// A string interned in a module.
    pub struct Symbol;
}

impl Symbol {
    pub(crate) const EMPTY: Self = Self::new(0);
}

/// The bytes of a name or a string. It compares with `&str`, and displays bad UTF-8 as `U+FFFD`.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name<'a>(pub(super) &'a [u8]);

impl<'a> Name<'a> {
    /// The exact bytes.
    #[inline]
    pub fn as_bytes(self) -> &'a [u8] {
        self.0
    }

    /// The bytes with `suffix` after them.
    pub fn with_suffix(self, suffix: impl AsRef<[u8]>) -> Vec<u8> {
        [self.0, suffix.as_ref()].concat()
    }
}

impl Deref for Name<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.0
    }
}

impl AsRef<[u8]> for Name<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0
    }
}

impl PartialEq<&str> for Name<'_> {
    #[inline]
    fn eq(&self, text: &&str) -> bool {
        self.0 == text.as_bytes()
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&String::from_utf8_lossy(self.0))
    }
}

impl fmt::Debug for Name<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "\"{}\"", self.0.escape_ascii())
    }
}

impl Module {
    /// The symbol for these bytes.
    #[inline]
    pub fn intern_symbol(&mut self, text: impl AsRef<[u8]>) -> Symbol {
        Symbol::new(self.symbols.intern(text.as_ref()))
    }

    /// The symbol for these bytes, if the module has one.
    pub fn find_symbol(&self, text: impl AsRef<[u8]>) -> Option<Symbol> {
        self.symbols.find(text.as_ref()).map(Symbol::new)
    }

    /// The bytes of a symbol.
    #[inline]
    pub fn symbol(&self, symbol: Symbol) -> Name<'_> {
        Name(self.symbols.get(symbol.index()))
    }

    /// An empty name is no name.
    pub(crate) fn intern_name(&mut self, name: &[u8]) -> Option<Symbol> {
        (!name.is_empty()).then(|| self.intern_symbol(name))
    }

    pub(crate) fn name_or_empty(&self, name: Option<Symbol>) -> Name<'_> {
        name.map(|name| self.symbol(name)).unwrap_or_default()
    }
}
