//! Reading a bitstream. A block is skipped where it is met, and opened later by its [`Span`], so blocks can be read
//! in any order and nothing recurses.

use std::sync::Arc;

use hashbrown::HashMap;

use super::{CHAR6, MAX_WIDTH, SET_BLOCK_ID, Scalar, TOP_WIDTH, Tail, encoding, id};

/// The most literal operands of an abbreviation. They take no bits, so the limit keeps the work linear in the input.
const MAX_LITERALS: usize = 32;

/// What is wrong with a stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StreamError {
    #[error("the data ends inside a block, so it is cut short or damaged")]
    Truncated,
    #[error("a record runs past the end of its block")]
    Overrun,
    #[error("a block does not have the length that it states")]
    WrongLength,
    #[error("a number is too large")]
    TooLarge,
    #[error("a record uses an abbreviation that is not defined")]
    UnknownAbbrev,
    #[error("an abbreviation is malformed")]
    BadAbbrev,
    #[error("there is something other than a block at the top level")]
    NoBlock,
}

type Result<T> = std::result::Result<T, StreamError>;

/// An abbreviation, ready for reading.
#[derive(Clone)]
struct AbbrevDecoder {
    code: Decoder,
    scalars: Vec<Decoder>,
    tail: Tail,
}

/// Decodes a literal, a fixed field or a one-chunk VBR with the same code, since a branch on the encoding mispredicts.
#[derive(Clone, Copy)]
struct Decoder {
    scalar: Scalar,
    width: u32,
    mask: u64,
    literal: u64,
    /// The bit that selects the slow path: the continuation bit of a VBR chunk, `ALWAYS` for a char6, and else none.
    slow_bit: u64,
}

impl Decoder {
    const ALWAYS: u64 = 1 << 63;

    fn of(scalar: Scalar) -> Self {
        let (width, literal, slow_bit) = match scalar {
            Scalar::Literal(number) => (0, number, 0),
            Scalar::Fixed(width) => (width, 0, 0),
            Scalar::Vbr(width) => (width, 0, 1 << (width - 1)),
            Scalar::Char6 => (6, 0, Self::ALWAYS),
        };
        Self { scalar, width, mask: (1 << width) - 1, literal, slow_bit }
    }
}

/// A bit cursor. Past the end it reads zeros, so callers check the position once after a run of reads.
#[derive(Clone, Copy)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    at: u64,
}

