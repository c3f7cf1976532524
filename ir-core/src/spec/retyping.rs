//! What a change of types has to know: the library functions that have a form for each type, the allocators, and the
//! intrinsics and address spaces that are special.

use super::attachments::AttachmentKind;
use super::intrinsics::Intrinsic::{self, *};
use super::targets::Triple;

/// The functions of C's `math.h` that take and give numbers by value, by the names of their forms for `double`.
#[rustfmt::skip]
const C_MATH: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign", "cos", "cosh", "erf", "erfc",
    "exp", "exp10", "exp2", "expm1", "fabs", "fdim", "floor", "fma", "fmax", "fmin", "fmod", "frexp", "hypot", "ilogb",
    "ldexp", "lgamma", "llrint", "llround", "log", "log10", "log1p", "log2", "logb", "lrint", "lround", "nearbyint", "pow",
    "remainder", "remquo", "rint", "round", "roundeven", "scalbln", "scalbn", "sin", "sinh", "sqrt", "tan", "tanh", "tgamma",
    "trunc",
];

/// OpenCL's built-in functions for every floating-point type, besides those that C has too.
#[rustfmt::skip]
const OPENCL_MATH: &[&str] = &[
    "acospi", "asinpi", "atan2pi", "atanpi", "clamp", "cospi", "cross", "degrees", "distance", "dot", "length", "mad",
    "max", "maxmag", "min", "minmag", "mix", "normalize", "pown", "powr", "radians", "rootn", "rsqrt", "sign", "sinpi",
    "smoothstep", "step", "tanpi",
];

/// The named metadata that marks a module of OpenCL C.
pub const OPENCL_VERSION: &str = "opencl.ocl.version";

/// How C and its tools spell a floating-point type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatNames {
    /// LLVM's keyword.
    pub keyword: &'static str,
    /// The name in C, which debug info and TBAA have too.
    pub in_c: &'static str,
    /// What ends the name of a function of `math.h`, if there is a form for this type.
    pub suffix: Option<&'static str>,
    /// Its code in the name of one of OpenCL's built-in functions, if OpenCL has the type.
    pub mangled: Option<&'static str>,
}

const FLOAT_NAMES: &[FloatNames] = &[
    FloatNames { keyword: "half", in_c: "_Float16", suffix: None, mangled: Some("Dh") },
    FloatNames { keyword: "bfloat", in_c: "__bf16", suffix: None, mangled: None },
    FloatNames { keyword: "float", in_c: "float", suffix: Some("f"), mangled: Some("f") },
    FloatNames { keyword: "double", in_c: "double", suffix: Some(""), mangled: Some("d") },
    FloatNames { keyword: "x86_fp80", in_c: "long double", suffix: Some("l"), mangled: None },
    FloatNames { keyword: "fp128", in_c: "__float128", suffix: None, mangled: None },
    FloatNames { keyword: "ppc_fp128", in_c: "long double", suffix: None, mangled: None },
];

impl FloatNames {
    /// The names of the type with this keyword.
    pub fn of(keyword: &str) -> Option<Self> {
        FLOAT_NAMES.iter().find(|names| names.keyword == keyword).copied()
    }

    /// The function of `math.h` that does for `other` what `function` does for this type.
    pub fn c_function_for(self, other: Self, function: &str) -> Option<String> {
        let stem = function.strip_suffix(self.suffix?).filter(|stem| C_MATH.contains(stem))?;
        Some(format!("{stem}{}", other.suffix?))
    }

    /// The same for a mangled built-in function of OpenCL, whose parameters are this type, `int` and vectors of them.
    pub fn opencl_function_for(self, other: Self, function: &str) -> Option<String> {
        let rest = function.strip_prefix("_Z")?;
        let (length, rest) = rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit())?);
        let (stem, mut params) = rest.split_at_checked(length.parse().ok()?)?;
        if !C_MATH.contains(&stem) && !OPENCL_MATH.contains(&stem) {
            return None;
        }
        let mut name = format!("_Z{length}{stem}");
        while !params.is_empty() {
            let unchanged = ["Dv2_", "Dv3_", "Dv4_", "Dv8_", "Dv16_", "S_", "i"].map(|code| (code, code));
            let mut codes = unchanged.into_iter().chain(self.mangled.zip(other.mangled));
            let (old, new) = codes.find(|(old, _)| params.starts_with(old))?;
            name.push_str(new);
            params = &params[old.len()..];
        }
        Some(name)
    }
}

