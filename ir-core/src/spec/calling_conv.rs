//! Calling conventions.

use Callers::{Code, Host, Runtime};
use Spelling::{Keyword, Number, Padded, Retired, VectorBits};

use super::release::LlvmRelease;

/// The row of a calling convention.
#[derive(Clone, Copy, Debug)]
pub struct Convention {
    /// The `N` of `ccN`, which bitcode stores.
    pub number: u16,
    /// How the text writes it.
    pub spelling: Spelling,
    /// Who calls such a function.
    pub callers: Callers,
    /// The signatures that it allows.
    pub signature: Signature,
    /// What `tail` means under it.
    pub tail_calls: TailCalls,
    /// Which of its registers depend on a function's x86 features.
    pub on_x86: X86Registers,
    /// The first release that has it.
    pub since: LlvmRelease,
}

/// How the text writes a convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// A keyword, such as `fastcc`.
    Keyword(&'static str),
    /// A keyword that LLVM prints with a space too many.
    Padded(&'static str),
    /// A keyword that only earlier releases read, so the number is written.
    Retired(&'static str),
    /// `riscv_vls_cc(bits)`
    VectorBits(u32),
    /// `ccN`
    Number,
}

/// Who calls a function of this convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callers {
    /// Call instructions.
    Code,
    /// The host: it is a kernel or a shader, which no instruction may call. A copy of its code can be called under the
    /// convention with this number.
    Host(u16),
    /// The hardware, the back end or a runtime, which decides what each argument is.
    Runtime,
}

/// What LLVM's verifier asks of the signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    /// Nothing.
    Any,
    /// It has no `...`.
    NotVariadic,
    /// It has no `...`, and returns `void`.
    Void,
}

/// What `tail` before a `ret` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TailCalls {
    /// The back end may ignore it.
    Hint,
    /// A guarantee, if the back end is given `-tailcallopt`.
    OnRequest,
    /// A guarantee. The callee pops its arguments, so `musttail` calls may go between different signatures.
    Guaranteed,
}

/// What the features of an x86 function decide, beyond which registers carry its floats and its wide vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum X86Registers {
    /// Nothing more.
    Usual,
    /// With AVX-512, a short vector of `i1` goes in a mask register or a general one.
    Masks,
    /// The vector registers that a call keeps are as wide as the features allow, so both ends must have the same.
    Saves,
}

const C: u16 = 0;
const MSP430_INTR: u16 = 69;
const SPIR_FUNC: u16 = 75;
const AMDGPU_GFX: u16 = 100;

macro_rules! conventions {
    ($($number:literal {
        $spelling:expr, $callers:expr, $signature:ident, $tail_calls:ident, $on_x86:ident, $since:literal
    })*) => {
        static ROWS: &[Convention] = &[$(Convention {
            number: $number,
            spelling: $spelling,
            callers: $callers,
            signature: Signature::$signature,
            tail_calls: TailCalls::$tail_calls,
            on_x86: X86Registers::$on_x86,
            since: LlvmRelease::of($since),
        }),*];
    };
}

