//! The keywords and flags of debug info, with their numbers.

use super::release::{LlvmRelease, Releases};

macro_rules! vocabularies {
    ($($name:ident = $prefix:literal, $max:literal {
        $($releases:tt { $($word:ident = $number:literal),* })*
    })*) => {
        use super::Keyword;

        /// A set of keywords, of which a field holds one.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Vocabulary {
            $(#[doc = concat!("The `", stringify!($name), "` keywords.")] $name,)*
        }

        impl Vocabulary {
            /// Every vocabulary.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// What each of its keywords starts with.
            pub const fn prefix(self) -> &'static str {
                match self { $(Self::$name => $prefix,)* }
            }

            /// The largest number that the text may have in the place of a keyword.
            pub const fn max(self) -> u32 {
                match self { $(Self::$name => $max,)* }
            }

            /// Its keywords, of all releases.
            pub const fn keywords(self) -> &'static [Keyword] {
                match self {
                    $(Self::$name => const { &[$($(Keyword {
                        text: concat!($prefix, stringify!($word)),
                        number: $number,
                        releases: releases! $releases,
                    },)*)*] },)*
                }
            }
        }
    };
}

mod keywords;

pub use keywords::Vocabulary;

/// A word such as `DW_TAG_member`.
#[derive(Debug)]
pub struct Keyword {
    /// Its spelling, with the prefix.
    pub text: &'static str,
    /// What it stands for.
    pub number: u32,
    /// The releases that read it.
    pub releases: Releases,
}

impl Vocabulary {
    /// The keyword with this text. The search is linear, so a loop over nodes should remember what it found.
    pub fn find(self, text: &[u8]) -> Option<&'static Keyword> {
        self.keywords().iter().find(|keyword| keyword.text.as_bytes() == text)
    }

    /// The keyword that a release prints for a number.
    pub fn keyword(self, number: u32, release: LlvmRelease) -> Option<&'static Keyword> {
        self.keywords().iter().find(|keyword| keyword.number == number && keyword.releases.contains(release))
    }

    /// A set of flags as a release prints it: the keywords in order, then the bits that none stands for.
    pub fn split_flags(self, mut bits: u32, release: LlvmRelease) -> (Vec<&'static Keyword>, u32) {
        let mut flags = Vec::new();
        let groups: &[u32] = if self == Self::Flag { &FLAG_GROUPS } else { &[] };
        for (index, mask) in groups.iter().copied().chain((0..u32::BITS).map(|bit| 1 << bit)).enumerate() {
            let part = bits & mask;
            // Each bit of the last group is a flag of its own, which has its place further on.
            let is_partial = index + 1 == groups.len() && part != mask;
            if let Some(flag) = (part != 0 && !is_partial).then(|| self.keyword(part, release)).flatten() {
                flags.push(flag);
                bits &= !part;
            }
        }
        (flags, bits)
    }

    /// A number as a release prints it: its keyword or its flags, and then any number that is left to print.
    pub fn spell(self, number: u32, release: LlvmRelease) -> (Vec<&'static Keyword>, Option<u32>) {
        let (keywords, rest) = match self {
            Self::Flag | Self::SubprogramFlag => self.split_flags(number, release),
            _ => self.keyword(number, release).map_or((Vec::new(), number), |keyword| (vec![keyword], 0)),
        };
        let rest = (rest != 0 || keywords.is_empty()).then_some(rest);
        (keywords, rest)
    }

    /// The number of a keyword, for use in constants, where a wrong keyword does not compile.
    ///
    /// # Panics
    /// If there is no such keyword.
    pub const fn number(self, text: &str) -> u32 {
        let mut index = 0;
        while !self.keywords()[index].text.eq_ignore_ascii_case(text) {
            index += 1;
        }
        self.keywords()[index].number
    }
}

/// The bits that share a keyword, and are printed first: access, inheritance, and an indirect virtual base.
const FLAG_GROUPS: [u32; 3] = [
    Vocabulary::Flag.number("DIFlagPublic"),
    Vocabulary::Flag.number("DIFlagVirtualInheritance"),
    Vocabulary::Flag.number("DIFlagIndirectVirtualBase"),
];

