//! Targets: the default data layout of a triple, and the features that a processor or a feature implies.

use std::collections::BTreeSet;

use super::text_table::TextTable;

static TABLE: TextTable = TextTable(include_str!("generated/targets.txt"));

/// A `target triple`. Its parts after the first may be in any order, or missing.
#[derive(Clone, Copy, Debug)]
pub struct Triple<'t>(&'t str);

impl<'t> Triple<'t> {
    /// The triple with this text, such as a module's `target_triple`.
    pub fn new(text: &'t [u8]) -> Self {
        Self(str::from_utf8(text).unwrap_or("?"))
    }

    /// Its first part, such as `x86_64`.
    pub fn arch(self) -> &'t str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// Whether it names no architecture, so that whatever compiles the module picks one.
    pub fn is_unset(self) -> bool {
        matches!(self.arch(), "" | "unknown")
    }

    /// Whether a part after the first is this word, with any version after it.
    pub fn has(self, word: &str) -> bool {
        self.version_of(word).is_some()
    }

    /// What follows this word in the part that has it.
    pub(super) fn version_of(self, word: &str) -> Option<&'t str> {
        let spellings = match word {
            "windows" => &["windows", "win32", "mingw", "cygwin", "msys"][..],
            "gnu" => &["gnu", "mingw"],
            "cygnus" => &["cygnus", "cygwin", "msys"],
            _ => &[word],
        };
        let is_version = |rest: &&str| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
        let mut parts = self.0.split('-').skip(1);
        parts.find_map(|part| spellings.iter().find_map(|word| part.strip_prefix(word).filter(is_version)))
    }

    /// The layout of a module that states none; `None` if LLVM does not know the architecture.
    pub fn data_layout(self) -> Option<&'static str> {
        if self.is_unset() {
            return Some("");
        }
        let mut parts = TABLE.numbered("matrix", TABLE.get(format!("layouts {}", self.arch()))?).split(';');
        let systems = parts.next()?;
        let environments = parts.next()?;
        let layouts = parts.next()?;
        let class =
            |classes: &str| classes.split(',').position(|words| words.split_whitespace().any(|word| self.has(word)));
        let index = class(environments).unwrap_or(0) * systems.split(',').count() + class(systems).unwrap_or(0);
        Some(TABLE.numbered("layout", layouts.split(' ').nth(index)?))
    }

    /// Whether code for the two architectures can be in one module. ARM and Thumb are modes of one.
    pub fn has_arch_of(self, other: Self) -> bool {
        let [own, other] = [self, other].map(|triple| triple.arch().replacen("thumb", "arm", 1));
        let facts = |arch: &str| Some([TABLE.get(format!("arch {arch}"))?, TABLE.get(format!("layouts {arch}"))?]);
        own == other || facts(&own).is_some_and(|own| Some(own) == facts(&other))
    }

    /// Whether its architecture is x86-64, in any spelling.
    pub fn is_x86_64(self) -> bool {
        matches!(self.arch(), "x86_64" | "x86_64h" | "amd64")
    }

    /// Whether its loader is known to resolve ifuncs.
    pub fn has_ifuncs(self) -> bool {
        self.has("linux") && (self.has("gnu") || self.has("android")) || self.has("freebsd")
    }

    /// What a function becomes by being in a section.
    pub fn section_role(self, section: &[u8]) -> SectionRole {
        // The linker joins the contents of these into one routine or table. AVR numbers them.
        let stem = if let [stem @ .., b'0'..=b'9'] = section { stem } else { section };
        if matches!(stem, b".init" | b".fini" | b".vectors" | b".gnu.sgstubs") {
            SectionRole::Export
        } else if self.family() == Family::Bpf && !section.starts_with(b".text") {
            SectionRole::Program
        } else {
            SectionRole::Plain
        }
    }

    /// The family of its architecture.
    pub fn family(self) -> Family {
        let is_spir = self.arch().starts_with("spir");
        self.back_end().map_or(if is_spir { Family::Spirv } else { Family::Other }, BackEnd::family)
    }

    /// `None` if LLVM has no back end for it.
    pub fn back_end(self) -> Option<BackEnd> {
        let mut parts = TABLE.numbered("subtarget", TABLE.get(format!("arch {}", self.arch()))?).split(',');
        Some(BackEnd { name: parts.next()?, of_triple: parts.next()?, untuned: parts.next()?, default: parts.next()? })
    }
}

