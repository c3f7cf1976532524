//! Writing a bitstream. Each record gets the first abbreviation of its block that holds it.

use super::{Abbrev, BLOCK_INFO, CHAR6, SET_BLOCK_ID, Scalar, TOP_WIDTH, Tail, encoding, id};

/// For each byte, its index in `CHAR6`, or 64.
static CHAR6_INDICES: [u8; 256] = {
    let (mut indices, mut index) = ([64; 256], 0);
    while index < CHAR6.len() {
        indices[CHAR6[index] as usize] = index as u8;
        index += 1;
    }
    indices
};

/// The output: whole 32-bit words in `bytes`, and `count` more bits in `pending`.
#[derive(Default)]
pub struct BitWriter {
    bytes: Vec<u8>,
    pending: u64,
    count: u32,
}

impl BitWriter {
    /// Continues after `bytes`, which must be whole words.
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { bytes, pending: 0, count: 0 }
    }

    /// Makes room for about this many more bytes, if there is that much. Growing a large buffer step by step would
    /// touch twice its memory.
    pub fn expect(&mut self, bytes: usize) {
        _ = self.bytes.try_reserve(bytes);
    }

    /// The bytes, padded to a whole word.
    pub fn finish(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }

    #[inline(always)]
    fn fixed(&mut self, number: u64, width: u32) {
        self.pending |= number << self.count;
        self.count += width;
        if self.count >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            (self.pending, self.count) = (self.pending >> 32, self.count - 32);
        }
    }

    #[inline(always)]
    pub fn vbr(&mut self, mut number: u64, width: u32) {
        let continuation = 1 << (width - 1);
        while number >= continuation {
            self.fixed(number & (continuation - 1) | continuation, width);
            number >>= width - 1;
        }
        self.fixed(number, width);
    }

    #[inline(always)]
    fn scalar(&mut self, number: u64, form: Scalar) {
        match form {
            Scalar::Literal(_) => {}
            Scalar::Fixed(width) => self.fixed(number, width),
            Scalar::Vbr(width) => self.vbr(number, width),
            Scalar::Char6 => self.fixed(CHAR6_INDICES[number as usize].into(), 6),
        }
    }

    #[inline(always)]
    fn list(&mut self, items: &[u64], form: Scalar) {
        self.vbr(items.len() as u64, 6);
        items.iter().for_each(|&item| self.scalar(item, form));
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.count) % 32);
    }

    fn define(&mut self, abbrev: &Abbrev, width: u32) {
        let (tail, item) = match abbrev.tail {
            Tail::None => (None, None),
            Tail::Array(item) => (Some(encoding::ARRAY), Some(item)),
            Tail::Blob => (Some(encoding::BLOB), None),
        };
        self.fixed(id::DEFINE_ABBREV, width);
        self.vbr((1 + abbrev.scalars.len() + tail.iter().len() + item.iter().len()) as u64, 5);
        std::iter::once(&abbrev.code).chain(&abbrev.scalars).for_each(|&scalar| self.define_scalar(scalar));
        tail.into_iter().for_each(|tail| self.fixed(tail << 1, 4));
        item.into_iter().for_each(|item| self.define_scalar(item));
    }

    fn define_scalar(&mut self, scalar: Scalar) {
        match scalar {
            Scalar::Literal(number) => {
                self.fixed(1, 1);
                self.vbr(number, 8);
            }
            Scalar::Fixed(width) | Scalar::Vbr(width) => {
                self.fixed(if scalar == Scalar::Fixed(width) { encoding::FIXED } else { encoding::VBR } << 1, 4);
                self.vbr(width.into(), 5);
            }
            Scalar::Char6 => self.fixed(encoding::CHAR6 << 1, 4),
        }
    }

    /// Starts a block outside any other.
    pub fn block<'w>(&'w mut self, form: &'w BlockForm) -> Block<'w> {
        self.enter(form, TOP_WIDTH)
    }

    /// Starts a block in a separate buffer, to be [appended](Block::append) to a block of the form `outer`.
    pub fn block_for<'w>(&'w mut self, outer: &BlockForm, form: &'w BlockForm) -> Block<'w> {
        self.enter(form, outer.width)
    }

    /// Writes a record for a block of this form. In a separate buffer, it is to be [appended](Block::append_records).
    pub fn record_for(&mut self, form: &BlockForm, code: u32, operands: &[u64]) {
        // As a local, the pending bits stay in registers.
        let mut bits = std::mem::take(self);
        let width = form.width;
        match form.abbrev_for(code, operands) {
            Some((id, abbrev)) => {
                bits.fixed(id, width);
                abbrev.scalars.iter().zip(operands).for_each(|(&scalar, &number)| bits.scalar(number, scalar));
                if let Tail::Array(item) = abbrev.tail {
                    bits.list(&operands[abbrev.scalars.len()..], item);
                }
            }
            None => {
                bits.fixed(id::UNABBREVIATED, width);
                bits.vbr(code.into(), 6);
                bits.list(operands, Scalar::Vbr(6));
            }
        }
        *self = bits;
    }

    fn enter<'w>(&'w mut self, form: &'w BlockForm, outer_width: u32) -> Block<'w> {
        self.fixed(id::ENTER_BLOCK, outer_width);
        self.vbr(form.id.into(), 8);
        self.vbr(form.width.into(), 4);
        self.align();
        self.fixed(0, 32);
        let start = self.bytes.len();
        if !form.is_shared {
            form.abbrevs.iter().for_each(|abbrev| self.define(abbrev, form.width));
        }
        Block { bits: self, form, start }
    }
}

