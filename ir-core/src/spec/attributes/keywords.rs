//! The attributes that have a keyword.

use super::{Abi, Argument, Change, Inline, Owner, Positions, Rules, Types};

macro_rules! attributes {
    ($($variant:ident = $keyword:literal {
        $argument:ident, $on:ident, $types:ident, $abi:ident, $inline:ident $(($level:literal))?, $owner:ident,
        $change:ident, $bitcode:literal
    })*) => {
        keywords! {
            /// Which keyword attribute, of any release that is read.
            #[doc(alias = "Attribute::AttrKind")]
            pub enum AttrKind { $($variant = $keyword,)* }
        }

        static ROWS: &[KeywordInfo] = &[$(KeywordInfo {
            argument: Argument::$argument,
            on: Positions::$on,
            types: Types::$types,
            abi: Abi::$abi,
            rules: Rules { inline: Inline::$inline $(($level))?, owner: Owner::$owner, change: Change::$change },
            bitcode: $bitcode,
        }),*];
    };
}

/// The row of a keyword attribute.
#[derive(Clone, Copy, Debug)]
pub struct KeywordInfo {
    pub argument: Argument,
    pub on: Positions,
    pub types: Types,
    pub abi: Abi,
    pub rules: Rules,
    /// Its code in bitcode's attribute groups.
    pub bitcode: u8,
}

impl KeywordInfo {
    #[inline]
    pub const fn of(kind: AttrKind) -> &'static Self {
        &ROWS[kind as usize]
    }

    pub fn all() -> impl Iterator<Item = (AttrKind, &'static Self)> + Clone {
        AttrKind::ALL.iter().copied().zip(ROWS)
    }
}

