//! The attributes that have a keyword.

use super::{Abi, Argument, Change, Inline, Outline, Owner, Positions, Rules, Types};
use crate::spec::release::Releases;

macro_rules! attributes {
    ($($variant:ident = $keyword:literal {
        $argument:ident, $on:ident, $types:ident, $abi:ident, $inline:ident $(($level:literal))?, $owner:ident,
        $change:ident, $outline:ident, $bitcode:literal, $written:tt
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
            rules: Rules {
                inline: Inline::$inline $(($level))?,
                owner: Owner::$owner,
                change: Change::$change,
                outline: Outline::$outline,
            },
            bitcode: $bitcode,
            written: releases! $written,
        }),*];
    };
}

/// The row of a keyword attribute.
#[derive(Clone, Copy, Debug)]
pub struct KeywordInfo {
    /// What follows the keyword.
    pub argument: Argument,
    /// Where it may stand.
    pub on: Positions,
    /// The types of the values that may have it.
    pub types: Types,
    /// How it affects the passing of values.
    pub abi: Abi,
    /// What transforms do with it.
    pub rules: Rules,
    /// Its code in bitcode's attribute groups.
    pub bitcode: u8,
    /// The releases that write it. All later ones read it.
    pub written: Releases,
}

impl KeywordInfo {
    /// The row of an attribute.
    #[inline]
    pub const fn of(kind: AttrKind) -> &'static Self {
        &ROWS[kind as usize]
    }

    /// Every attribute, with its row.
    pub fn all() -> impl Iterator<Item = (AttrKind, &'static Self)> + Clone {
        AttrKind::ALL.iter().copied().zip(ROWS)
    }
}

