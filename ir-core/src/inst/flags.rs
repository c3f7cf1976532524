//! Flags that make a result poison when the promise that they give is broken.

use crate::traits::PoisonFlags;

keyword_flags! {
    /// Promises that an operation does not wrap.
    pub struct WrapFlags: u8 {
        NUW = 1, "nuw";
        NSW = 2, "nsw";
    }
}

keyword_flags! {
    /// What a floating-point operation may assume or rewrite.
    pub struct FastMathFlags: u8 {
        FAST = 0x7f, "fast";
        REASSOC = 0x01, "reassoc";
        NNAN = 0x02, "nnan";
        NINF = 0x04, "ninf";
        NSZ = 0x08, "nsz";
        ARCP = 0x10, "arcp";
        CONTRACT = 0x20, "contract";
        AFN = 0x40, "afn";
    }
}

keyword_flags! {
    /// Promises about an address computation. `inbounds` includes `nusw`.
    pub struct GepFlags: u8 {
        INBOUNDS = 0b011, "inbounds";
        NUSW = 0b010, "nusw";
        NUW = 0b100, "nuw";
    }
}

macro_rules! poison_flags {
    ($($flags:ty),*) => {$(
        #[diagnostic::do_not_recommend]
        impl PoisonFlags for $flags {
            const NONE: Self = Self::empty();

            fn intersect(&mut self, other: &Self) {
                *self &= *other;
            }
        }
    )*};
}

poison_flags!(WrapFlags, FastMathFlags, GepFlags);
