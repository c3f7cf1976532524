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
            $($name,)*
        }

        impl Vocabulary {
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// What each of its keywords starts with.
            pub const fn prefix(self) -> &'static str {
                match self { $(Self::$name => $prefix,)* }
            }

            /// The largest number that the text may have in the place of a keyword.
            pub const fn max(self) -> u32 {
                match self { $(Self::$name => $max,)* }
            }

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
    pub text: &'static str,
    pub number: u32,
    /// Those that read it.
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

    /// For constants, where a wrong keyword does not compile.
    const fn number(self, text: &str) -> u32 {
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

pub const TAG_ARRAY_TYPE: u32 = Vocabulary::Tag.number("DW_TAG_array_type");
pub const TAG_BASE_TYPE: u32 = Vocabulary::Tag.number("DW_TAG_base_type");
pub const TAG_PTRAUTH_TYPE: u32 = Vocabulary::Tag.number("DW_TAG_LLVM_ptrauth_type");
pub const TAG_STRING_TYPE: u32 = Vocabulary::Tag.number("DW_TAG_string_type");
pub const TAG_TEMPLATE_VALUE_PARAMETER: u32 = Vocabulary::Tag.number("DW_TAG_template_value_parameter");
pub const ENCODING_SIGNED_FIXED: u32 = Vocabulary::Encoding.number("DW_ATE_signed_fixed");
pub const MACINFO_START_FILE: u32 = Vocabulary::Macinfo.number("DW_MACINFO_start_file");
pub const FIXED_POINT_RATIONAL: u32 = Vocabulary::FixedPointKind.number("Rational");
pub const SP_FLAG_DEFINITION: u32 = Vocabulary::SubprogramFlag.number("DISPFlagDefinition");
pub const SP_FLAGS_VIRTUALITY: u32 =
    Vocabulary::SubprogramFlag.number("DISPFlagVirtual") | Vocabulary::SubprogramFlag.number("DISPFlagPureVirtual");

/// How many numbers follow an operation in an expression.
pub fn argument_count(operation: u32) -> usize {
    macro_rules! numbers {
        ($($word:ident),*) => { const { [$(Vocabulary::Operation.number(concat!("DW_OP_", stringify!($word)))),*] } };
    }
    let one = numbers![constu, consts, deref_size, plus_uconst, regx, LLVM_tag_offset, LLVM_entry_value, LLVM_arg];
    let two = numbers![bregx, LLVM_convert, LLVM_fragment, LLVM_extract_bits_sext, LLVM_extract_bits_zext];
    let [first_register, last_register] = numbers![breg0, breg31];
    let has_one = one.contains(&operation) || (first_register..=last_register).contains(&operation);
    if two.contains(&operation) { 2 } else { has_one.into() }
}

pub const OP_CONSTS: u32 = Vocabulary::Operation.number("DW_OP_consts");
/// Its second argument is an encoding.
pub const OP_CONVERT: u32 = Vocabulary::Operation.number("DW_OP_LLVM_convert");
pub const OP_ARG: u32 = Vocabulary::Operation.number("DW_OP_LLVM_arg");
/// Not valid in an expression, which has `OP_LLVM_ENTRY_VALUE` for it.
pub const OP_ENTRY_VALUE: u32 = Vocabulary::Operation.number("DW_OP_entry_value");
pub const OP_DEREF: u32 = Vocabulary::Operation.number("DW_OP_deref");
pub const OP_FRAGMENT: u32 = Vocabulary::Operation.number("DW_OP_LLVM_fragment");
pub const OP_LLVM_ENTRY_VALUE: u32 = Vocabulary::Operation.number("DW_OP_LLVM_entry_value");
pub const OP_STACK_VALUE: u32 = Vocabulary::Operation.number("DW_OP_stack_value");
