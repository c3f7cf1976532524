//! A cache of the text of types, constants, names and attribute sets. Copying is several times as fast as formatting.

use super::Printer;
use crate::ir::{MdKey, MdKind, Module};

/// A shorter text is copied as this many bytes and then truncated, since a copy of a fixed size needs no `memcpy` call.
const BLOCK: usize = 16;

/// Longer texts are not kept: they are large constants, which are seldom written twice.
const MAX_LEN: usize = 400;

/// The kind of entity whose text is cached.
#[derive(Clone, Copy)]
pub(super) enum TextKind {
    Type,
    Constant,
    Name,
    Word,
    AttrSet,
    InstAttachments,
    NodeKind,
    FieldKey,
}

/// Empty, and so unused, unless a whole module is printed: printing one part must not cost time for the whole module.
#[derive(Default)]
pub(super) struct TextCache {
    /// By `TextKind` and index: the start and the length in `bytes`. The length is 0 if the text is not cached.
    spans: [Vec<(u32, u32)>; 8],
    bytes: Vec<u8>,
}

impl TextCache {
    pub fn for_module(module: &Module) -> Self {
        let lens = [
            module.types.items().len(),
            module.constants.items().len(),
            module.symbols.len(),
            module.symbols.len(),
            module.attr_sets.len(),
            module.attachment_lists.len(),
            MdKind::ALL.len(),
            MdKey::ALL.len(),
        ];
        Self { spans: lens.map(|len| vec![(0, 0); len]), bytes: Vec::new() }
    }

    /// For `diff`, where the text of a node depends on the part that it is in.
    pub fn without_attachments(mut self) -> Self {
        self.spans[TextKind::InstAttachments as usize] = Vec::new();
        self
    }

    fn keep(&mut self, kind: TextKind, index: usize, text: &[u8]) {
        if let (Some(span), Ok(start)) = (self.spans[kind as usize].get_mut(index), self.bytes.len().try_into()) {
            *span = (start, text.len() as u32);
            self.bytes.extend_from_slice(text);
        }
    }
}

impl Printer<'_> {
    /// Writes the cached text, or runs `write` and caches its output, which must depend only on `kind` and `index`.
    #[inline(always)]
    pub(super) fn cached(&mut self, kind: TextKind, index: usize, write: impl FnOnce(&mut Self)) {
        let Some(&(start, len @ 1..)) = self.cache.spans[kind as usize].get(index) else {
            return self.write_and_keep(kind, index, write);
        };
        let (text, len) = (&self.cache.bytes[start as usize..], len as usize);
        match text.first_chunk::<BLOCK>() {
            Some(block) if len <= BLOCK => append_start(&mut self.out, block, len),
            _ => self.out.extend_from_slice(&text[..len]),
        }
    }

    #[inline(never)]
    fn write_and_keep(&mut self, kind: TextKind, index: usize, write: impl FnOnce(&mut Self)) {
        let gap_count = |printer: &Self| printer.gaps.as_ref().map(Vec::len);
        let (start, gaps) = (self.out.len(), gap_count(self));
        write(self);
        if self.out.len() - start <= MAX_LEN && gap_count(self) == gaps {
            self.cache.keep(kind, index, &self.out[start..]);
        }
    }

    /// Writes a number. Numbers of up to 8 digits are a fifth of all text, and are formatted in one register (SWAR).
    #[inline]
    pub(crate) fn number<T: itoa::Integer + TryInto<u32>>(&mut self, number: T) {
        match number.try_into() {
            Ok(small @ ..100_000_000) => self.small_number(small),
            _ => self.large_number(number),
        }
    }

    #[inline(never)]
    fn large_number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    #[inline]
    fn small_number(&mut self, number: u32) {
        // Each step divides all lanes at once and splits them in two: by 10000, by 100, then by 10.
        let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
        let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
        let twos = hundreds | (fours - 100 * hundreds) << 16;
        let tens = ((twos * 103) >> 10) & 0x000F_000F_000F_000F;
        let digits = tens | (twos - 10 * tens) << 8;
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros);
        append_start(&mut self.out, &text.to_le_bytes(), 8 - zeros as usize);
    }
}

#[inline(always)]
fn append_start<const N: usize>(out: &mut Vec<u8>, block: &[u8; N], len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(block);
    out.truncate(end);
}

#[test]
fn numbers_are_written_as_rust_writes_them() {
    let module = Module::new();
    let mut printer = Printer::new(&module);
    // Every value of each half, and the borders of the fast path.
    for number in (0..10_000).flat_map(|half| [half, half * 10_001]).chain([-1, 100_000_000, i64::MIN]) {
        assert_eq!(printer.text(|printer| printer.number(number)), number.to_string());
    }
}