impl<'a> BitReader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn is_past_end(&self) -> bool {
        self.at > 8 * self.bytes.len() as u64
    }

    /// At least the next 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let index = (self.at / 8) as usize;
        let word = match self.bytes.get(index..index + 8) {
            Some(bytes) => u64::from_le_bytes(bytes.try_into().expect("eight bytes")),
            None => last_word(self.bytes, index),
        };
        word >> (self.at % 8)
    }

    #[inline(always)]
    fn fixed(&mut self, width: u32) -> u64 {
        let number = self.peek() & ((1 << width) - 1);
        self.at += u64::from(width);
        number
    }

    #[inline(always)]
    pub fn vbr(&mut self, width: u32) -> Result<u64> {
        let (mut word, continuation) = (self.peek(), 1 << (width - 1));
        let mut number = word & (continuation - 1);
        let mut shift = 0;
        let mut used = width;
        while word & continuation != 0 {
            if used + width > 57 {
                let (number, at) = self.long_vbr(width)?;
                self.at = at;
                return Ok(number);
            }
            word >>= width;
            shift += width - 1;
            used += width;
            number |= (word & (continuation - 1)) << shift;
        }
        self.at += u64::from(used);
        Ok(number)
    }

    /// Takes the cursor by value and returns the new position, so that the caller can keep its cursor in registers.
    #[cold]
    fn long_vbr(mut self, width: u32) -> Result<(u64, u64)> {
        let (continuation, mut number) = (1 << (width - 1), 0u128);
        for shift in (0..u64::BITS).step_by(width as usize - 1) {
            let chunk = self.fixed(width);
            number |= u128::from(chunk & (continuation - 1)) << shift;
            if chunk & continuation == 0 {
                return Ok((number.try_into().or(Err(StreamError::TooLarge))?, self.at));
            }
        }
        Err(StreamError::TooLarge)
    }

    #[inline(always)]
    fn scalar(&mut self, form: Decoder) -> Result<u64> {
        let word = self.peek();
        if (word | Decoder::ALWAYS) & form.slow_bit != 0 {
            return match form.scalar {
                Scalar::Vbr(width) => self.vbr(width),
                _ => Ok(CHAR6[self.fixed(6) as usize].into()),
            };
        }
        self.at += u64::from(form.width);
        Ok(word & form.mask | form.literal)
    }

    #[inline]
    fn align(&mut self) {
        self.at = self.at.next_multiple_of(32);
    }

    /// Reads the length of an array whose elements take at least `width` bits, and checks that it can end by `end`.
    #[inline(always)]
    fn count(&mut self, width: u32, end: u64) -> Result<usize> {
        let count = self.vbr(6)?;
        let fits = count.checked_mul(width.into()).is_some_and(|bits| bits <= end.saturating_sub(self.at));
        if fits { Ok(count as usize) } else { Err(StreamError::Overrun) }
    }

    #[inline(always)]
    fn list(&mut self, item: Scalar, end: u64, operands: &mut Vec<u64>) -> Result<()> {
        match item {
            Scalar::Vbr(width) => {
                for _ in 0..self.count(width, end)? {
                    operands.push(self.vbr(width)?);
                }
            }
            Scalar::Fixed(width) => operands.extend((0..self.count(width, end)?).map(|_| self.fixed(width))),
            Scalar::Char6 => {
                operands.extend((0..self.count(6, end)?).map(|_| u64::from(CHAR6[self.fixed(6) as usize])));
            }
            Scalar::Literal(_) => return Err(StreamError::BadAbbrev),
        }
        Ok(())
    }

    /// Reads what follows `ENTER_BLOCK`, and skips the block.
    fn span(&mut self) -> Result<Span> {
        let id = self.vbr(8)?.try_into().or(Err(StreamError::TooLarge))?;
        let width = self.vbr(4)?;
        self.align();
        let (words, start) = (self.fixed(32), self.at);
        self.at += 32 * words;
        match width.try_into() {
            _ if self.is_past_end() => Err(StreamError::Truncated),
            Ok(width @ TOP_WIDTH..=MAX_WIDTH) => Ok(Span { id, width, start, end: self.at }),
            _ => Err(StreamError::BadAbbrev),
        }
    }

    fn abbrev(&mut self, end: u64) -> Result<AbbrevDecoder> {
        let count = self.vbr(5)?;
        let mut scalars = Vec::new();
        let mut tail = Tail::None;
        for left in (0..count).rev() {
            match self.abbrev_operand()? {
                _ if self.at > end => return Err(StreamError::Overrun),
                Ok(scalar) => scalars.push(scalar),
                Err(encoding::ARRAY) if left == 1 => {
                    tail = Tail::Array(self.abbrev_operand()?.or(Err(StreamError::BadAbbrev))?);
                    break;
                }
                Err(encoding::BLOB) if left == 0 => tail = Tail::Blob,
                Err(_) => return Err(StreamError::BadAbbrev),
            }
        }
        let literals = scalars.iter().filter(|scalar| matches!(scalar, Scalar::Literal(_))).count();
        if scalars.is_empty() || literals > MAX_LITERALS {
            return Err(StreamError::BadAbbrev);
        }
        let code = Decoder::of(scalars.remove(0));
        Ok(AbbrevDecoder { code, scalars: scalars.into_iter().map(Decoder::of).collect(), tail })
    }

    /// A scalar encoding, or as the inner `Err` the code of another encoding.
    fn abbrev_operand(&mut self) -> Result<std::result::Result<Scalar, u64>> {
        if self.fixed(1) == 1 {
            return Ok(Ok(Scalar::Literal(self.vbr(8)?)));
        }
        Ok(match self.fixed(3) {
            kind @ (encoding::FIXED | encoding::VBR) => match self.vbr(5)?.try_into() {
                Ok(0) => Ok(Scalar::Literal(0)),
                Ok(width @ 1..=MAX_WIDTH) if kind == encoding::FIXED => Ok(Scalar::Fixed(width)),
                Ok(width @ 2..=MAX_WIDTH) => Ok(Scalar::Vbr(width)),
                _ => return Err(StreamError::BadAbbrev),
            },
            encoding::CHAR6 => Ok(Scalar::Char6),
            other => Err(other),
        })
    }
}

#[cold]
fn last_word(bytes: &[u8], index: usize) -> u64 {
    bytes.iter().skip(index).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

/// A block's ID, its width of abbreviation IDs, and its extent in bits.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub id: u32,
    width: u32,
    start: u64,
    end: u64,
}

impl Span {
    /// The block that starts at this byte, outside any other.
    pub fn at_top_level(bytes: &[u8], offset: usize) -> Result<Self> {
        let mut bits = BitReader { bytes, at: 8 * offset as u64 };
        if bits.fixed(TOP_WIDTH) == id::ENTER_BLOCK { bits.span() } else { Err(StreamError::NoBlock) }
    }

    /// The most records that it and the blocks inside it can hold.
    pub fn max_records(self) -> usize {
        ((self.end - self.start) / u64::from(TOP_WIDTH)) as usize
    }

    pub fn byte_count(self) -> usize {
        ((self.end - self.start) / 8) as usize
    }

    /// The byte offset of its end.
    pub fn end_offset(self) -> usize {
        (self.end / 8) as usize
    }
}