/// What a section makes of the functions in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionRole {
    /// Nothing special.
    Plain,
    /// A loader takes each for a program, as it would a kernel.
    Program,
    /// Code that is run, or found, by its position in the section, which only one function can have.
    Export,
}

/// The named metadata that marked kernels until LLVM 20. Each entry is a global, then keys and values.
pub const NVVM_ANNOTATIONS: &str = "nvvm.annotations";

/// A back end, as one architecture sets it up.
#[derive(Clone, Copy, Debug)]
pub struct BackEnd {
    name: &'static str,
    /// The features that the triple turns on for any processor.
    of_triple: &'static str,
    /// Those of a function that names no processor, but one to tune for.
    untuned: &'static str,
    /// Those of a function that names neither.
    default: &'static str,
}

/// The back ends that have rules beyond their features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// 32-bit and 64-bit x86.
    X86,
    /// 32-bit Arm and Thumb.
    Arm,
    /// 64-bit Arm.
    AArch64,
    /// AMD's GPUs.
    AmdGpu,
    /// NVIDIA's GPUs.
    Nvptx,
    /// SPIR and SPIR-V.
    Spirv,
    /// eBPF.
    Bpf,
    /// Motorola 68000.
    M68k,
    /// Any other, known to LLVM or not.
    Other,
}

impl Family {
    /// Whether code is compiled further by a driver, and keeps no values in a floating-point unit of its own.
    pub fn is_gpu(self) -> bool {
        matches!(self, Self::AmdGpu | Self::Nvptx | Self::Spirv)
    }

    /// Whether the stack can grow while a function runs, on every processor.
    pub fn has_dynamic_stack(self) -> bool {
        !self.is_gpu() && self != Self::Bpf
    }

    /// The most registers that the arguments of a call can fill, where they cannot go on the stack.
    pub fn argument_registers(self) -> Option<u64> {
        (self == Self::Bpf).then_some(5)
    }

    /// The features that decide which registers carry a scalar float.
    pub fn float_features(self) -> &'static [&'static str] {
        match self {
            Self::X86 => &["soft-float", "x87", "sse", "sse2"],
            Self::Arm => &["soft-float", "fpregs", "vfp2sp"],
            Self::AArch64 => &["fp-armv8"],
            Self::AmdGpu | Self::Nvptx | Self::Spirv | Self::Bpf => &[],
            Self::M68k | Self::Other => &["soft-float", "hard-float", "single-float"],
        }
    }

    /// The features that decide which registers carry floats and vectors; `None` if any may.
    pub fn register_features(self) -> Option<&'static [&'static str]> {
        match self {
            Self::X86 => {
                Some(&["soft-float", "x87", "sse", "sse2", "avx", "avx512f", "avx512bw", "avx512fp16", "evex512"])
            }
            Self::Arm => Some(&["soft-float", "fpregs", "vfp2sp", "neon", "mve"]),
            Self::AArch64 => Some(&["fp-armv8", "neon"]),
            Self::AmdGpu => Some(&["16-bit-insts"]),
            Self::Nvptx | Self::Spirv | Self::Bpf => Some(&[]),
            Self::M68k | Self::Other => None,
        }
    }
}

/// What a feature asks of a callee that is inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureRule {
    /// It only tunes, or the back end does not read a function's features.
    Ignored,
    /// If the callee has it, the caller must.
    Subset,
    /// If the caller has it, the callee must.
    Superset,
    /// Both have it, or neither.
    Equal,
}

/// The features of a function, with all that they imply.
pub type Features<'f> = BTreeSet<&'f str>;