impl Scalar {
    #[inline(always)]
    fn fits(self, number: u64) -> bool {
        match self {
            Self::Literal(only) => number == only,
            Self::Fixed(width) => number >> width == 0,
            Self::Vbr(_) => true,
            Self::Char6 => CHAR6_INDICES.get(number as usize).is_some_and(|&index| index < 64),
        }
    }
}

impl Abbrev {
    #[inline(always)]
    fn fits(&self, operands: &[u64]) -> bool {
        let Some((head, rest)) = operands.split_at_checked(self.scalars.len()) else { return false };
        let rest_fits = match self.tail {
            Tail::None | Tail::Blob => rest.is_empty(),
            Tail::Array(Scalar::Vbr(_)) => true,
            Tail::Array(item) => rest.iter().all(|&number| item.fits(number)),
        };
        rest_fits && self.scalars.iter().zip(head).all(|(scalar, &number)| scalar.fits(number))
    }
}

/// A kind of block, with its abbreviations.
pub struct BlockForm {
    id: u32,
    width: u32,
    /// In the order of their codes.
    abbrevs: Vec<Abbrev>,
    /// Those for a code are `starts[code]..starts[code + 1]`.
    starts: Vec<usize>,
    /// Whether the abbreviations are defined once, by [`Block::block_info`], and not in each block.
    is_shared: bool,
}

impl BlockForm {
    /// Each abbreviation must have a literal code. Of those for the same code, the earliest that fits is used.
    pub fn new(id: u32, abbrevs: impl IntoIterator<Item = Abbrev>) -> Self {
        let code = |abbrev: &Abbrev| if let Scalar::Literal(code) = abbrev.code { code } else { unreachable!() };
        let mut abbrevs: Vec<_> = abbrevs.into_iter().collect();
        abbrevs.sort_by_key(code);
        let codes = 0..abbrevs.last().map_or(0, |last| code(last) + 2);
        let starts = codes.map(|wanted| abbrevs.partition_point(|abbrev| code(abbrev) < wanted)).collect();
        let width = (id::UNABBREVIATED + abbrevs.len() as u64).ilog2() + 1;
        Self { id, width, abbrevs, starts, is_shared: false }
    }

    pub fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    #[inline(always)]
    fn abbrev_for(&self, code: u32, operands: &[u64]) -> Option<(u64, &Abbrev)> {
        let &[start, end] = self.starts.get(code as usize..)?.first_chunk()?;
        (start as u64 + id::FIRST_ABBREV..).zip(&self.abbrevs[start..end]).find(|(_, abbrev)| abbrev.fits(operands))
    }
}

/// A block that is being written. It ends when it is dropped.
pub struct Block<'w> {
    bits: &'w mut BitWriter,
    form: &'w BlockForm,
    start: usize,
}

impl Block<'_> {
    /// Starts a block inside this one.
    pub fn block<'w>(&'w mut self, form: &'w BlockForm) -> Block<'w> {
        self.bits.enter(form, self.form.width)
    }

    /// Appends blocks that were written to a separate buffer. The output must be word-aligned, as it is after a
    /// sub-block.
    pub fn append(&mut self, blocks: BitWriter) {
        assert_eq!(self.bits.count, 0);
        self.bits.bytes.extend_from_slice(&blocks.finish());
    }

    /// Appends records that were written to a separate buffer. They hold no padding, so they may start at any bit.
    pub fn append_records(&mut self, records: BitWriter) {
        records.bytes.as_chunks().0.iter().for_each(|&word| self.bits.fixed(u32::from_le_bytes(word).into(), 32));
        self.bits.fixed(records.pending, records.count);
    }

    /// The whole words that it has so far.
    pub fn written(&self) -> &[u8] {
        &self.bits.bytes[self.start..]
    }

    /// Writes the `BLOCKINFO` block, with the abbreviations of these forms.
    pub fn block_info(&mut self, forms: &[&BlockForm]) {
        let form = BlockForm::new(BLOCK_INFO, []);
        let mut info = self.block(&form);
        for shared in forms {
            info.record(SET_BLOCK_ID, &[shared.id.into()]);
            shared.abbrevs.iter().for_each(|abbrev| info.bits.define(abbrev, form.width));
        }
    }

    #[inline]
    pub fn record(&mut self, code: u32, operands: &[u64]) {
        self.bits.record_for(self.form, code, operands);
    }

    /// Writes a record of `operands` and one more operand for each byte of `text`. It clears `operands`.
    pub fn text_record(&mut self, code: u32, operands: &mut Vec<u64>, text: &[u8]) {
        operands.extend(text.iter().map(|&byte| u64::from(byte)));
        self.record(code, operands);
        operands.clear();
    }

    /// A record whose abbreviation ends in a blob, which is given in pieces.
    pub fn blob_record<'b>(&mut self, code: u32, operands: &[u64], blob: impl IntoIterator<Item = &'b [u8]> + Clone) {
        self.record(code, operands);
        self.bits.vbr(blob.clone().into_iter().map(|piece| piece.len() as u64).sum(), 6);
        self.bits.align();
        blob.into_iter().for_each(|piece| self.bits.bytes.extend_from_slice(piece));
        self.bits.bytes.resize(self.bits.bytes.len().next_multiple_of(4), 0);
    }
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        self.bits.fixed(id::END_BLOCK, self.form.width);
        self.bits.align();
        let words = (self.bits.bytes.len() - self.start) / 4;
        self.bits.bytes[self.start - 4..self.start].copy_from_slice(&(words as u32).to_le_bytes());
    }
}
