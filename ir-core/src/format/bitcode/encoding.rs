//! The encodings of keywords, flags and other small values as record operands, in both directions.

use crate::inst::{AtomicOrdering, FastMathFlags, FloatPredicate, GepFlags, IntPredicate, RmwOp, WrapFlags};
use crate::ir::{
    Access, Align, ComdatKind, DenormalFpEnv, DenormalKind, DenormalMode, DllStorage, FloatKind, Linkage,
    MemoryEffects, MemoryLocation, RecordKind, TlsModel, UnnamedAddr, UwTableKind, Visibility,
};
use crate::spec::release::Releases;

/// A value that is encoded as one operand.
pub trait Encoded: Copy {
    /// The name of the type in error messages.
    const WHAT: &'static str;

    fn encode(self) -> u64;

    fn decode(operand: u64) -> Option<Self>;
}

/// The match is exhaustive, so a new keyword does not compile until it has a number.
macro_rules! numbered {
    ($($ty:ident, $what:literal { $($variant:ident = $number:literal),* $(,)? })*) => {$(
        impl Encoded for $ty {
            const WHAT: &'static str = $what;

            #[inline]
            fn encode(self) -> u64 {
                match self { $(Self::$variant => $number,)* }
            }

            #[inline]
            fn decode(operand: u64) -> Option<Self> {
                match operand { $($number => Some(Self::$variant),)* _ => None }
            }
        }
    )*};
}

numbered! {
    Linkage, "linkage" {
        External = 0, Appending = 2, Internal = 3, ExternWeak = 7, Common = 8, Private = 9, AvailableExternally = 12,
        Weak = 16, WeakOdr = 17, LinkOnce = 18, LinkOnceOdr = 19,
    }
    Visibility, "visibility" { Default = 0, Hidden = 1, Protected = 2 }
    DllStorage, "DLL storage class" { Import = 1, Export = 2 }
    UnnamedAddr, "kind of `unnamed_addr`" { Global = 1, Local = 2 }
    TlsModel, "thread-local model" { GeneralDynamic = 1, LocalDynamic = 2, InitialExec = 3, LocalExec = 4 }
    ComdatKind, "kind of comdat" { Any = 1, ExactMatch = 2, Largest = 3, NoDeduplicate = 4, SameSize = 5 }
    UwTableKind, "kind of `uwtable`" { Sync = 1, Async = 2 }
    DenormalKind, "denormal mode" { Ieee = 0, PreserveSign = 1, PositiveZero = 2, Dynamic = 3 }
    AtomicOrdering, "atomic ordering" { Unordered = 1, Monotonic = 2, Acquire = 3, Release = 4, AcqRel = 5, SeqCst = 6 }
    RmwOp, "operation of `atomicrmw`" {
        Xchg = 0, Add = 1, Sub = 2, And = 3, Nand = 4, Or = 5, Xor = 6, Max = 7, Min = 8, UMax = 9, UMin = 10, FAdd = 11,
        FSub = 12, FMax = 13, FMin = 14, UIncWrap = 15, UDecWrap = 16, USubCond = 17, USubSat = 18, FMaximum = 19,
        FMinimum = 20, FMaximumNum = 21, FMinimumNum = 22,
    }
    FloatPredicate, "predicate" {
        False = 0, Oeq = 1, Ogt = 2, Oge = 3, Olt = 4, Ole = 5, One = 6, Ord = 7, Uno = 8, Ueq = 9, Ugt = 10, Uge = 11,
        Ult = 12, Ule = 13, Une = 14, True = 15,
    }
    IntPredicate, "predicate" {
        Eq = 32, Ne = 33, Ugt = 34, Uge = 35, Ult = 36, Ule = 37, Sgt = 38, Sge = 39, Slt = 40, Sle = 41,
    }
    // For these two, the number is the code of the record.
    FloatKind, "type" { Float = 3, Double = 4, Half = 10, X86Fp80 = 13, Fp128 = 14, PpcFp128 = 15, BFloat = 23 }
    RecordKind, "debug record" { Value = 61, Declare = 62, DeclareValue = 66 }
}

impl Encoded for Align {
    const WHAT: &'static str = "alignment";

    #[inline]
    fn encode(self) -> u64 {
        u64::from(self.bytes().trailing_zeros()) + 1
    }

    #[inline]
    fn decode(operand: u64) -> Option<Self> {
        Self::new(1u64.checked_shl(operand.checked_sub(1)?.try_into().ok()?)?)
    }
}

/// `None` is 0, so `T` must have no value that encodes as 0.
impl<T: Encoded> Encoded for Option<T> {
    const WHAT: &'static str = T::WHAT;

    #[inline]
    fn encode(self) -> u64 {
        self.map_or(0, T::encode)
    }

    #[inline]
    fn decode(operand: u64) -> Option<Self> {
        if operand == 0 { Some(None) } else { T::decode(operand).map(Some) }
    }
}

impl Encoded for bool {
    const WHAT: &'static str = "flag";

    #[inline]
    fn encode(self) -> u64 {
        self.into()
    }

    #[inline]
    fn decode(operand: u64) -> Option<Self> {
        (operand <= 1).then_some(operand == 1)
    }
}