impl BackEnd {
    /// Its family.
    pub fn family(self) -> Family {
        match self.name {
            "X86" => Family::X86,
            "ARM" => Family::Arm,
            "AArch64" => Family::AArch64,
            "AMDGPU" => Family::AmdGpu,
            "NVPTX" => Family::Nvptx,
            "SPIRV" => Family::Spirv,
            "BPF" => Family::Bpf,
            "M68k" => Family::M68k,
            _ => Family::Other,
        }
    }

    /// A feature's rule, and all that it implies.
    fn feature(self, name: &str) -> Option<(&'static str, &'static str)> {
        let row = TABLE.get(format!("feature {} {name}", self.name))?;
        Some(row.split_once(' ').unwrap_or((row, "")))
    }

    /// Whether it knows a feature of this name.
    pub fn has_feature(self, name: &str) -> bool {
        self.feature(name).is_some()
    }

    /// What inlining asks of a feature. One that has no row may be a later release's, so the caller must have it too.
    pub fn rule(self, feature: &str) -> FeatureRule {
        match self.feature(feature).map(|(rule, _)| rule) {
            Some("ignored") => FeatureRule::Ignored,
            Some("superset") => FeatureRule::Superset,
            Some("equal") => FeatureRule::Equal,
            Some("subset") | None => FeatureRule::Subset,
            Some(other) => unreachable!("the generator writes no rule `{other}`"),
        }
    }

    /// What a processor can do, and how it is tuned.
    fn cpu(self, name: &str) -> Option<(&'static str, &'static str)> {
        TABLE.get(format!("cpu {} {name}", self.name))?.split_once(',')
    }

    /// The features for `"target-cpu"`, `"tune-cpu"` and the entries of `"target-features"`, of which later ones win.
    /// A processor that has no row counts as a feature.
    pub fn features<'f>(self, cpu: &'f str, tune: &str, entries: impl IntoIterator<Item = &'f str>) -> Features<'f> {
        let implied = |name: &str| self.feature(name).map_or("", |(_, implied)| implied).split_whitespace();
        let tuning = |cpu: &str| self.cpu(cpu).map_or("", |(_, tuning)| tuning).split_whitespace();
        let mut features = Features::new();
        let mut named: Vec<&str> = tuning(if tune.is_empty() { cpu } else { tune }).collect();
        if matches!(cpu, "" | "generic") {
            features.extend(if tune.is_empty() { self.default } else { self.untuned }.split_whitespace());
        } else {
            named.extend(self.cpu(cpu).map_or(cpu, |(own, _)| own).split_whitespace());
            features.extend(self.of_triple.split_whitespace());
        }
        features.extend(named.into_iter().flat_map(|name| implied(name).chain([name]).collect::<Vec<_>>()));
        for entry in entries {
            if let Some(name) = entry.strip_prefix('+') {
                features.insert(name);
                implied(name).for_each(|other| _ = features.insert(other));
            } else if let Some(name) = entry.strip_prefix('-').filter(|name| features.contains(name)) {
                features.retain(|&own| own != name && !implied(own).any(|other| other == name));
            }
        }
        if self.family() == Family::AmdGpu && !features.contains("wavefrontsize64") {
            features.insert("wavefrontsize32");
        }
        features
    }
}

/// The target extension types that memory can hold: the start of the name, and whether a variable and the stack can.
/// The first row that matches counts.
const STORABLE_TARGET_TYPES: [(&str, bool, bool); 10] = [
    ("aarch64.svcount", false, true),
    ("amdgcn.named.barrier", true, false),
    ("dx.Padding", true, false),
    ("dx.", true, true),
    ("llvm.test.vectorelement", false, true),
    ("riscv.vector.tuple", false, true),
    ("spirv.IntegralConstant", false, false),
    ("spirv.Literal", false, false),
    ("spirv.Padding", true, false),
    ("spirv.", true, true),
];

/// Whether a variable, and whether the stack, can hold the target extension type of this name, if LLVM knows the name.
pub(crate) fn can_hold_target_type(name: &[u8]) -> Option<(bool, bool)> {
    let row = STORABLE_TARGET_TYPES.iter().find(|(start, ..)| name.starts_with(start.as_bytes()));
    row.map(|&(_, in_variable, on_stack)| (in_variable, on_stack))
}