/// What one of the library's allocators does with its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allocator {
    /// How many arguments it takes.
    pub params: usize,
    /// The positions of those whose product is the size in bytes.
    pub size: &'static [usize],
    /// Whether the first is a block that it frees or moves.
    pub takes_block: bool,
    /// Whether its result is a block.
    pub gives_block: bool,
}

impl Allocator {
    /// The allocator with this name, of C or of Itanium's C++.
    pub fn named(name: &[u8]) -> Option<Self> {
        let (params, size, takes_block, gives_block): (_, &[usize], _, _) = match name {
            b"malloc" | b"_Znwm" | b"_Znam" | b"_Znwj" | b"_Znaj" => (1, &[0], false, true),
            b"calloc" => (2, &[1, 0], false, true),
            b"realloc" => (2, &[1], true, true),
            b"free" | b"_ZdlPv" | b"_ZdaPv" => (1, &[], true, false),
            b"_ZdlPvm" | b"_ZdaPvm" | b"_ZdlPvj" | b"_ZdaPvj" => (2, &[1], true, false),
            _ => return None,
        };
        Some(Self { params, size, takes_block, gives_block })
    }
}

/// What an intrinsic that accesses no memory does with a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    /// Nothing that depends on what it points to.
    Ignores,
    /// Its result points where its first argument does.
    Returns,
}

/// `None` if it may depend on the layout of what its arguments point to.
pub const fn pointer_use(intrinsic: Intrinsic) -> Option<PointerUse> {
    match intrinsic {
        FakeUse | IsConstant | LifetimeEnd | LifetimeStart | Prefetch | VarAnnotation => Some(PointerUse::Ignores),
        LaunderInvariantGroup | PtrAnnotation | SsaCopy | StripInvariantGroup | ThreadlocalAddress => {
            Some(PointerUse::Returns)
        }
        _ => None,
    }
}

/// Whether the same small numbers can give another result at another width: it counts or moves bits, or saturates.
pub fn depends_on_width(intrinsic: Intrinsic) -> bool {
    let families = [".sat", ".with.overflow", ".fix", ".fp16", ".arbitrary.fp"];
    families.iter().any(|end| intrinsic.name().ends_with(end))
        || matches!(intrinsic, Bitreverse | Bswap | Clmul | Ctlz | Ctpop | Cttz | Fshl | Fshr | Pdep | Pext | Ptrmask)
        || matches!(intrinsic, VpBitreverse | VpBswap | VpCtlz | VpCtpop | VpCttz | VpFshl | VpFshr)
}

/// The attachments of a kernel that spell out the types of its parameters.
pub const KERNEL_TYPE_ATTACHMENTS: &[AttachmentKind] = &[
    AttachmentKind::KernelArgAddrSpace,
    AttachmentKind::KernelArgType,
    AttachmentKind::KernelArgBaseType,
    AttachmentKind::VecTypeHint,
];

impl Triple<'_> {
    /// Whether `null` in this address space is the address of an object, and the null pointer of C has other bits.
    pub fn has_object_at_null(self, addr_space: u32) -> bool {
        matches!((self.arch(), addr_space), ("amdgcn" | "r600", 2 | 3 | 5))
    }

    /// Whether a variable in this address space can have an initial value.
    pub fn initializes_space(self, addr_space: u32) -> bool {
        !matches!((self.arch(), addr_space), ("amdgcn" | "r600", 2 | 3 | 5) | ("nvptx" | "nvptx64", 3 | 5))
    }
}