// In the order of their numbers.
conventions! {
    //    spelling                                     callers           signature    tail calls  on x86 since
    0   { Keyword("ccc"),                              Code,             Any,         Hint,       Usual, 14 }
    8   { Keyword("fastcc"),                           Code,             NotVariadic, OnRequest,  Usual, 14 }
    9   { Keyword("coldcc"),                           Code,             NotVariadic, Hint,       Usual, 14 }
    10  { Keyword("ghccc"),                            Runtime,          Any,         OnRequest,  Usual, 14 }
    11  { Number,                                      Runtime,          Any,         OnRequest,  Usual, 14 } // HiPE
    12  { Retired("webkit_jscc"),                      Code,             Any,         Hint,       Usual, 14 }
    13  { Keyword("anyregcc"),                         Code,             Any,         Hint,       Saves, 14 }
    14  { Keyword("preserve_mostcc"),                  Code,             Any,         Hint,       Usual, 14 }
    15  { Keyword("preserve_allcc"),                   Code,             Any,         Hint,       Saves, 14 }
    16  { Keyword("swiftcc"),                          Code,             Any,         Hint,       Usual, 14 }
    17  { Keyword("cxx_fast_tlscc"),                   Code,             Any,         Hint,       Usual, 14 }
    18  { Keyword("tailcc"),                           Code,             Any,         Guaranteed, Usual, 14 }
    19  { Keyword("cfguard_checkcc"),                  Runtime,          Any,         Hint,       Usual, 14 }
    20  { Keyword("swifttailcc"),                      Code,             Any,         Guaranteed, Usual, 14 }
    21  { Keyword("preserve_nonecc"),                  Code,             Any,         Hint,       Usual, 19 }
    64  { Keyword("x86_stdcallcc"),                    Code,             Any,         Hint,       Usual, 14 }
    65  { Keyword("x86_fastcallcc"),                   Code,             Any,         Hint,       Usual, 14 }
    66  { Keyword("arm_apcscc"),                       Code,             Any,         Hint,       Usual, 14 }
    67  { Keyword("arm_aapcscc"),                      Code,             Any,         Hint,       Usual, 14 }
    68  { Keyword("arm_aapcs_vfpcc"),                  Code,             Any,         Hint,       Usual, 14 }
    69  { Keyword("msp430_intrcc"),                    Runtime,          Any,         Hint,       Usual, 14 }
    70  { Keyword("x86_thiscallcc"),                   Code,             Any,         Hint,       Usual, 14 }
    71  { Keyword("ptx_kernel"),                       Host(C),          NotVariadic, Hint,       Usual, 14 }
    72  { Keyword("ptx_device"),                       Code,             NotVariadic, Hint,       Usual, 14 }
    75  { Keyword("spir_func"),                        Code,             Any,         Hint,       Usual, 14 }
    76  { Keyword("spir_kernel"),                      Host(SPIR_FUNC),  Void,        Hint,       Usual, 14 }
    77  { Keyword("intel_ocl_bicc"),                   Code,             NotVariadic, Hint,       Saves, 14 }
    78  { Keyword("x86_64_sysvcc"),                    Code,             Any,         Hint,       Usual, 14 }
    79  { Keyword("win64cc"),                          Code,             Any,         Hint,       Usual, 14 }
    80  { Keyword("x86_vectorcallcc"),                 Code,             Any,         Hint,       Usual, 14 }
    81  { Keyword("hhvmcc"),                           Code,             Any,         Hint,       Usual, 14 }
    82  { Keyword("hhvm_ccc"),                         Code,             Any,         Hint,       Usual, 14 }
    83  { Keyword("x86_intrcc"),                       Runtime,          Any,         Hint,       Saves, 14 }
    84  { Padded("avr_intrcc"),                        Runtime,          Any,         Hint,       Usual, 14 }
    85  { Padded("avr_signalcc"),                      Runtime,          Any,         Hint,       Usual, 14 }
    86  { Number,                                      Code,             Any,         Hint,       Usual, 14 } // AVR built-ins
    87  { Keyword("amdgpu_vs"),                        Host(AMDGPU_GFX), NotVariadic, Hint,       Usual, 14 }
    88  { Keyword("amdgpu_gs"),                        Host(AMDGPU_GFX), NotVariadic, Hint,       Usual, 14 }
    89  { Keyword("amdgpu_ps"),                        Host(AMDGPU_GFX), NotVariadic, Hint,       Usual, 14 }
    90  { Keyword("amdgpu_cs"),                        Host(AMDGPU_GFX), NotVariadic, Hint,       Usual, 14 }
    91  { Keyword("amdgpu_kernel"),                    Host(C),          Void,        Hint,       Usual, 14 }
    92  { Keyword("x86_regcallcc"),                    Code,             Any,         Hint,       Masks, 14 }
    93  { Keyword("amdgpu_hs"),                        Host(AMDGPU_GFX), NotVariadic, Hint,       Usual, 14 }
    94  { Number,                                      Code,             Any,         Hint,       Usual, 14 } // MSP430 built-ins
    95  { Keyword("amdgpu_ls"),                        Host(AMDGPU_GFX), Any,         Hint,       Usual, 14 }
    96  { Keyword("amdgpu_es"),                        Host(AMDGPU_GFX), Any,         Hint,       Usual, 14 }
    97  { Keyword("aarch64_vector_pcs"),               Code,             Any,         Hint,       Usual, 14 }
    98  { Keyword("aarch64_sve_vector_pcs"),           Code,             Any,         Hint,       Usual, 14 }
    99  { Number,                                      Runtime,          Any,         Hint,       Usual, 14 } // Emscripten
    100 { Keyword("amdgpu_gfx"),                       Code,             Any,         Hint,       Usual, 14 }
    101 { Number,                                      Runtime,          Any,         Hint,       Usual, 14 } // M68k interrupts
    102 { Keyword("aarch64_sme_preservemost_from_x0"), Code,             Any,         Hint,       Usual, 16 }
    103 { Keyword("aarch64_sme_preservemost_from_x2"), Code,             Any,         Hint,       Usual, 16 }
    104 { Keyword("amdgpu_cs_chain"),                  Runtime,          Any,         Hint,       Usual, 17 }
    105 { Keyword("amdgpu_cs_chain_preserve"),         Runtime,          Any,         Hint,       Usual, 17 }
    106 { Keyword("m68k_rtdcc"),                       Code,             Any,         Hint,       Usual, 18 }
    107 { Keyword("graalcc"),                          Code,             Any,         Hint,       Usual, 18 }
    108 { Number,                                      Runtime,          Any,         Hint,       Usual, 14 } // Arm64EC thunks
    109 { Number,                                      Runtime,          Any,         Hint,       Usual, 14 } // Arm64EC thunks
    110 { Keyword("riscv_vector_cc"),                  Code,             Any,         Hint,       Usual, 19 }
    111 { Keyword("aarch64_sme_preservemost_from_x1"), Code,             Any,         Hint,       Usual, 19 }
    112 { VectorBits(32),                              Code,             Any,         Hint,       Usual, 21 }
    113 { VectorBits(64),                              Code,             Any,         Hint,       Usual, 21 }
    114 { VectorBits(128),                             Code,             Any,         Hint,       Usual, 21 }
    115 { VectorBits(256),                             Code,             Any,         Hint,       Usual, 21 }
    116 { VectorBits(512),                             Code,             Any,         Hint,       Usual, 21 }
    117 { VectorBits(1024),                            Code,             Any,         Hint,       Usual, 21 }
    118 { VectorBits(2048),                            Code,             Any,         Hint,       Usual, 21 }
    119 { VectorBits(4096),                            Code,             Any,         Hint,       Usual, 21 }
    120 { VectorBits(8192),                            Code,             Any,         Hint,       Usual, 21 }
    121 { VectorBits(16384),                           Code,             Any,         Hint,       Usual, 21 }
    122 { VectorBits(32768),                           Code,             Any,         Hint,       Usual, 21 }
    123 { VectorBits(65536),                           Code,             Any,         Hint,       Usual, 21 }
    124 { Keyword("amdgpu_gfx_whole_wave"),            Runtime,          Any,         Hint,       Usual, 22 }
    125 { Keyword("cheriot_compartmentcallcc"),        Runtime,          Any,         Hint,       Usual, 22 }
    126 { Keyword("cheriot_compartmentcalleecc"),      Runtime,          Any,         Hint,       Usual, 22 }
    127 { Keyword("cheriot_librarycallcc"),            Runtime,          Any,         Hint,       Usual, 22 }
}

