//! The string attributes that LLVM acts on, and those that clang writes.

use super::{Abi, Change, Inline, Outline, Owner, Positions, Rules};

macro_rules! string_attributes {
    ($($variant:ident = $key:literal {
        $value:ident $(($words:expr))?, $on:ident, $abi:ident, $inline:ident $(($feature:expr))?, $owner:ident,
        $change:ident, $outline:ident
    })*) => {
        keywords! {
            /// Which string attribute. A key that ends in `*` stands for all that start so and have no earlier row.
            pub enum StringAttr { $($variant = $key,)* }
        }

        static ROWS: &[StringInfo] = &[$(StringInfo {
            value: StringValue::$value $(($words))?,
            on: Positions::$on,
            abi: Abi::$abi,
            rules: Rules {
                inline: Inline::$inline $(($feature))?,
                owner: Owner::$owner,
                change: Change::$change,
                outline: Outline::$outline,
            },
        }),*];
    };
}

/// What the value holds.
#[derive(Clone, Copy, Debug)]
pub enum StringValue {
    /// Any text.
    Text,
    /// Nothing, `true` or `false`.
    Bool,
    /// A number that fits in 32 bits.
    Number,
    /// One of these words.
    OneOf(&'static [&'static str]),
    /// Any text, in which the names of functions are calls that LLVM will write.
    Callees,
}

/// The row of a string attribute.
#[derive(Clone, Copy, Debug)]
pub struct StringInfo {
    /// What its value holds.
    pub value: StringValue,
    /// Where it means something. LLVM takes a string anywhere.
    pub on: Positions,
    /// How it affects the passing of values.
    pub abi: Abi,
    /// What transforms do with it.
    pub rules: Rules,
}

impl StringAttr {
    /// The row that a key belongs to.
    pub fn find(key: &[u8]) -> Option<Self> {
        let has_prefix =
            |row: &Self| row.keyword().strip_suffix('*').is_some_and(|prefix| key.starts_with(prefix.as_bytes()));
        Self::from_keyword(key).or_else(|| Self::ALL.iter().copied().find(has_prefix))
    }

    /// Its row.
    #[inline]
    pub fn info(self) -> &'static StringInfo {
        &ROWS[self as usize]
    }
}

impl AsRef<[u8]> for StringAttr {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.keyword().as_bytes()
    }
}

const SOFT_FLOAT: &str = "+soft-float,-hard-float";
const SIGNED_FUNCTIONS: &[&str] = &["all", "non-leaf", "none"];
const SIGNING_KEYS: &[&str] = &["a_key", "b_key"];
const FRAME_POINTERS: &[&str] = &["all", "non-leaf", "non-leaf-no-reserve", "none", "reserved"];