// New rows go last, since users can see the order of the variants.
attributes! {
    //                                          argument   on   types    abi        inline        owner   change  bitcode
    Align = "align"                           { Alignment, FRP, Ptrs,    OfPointee, Vanishes,     All,    Keep,        1 }
    StackAlignment = "alignstack"             { Alignment, FRP, Any,     Place,     Vanishes,     All,    Keep,       25 }
    AllocAlign = "allocalign"                 { None,      P,   Int,     No,        Vanishes,     All,    Allocator,  80 }
    AllocKind = "allockind"                   { Own,       F,   Any,     No,        Vanishes,     All,    Allocator,  82 }
    AllocatedPointer = "allocptr"             { None,      P,   Ptr,     No,        Vanishes,     All,    Allocator,  81 }
    AllocSize = "allocsize"                   { Own,       F,   Any,     No,        Vanishes,     All,    Positions,  51 }
    AlwaysInline = "alwaysinline"             { None,      F,   Any,     No,        Own,          All,    Keep,        2 }
    ArgMemOnly = "argmemonly"                 { None,      F,   Any,     No,        Vanishes,     All,    Memory,     45 }
    Builtin = "builtin"                       { None,      F,   Any,     No,        Vanishes,     All,    Keep,       35 }
    ByRef = "byref"                           { Type,      P,   Ptr,     Fixed,     Vanishes,     All,    Keep,       69 }
    ByVal = "byval"                           { Type,      P,   Ptr,     Place,     Vanishes,     All,    Keep,        3 }
    Captures = "captures"                     { Own,       P,   Ptr,     No,        Vanishes,     All,    Keep,      102 }
    Cold = "cold"                             { None,      F,   Any,     No,        Vanishes,     All,    Keep,       36 }
    Convergent = "convergent"                 { None,      F,   Any,     No,        Vanishes,     All,    Keep,       43 }
    CoroElideSafe = "coro_elide_safe"         { None,      F,   Any,     No,        Vanishes,     All,    Keep,       98 }
    CoroDestroyOnlyWhenComplete = "coro_only_destroy_when_complete"
                                              { None,      F,   Any,     No,        Vanishes,     Code,   Keep,       90 }
    DeadOnReturn = "dead_on_return"           { None,      P,   Ptr,     No,        Vanishes,     All,    Keep,      103 }
    DeadOnUnwind = "dead_on_unwind"           { None,      P,   Ptr,     No,        Vanishes,     All,    Keep,       91 }
    Dereferenceable = "dereferenceable"       { Bytes,     RP,  Ptr,     No,        Vanishes,     All,    Keep,       41 }
    DereferenceableOrNull = "dereferenceable_or_null"
                                              { Bytes,     RP,  Ptr,     No,        Vanishes,     All,    Keep,       42 }
    DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation"
                                              { None,      F,   Any,     No,        Same,         All,    Keep,       78 }
    ElementType = "elementtype"               { Type,      P,   Ptr,     No,        Vanishes,     All,    Keep,       77 }
    FnRetThunkExtern = "fn_ret_thunk_extern"  { None,      F,   Any,     No,        Vanishes,     All,    Keep,       84 }
    Hot = "hot"                               { None,      F,   Any,     No,        Vanishes,     All,    Keep,       72 }
    HybridPatchable = "hybrid_patchable"      { None,      F,   Any,     No,        Vanishes,     Symbol, Keep,       95 }
    ImmArg = "immarg"                         { None,      P,   Any,     No,        Vanishes,     All,    Keep,       60 }
    InaccessibleMemOrArgMemOnly = "inaccessiblemem_or_argmemonly"
                                              { None,      F,   Any,     No,        Vanishes,     All,    Memory,     50 }
    InaccessibleMemOnly = "inaccessiblememonly"
                                              { None,      F,   Any,     No,        Vanishes,     All,    Memory,     49 }
    InAlloca = "inalloca"                     { Type,      P,   Ptr,     Fixed,     Vanishes,     All,    Forbids,    38 }
    Initializes = "initializes"               { Own,       P,   Ptr,     No,        Vanishes,     All,    Keep,       94 }
    InlineHint = "inlinehint"                 { None,      F,   Any,     No,        Vanishes,     All,    Keep,        4 }
    InReg = "inreg"                           { None,      RP,  Any,     Fixed,     Vanishes,     All,    Keep,        5 }
    JumpTable = "jumptable"                   { None,      F,   Any,     No,        Vanishes,     All,    Keep,       40 }
    Memory = "memory"                         { Own,       F,   Any,     No,        Vanishes,     All,    Memory,     86 }
    MinSize = "minsize"                       { None,      F,   Any,     No,        Vanishes,     All,    Keep,        6 }
    MustProgress = "mustprogress"             { None,      F,   Any,     No,        And,          All,    Promise,    70 }
    Naked = "naked"                           { None,      F,   Any,     No,        Own,          All,    Forbids,     7 }
    Nest = "nest"                             { None,      P1,  Ptr,     Register,  Vanishes,     All,    Keep,        8 }
    NoAlias = "noalias"                       { None,      RP,  Ptr,     No,        Vanishes,     All,    Keep,        9 }
    NoBuiltin = "nobuiltin"                   { None,      F,   Any,     No,        Vanishes,     All,    Keep,       10 }
    NoCallback = "nocallback"                 { None,      F,   Any,     No,        Vanishes,     All,    Promise,    71 }
    NoCapture = "nocapture"                   { None,      P,   Ptr,     No,        Vanishes,     All,    Keep,       11 }
    NoCfCheck = "nocf_check"                  { None,      F,   Any,     No,        Vanishes,     All,    Keep,       56 }
    NoCreateUndefOrPoison = "nocreateundeforpoison"
                                              { None,      F,   Any,     No,        Vanishes,     All,    Keep,      105 }
    NoDivergenceSource = "nodivergencesource" { None,      F,   Any,     No,        Vanishes,     All,    Keep,      100 }
    NoDuplicate = "noduplicate"               { None,      F,   Any,     No,        Vanishes,     All,    Keep,       12 }
    NoExt = "noext"                           { None,      RP,  Any,     Register,  Vanishes,     All,    Keep,       99 }
    NoFpClass = "nofpclass"                   { Own,       RP,  Floats,  No,        Vanishes,     All,    Keep,       87 }
    NoFree = "nofree"                         { None,      FP,  Any,     No,        Vanishes,     All,    Promise,    62 }
    NoImplicitFloat = "noimplicitfloat"       { None,      F,   Any,     No,        Or,           All,    Keep,       13 }
    NoInline = "noinline"                     { None,      F,   Any,     No,        Own,          All,    Keep,       14 }
    NoMerge = "nomerge"                       { None,      F,   Any,     No,        Vanishes,     All,    Keep,       66 }
    NonLazyBind = "nonlazybind"               { None,      F,   Any,     No,        Vanishes,     All,    Keep,       15 }
    NonNull = "nonnull"                       { None,      RP,  Ptr,     No,        Vanishes,     All,    Keep,       39 }
    NoProfile = "noprofile"                   { None,      F,   Any,     No,        Same,         All,    Keep,       73 }
    NoRecurse = "norecurse"                   { None,      F,   Any,     No,        Vanishes,     All,    Promise,    48 }
    NoRedZone = "noredzone"                   { None,      F,   Any,     No,        Vanishes,     All,    Keep,       16 }
    NoReturn = "noreturn"                     { None,      F,   Any,     No,        Vanishes,     All,    Keep,       17 }
    NoSanitizeBounds = "nosanitize_bounds"    { None,      F,   Any,     No,        Vanishes,     All,    Keep,       79 }
    NoSanitizeCoverage = "nosanitize_coverage"
                                              { None,      F,   Any,     No,        Vanishes,     All,    Keep,       76 }
    NoSync = "nosync"                         { None,      F,   Any,     No,        Vanishes,     All,    Promise,    63 }
    NoUndef = "noundef"                       { None,      RP,  NonVoid, No,        Vanishes,     All,    Keep,       68 }
    NoUnwind = "nounwind"                     { None,      F,   Any,     No,        Vanishes,     All,    Promise,    18 }
    NullPointerIsValid = "null_pointer_is_valid"
                                              { None,      F,   Any,     No,        Permits,      All,    Keep,       67 }
    OptimizeForDebugging = "optdebug"         { None,      F,   Any,     No,        Vanishes,     All,    Keep,       88 }
    OptForFuzzing = "optforfuzzing"           { None,      F,   Any,     No,        Vanishes,     All,    Keep,       57 }
    OptimizeNone = "optnone"                  { None,      F,   Any,     No,        Own,          All,    Keep,       37 }
    OptimizeForSize = "optsize"               { None,      F,   Any,     No,        Vanishes,     All,    Keep,       19 }
    Preallocated = "preallocated"             { Type,      FP,  Ptr,     Fixed,     Vanishes,     All,    Forbids,    65 }
    PresplitCoroutine = "presplitcoroutine"   { None,      F,   Any,     No,        Own,          Code,   Keep,       83 }
    Range = "range"                           { Own,       RP,  Any,     No,        Vanishes,     All,    Keep,       92 }
    ReadNone = "readnone"                     { None,      FP,  Ptr,     No,        Vanishes,     All,    Memory,     20 }
    ReadOnly = "readonly"                     { None,      FP,  Ptr,     No,        Vanishes,     All,    Memory,     21 }
    Returned = "returned"                     { None,      P1,  Any,     No,        Vanishes,     All,    Result,     22 }
    ReturnsTwice = "returns_twice"            { None,      F,   Any,     No,        Own,          All,    Keep,       23 }
    SafeStack = "safestack"                   { None,      F,   Any,     No,        Same,         All,    Keep,       44 }
    SanitizeAddress = "sanitize_address"      { None,      F,   Any,     No,        Same,         All,    Keep,       30 }
    SanitizeAllocToken = "sanitize_alloc_token"
                                              { None,      F,   Any,     No,        Vanishes,     All,    Keep,      104 }
    SanitizeHwAddress = "sanitize_hwaddress"  { None,      F,   Any,     No,        Same,         All,    Keep,       55 }
    SanitizeMemory = "sanitize_memory"        { None,      F,   Any,     No,        Same,         All,    Keep,       32 }
    SanitizeMemTag = "sanitize_memtag"        { None,      F,   Any,     No,        Same,         All,    Keep,       64 }
    SanitizeNumericalStability = "sanitize_numerical_stability"
                                              { None,      F,   Any,     No,        Same,         All,    Keep,       93 }
    SanitizeRealtime = "sanitize_realtime"    { None,      F,   Any,     No,        Same,         All,    Keep,       96 }
    SanitizeRealtimeBlocking = "sanitize_realtime_blocking"
                                              { None,      F,   Any,     No,        Same,         All,    Keep,       97 }
    SanitizeThread = "sanitize_thread"        { None,      F,   Any,     No,        Same,         All,    Keep,       31 }
    SanitizeType = "sanitize_type"            { None,      F,   Any,     No,        Same,         All,    Keep,      101 }
    ShadowCallStack = "shadowcallstack"       { None,      F,   Any,     No,        Same,         All,    Keep,       58 }
    SExt = "signext"                          { None,      RP,  Int,     Register,  Vanishes,     All,    Keep,       24 }
    SkipProfile = "skipprofile"               { None,      F,   Any,     No,        Vanishes,     All,    Keep,       85 }
    Speculatable = "speculatable"             { None,      F,   Any,     No,        Vanishes,     All,    Promise,    53 }
    SpeculativeLoadHardening = "speculative_load_hardening"
                                              { None,      F,   Any,     No,        Or,           All,    Keep,       59 }
    StructRet = "sret"                        { Type,      P1,  Ptr,     Place,     Vanishes,     All,    Keep,       29 }
    StackProtect = "ssp"                      { None,      F,   Any,     No,        Protector(1), All,    Keep,       26 }
    StackProtectReq = "sspreq"                { None,      F,   Any,     No,        Protector(3), All,    Keep,       27 }
    StackProtectStrong = "sspstrong"          { None,      F,   Any,     No,        Protector(2), All,    Keep,       28 }
    StrictFp = "strictfp"                     { None,      F,   Any,     No,        Own,          All,    Keep,       54 }
    SwiftAsync = "swiftasync"                 { None,      P1,  Any,     Place,     Vanishes,     All,    Keep,       75 }
    SwiftError = "swifterror"                 { None,      P1,  Ptr,     Fixed,     Vanishes,     All,    Keep,       47 }
    SwiftSelf = "swiftself"                   { None,      P1,  Any,     Place,     Vanishes,     All,    Keep,       46 }
    UwTable = "uwtable"                       { OwnOrNone, F,   Any,     No,        Vanishes,     All,    Keep,       33 }
    VScaleRange = "vscale_range"              { Own,       F,   Any,     No,        Vanishes,     All,    Keep,       74 }
    WillReturn = "willreturn"                 { None,      F,   Any,     No,        Vanishes,     All,    Promise,    61 }
    Writable = "writable"                     { None,      P,   Ptr,     No,        Vanishes,     All,    Keep,       89 }
    WriteOnly = "writeonly"                   { None,      FP,  Any,     No,        Vanishes,     All,    Memory,     52 }
    ZExt = "zeroext"                          { None,      RP,  Int,     Register,  Vanishes,     All,    Keep,       34 }
}

/// A parameter or a result has at most one of each group.
pub const EXCLUSIVE_ON_VALUES: &[&[AttrKind]] = {
    use AttrKind::*;
    &[
        &[ByRef, ByVal, InAlloca, Nest, Preallocated, StructRet],
        &[ByRef, ByVal, InAlloca, Nest, Preallocated, InReg],
        &[ReadNone, ReadOnly, WriteOnly],
        &[ReadNone, ReadOnly, Writable],
        &[InAlloca, ReadOnly],
        &[StructRet, Returned],
        &[SExt, ZExt],
    ]
};

/// A function or a call has at most one of each group.
pub const EXCLUSIVE_ON_FUNCTIONS: &[&[AttrKind]] = {
    use AttrKind::*;
    &[
        &[NoInline, AlwaysInline],
        &[OptimizeNone, OptimizeForDebugging, OptimizeForSize],
        &[OptimizeNone, OptimizeForDebugging, MinSize],
        &[SanitizeRealtime, SanitizeRealtimeBlocking],
    ]
};