attributes! {
    //                                       argument   on   types    abi        inline        owner   change    outline  code written
    Align = "align"                        { Alignment, FRP, Ptrs,    OfPointee, Vanishes,     All,    Keep,       Stays,   1, (14..) }
    StackAlignment = "alignstack"          { Alignment, FRP, Any,     Location,  Vanishes,     All,    Keep,       Both,   25, (14..) }
    AllocAlign = "allocalign"              { None,      P,   Int,     No,        Vanishes,     All,    Allocator,  Stays,  80, (15..) }
    AllocKind = "allockind"                { Own,       F,   Any,     No,        Vanishes,     All,    Allocator,  Stays,  82, (15..) }
    AllocatedPointer = "allocptr"          { None,      P,   Ptr,     No,        Vanishes,     All,    Allocator,  Stays,  81, (15..) }
    AllocSize = "allocsize"                { Own,       F,   Any,     No,        Vanishes,     All,    Positions,  Stays,  51, (14..) }
    AlwaysInline = "alwaysinline"          { None,      F,   Any,     No,        Own,          All,    Keep,       Stays,   2, (14..) }
    ArgMemOnly = "argmemonly"              { None,      F,   Any,     No,        Vanishes,     All,    Memory,     Stays,  45, (14..=15) }
    Builtin = "builtin"                    { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  35, (14..) }
    ByRef = "byref"                        { Type,      P,   Ptr,     Fixed,     Vanishes,     All,    Keep,       Stays,  69, (14..) }
    ByVal = "byval"                        { Type,      P,   Ptr,     Location,  Vanishes,     All,    Keep,       Stays,   3, (14..) }
    Captures = "captures"                  { Own,       P,   Ptr,     No,        Vanishes,     All,    Keep,       Stays, 102, (20..) }
    Cold = "cold"                          { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   36, (14..) }
    Convergent = "convergent"              { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  43, (14..) }
    CoroElideSafe = "coro_elide_safe"      { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  98, (20..) }
    CoroDestroyOnlyWhenComplete = "coro_only_destroy_when_complete"
                                           { None,      F,   Any,     No,        Vanishes,     Code,   Keep,       Stays,  90, (18..) }
    DeadOnReturn = "dead_on_return"        { MayBytes,  P,   Ptr,     No,        Vanishes,     All,    Keep,       Stays, 103, (21..) }
    DeadOnUnwind = "dead_on_unwind"        { None,      P,   Ptr,     No,        Vanishes,     All,    Keep,       Stays,  91, (18..) }
    DenormalFpEnv = "denormal_fpenv"       { Own,       F,   Any,     No,        Own,          All,    Keep,       Both,  106, (23..) }
    Dereferenceable = "dereferenceable"    { Bytes,     RP,  Ptr,     No,        Vanishes,     All,    Keep,       Stays,  41, (14..) }
    DereferenceableOrNull = "dereferenceable_or_null"
                                           { Bytes,     RP,  Ptr,     No,        Vanishes,     All,    Keep,       Stays,  42, (14..) }
    DisableSanitizerInstrumentation = "disable_sanitizer_instrumentation"
                                           { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   78, (14..) }
    ElementType = "elementtype"            { Type,      P,   Ptr,     No,        Vanishes,     All,    Keep,       Stays,  77, (14..) }
    FnRetThunkExtern = "fn_ret_thunk_extern"
                                           { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   84, (15..) }
    Hot = "hot"                            { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   72, (14..) }
    HybridPatchable = "hybrid_patchable"   { None,      F,   Any,     No,        Vanishes,     Symbol, Keep,       Stays,  95, (19..) }
    ImmArg = "immarg"                      { None,      P,   Any,     No,        Vanishes,     All,    Keep,       Stays,  60, (14..) }
    InaccessibleMemOrArgMemOnly = "inaccessiblemem_or_argmemonly"
                                           { None,      F,   Any,     No,        Vanishes,     All,    Memory,     Stays,  50, (14..=15) }
    InaccessibleMemOnly = "inaccessiblememonly"
                                           { None,      F,   Any,     No,        Vanishes,     All,    Memory,     Stays,  49, (14..=15) }
    InAlloca = "inalloca"                  { Type,      P,   Ptr,     Fixed,     Vanishes,     All,    Forbids,    Stays,  38, (14..) }
    Initializes = "initializes"            { Own,       P,   Ptr,     No,        Vanishes,     All,    Keep,       Stays,  94, (19..) }
    InlineHint = "inlinehint"              { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,   4, (14..) }
    InReg = "inreg"                        { None,      RP,  Any,     Fixed,     Vanishes,     All,    Keep,       Stays,   5, (14..) }
    JumpTable = "jumptable"                { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  40, (14..) }
    Memory = "memory"                      { Own,       F,   Any,     No,        Vanishes,     All,    Memory,     Stays,  86, (16..) }
    MinSize = "minsize"                    { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,    6, (14..) }
    MustProgress = "mustprogress"          { None,      F,   Any,     No,        And,          All,    Promise,    Both,   70, (14..) }
    Naked = "naked"                        { None,      F,   Any,     No,        Own,          All,    Forbids,    Bars,    7, (14..) }
    Nest = "nest"                          { None,      P1,  Ptr,     Register,  Vanishes,     All,    Keep,       Stays,   8, (14..) }
    NoAlias = "noalias"                    { None,      RP,  Ptr,     No,        Vanishes,     All,    Keep,       Stays,   9, (14..) }
    NoBuiltin = "nobuiltin"                { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  10, (14..) }
    NoCallback = "nocallback"              { None,      F,   Any,     No,        Vanishes,     All,    Promise,    Stays,  71, (14..) }
    NoCapture = "nocapture"                { None,      P,   Ptr,     No,        Vanishes,     All,    Keep,       Stays,  11, (14..=20) }
    NoCfCheck = "nocf_check"               { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  56, (14..) }
    NoCreateUndefOrPoison = "nocreateundeforpoison"
                                           { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays, 105, (22..) }
    NoDivergenceSource = "nodivergencesource"
                                           { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays, 100, (20..) }
    NoDuplicate = "noduplicate"            { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  12, (14..) }
    NoExt = "noext"                        { None,      RP,  Any,     Register,  Vanishes,     All,    Keep,       Stays,  99, (20..) }
    NoFpClass = "nofpclass"                { Own,       RP,  Floats,  No,        Vanishes,     All,    Keep,       Stays,  87, (17..) }
    NoFree = "nofree"                      { None,      FP,  Any,     No,        Vanishes,     All,    Promise,    Both,   62, (14..) }
    NoImplicitFloat = "noimplicitfloat"    { None,      F,   Any,     No,        Or,           All,    Keep,       Both,   13, (14..) }
    NoInline = "noinline"                  { None,      F,   Any,     No,        Own,          All,    Keep,       Both,   14, (14..) }
    NoMerge = "nomerge"                    { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  66, (14..) }
    NonLazyBind = "nonlazybind"            { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  15, (14..) }
    NonNull = "nonnull"                    { None,      RP,  Ptr,     No,        Vanishes,     All,    Keep,       Stays,  39, (14..) }
    NoOutline = "nooutline"                { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Bars,  107, (23..) }
    NoProfile = "noprofile"                { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   73, (14..) }
    NoRecurse = "norecurse"                { None,      F,   Any,     No,        Vanishes,     All,    Promise,    Both,   48, (14..) }
    NoRedZone = "noredzone"                { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   16, (14..) }
    NoReturn = "noreturn"                  { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Stays,  17, (14..) }
    NoSanitizeBounds = "nosanitize_bounds" { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   79, (15..) }
    NoSanitizeCoverage = "nosanitize_coverage"
                                           { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   76, (14..) }
    NoSync = "nosync"                      { None,      F,   Any,     No,        Vanishes,     All,    Promise,    Both,   63, (14..) }
    NoUndef = "noundef"                    { None,      RP,  NonVoid, No,        Vanishes,     All,    Keep,       Stays,  68, (14..) }
    NoUnwind = "nounwind"                  { None,      F,   Any,     No,        Vanishes,     All,    Promise,    Both,   18, (14..) }
    NullPointerIsValid = "null_pointer_is_valid"
                                           { None,      F,   Any,     No,        Permits,      All,    Keep,       Both,   67, (14..) }
    OptimizeForDebugging = "optdebug"      { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   88, (18..) }
    OptForFuzzing = "optforfuzzing"        { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   57, (14..) }
    OptimizeNone = "optnone"               { None,      F,   Any,     No,        Own,          All,    Keep,       Both,   37, (14..) }
    OptimizeForSize = "optsize"            { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   19, (14..) }
    Preallocated = "preallocated"          { Type,      FP,  Ptr,     Fixed,     Vanishes,     All,    Forbids,    Stays,  65, (14..) }
    PresplitCoroutine = "presplitcoroutine"
                                           { None,      F,   Any,     No,        Own,          Code,   Keep,       Bars,   83, (15..) }
    Range = "range"                        { Own,       RP,  Any,     No,        Vanishes,     All,    Keep,       Stays,  92, (19..) }
    ReadNone = "readnone"                  { None,      FP,  Ptr,     No,        Vanishes,     All,    Memory,     Stays,  20, (14..) }
    ReadOnly = "readonly"                  { None,      FP,  Ptr,     No,        Vanishes,     All,    Memory,     Stays,  21, (14..) }
    Returned = "returned"                  { None,      P1,  Any,     No,        Vanishes,     All,    Result,     Stays,  22, (14..) }
    ReturnsTwice = "returns_twice"         { None,      F,   Any,     No,        Own,          All,    Keep,       Stays,  23, (14..) }
    SafeStack = "safestack"                { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   44, (14..) }
    SanitizeAddress = "sanitize_address"   { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   30, (14..) }
    SanitizeAllocToken = "sanitize_alloc_token"
                                           { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,  104, (22..) }
    SanitizeHwAddress = "sanitize_hwaddress"
                                           { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   55, (14..) }
    SanitizeMemory = "sanitize_memory"     { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   32, (14..) }
    SanitizeMemTag = "sanitize_memtag"     { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   64, (14..) }
    SanitizeNumericalStability = "sanitize_numerical_stability"
                                           { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   93, (19..) }
    SanitizeRealtime = "sanitize_realtime" { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   96, (20..) }
    SanitizeRealtimeBlocking = "sanitize_realtime_blocking"
                                           { None,      F,   Any,     No,        Same,         Code,   Keep,       Stays,  97, (20..) }
    SanitizeThread = "sanitize_thread"     { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   31, (14..) }
    SanitizeType = "sanitize_type"         { None,      F,   Any,     No,        Same,         All,    Keep,       Both,  101, (20..) }
    ShadowCallStack = "shadowcallstack"    { None,      F,   Any,     No,        Same,         All,    Keep,       Both,   58, (14..) }
    SExt = "signext"                       { None,      RP,  Int,     Register,  Vanishes,     All,    Keep,       Stays,  24, (14..) }
    SkipProfile = "skipprofile"            { None,      F,   Any,     No,        Vanishes,     All,    Keep,       Both,   85, (16..) }
    Speculatable = "speculatable"          { None,      F,   Any,     No,        Vanishes,     All,    Promise,    Stays,  53, (14..) }
    SpeculativeLoadHardening = "speculative_load_hardening"
                                           { None,      F,   Any,     No,        Or,           All,    Keep,       Both,   59, (14..) }
    StructRet = "sret"                     { Type,      P1,  Ptr,     Location,  Vanishes,     All,    Keep,       Stays,  29, (14..) }
    StackProtect = "ssp"                   { None,      F,   Any,     No,        Protector(1), All,    Keep,       Both,   26, (14..) }
    StackProtectReq = "sspreq"             { None,      F,   Any,     No,        Protector(3), All,    Keep,       Both,   27, (14..) }
    StackProtectStrong = "sspstrong"       { None,      F,   Any,     No,        Protector(2), All,    Keep,       Both,   28, (14..) }
    StrictFp = "strictfp"                  { None,      F,   Any,     No,        Own,          All,    Keep,       Both,   54, (14..) }
    SwiftAsync = "swiftasync"              { None,      P1,  Any,     Location,  Vanishes,     All,    Keep,       Stays,  75, (14..) }
    SwiftError = "swifterror"              { None,      P1,  Ptr,     Fixed,     Vanishes,     All,    Keep,       Stays,  47, (14..) }
    SwiftSelf = "swiftself"                { None,      P1,  Any,     Location,  Vanishes,     All,    Keep,       Stays,  46, (14..) }
    UwTable = "uwtable"                    { OwnOrNone, F,   Any,     No,        Vanishes,     All,    Keep,       Both,   33, (14..) }
    VScaleRange = "vscale_range"           { Own,       F,   Any,     No,        Vanishes,     All,    Keep,       Both,   74, (14..) }
    WillReturn = "willreturn"              { None,      F,   Any,     No,        Vanishes,     All,    Promise,    Both,   61, (14..) }
    Writable = "writable"                  { None,      P,   Ptr,     No,        Vanishes,     All,    Keep,       Stays,  89, (18..) }
    WriteOnly = "writeonly"                { None,      FP,  Any,     No,        Vanishes,     All,    Memory,     Stays,  52, (14..) }
    ZExt = "zeroext"                       { None,      RP,  Int,     Register,  Vanishes,     All,    Keep,       Stays,  34, (14..) }
    Flatten = "flatten"                    { None,      F,   Any,     No,        Vanishes,     Code,   Keep,       Both,  108, (23..) }
    NoIpa = "noipa"                        { None,      F,   Any,     No,        Own,          All,    Keep,       Stays, 109, (23..) }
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

/// What keeps LLVM from instrumenting a function. These sanitizers and counters apply unless they are turned off; all
/// else, from stack protectors to entry hooks, applies only where an attribute asks for it.
pub const NOT_INSTRUMENTED: &[AttrKind] =
    &[AttrKind::DisableSanitizerInstrumentation, AttrKind::NoProfile, AttrKind::NoSanitizeCoverage];