string_attributes! {
    //                                                    value   on abi       inline       owner   change     outline
    // The target
    TargetCpu = "target-cpu"                            { Text,   F, No,       Own,         All,    Keep,      Both }
    TuneCpu = "tune-cpu"                                { Text,   F, No,       Own,         All,    Keep,      Both }
    TargetFeatures = "target-features"                  { Text,   F, No,       Own,         All,    Keep,      Both }
    UseSoftFloat = "use-soft-float"                { Text,   F, Register, Feature(SOFT_FLOAT), All,    Keep,      Both }
    MinLegalVectorWidth = "min-legal-vector-width"      { Text,   F, Register, VectorWidth, All,    Keep,      Both }
    TargetAbi = "target-abi"                            { Text,   F, Register, Vanishes,    All,    Keep,      Both }
    PreferVectorWidth = "prefer-vector-width"           { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    FmvFeatures = "fmv-features"                        { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    ReciprocalEstimates = "reciprocal-estimates"        { Text,   F, No,       Vanishes,    All,    Keep,      Both }

    // Floating point
    LessPreciseFpmad = "less-precise-fpmad"             { Bool,   F, No,       Assumes,     All,    Keep,      Both }
    NoInfsFpMath = "no-infs-fp-math"                    { Bool,   F, No,       Assumes,     All,    Keep,      Both }
    NoNansFpMath = "no-nans-fp-math"                    { Bool,   F, No,       Assumes,     All,    Keep,      Both }
    NoSignedZerosFpMath = "no-signed-zeros-fp-math"     { Bool,   F, No,       Assumes,     All,    Keep,      Both }
    ApproxFuncFpMath = "approx-func-fp-math"            { Text,   F, No,       Assumes,     All,    Keep,      Both }
    UnsafeFpMath = "unsafe-fp-math"                     { Text,   F, No,       Assumes,     All,    Keep,      Both }
    DenormalFpMath = "denormal-fp-math"                 { Text,   F, No,       Own,         All,    Keep,      Both }
    DenormalFpMathF32 = "denormal-fp-math-f32"          { Text,   F, No,       Own,         All,    Keep,      Both }
    NoTrappingMath = "no-trapping-math"                 { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    CorrectlyRoundedDivideSqrtFpMath = "correctly-rounded-divide-sqrt-fp-math"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Both }

    // The frame
    FramePointer = "frame-pointer"          { OneOf(FRAME_POINTERS), F, No,       Vanishes,    All,    Keep,      Both }
    ProbeStack = "probe-stack"                          { Callees,F, No,       Adopt,       All,    Keep,      Both }
    StackProbeSize = "stack-probe-size"                 { Text,   F, No,       Least,       All,    Keep,      Both }
    WarnStackSize = "warn-stack-size"                   { Number, F, No,       Vanishes,    All,    Keep,      Both }
    NoStackArgProbe = "no-stack-arg-probe"              { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    StackProtectorBufferSize = "stack-protector-buffer-size"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    Stackrealign = "stackrealign"                       { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    NoRealignStack = "no-realign-stack"                 { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    SplitStack = "split-stack"                          { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    Backchain = "backchain"                             { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    PackedStack = "packed-stack"                        { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    SaveFp = "save-fp"                                  { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    ZeroCallUsedRegs = "zero-call-used-regs"            { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    DisableTailCalls = "disable-tail-calls"             { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    Thunk = "thunk"                                     { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    NoCallerSavedRegisters = "no_caller_saved_registers"
                                                        { Text,   F, Saved,    Vanishes,    All,    Keep,      Stays }
    NoCalleeSavedRegisters = "no_callee_saved_registers"
                                                        { Text,   F, Saved,    Vanishes,    All,    Keep,      Stays }

    // Optimisation and lowering
    NoBuiltins = "no-builtins"                          { Text,   F, No,       CallerToo,   All,    Keep,      Both }
    NoBuiltin = "no-builtin-*"                          { Text,   F, No,       CallerToo,   All,    Keep,      Both }
    NoJumpTables = "no-jump-tables"                     { Bool,   F, No,       Or,          All,    Keep,      Both }
    ProfileSampleAccurate = "profile-sample-accurate"   { Bool,   F, No,       Or,          All,    Keep,      Both }
    UseSampleProfile = "use-sample-profile"             { Bool,   F, No,       Same,        All,    Keep,      Both }
    NoInlineLineTables = "no-inline-line-tables"        { Bool,   F, No,       Vanishes,    All,    Keep,      Both }
    NullPointerIsValid = "null-pointer-is-valid"        { Text,   F, No,       Permits,     All,    Keep,      Both }
    CoroutinePresplit = "coroutine.presplit"            { Text,   F, No,       Own,         Code,   Keep,      Bars }
    AllocFamily = "alloc-family"                        { Text,   F, No,       Vanishes,    All,    Allocator, Stays }
    AllocVariantZeroed = "alloc-variant-zeroed"         { Callees,F, No,       Vanishes,    All,    Signature, Stays }
    ModularFormat = "modular-format"                    { Callees,F, No,       Vanishes,    All,    Signature, Stays }
    VectorFunctionAbiVariant = "vector-function-abi-variant"
                                                        { Callees,F, No,       Vanishes,    All,    Signature, Stays }
    VectorVariant = "_ZGV*"                             { Text,   F, No,       Vanishes,    All,    Signature, Stays }
    DontcallError = "dontcall-error"                    { Text,   F, No,       Vanishes,    Symbol, Keep,      Stays }
    DontcallWarn = "dontcall-warn"                      { Text,   F, No,       Vanishes,    Symbol, Keep,      Stays }
    TrapFuncName = "trap-func-name"                     { Callees,F, No,       Vanishes,    All,    Keep,      Both }
    IndirectTlsSegRefs = "indirect-tls-seg-refs"        { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    SampleProfileSuffixElisionPolicy = "sample-profile-suffix-elision-policy"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    LlvmAssume = "llvm.assume"                          { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    GcLeafFunction = "gc-leaf-function"                 { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    StatepointId = "statepoint-id"                      { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    StatepointNumPatchBytes = "statepoint-num-patch-bytes"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    DeoptLowering = "deopt-lowering"                    { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    Memprof = "memprof"                                 { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    NoPrototype = "no-prototype"                        { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    BssSection = "bss-section"                          { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    DataSection = "data-section"                        { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    RodataSection = "rodata-section"                    { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    RelroSection = "relro-section"                      { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    ImplicitSectionName = "implicit-section-name"       { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    TocData = "toc-data"                                { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    ObjcArcInert = "objc_arc_inert"                     { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    BtfAma = "btf_ama"                                  { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    BtfTypeId = "btf_type_id"                           { Text,   F, No,       Vanishes,    All,    Keep,      Stays }

    // Instrumentation and patching
    InstrumentFunctionEntry = "instrument-function-entry"
                                                        { Callees,F, No,       Hook,        Code,   Keep,      Stays }
    InstrumentFunctionExit = "instrument-function-exit" { Callees,F, No,       Hook,        Code,   Keep,      Stays }
    InstrumentFunction = "instrument-function-*"        { Callees,F, No,       Vanishes,    Code,   Keep,      Stays }
    PatchableFunctionEntry = "patchable-function-entry" { Number, F, No,       Vanishes,    All,    Keep,      Both }
    PatchableFunctionPrefix = "patchable-function-prefix"
                                                        { Number, F, No,       Vanishes,    All,    Keep,      Both }
    PatchableFunction = "patchable-function"            { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    PatchableFunctionEntrySection = "patchable-function-entry-section"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    FentryCall = "fentry-call"                          { Text,   F, No,       Vanishes,    Code,   Keep,      Stays }
    MnopMcount = "mnop-mcount"                          { Text,   F, No,       Vanishes,    Code,   Keep,      Stays }
    MrecordMcount = "mrecord-mcount"                    { Text,   F, No,       Vanishes,    Code,   Keep,      Stays }
    FunctionInstrument = "function-instrument"          { Text,   F, No,       Vanishes,    Code,   Keep,      Stays }
    Xray = "xray-*"                                     { Text,   F, No,       Vanishes,    Code,   Keep,      Stays }
    SanitizeThreadNoCheckingAtRunTime = "sanitize_thread_no_checking_at_run_time"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    HwasanAbi = "hwasan-abi"                            { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    CfiCanonicalJumpTable = "cfi-canonical-jump-table"  { Text,   F, No,       Vanishes,    All,    Keep,      Stays }

    // Control-flow protection
    SignReturnAddress = "sign-return-address"
                                          { OneOf(SIGNED_FUNCTIONS), F, No,       Same,        All,    Keep,      Both }
    SignReturnAddressKey = "sign-return-address-key"
                                              { OneOf(SIGNING_KEYS), F, No,       Same,        All,    Keep,      Both }
    BranchProtectionPauthLr = "branch-protection-pauth-lr"
                                                        { Bool,   F, No,       Same,        All,    Keep,      Both }
    BranchTargetEnforcement = "branch-target-enforcement"
                                                        { Bool,   F, No,       Vanishes,    All,    Keep,      Both }
    GuardedControlStack = "guarded-control-stack"       { Bool,   F, No,       Vanishes,    All,    Keep,      Both }
    Ptrauth = "ptrauth-*"                               { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    Aarch64JumpTableHardening = "aarch64-jump-table-hardening"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    HwShadowStack = "hw-shadow-stack"                   { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    GuardNocf = "guard_nocf"                            { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    Safeseh = "safeseh"                                 { Text,   F, No,       Vanishes,    All,    Keep,      Stays }

    // Entry points
    Interrupt = "interrupt"                             { Text,   F, Fixed,    Vanishes,    All,    Forbids,   Stays }
    Signal = "signal"                                   { Text,   F, Fixed,    Vanishes,    All,    Forbids,   Stays }
    WasmExportName = "wasm-export-name"                 { Text,   F, No,       Vanishes,    Export, Keep,      Stays }
    CmseNonsecureEntry = "cmse_nonsecure_entry"         { Text,   F, No,       Vanishes,    Export, Keep,      Stays }
    LoaderReplaceable = "loader-replaceable"            { Bool,   F, No,       Own,         Export, Keep,      Stays }
    MarkedForWindowsHotPatching = "marked_for_windows_hot_patching"
                                                        { Bool,   F, No,       Vanishes,    Export, Keep,      Stays }
    AllowDirectAccessInHotPatchFunction = "allow_direct_access_in_hot_patch_function"
                                                        { Bool,   F, No,       Vanishes,    All,    Keep,      Both }
    WasmImportModule = "wasm-import-module"             { Text,   F, No,       Vanishes,    Symbol, Keep,      Stays }
    WasmImportName = "wasm-import-name"                 { Text,   F, No,       Vanishes,    Symbol, Keep,      Stays }
    CmseNonsecureCall = "cmse_nonsecure_call"           { Text,   F, Register, Vanishes,    All,    Keep,      Stays }
    HlslShader = "hlsl.shader"                          { Text,   F, No,       Vanishes,    Kernel, Keep,      Stays }
    Kernel = "kernel"                                   { Text,   F, No,       Vanishes,    Kernel, Keep,      Stays }
    NvvmKernel = "nvvm.kernel"                          { Text,   F, No,       Vanishes,    Kernel, Keep,      Stays }
    DeviceInit = "device-init"                          { Text,   F, No,       Vanishes,    Export, Keep,      Stays }
    DeviceFini = "device-fini"                          { Text,   F, No,       Vanishes,    Export, Keep,      Stays }
    RuntimeHandle = "runtime-handle"                    { Text,   F, No,       Vanishes,    Export, Keep,      Stays }
    HlslNumthreads = "hlsl.numthreads"                  { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    HlslWavesize = "hlsl.wavesize"                      { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmMaxntid = "nvvm.maxntid"                        { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmReqntid = "nvvm.reqntid"                        { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmMinctasm = "nvvm.minctasm"                      { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmMaxnreg = "nvvm.maxnreg"                        { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmMaxclusterrank = "nvvm.maxclusterrank"          { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmClusterDim = "nvvm.cluster_dim"                 { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmBlocksareclusters = "nvvm.blocksareclusters"    { Text,   F, No,       Vanishes,    Launch, Keep,      Stays }
    NvvmGridConstant = "nvvm.grid_constant"             { Text,   P, No,       Vanishes,    Launch, Keep,      Stays }

    // GPUs
    AmdgpuIeee = "amdgpu-ieee"                          { Text,   F, No,       Own,         All,    Keep,      Both }
    AmdgpuDx10Clamp = "amdgpu-dx10-clamp"               { Text,   F, No,       Own,         All,    Keep,      Both }
    AmdgpuNoInput = "amdgpu-no-*"                       { Text,   F, No,       Vanishes,    All,    Promise,   Both }
    AmdgpuOther = "amdgpu-*"                            { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    UniformWorkGroupSize = "uniform-work-group-size"    { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    OmpTarget = "omp_target_*"                          { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    EnqueuedBlock = "enqueued-block"                    { Text,   F, No,       Vanishes,    All,    Keep,      Stays }

    // Arm's scalable matrix extension
    Aarch64PstateSmEnabled = "aarch64_pstate_sm_enabled"
                                                        { Text,   F, Register, Own,         All,    Keep,      Both }
    Aarch64PstateSmCompatible = "aarch64_pstate_sm_compatible"
                                                        { Text,   F, Register, Own,         All,    Keep,      Both }
    Aarch64ZaStateAgnostic = "aarch64_za_state_agnostic"
                                                        { Text,   F, Register, Own,         All,    Keep,      Both }
    Aarch64InZa = "aarch64_in_za"                       { Text,   F, Register, Own,         All,    Keep,      Bars }
    Aarch64OutZa = "aarch64_out_za"                     { Text,   F, Register, Own,         All,    Keep,      Bars }
    Aarch64InoutZa = "aarch64_inout_za"                 { Text,   F, Register, Own,         All,    Keep,      Both }
    Aarch64PreservesZa = "aarch64_preserves_za"         { Text,   F, Register, Own,         All,    Keep,      Bars }
    Aarch64InZt0 = "aarch64_in_zt0"                     { Text,   F, Register, Own,         All,    Keep,      Bars }
    Aarch64OutZt0 = "aarch64_out_zt0"                   { Text,   F, Register, Own,         All,    Keep,      Bars }
    Aarch64InoutZt0 = "aarch64_inout_zt0"               { Text,   F, Register, Own,         All,    Keep,      Both }
    Aarch64PreservesZt0 = "aarch64_preserves_zt0"       { Text,   F, Register, Own,         All,    Keep,      Bars }
    Aarch64PstateZaShared = "aarch64_pstate_za_shared"  { Text,   F, Register, Own,         All,    Keep,      Both }
    Aarch64PstateSmBody = "aarch64_pstate_sm_body"      { Text,   F, No,       Own,         Code,   Keep,      Bars }
    Aarch64NewZa = "aarch64_new_za"                     { Text,   F, No,       Own,         Code,   Keep,      Bars }
    Aarch64NewZt0 = "aarch64_new_zt0"                   { Text,   F, No,       Own,         Code,   Keep,      Bars }
    Aarch64PstateZaNew = "aarch64_pstate_za_new"        { Text,   F, No,       Own,         Code,   Keep,      Bars }
    Aarch64PstateZaPreserved = "aarch64_pstate_za_preserved"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Stays }
    Aarch64ExpandedPstateZa = "aarch64_expanded_pstate_za"
                                                        { Text,   F, No,       Vanishes,    All,    Keep,      Bars }
    Aarch64Zt0Undef = "aarch64_zt0_undef"               { Text,   F, No,       Vanishes,    All,    Keep,      Stays }

    // MIPS
    Mips16 = "mips16"                               { Text,   F, No,       Feature("+mips16"), All,    Keep,      Both }
    NoMips16 = "nomips16"                           { Text,   F, No,       Feature("-mips16"), All,    Keep,      Both }
    Micromips = "micromips"                      { Text,   F, No,       Feature("+micromips"), All,    Keep,      Both }
    NoMicromips = "nomicromips"                  { Text,   F, No,       Feature("-micromips"), All,    Keep,      Both }
    LongCall = "long-call"                              { Text,   F, No,       Vanishes,    All,    Keep,      Both }
    ShortCall = "short-call"                            { Text,   F, No,       Vanishes,    All,    Keep,      Both }
}
