//! Arithmetic modulo a power of two: ranges that wrap, and when a sequence with a constant step first enters one.

use num_bigint::BigUint;

use crate::inst::IntPredicate;

/// A width of 1 to 128 bits. A number of that width is held in the low bits of a `u128`, and the others are ignored.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Width(u32);

/// The numbers from `first` up to `last`, both included, which may pass from the largest number to zero.
#[derive(Clone, Copy)]
pub(super) struct WrappedRange {
    pub first: u128,
    pub last: u128,
}

impl WrappedRange {
    pub fn only(number: u128) -> Self {
        Self { first: number, last: number }
    }

    /// The range that remains when `amount` is subtracted from each number.
    pub fn minus(self, amount: u128) -> Self {
        Self { first: self.first.wrapping_sub(amount), last: self.last.wrapping_sub(amount) }
    }
}

impl Width {
    pub const BOOL: Self = Self(1);

    pub fn new(bits: u32) -> Option<Self> {
        (1..=128).contains(&bits).then_some(Self(bits))
    }

    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn max(self) -> u128 {
        u128::MAX >> (128 - self.0)
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.0 - 1)
    }

    pub fn unsigned(self, number: u128) -> u128 {
        number & self.max()
    }

    pub fn signed(self, number: u128) -> i128 {
        (number << (128 - self.0)).cast_signed() >> (128 - self.0)
    }

    /// The numbers `x` for which `x predicate bound` holds, unless there are none.
    pub fn satisfying(self, predicate: IntPredicate, bound: u128) -> Option<WrappedRange> {
        use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
        let least = if predicate.is_signed() { self.sign_bit() } else { 0 };
        let most = self.unsigned(least.wrapping_sub(1));
        let bound = self.unsigned(bound);
        let (first, last) = match predicate {
            Eq => (bound, bound),
            Ne => (bound.wrapping_add(1), bound.wrapping_sub(1)),
            Ule | Sle => (least, bound),
            Uge | Sge => (bound, most),
            Ult | Slt if bound == least => return None,
            Ult | Slt => (least, bound.wrapping_sub(1)),
            Ugt | Sgt if bound == most => return None,
            Ugt | Sgt => (bound.wrapping_add(1), most),
        };
        Some(WrappedRange { first, last })
    }

    /// The numbers of the width `narrow` whose extension to this width is in a range.
    pub fn before_extension(self, range: WrappedRange, narrow: Self, is_signed: bool) -> Vec<WrappedRange> {
        // With this added, the extended numbers are those from zero to `narrow.max()`.
        let bias = if is_signed { narrow.sign_bit() } else { 0 };
        let first = self.unsigned(range.first.wrapping_add(bias));
        let last = self.unsigned(range.last.wrapping_add(bias));
        let mut parts = if first <= last { vec![(first, last)] } else { vec![(0, last), (first, self.max())] };
        parts.retain(|&(first, _)| first <= narrow.max());
        let narrowed = |(first, last): (u128, u128)| WrappedRange { first, last: last.min(narrow.max()) }.minus(bias);
        parts.into_iter().map(narrowed).collect()
    }

    /// The least `k` for which `start + k * step` is in a range, if there is one.
    pub fn first_step_into(self, start: u128, step: u128, range: WrappedRange) -> Option<u128> {
        let range = range.minus(start);
        let (first, last) = (self.unsigned(range.first), self.unsigned(range.last));
        if first == 0 || first > last {
            return Some(0);
        }
        let modulus = BigUint::from(self.max()) + 1u8;
        least_factor(&self.unsigned(step).into(), &modulus, &first.into(), &last.into())?.try_into().ok()
    }
}

/// The least `k` with `first <= k * step % modulus <= last`, where `0 < first <= last < modulus`.
///
/// If the first lap steps over the range, the number of laps is the answer to the same question with
/// `modulus % step` as the step and `step` as the modulus. That is Euclid's algorithm, so it recurses under 190 times.
fn least_factor(step: &BigUint, modulus: &BigUint, first: &BigUint, last: &BigUint) -> Option<BigUint> {
    if *step == BigUint::ZERO {
        return None;
    }
    let steps_to_reach = |target: BigUint| (target + step - 1u8) / step;
    let in_first_lap = steps_to_reach(first.clone());
    if &in_first_lap * step <= *last {
        return Some(in_first_lap);
    }
    let laps = least_factor(&(modulus % step), step, &(step - last % step), &(step - first % step))?;
    Some(steps_to_reach(laps * modulus + first))
}

/// The predicates that say almost the same as one.
pub(super) struct Related {
    /// It holds exactly where that one does not.
    pub inverse: IntPredicate,
    /// It holds for the operands in the other order.
    pub swapped: IntPredicate,
    /// It reads the operands as signed.
    pub signed: IntPredicate,
}

pub(super) fn related(predicate: IntPredicate) -> Related {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let (inverse, swapped, signed) = match predicate {
        Eq => (Ne, Eq, Eq),
        Ne => (Eq, Ne, Ne),
        Ugt => (Ule, Ult, Sgt),
        Uge => (Ult, Ule, Sge),
        Ult => (Uge, Ugt, Slt),
        Ule => (Ugt, Uge, Sle),
        Sgt => (Sle, Slt, Sgt),
        Sge => (Slt, Sle, Sge),
        Slt => (Sge, Sgt, Slt),
        Sle => (Sgt, Sge, Sle),
    };
    Related { inverse, swapped, signed }
}
