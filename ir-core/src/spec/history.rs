//! Which releases have the parts of the language that no other table lists.

use super::release::{Lifespan, Releases};

macro_rules! features {
    ($($name:ident = $what:literal, $read:tt, $written:tt;)*) => {
        /// A type, a flag, a property or a spelling that only some releases have.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($name,)*
        }

        impl Feature {
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// What a message calls it.
            pub const fn description(self) -> &'static str {
                match self { $(Self::$name => $what,)* }
            }

            #[inline]
            pub const fn lifespan(self) -> Lifespan {
                match self {
                    $(Self::$name => const { Lifespan { read: releases! $read, written: releases! $written } },)*
                }
            }
        }
    };
}

// What it is, the releases that read it, and those that write it.
features! {
    // Spellings, of which the printer writes whichever the module's releases read.
    TypedPointer = "a typed pointer", (14..), (14..=16);
    Splat = "`splat`", (18..), (18..);
    HexFloat = "a float written `0x...`", (14..), (14..=22);
    DecimalHalf = "a `half` or a `bfloat` in decimal", (14..), (14..);
    ModernFloat = "a float written `f0x...`, as a word or inexactly", (23..), (23..);
    AsmLine = "`module asm` before each line", (14..), (14..=22);
    AsmBlock = "`module asm` before several lines", (23..), (23..);
    NewestIntrinsicAttrs = "an intrinsic with the attributes of the newest release", (23..), (23..);
    FpClassComment = "a comment before the mask of `llvm.is.fpclass`", (23..), (23..);
    AllTargetMemory = "`target_mem`", (23..), (23..);

    MmxType = "the type `x86_mmx`", (14..=19), (14..=19);
    TargetType = "a `target` type", (16..), (16..);
    ScalableArray = "an array of scalable vectors", (18..), (18..);
    ByteType = "a byte type", (23..), (23..);

    InRangeIndex = "`inrange` before an index", (14..=18), (14..=18);
    InRangeBytes = "`inrange(...)`", (19..), (19..);
    PtrAuth = "`ptrauth`", (19..), (19..);
    DeactivationSymbol = "`ptrauth` with a deactivation symbol", (22..), (22..);

    Sanitizers = "a sanitizer's keyword on a variable", (15..), (15..);
    CodeModel = "`code_model`", (18..), (18..);
    IFuncAttachment = "metadata on an ifunc", (22..), (22..);
    PreferredAlign = "`prefalign`", (23..), (23..);
    AsmTarget = "`module asm` with a CPU or features", (23..), (23..);

    SyncUnwindTable = "`uwtable(sync)`", (15..), (15..);
    ErrnoMemory = "`errnomem`", (21..), (21..);
    TargetMemory = "`target_mem0` or `target_mem1`", (22..), (22..);
    DeadBytes = "`dead_on_return` with a size", (23..), (23..);

    PointerExchange = "`atomicrmw xchg` of a pointer", (15..), (15..);
    AtomicFloatMinMax = "`atomicrmw fmax` or `fmin`", (15..), (15..);
    AtomicWrap = "`atomicrmw uinc_wrap` or `udec_wrap`", (16..), (16..);
    NonNegativeZExt = "`zext nneg`", (18..), (18..);
    DisjointOr = "`or disjoint`", (18..), (18..);
    NonNegativeUIToFP = "`uitofp nneg`", (19..), (19..);
    TruncFlags = "`nuw` or `nsw` on `trunc`", (19..), (19..);
    GepFlags = "`nuw` or `nusw` on `getelementptr`", (19..), (19..);
    AtomicFloatVector = "`atomicrmw` of a vector of floats", (19..), (19..);
    SameSign = "`icmp samesign`", (20..), (20..);
    FloatCastFlags = "a fast-math flag on `fptrunc` or `fpext`", (20..), (20..);
    AtomicSubtract = "`atomicrmw usub_cond` or `usub_sat`", (20..), (20..);
    AtomicMaximum = "`atomicrmw fmaximum` or `fminimum`", (21..), (21..);
    PtrToAddr = "`ptrtoaddr`", (22..), (22..);
    AtomicVectorAccess = "an atomic `load` or `store` of a vector", (22..), (22..);
    IntToFloatFlags = "a fast-math flag on `uitofp` or `sitofp`", (23..), (23..);
    AtomicMaximumNum = "`atomicrmw fmaximumnum` or `fminimumnum`", (23..), (23..);
    AtomicIntVector = "`atomicrmw` of a vector of integers", (23..), (23..);
    Elementwise = "`atomicrmw elementwise`", (23..), (23..);
    CastAfterMustTail = "a `bitcast` after a `musttail` call", (14..=22), (14..=22);

    BlockCountInSummary = "a count of blocks in every summary", (14..=16), (14..=16);
    TailCallInSummary = "a tail call in a ThinLTO summary", (18..), (18..);
    SemicolonInGuid = "a `;` between the file and the name of a local, in its GUID", (18..), (18..);
    ImportTypeInSummary = "`importType` in a summary", (19..), (19..);
    CfiAliasRecord = "a node for each alias in `!aliases`", (14..=21), (14..=21);
    CfiAliasList = "a node for each function in `!aliases`", (22..), (22..);
    GuidInCfiFunctions = "a GUID in `!cfi.functions`", (23..), (23..);

    DebugIntrinsic = "a call in the place of a debug record", (14..), (14..=18);
    DebugRecord = "a debug record", (19..), (19..);
    DeclareValue = "`#dbg_declare_value`", (22..), (22..);
    SizeAsMetadata = "metadata as a type's `size` or `offset`", (21..), (21..);
    RetainedImport = "an imported entity among `retainedNodes`", (17..), (17..);
    RetainedType = "a type or a static variable among `retainedNodes`", (23..), (23..);
    LocalInUnit = "a function's own static variable, enum or import in the lists of a compile unit", (14..=22), (14..=22);
}

/// The releases that have a constant expression with this mnemonic, if any does.
#[inline]
pub fn constant_expression(mnemonic: &str) -> Option<Releases> {
    Some(match mnemonic {
        "getelementptr" | "bitcast" | "addrspacecast" | "ptrtoint" | "inttoptr" | "trunc" => releases!(14..),
        "add" | "sub" | "xor" | "extractelement" | "insertelement" | "shufflevector" => releases!(14..),
        "ptrtoaddr" => releases!(22..),
        "mul" => releases!(14..=20),
        "shl" | "icmp" | "fcmp" => releases!(14..=18),
        "lshr" | "ashr" | "and" | "or" | "zext" | "sext" => releases!(14..=17),
        "fptrunc" | "fpext" | "fptoui" | "fptosi" | "uitofp" | "sitofp" => releases!(14..=17),
        "select" => releases!(14..=16),
        "fneg" => releases!(14..=15),
        "udiv" | "sdiv" | "urem" | "srem" | "extractvalue" | "insertvalue" => releases!(14..=14),
        "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => releases!(14..=14),
        _ => return None,
    })
}
