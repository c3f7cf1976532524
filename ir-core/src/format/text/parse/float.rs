//! Floating-point literals, as any release spells them.

use super::{Parsed, Parser};
use crate::format::text::float::{Special, decimal, narrowed, nearest, special_bits};
use crate::format::text::spelling::ByteClass;
use crate::ir::FloatKind;
use crate::spec::history::Feature;

/// More than the exact digits of any number. The time to round a literal grows faster than its length.
const MAX_LITERAL_LEN: usize = 20_000;

impl Parser<'_> {
    /// Reads a literal of a floating-point type, and gives its bits.
    pub(super) fn float_bits(&mut self, kind: FloatKind) -> Parsed<u128> {
        let start = self.after_sign(self.at);
        let word_end = self.run_end(start, ByteClass::WORD);
        let bits = match &self.text[start..word_end] {
            [b'f', b'0', b'x', digits @ ..] if start == self.at => self.bit_pattern(kind, digits),
            [b'0', b'x', ..] if self.byte(word_end) == b'.' => self.hex_with_point(kind, word_end),
            [b'0', b'x', ..] if start == self.at => return self.old_hex_float(kind),
            [b'a'..=b'z', ..] if start != self.at => self.special_float(kind, start, word_end),
            _ => return self.decimal_float(kind, start),
        };
        self.spellings.add(Feature::ModernFloat);
        bits
    }

    fn after_sign(&self, at: usize) -> usize {
        at + usize::from(matches!(self.byte(at), b'+' | b'-'))
    }

    /// Where an exponent that starts at `at` with this letter ends; `at` if there is none.
    fn exponent_end(&self, at: usize, letter: u8) -> usize {
        let digits = self.after_sign(at + 1);
        let is_there = self.byte(at).eq_ignore_ascii_case(&letter) && self.byte(digits).is_ascii_digit();
        if is_there { self.run_end(digits, ByteClass::DIGIT) } else { at }
    }

    #[cold]
    fn expected_float<T>(&mut self) -> Parsed<T> {
        self.expected("a floating-point number, such as `1.0` or `0x3FF0000000000000`")
    }

    fn decimal_float(&mut self, kind: FloatKind, start: usize) -> Parsed<u128> {
        let point = self.run_end(start, ByteClass::DIGIT);
        if point == start || self.byte(point) != b'.' {
            return self.expected_float();
        }
        let end = self.exponent_end(self.run_end(point + 1, ByteClass::DIGIT), b'e');
        let literal = String::from_utf8_lossy(&self.text[self.at..end]);
        let double: f64 = literal.parse().expect("Rust's grammar is wider");
        // Up to LLVM 22 a literal is a double, which must fit exactly.
        let Some(bits) = narrowed(kind, double.to_bits()) else {
            self.spellings.add(Feature::ModernFloat);
            return self.rounded_float(kind, end);
        };
        if kind.bits() == 16 && decimal(kind, bits).is_some_and(|printed| printed == literal) {
            self.spellings.add(Feature::DecimalHalf);
        }
        self.advance_to(end);
        Ok(bits)
    }

    /// Reads a literal such as `0x1.8p3`.
    fn hex_with_point(&mut self, kind: FloatKind, point: usize) -> Parsed<u128> {
        let exponent = point + 1 + self.text[point + 1..].iter().take_while(|byte| byte.is_ascii_hexdigit()).count();
        let end = self.exponent_end(exponent, b'p');
        if end == exponent { self.expected_float() } else { self.rounded_float(kind, end) }
    }

    fn rounded_float(&mut self, kind: FloatKind, end: usize) -> Parsed<u128> {
        if end - self.at > MAX_LITERAL_LEN {
            return self.fail(format_args!("this number has over {MAX_LITERAL_LEN} digits, which is the limit"));
        }
        let Some(bits) = nearest(kind, &String::from_utf8_lossy(&self.text[self.at..end])) else {
            return self.fail(format_args!("this is not a number in the range of `{kind}`"));
        };
        self.advance_to(end);
        Ok(bits)
    }

    /// Reads `f0x` and the bit pattern, with all its hexadecimal digits.
    fn bit_pattern(&mut self, kind: FloatKind, digits: &[u8]) -> Parsed<u128> {
        let Some(bits) = hexadecimal(digits).filter(|_| digits.len() == kind.bits() as usize / 4) else {
            return self.fail(format_args!("a `{kind}` has {} hexadecimal digits after `f0x`", kind.bits() / 4));
        };
        self.advance_to(self.at + "f0x".len() + digits.len());
        Ok(bits)
    }

    /// Reads an infinity or a NaN. Its word is between `start` and `end`, after the sign.
    fn special_float(&mut self, kind: FloatKind, start: usize, mut end: usize) -> Parsed<u128> {
        let special = match &self.text[start..end] {
            b"inf" => Special::Infinity,
            b"qnan" => Special::QuietNan(0),
            word @ (b"nan" | b"snan") => {
                let close = self.run_end(end + 1, ByteClass::WORD);
                let digits = self.text.get(end..close).and_then(|rest| rest.strip_prefix(b"(0x"));
                let Some(payload) = digits.and_then(hexadecimal).filter(|_| self.byte(close) == b')') else {
                    return self.fail("a NaN has its payload in hexadecimal, as in `+nan(0x1)`");
                };
                end = close + 1;
                if word == b"nan" { Special::QuietNan(payload) } else { Special::SignalingNan(payload) }
            }
            _ => return self.expected_float(),
        };
        let is_negative = self.peek() == b'-';
        self.advance_to(end);
        Ok(special_bits(kind, is_negative, special))
    }

    fn old_hex_float(&mut self, kind: FloatKind) -> Parsed<u128> {
        let at = self.at;
        let (written, bits) = self.old_hex_bits()?;
        self.spellings.add(Feature::HexFloat);
        let converted = match (written, kind) {
            _ if written == kind => Some(bits),
            (FloatKind::Double, FloatKind::Half | FloatKind::BFloat | FloatKind::Float) => narrowed(kind, bits as u64),
            _ => return self.fail_token(at, format_args!("is a literal of type `{written}`, not `{kind}`")),
        };
        converted.map_or_else(|| self.fail_token(at, format_args!("is not exactly a value of type `{kind}`")), Ok)
    }

    fn old_hex_bits(&mut self) -> Parsed<(FloatKind, u128)> {
        let word = self.peek_run(ByteClass::WORD);
        let (kind, digits) = match &word[2..] {
            [b'H', digits @ ..] => (FloatKind::Half, digits),
            [b'R', digits @ ..] => (FloatKind::BFloat, digits),
            [b'K', digits @ ..] => (FloatKind::X86Fp80, digits),
            [b'L', digits @ ..] => (FloatKind::Fp128, digits),
            [b'M', digits @ ..] => (FloatKind::PpcFp128, digits),
            digits => (FloatKind::Double, digits),
        };
        // The wide forms are two words, and a short literal fills the one that is written first.
        let (high, low) = match kind {
            FloatKind::X86Fp80 => digits.split_at(digits.len().min(4)),
            FloatKind::Fp128 | FloatKind::PpcFp128 => match digits.split_at_checked(16) {
                Some((low, high)) => (high, low),
                None => (digits, &[][..]),
            },
            _ => (&[][..], digits),
        };
        let word_of = |digits: &[u8]| if digits.is_empty() { Some(0) } else { hexadecimal(digits) };
        let (high, low) = (word_of(high), word_of(low));
        let bits = high.zip(low).filter(|(high, low)| (high | low) >> 64 == 0).map(|(high, low)| high << 64 | low);
        match bits.filter(|bits| !digits.is_empty() && bits.unbounded_shr(kind.bits()) == 0) {
            Some(bits) => {
                self.advance_to(self.at + word.len());
                Ok((kind, bits))
            }
            None => self.expected(format_args!("the {} bits of a `{kind}` in hexadecimal", kind.bits())),
        }
    }
}

fn hexadecimal(digits: &[u8]) -> Option<u128> {
    let push = |all: u128, digit: &u8| Some(all.checked_mul(16)? | u128::from(char::from(*digit).to_digit(16)?));
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
}