impl Convention {
    /// The row for a number. One that LLVM does not define is an ordinary convention.
    #[inline]
    pub fn of(number: u16) -> Self {
        let found = if number == C { Ok(0) } else { ROWS.binary_search_by_key(&number, |row| row.number) };
        found.map_or(Self { number, spelling: Number, ..ROWS[0] }, |index| ROWS[index])
    }

    /// Every row, in the order of their numbers.
    pub fn all() -> &'static [Self] {
        ROWS
    }

    /// Whether it is a stage of AMDGPU's graphics pipeline, or a link of a chain of them.
    pub fn is_amdgpu_shader(self) -> bool {
        self.callers == Host(AMDGPU_GFX)
            || matches!(self.spelling, Keyword(word) if word.starts_with("amdgpu_cs_chain"))
    }

    /// Whether `"interrupt"` on such a function puts it in a slot of the vector table.
    pub fn names_its_vector(self) -> bool {
        self.number == MSP430_INTR
    }

    /// The row for a keyword of any release.
    pub fn from_keyword(word: &[u8]) -> Option<Self> {
        let is_spelled =
            |row: &Self| matches!(row.spelling, Keyword(own) | Padded(own) | Retired(own) if own.as_bytes() == word);
        ROWS.iter().copied().find(is_spelled)
    }
}

#[test]
fn conventions_are_in_order() {
    assert!(ROWS.is_sorted_by(|low, high| low.number < high.number));
}