impl Encoded for WrapFlags {
    const WHAT: &'static str = "set of flags";

    #[inline]
    fn encode(self) -> u64 {
        self.bits().into()
    }

    #[inline]
    fn decode(operand: u64) -> Option<Self> {
        Self::from_bits(operand.try_into().ok()?)
    }
}

/// Bit 0 is the legacy `fast`, which implies all the flags, and `reassoc` is bit 7.
impl Encoded for FastMathFlags {
    const WHAT: &'static str = "set of fast-math flags";

    #[inline]
    fn encode(self) -> u64 {
        u64::from((self - Self::REASSOC).bits()) | u64::from(self.contains(Self::REASSOC)) << 7
    }

    #[inline]
    fn decode(operand: u64) -> Option<Self> {
        let bits = u8::try_from(operand).ok()?;
        if bits & 1 == 1 { Some(Self::FAST) } else { Self::from_bits(bits & 0x7f | bits >> 7) }
    }
}

/// `inbounds` sets only bit 0, without the `nusw` that it implies, since LLVM 18 and before know no other bit.
impl Encoded for GepFlags {
    const WHAT: &'static str = "set of flags";

    #[inline]
    fn encode(self) -> u64 {
        let bits = u64::from(self.bits());
        bits & !((bits & 1) << 1)
    }

    #[inline]
    fn decode(operand: u64) -> Option<Self> {
        Self::from_bits((operand | (operand & 1) << 1).try_into().ok()?)
    }
}

/// Two bits for each of the four denormal kinds.
impl Encoded for DenormalFpEnv {
    const WHAT: &'static str = "set of denormal modes";

    fn encode(self) -> u64 {
        let [default, float] = [self.default, self.float].map(|mode| mode.output.encode() | mode.input.encode() << 2);
        default | float << 4
    }

    fn decode(operand: u64) -> Option<Self> {
        let mode = |bits| Some(DenormalMode { output: Encoded::decode(bits & 3)?, input: Encoded::decode(bits >> 2)? });
        Some(Self::new(mode(operand & 0xf)?, mode(operand >> 4)?))
    }
}

const MEMORY_VERSION_SHIFT: u32 = 56;

/// The locations that `memory(...)` has two bits for, in a version of its encoding.
fn memory_locations(version: u64, has_target: bool) -> &'static [MemoryLocation] {
    use MemoryLocation::*;
    match version {
        0 => &[Arg, Inaccessible, Other],
        1 if !has_target => &[Arg, Inaccessible, Errno, Other],
        _ => &[Arg, Inaccessible, Errno, Other, Target0, Target1],
    }
}

/// A module whose releases span several versions gets version 1 with all locations. Older readers ignore the bits that
/// they lack, and read `errnomem` as the other memory; in a module that they can read, the two are equal.
pub fn encode_memory(effects: MemoryEffects, releases: Releases) -> u64 {
    let oldest = releases.oldest.number();
    let newest = releases.newest.number();
    let version = u64::from(newest >= 21) + u64::from(oldest >= 23);
    let locations = memory_locations(version, newest >= 22).iter().rev();
    locations.fold(0, |bits, &location| bits << 2 | effects.get(location) as u64) | version << MEMORY_VERSION_SHIFT
}

/// A location that the producer's release lacks gets the effects of the other memory.
pub fn decode_memory(operand: u64, producer_has_target: bool) -> Option<MemoryEffects> {
    let version = operand >> MEMORY_VERSION_SHIFT;
    let bits = operand & ((1 << MEMORY_VERSION_SHIFT) - 1);
    let locations = memory_locations(version, producer_has_target || bits >> 8 != 0);
    let access = |index: usize| Access::ALL[(bits >> (2 * index) & 3) as usize];
    let other = access(locations.iter().position(|&location| location == MemoryLocation::Other)?);
    let set = |effects: MemoryEffects, (index, &location)| effects.with(location, access(index));
    let effects = locations.iter().enumerate().fold(MemoryEffects::everywhere(other), set);
    // LLVM 20 and before keep the bits that they ignore, and write them again as version 0.
    let known_bits = 2 * MemoryLocation::ALL.len();
    (version <= 2 && bits >> known_bits == 0).then_some(effects)
}

/// The operands of a float: one, or for the wide kinds two.
pub fn encode_float(kind: FloatKind, bits: u128, operands: &mut Vec<u64>) {
    match kind {
        FloatKind::Half | FloatKind::BFloat | FloatKind::Float | FloatKind::Double => operands.push(bits as u64),
        FloatKind::X86Fp80 => operands.extend([(bits >> 16) as u64, bits as u64 & 0xffff]),
        FloatKind::Fp128 | FloatKind::PpcFp128 => operands.extend([bits as u64, (bits >> 64) as u64]),
    }
}

pub fn decode_float(kind: FloatKind, operands: &[u64]) -> Option<u128> {
    let bits = match (kind.bits(), operands) {
        (..=64, &[bits]) => bits.into(),
        (80, &[high, low @ ..=0xffff]) => u128::from(high) << 16 | u128::from(low),
        (128, &[low, high]) => u128::from(high) << 64 | u128::from(low),
        _ => return None,
    };
    (bits.unbounded_shr(kind.bits()) == 0).then_some(bits)
}