pub(crate) const TAG_BASE_TYPE: u32 = Vocabulary::Tag.number("DW_TAG_base_type");
pub(crate) const TAG_PTRAUTH_TYPE: u32 = Vocabulary::Tag.number("DW_TAG_LLVM_ptrauth_type");
pub(crate) const TAG_STRING_TYPE: u32 = Vocabulary::Tag.number("DW_TAG_string_type");
pub(crate) const TAG_TEMPLATE_VALUE_PARAMETER: u32 = Vocabulary::Tag.number("DW_TAG_template_value_parameter");
pub(crate) const ENCODING_SIGNED_FIXED: u32 = Vocabulary::Encoding.number("DW_ATE_signed_fixed");
pub(crate) const MACINFO_START_FILE: u32 = Vocabulary::Macinfo.number("DW_MACINFO_start_file");
pub(crate) const FIXED_POINT_RATIONAL: u32 = Vocabulary::FixedPointKind.number("Rational");
pub(crate) const SP_FLAG_DEFINITION: u32 = Vocabulary::SubprogramFlag.number("DISPFlagDefinition");
pub(crate) const SP_FLAGS_VIRTUALITY: u32 =
    Vocabulary::SubprogramFlag.number("DISPFlagVirtual") | Vocabulary::SubprogramFlag.number("DISPFlagPureVirtual");

macro_rules! operations {
    ($($word:ident),*) => { const { [$(Vocabulary::Operation.number(concat!("DW_OP_", stringify!($word)))),*] } };
}

/// How many numbers follow an operation in an expression.
pub fn argument_count(operation: u32) -> usize {
    let one = operations![constu, consts, deref_size, plus_uconst, regx, LLVM_tag_offset, LLVM_entry_value, LLVM_arg];
    let two = operations![bregx, LLVM_convert, LLVM_fragment, LLVM_extract_bits_sext, LLVM_extract_bits_zext];
    let [first_register, last_register] = operations![breg0, breg31];
    let has_one = one.contains(&operation) || (first_register..=last_register).contains(&operation);
    if two.contains(&operation) { 2 } else { has_one.into() }
}

/// Whether an operation is one of `DW_OP_reg0` to `DW_OP_breg31`.
pub fn names_register(operation: u32) -> bool {
    let [first, last] = operations![reg0, breg31];
    (first..=last).contains(&operation)
}

/// Whether a `DIExpression` may have this operation. LLVM spells all of DWARF's, and supports these.
pub fn is_supported_operation(operation: u32) -> bool {
    #[rustfmt::skip]
    let supported = operations![
        LLVM_fragment, stack_value, LLVM_arg, plus_uconst, constu, deref, LLVM_convert, LLVM_tag_offset,
        LLVM_entry_value, LLVM_implicit_pointer, LLVM_extract_bits_sext, LLVM_extract_bits_zext, consts, lit0, plus,
        minus, mul, div, mod, abs, neg, and, or, xor, not, shl, shr, shra, eq, ne, ge, gt, le, lt, dup, over, swap, rot,
        deref_size, xderef, regx, bregx, push_object_address
    ];
    supported.contains(&operation) || names_register(operation)
}

#[cfg(feature = "bitcode")]
pub(crate) const OP_CONSTS: u32 = Vocabulary::Operation.number("DW_OP_consts");
/// `DW_OP_LLVM_convert`, whose second argument is an encoding.
#[cfg(feature = "bitcode")]
pub(crate) const OP_CONVERT: u32 = Vocabulary::Operation.number("DW_OP_LLVM_convert");
pub(crate) const OP_ARG: u32 = Vocabulary::Operation.number("DW_OP_LLVM_arg");
pub(crate) const OP_DEREF: u32 = Vocabulary::Operation.number("DW_OP_deref");
pub(crate) const OP_FRAGMENT: u32 = Vocabulary::Operation.number("DW_OP_LLVM_fragment");
pub(crate) const OP_LLVM_ENTRY_VALUE: u32 = Vocabulary::Operation.number("DW_OP_LLVM_entry_value");
pub(crate) const OP_PLUS_UCONST: u32 = Vocabulary::Operation.number("DW_OP_plus_uconst");
pub(crate) const OP_SWAP: u32 = Vocabulary::Operation.number("DW_OP_swap");
pub(crate) const OP_STACK_VALUE: u32 = Vocabulary::Operation.number("DW_OP_stack_value");
