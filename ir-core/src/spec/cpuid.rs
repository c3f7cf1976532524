//! How an x86 processor says which features it has.

/// One output register of `cpuid`, for a leaf (`eax`) and a subleaf (`ecx`).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word {
    /// `eax`
    pub leaf: u32,
    /// `ecx`
    pub subleaf: u32,
    /// Its index among `eax`, `ebx`, `ecx` and `edx`.
    pub register: u32,
}

/// What shows that a feature can be used.
#[derive(Clone, Copy, Debug)]
pub struct FeatureTest {
    /// The register that has its bit.
    pub word: Word,
    /// The bit's index.
    pub bit: u32,
    /// The bits of `XCR0` by which the operating system says that it saves the feature's registers.
    pub state: u32,
}

const fn word(leaf: u32, subleaf: u32, register: u32) -> Word {
    Word { leaf, subleaf, register }
}

impl Word {
    /// The words that say whether this one exists, each with the least value that it must have. For a leaf or a subleaf
    /// that it lacks, a processor may give the contents of another.
    pub fn limits(self) -> impl Iterator<Item = (Word, u32)> {
        let last_leaf = word(self.leaf & FIRST_EXTENDED_LEAF, 0, 0);
        // Every x86-64 processor has leaf 1, and only leaf 7 starts with a count of its subleaves.
        let of_leaf = (self.leaf > 1).then_some((last_leaf, self.leaf));
        let of_subleaf = (self.leaf == 7 && self.subleaf > 0).then_some((word(7, 0, 0), self.subleaf));
        of_leaf.into_iter().chain(of_subleaf)
    }
}

const FIRST_EXTENDED_LEAF: u32 = 0x8000_0000;
/// Whether `xgetbv` may be run.
pub const OSXSAVE: FeatureTest = FeatureTest { word: word(1, 0, 2), bit: 27, state: 0 };
/// Whether the processor has AVX, without which [`YMM_STATE`] means nothing.
pub const AVX: FeatureTest = FeatureTest { word: word(1, 0, 2), bit: 28, state: YMM_STATE };
/// The bits of `XCR0` for the `xmm` and `ymm` registers.
pub const YMM_STATE: u32 = 0x6;
const ZMM_STATE: u32 = YMM_STATE | AVX512_STATE;
/// The bits of `XCR0` for the mask and `zmm` registers. Darwin only sets them once a thread has used those.
pub const AVX512_STATE: u32 = 0xe0;
const TILE_STATE: u32 = 0x6_0000;
/// The bit of `XCR0` for `r16` to `r31`. Every instruction of APX faults without it.
pub const APX_STATE: u32 = 0x8_0000;

/// The word whose lowest byte is the version of AVX10.
pub const AVX10_VERSION: Word = word(0x24, 0, 1);
/// The features that also need a version.
pub const AVX10_VERSIONS: &[(&str, u32)] = &[("avx10.1", 1), ("avx10.2", 2)];

/// A word, the state that these features of it need, and the bit of each.
type Row = (Word, u32, &'static [(&'static str, u32)]);

#[rustfmt::skip]
static ROWS: &[Row] = &[
    (word(1, 0, 3), 0, &[("cmov", 15), ("mmx", 23), ("sse", 25), ("sse2", 26)]),
    (word(1, 0, 2), 0, &[
        ("sse3", 0), ("pclmul", 1), ("ssse3", 9), ("cx16", 13), ("sse4.1", 19), ("sse4.2", 20), ("crc32", 20),
        ("movbe", 22), ("popcnt", 23), ("aes", 25), ("rdrnd", 30),
    ]),
    (word(1, 0, 2), YMM_STATE, &[("fma", 12), ("xsave", 26), ("avx", 28), ("f16c", 29)]),
    (word(7, 0, 1), 0, &[
        ("fsgsbase", 0), ("bmi", 3), ("bmi2", 8), ("rtm", 11), ("rdseed", 18), ("adx", 19), ("clflushopt", 23),
        ("clwb", 24), ("sha", 29),
    ]),
    (word(7, 0, 1), YMM_STATE, &[("avx2", 5)]),
    (word(7, 0, 1), ZMM_STATE, &[
        ("avx512f", 16), ("evex512", 16), ("avx512dq", 17), ("avx512ifma", 21), ("avx512cd", 28), ("avx512bw", 30),
        ("avx512vl", 31),
    ]),
    (word(7, 0, 2), 0, &[
        ("waitpkg", 5), ("gfni", 8), ("rdpid", 22), ("cldemote", 25), ("movdiri", 27), ("movdir64b", 28),
    ]),
    (word(7, 0, 2), YMM_STATE, &[("vaes", 9), ("vpclmulqdq", 10)]),
    (word(7, 0, 2), ZMM_STATE, &[
        ("avx512vbmi", 1), ("avx512vbmi2", 6), ("avx512vnni", 11), ("avx512bitalg", 12), ("avx512vpopcntdq", 14),
    ]),
    (word(7, 0, 3), 0, &[("serialize", 14)]),
    (word(7, 0, 3), ZMM_STATE, &[("avx512vp2intersect", 8), ("avx512fp16", 23)]),
    (word(7, 0, 3), TILE_STATE, &[("amx-bf16", 22), ("amx-tile", 24), ("amx-int8", 25)]),
    (word(7, 1, 0), 0, &[("raoint", 3), ("cmpccxadd", 7)]),
    (word(7, 1, 0), YMM_STATE, &[("sha512", 0), ("sm3", 1), ("sm4", 2), ("avxvnni", 4), ("avxifma", 23)]),
    (word(7, 1, 0), ZMM_STATE, &[("avx512bf16", 5)]),
    (word(7, 1, 0), TILE_STATE, &[("amx-fp16", 21)]),
    (word(7, 1, 3), 0, &[("prefetchi", 14)]),
    (word(7, 1, 3), YMM_STATE, &[("avxvnniint8", 4), ("avxneconvert", 5), ("avxvnniint16", 10)]),
    (word(7, 1, 3), ZMM_STATE, &[("avx10.1", 19), ("avx10.2", 19)]),
    (word(7, 1, 3), TILE_STATE, &[("amx-complex", 8)]),
    (word(7, 1, 3), APX_STATE, &[
        ("egpr", 21), ("push2pop2", 21), ("ppx", 21), ("ndd", 21), ("ccmp", 21), ("nf", 21), ("cf", 21), ("zu", 21),
    ]),
    (word(0xd, 1, 0), YMM_STATE, &[("xsaveopt", 0), ("xsavec", 1), ("xsaves", 3)]),
    (word(0x8000_0001, 0, 2), 0, &[("sahf", 0), ("lzcnt", 5), ("sse4a", 6), ("prfchw", 8), ("tbm", 21)]),
    (word(0x8000_0001, 0, 2), YMM_STATE, &[("xop", 11), ("fma4", 16)]),
    (word(0x8000_0008, 0, 1), 0, &[("clzero", 0)]),
];

/// Each feature that can be tested for, by LLVM's name.
pub fn tests() -> impl Iterator<Item = (&'static str, FeatureTest)> {
    ROWS.iter()
        .flat_map(|&(word, state, bits)| bits.iter().map(move |&(name, bit)| (name, FeatureTest { word, bit, state })))
}