/// The record that was read last. One buffer is reused for a whole stream, so reading does not allocate.
#[derive(Debug, Default)]
pub struct Record<'a> {
    pub code: u32,
    pub operands: Vec<u64>,
    pub blob: &'a [u8],
    /// The ID of the enclosing block, for error messages.
    pub block: u32,
    /// The bit offset of the entry that was read last, for error messages.
    pub start: u64,
}

/// What comes next in a block.
pub enum Entry {
    Record,
    Block(Span),
    End,
}

/// The abbreviations from the `BLOCKINFO` block, by block ID.
#[derive(Clone, Default)]
pub struct BlockInfo(HashMap<u32, Arc<Vec<AbbrevDecoder>>>);

impl BlockInfo {
    /// Reads the block that defines them.
    pub fn read<'a>(bytes: &'a [u8], span: Span, record: &mut Record<'a>) -> Result<Self> {
        let (mut info, mut target) = (Self::default(), None);
        let mut block = Block::open(bytes, span, &info);
        loop {
            let entry = block.next(record)?;
            if !block.local.is_empty() {
                let abbrevs = info.0.entry(target.ok_or(StreamError::BadAbbrev)?).or_default();
                Arc::make_mut(abbrevs).append(&mut block.local);
            }
            match entry {
                Entry::End => return Ok(info),
                Entry::Record if record.code == SET_BLOCK_ID => {
                    target = record.operands.first().and_then(|&id| id.try_into().ok());
                }
                // The other records name blocks and records, for tools such as `llvm-bcanalyzer`.
                Entry::Record | Entry::Block(_) => {}
            }
        }
    }
}

/// A block that is being read.
pub struct Block<'a> {
    bits: BitReader<'a>,
    span: Span,
    shared: Option<Arc<Vec<AbbrevDecoder>>>,
    local: Vec<AbbrevDecoder>,
}

impl<'a> Block<'a> {
    pub fn open(bytes: &'a [u8], span: Span, info: &BlockInfo) -> Self {
        Self {
            bits: BitReader { bytes, at: span.start },
            span,
            shared: info.0.get(&span.id).cloned(),
            local: Vec::new(),
        }
    }

    pub fn next(&mut self, record: &mut Record<'a>) -> Result<Entry> {
        let (mut bits, end) = (self.bits, self.span.end);
        record.operands.clear();
        (record.block, record.blob) = (self.span.id, &[]);
        let code = loop {
            record.start = bits.at;
            match bits.fixed(self.span.width) {
                id::UNABBREVIATED => {
                    let code = bits.vbr(6)?;
                    bits.list(Scalar::Vbr(6), end, &mut record.operands)?;
                    break code;
                }
                id @ id::FIRST_ABBREV.. => {
                    let abbrev = self.abbrev((id - id::FIRST_ABBREV) as usize)?;
                    let code = bits.scalar(abbrev.code)?;
                    for &scalar in &abbrev.scalars {
                        record.operands.push(bits.scalar(scalar)?);
                    }
                    match abbrev.tail {
                        Tail::None => {}
                        Tail::Array(item) => bits.list(item, end, &mut record.operands)?,
                        Tail::Blob => (record.blob, bits) = blob(bits, end)?,
                    }
                    break code;
                }
                id => {
                    self.bits = bits;
                    match self.structure(id)? {
                        Some(entry) => return Ok(entry),
                        None => bits = self.bits,
                    }
                }
            }
        };
        self.bits = bits;
        record.code = code.try_into().or(Err(StreamError::TooLarge))?;
        if bits.at <= end { Ok(Entry::Record) } else { Err(StreamError::Overrun) }
    }

    #[inline(always)]
    fn abbrev(&self, index: usize) -> Result<&AbbrevDecoder> {
        let shared = self.shared.as_ref().map_or(&[][..], |shared| shared);
        shared.get(index).or_else(|| self.local.get(index - shared.len())).ok_or(StreamError::UnknownAbbrev)
    }

    /// Reads what follows `END_BLOCK`, `ENTER_BLOCK` or `DEFINE_ABBREV`.
    #[inline(never)]
    fn structure(&mut self, id: u64) -> Result<Option<Entry>> {
        let (bits, end) = (&mut self.bits, self.span.end);
        match id {
            id::END_BLOCK => {
                bits.align();
                if bits.at == end { Ok(Some(Entry::End)) } else { Err(StreamError::WrongLength) }
            }
            id::ENTER_BLOCK => match bits.span() {
                Ok(inner) if inner.end <= end => Ok(Some(Entry::Block(inner))),
                _ => Err(StreamError::WrongLength),
            },
            _ => {
                self.local.push(bits.abbrev(end)?);
                Ok(None)
            }
        }
    }
}

#[inline(never)]
fn blob(mut bits: BitReader<'_>, end: u64) -> Result<(&[u8], BitReader<'_>)> {
    let len = bits.count(8, end)?;
    bits.align();
    let start = (bits.at / 8) as usize;
    bits.at += 8 * len as u64;
    bits.align();
    Ok((bits.bytes.get(start..start + len).ok_or(StreamError::Overrun)?, bits))
}
