//! The string attributes that LLVM acts on, and those that clang writes.

use super::{Abi, Change, Inline, Owner, Positions, Rules};

macro_rules! string_attributes {
    ($($variant:ident = $key:literal {
        $value:ident $(($words:expr))?, $on:ident, $abi:ident, $inline:ident $(($feature:expr))?, $owner:ident,
        $change:ident
    })*) => {
        keywords! {
            /// Which string attribute. A key that ends in `*` stands for all that start so and have no earlier row.
            pub enum StringAttr { $($variant = $key,)* }
        }

        static ROWS: &[StringInfo] = &[$(StringInfo {
            value: StringValue::$value $(($words))?,
            on: Positions::$on,
            abi: Abi::$abi,
            rules: Rules { inline: Inline::$inline $(($feature))?, owner: Owner::$owner, change: Change::$change },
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
    //                                                            value   on abi       inline       owner   change
    // The target
    TargetCpu = "target-cpu"                                    { Text,   F, No,       Own,         All,    Keep }
    TuneCpu = "tune-cpu"                                        { Text,   F, No,       Own,         All,    Keep }
    TargetFeatures = "target-features"                          { Text,   F, No,       Own,         All,    Keep }
    UseSoftFloat = "use-soft-float"
                                                           { Text,   F, Register, Feature(SOFT_FLOAT), All,    Keep }
    MinLegalVectorWidth = "min-legal-vector-width"              { Text,   F, Register, VectorWidth, All,    Keep }
    TargetAbi = "target-abi"                                    { Text,   F, Register, Vanishes,    All,    Keep }
    PreferVectorWidth = "prefer-vector-width"                   { Text,   F, No,       Vanishes,    All,    Keep }
    FmvFeatures = "fmv-features"                                { Text,   F, No,       Vanishes,    All,    Keep }
    ReciprocalEstimates = "reciprocal-estimates"                { Text,   F, No,       Vanishes,    All,    Keep }

    // Floating point
    LessPreciseFpmad = "less-precise-fpmad"                     { Bool,   F, No,       Assumes,     All,    Keep }
    NoInfsFpMath = "no-infs-fp-math"                            { Bool,   F, No,       Assumes,     All,    Keep }
    NoNansFpMath = "no-nans-fp-math"                            { Bool,   F, No,       Assumes,     All,    Keep }
    NoSignedZerosFpMath = "no-signed-zeros-fp-math"             { Bool,   F, No,       Assumes,     All,    Keep }
    ApproxFuncFpMath = "approx-func-fp-math"                    { Text,   F, No,       Assumes,     All,    Keep }
    UnsafeFpMath = "unsafe-fp-math"                             { Text,   F, No,       Assumes,     All,    Keep }
    DenormalFpMath = "denormal-fp-math"                         { Text,   F, No,       Own,         All,    Keep }
    DenormalFpMathF32 = "denormal-fp-math-f32"                  { Text,   F, No,       Own,         All,    Keep }
    NoTrappingMath = "no-trapping-math"                         { Text,   F, No,       Vanishes,    All,    Keep }
    CorrectlyRoundedDivideSqrtFpMath = "correctly-rounded-divide-sqrt-fp-math"
                                                                { Text,   F, No,       Vanishes,    All,    Keep }

    // The frame
    FramePointer = "frame-pointer"
                                                       { OneOf(FRAME_POINTERS), F, No,       Vanishes,    All,    Keep }
    ProbeStack = "probe-stack"                                  { Callees,F, No,       Adopt,       All,    Keep }
    StackProbeSize = "stack-probe-size"                         { Text,   F, No,       Least,       All,    Keep }
    WarnStackSize = "warn-stack-size"                           { Number, F, No,       Vanishes,    All,    Keep }
    NoStackArgProbe = "no-stack-arg-probe"                      { Text,   F, No,       Vanishes,    All,    Keep }
    StackProtectorBufferSize = "stack-protector-buffer-size"    { Text,   F, No,       Vanishes,    All,    Keep }
    Stackrealign = "stackrealign"                               { Text,   F, No,       Vanishes,    All,    Keep }
    NoRealignStack = "no-realign-stack"                         { Text,   F, No,       Vanishes,    All,    Keep }
    SplitStack = "split-stack"                                  { Text,   F, No,       Vanishes,    All,    Keep }
    Backchain = "backchain"                                     { Text,   F, No,       Vanishes,    All,    Keep }
    PackedStack = "packed-stack"                                { Text,   F, No,       Vanishes,    All,    Keep }
    SaveFp = "save-fp"                                          { Text,   F, No,       Vanishes,    All,    Keep }
    ZeroCallUsedRegs = "zero-call-used-regs"                    { Text,   F, No,       Vanishes,    All,    Keep }
    DisableTailCalls = "disable-tail-calls"                     { Text,   F, No,       Vanishes,    All,    Keep }
    Thunk = "thunk"                                             { Text,   F, No,       Vanishes,    All,    Keep }
    NoCallerSavedRegisters = "no_caller_saved_registers"        { Text,   F, Saved,    Vanishes,    All,    Keep }
    NoCalleeSavedRegisters = "no_callee_saved_registers"        { Text,   F, Saved,    Vanishes,    All,    Keep }

    // Optimisation and lowering
    NoBuiltins = "no-builtins"                                  { Text,   F, No,       CallerToo,   All,    Keep }
    NoBuiltin = "no-builtin-*"                                  { Text,   F, No,       CallerToo,   All,    Keep }
    NoJumpTables = "no-jump-tables"                             { Bool,   F, No,       Or,          All,    Keep }
    ProfileSampleAccurate = "profile-sample-accurate"           { Bool,   F, No,       Or,          All,    Keep }
    UseSampleProfile = "use-sample-profile"                     { Bool,   F, No,       Same,        All,    Keep }
    NoInlineLineTables = "no-inline-line-tables"                { Bool,   F, No,       Vanishes,    All,    Keep }
    NullPointerIsValid = "null-pointer-is-valid"                { Text,   F, No,       Permits,     All,    Keep }
    CoroutinePresplit = "coroutine.presplit"                    { Text,   F, No,       Own,         Code,   Keep }
    AllocFamily = "alloc-family"                                { Text,   F, No,       Vanishes,    All,    Allocator }
    AllocVariantZeroed = "alloc-variant-zeroed"                 { Callees,F, No,       Vanishes,    All,    Signature }
    ModularFormat = "modular-format"                            { Callees,F, No,       Vanishes,    All,    Signature }
    VectorFunctionAbiVariant = "vector-function-abi-variant"    { Callees,F, No,       Vanishes,    All,    Signature }
    VectorVariant = "_ZGV*"                                     { Text,   F, No,       Vanishes,    All,    Signature }
    DontcallError = "dontcall-error"                            { Text,   F, No,       Vanishes,    Symbol, Keep }
    DontcallWarn = "dontcall-warn"                              { Text,   F, No,       Vanishes,    Symbol, Keep }
    TrapFuncName = "trap-func-name"                             { Callees,F, No,       Vanishes,    All,    Keep }
    IndirectTlsSegRefs = "indirect-tls-seg-refs"                { Text,   F, No,       Vanishes,    All,    Keep }
    SampleProfileSuffixElisionPolicy = "sample-profile-suffix-elision-policy"
                                                                { Text,   F, No,       Vanishes,    All,    Keep }
    LlvmAssume = "llvm.assume"                                  { Text,   F, No,       Vanishes,    All,    Keep }
    GcLeafFunction = "gc-leaf-function"                         { Text,   F, No,       Vanishes,    All,    Keep }
    StatepointId = "statepoint-id"                              { Text,   F, No,       Vanishes,    All,    Keep }
    StatepointNumPatchBytes = "statepoint-num-patch-bytes"      { Text,   F, No,       Vanishes,    All,    Keep }
    DeoptLowering = "deopt-lowering"                            { Text,   F, No,       Vanishes,    All,    Keep }
    Memprof = "memprof"                                         { Text,   F, No,       Vanishes,    All,    Keep }
    NoPrototype = "no-prototype"                                { Text,   F, No,       Vanishes,    All,    Keep }
    BssSection = "bss-section"                                  { Text,   F, No,       Vanishes,    All,    Keep }
    DataSection = "data-section"                                { Text,   F, No,       Vanishes,    All,    Keep }
    RodataSection = "rodata-section"                            { Text,   F, No,       Vanishes,    All,    Keep }
    RelroSection = "relro-section"                              { Text,   F, No,       Vanishes,    All,    Keep }
    ImplicitSectionName = "implicit-section-name"               { Text,   F, No,       Vanishes,    All,    Keep }
    TocData = "toc-data"                                        { Text,   F, No,       Vanishes,    All,    Keep }
    ObjcArcInert = "objc_arc_inert"                             { Text,   F, No,       Vanishes,    All,    Keep }
    BtfAma = "btf_ama"                                          { Text,   F, No,       Vanishes,    All,    Keep }
    BtfTypeId = "btf_type_id"                                   { Text,   F, No,       Vanishes,    All,    Keep }

    // Instrumentation and patching
    InstrumentFunctionEntry = "instrument-function-entry"       { Callees,F, No,       Hook,        Code,   Keep }
    InstrumentFunctionExit = "instrument-function-exit"         { Callees,F, No,       Hook,        Code,   Keep }
    InstrumentFunction = "instrument-function-*"                { Callees,F, No,       Vanishes,    Code,   Keep }
    PatchableFunctionEntry = "patchable-function-entry"         { Number, F, No,       Vanishes,    All,    Keep }
    PatchableFunctionPrefix = "patchable-function-prefix"       { Number, F, No,       Vanishes,    All,    Keep }
    PatchableFunction = "patchable-function"                    { Text,   F, No,       Vanishes,    All,    Keep }
    PatchableFunctionEntrySection = "patchable-function-entry-section"
                                                                { Text,   F, No,       Vanishes,    All,    Keep }
    FentryCall = "fentry-call"                                  { Text,   F, No,       Vanishes,    Code,   Keep }
    MnopMcount = "mnop-mcount"                                  { Text,   F, No,       Vanishes,    Code,   Keep }
    MrecordMcount = "mrecord-mcount"                            { Text,   F, No,       Vanishes,    Code,   Keep }
    FunctionInstrument = "function-instrument"                  { Text,   F, No,       Vanishes,    Code,   Keep }
    Xray = "xray-*"                                             { Text,   F, No,       Vanishes,    Code,   Keep }
    SanitizeThreadNoCheckingAtRunTime = "sanitize_thread_no_checking_at_run_time"
                                                                { Text,   F, No,       Vanishes,    All,    Keep }
    HwasanAbi = "hwasan-abi"                                    { Text,   F, No,       Vanishes,    All,    Keep }
    CfiCanonicalJumpTable = "cfi-canonical-jump-table"          { Text,   F, No,       Vanishes,    All,    Keep }

    // Control-flow protection
    SignReturnAddress = "sign-return-address"
                                                     { OneOf(SIGNED_FUNCTIONS), F, No,       Same,        All,    Keep }
    SignReturnAddressKey = "sign-return-address-key"
                                                         { OneOf(SIGNING_KEYS), F, No,       Same,        All,    Keep }
    BranchProtectionPauthLr = "branch-protection-pauth-lr"      { Bool,   F, No,       Same,        All,    Keep }
    BranchTargetEnforcement = "branch-target-enforcement"       { Bool,   F, No,       Vanishes,    All,    Keep }
    GuardedControlStack = "guarded-control-stack"               { Bool,   F, No,       Vanishes,    All,    Keep }
    Ptrauth = "ptrauth-*"                                       { Text,   F, No,       Vanishes,    All,    Keep }
    Aarch64JumpTableHardening = "aarch64-jump-table-hardening"  { Text,   F, No,       Vanishes,    All,    Keep }
    HwShadowStack = "hw-shadow-stack"                           { Text,   F, No,       Vanishes,    All,    Keep }
    GuardNocf = "guard_nocf"                                    { Text,   F, No,       Vanishes,    All,    Keep }
    Safeseh = "safeseh"                                         { Text,   F, No,       Vanishes,    All,    Keep }

    // Entry points
    Interrupt = "interrupt"                                     { Text,   F, Fixed,    Vanishes,    All,    Forbids }
    Signal = "signal"                                           { Text,   F, Fixed,    Vanishes,    All,    Forbids }
    WasmExportName = "wasm-export-name"                         { Text,   F, No,       Vanishes,    Export, Keep }
    CmseNonsecureEntry = "cmse_nonsecure_entry"                 { Text,   F, No,       Vanishes,    Export, Keep }
    LoaderReplaceable = "loader-replaceable"                    { Bool,   F, No,       Own,         Export, Keep }
    MarkedForWindowsHotPatching = "marked_for_windows_hot_patching"
                                                                { Bool,   F, No,       Vanishes,    Export, Keep }
    AllowDirectAccessInHotPatchFunction = "allow_direct_access_in_hot_patch_function"
                                                                { Bool,   F, No,       Vanishes,    All,    Keep }
    WasmImportModule = "wasm-import-module"                     { Text,   F, No,       Vanishes,    Symbol, Keep }
    WasmImportName = "wasm-import-name"                         { Text,   F, No,       Vanishes,    Symbol, Keep }
    CmseNonsecureCall = "cmse_nonsecure_call"                   { Text,   F, Register, Vanishes,    All,    Keep }
    HlslShader = "hlsl.shader"                                  { Text,   F, No,       Vanishes,    Kernel, Keep }
    Kernel = "kernel"                                           { Text,   F, No,       Vanishes,    Kernel, Keep }
    NvvmKernel = "nvvm.kernel"                                  { Text,   F, No,       Vanishes,    Kernel, Keep }
    DeviceInit = "device-init"                                  { Text,   F, No,       Vanishes,    Export, Keep }
    DeviceFini = "device-fini"                                  { Text,   F, No,       Vanishes,    Export, Keep }
    RuntimeHandle = "runtime-handle"                            { Text,   F, No,       Vanishes,    Export, Keep }
    HlslNumthreads = "hlsl.numthreads"                          { Text,   F, No,       Vanishes,    Launch, Keep }
    HlslWavesize = "hlsl.wavesize"                              { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmMaxntid = "nvvm.maxntid"                                { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmReqntid = "nvvm.reqntid"                                { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmMinctasm = "nvvm.minctasm"                              { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmMaxnreg = "nvvm.maxnreg"                                { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmMaxclusterrank = "nvvm.maxclusterrank"                  { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmClusterDim = "nvvm.cluster_dim"                         { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmBlocksareclusters = "nvvm.blocksareclusters"            { Text,   F, No,       Vanishes,    Launch, Keep }
    NvvmGridConstant = "nvvm.grid_constant"                     { Text,   P, No,       Vanishes,    Launch, Keep }

    // GPUs
    AmdgpuIeee = "amdgpu-ieee"                                  { Text,   F, No,       Own,         All,    Keep }
    AmdgpuDx10Clamp = "amdgpu-dx10-clamp"                       { Text,   F, No,       Own,         All,    Keep }
    AmdgpuNoInput = "amdgpu-no-*"                               { Text,   F, No,       Vanishes,    All,    Promise }
    AmdgpuOther = "amdgpu-*"                                    { Text,   F, No,       Vanishes,    All,    Keep }
    UniformWorkGroupSize = "uniform-work-group-size"            { Text,   F, No,       Vanishes,    All,    Keep }
    OmpTarget = "omp_target_*"                                  { Text,   F, No,       Vanishes,    All,    Keep }
    EnqueuedBlock = "enqueued-block"                            { Text,   F, No,       Vanishes,    All,    Keep }

    // Arm's scalable matrix extension
    Aarch64PstateSmEnabled = "aarch64_pstate_sm_enabled"        { Text,   F, Register, Own,         All,    Keep }
    Aarch64PstateSmCompatible = "aarch64_pstate_sm_compatible"  { Text,   F, Register, Own,         All,    Keep }
    Aarch64ZaStateAgnostic = "aarch64_za_state_agnostic"        { Text,   F, Register, Own,         All,    Keep }
    Aarch64InZa = "aarch64_in_za"                               { Text,   F, Register, Own,         All,    Keep }
    Aarch64OutZa = "aarch64_out_za"                             { Text,   F, Register, Own,         All,    Keep }
    Aarch64InoutZa = "aarch64_inout_za"                         { Text,   F, Register, Own,         All,    Keep }
    Aarch64PreservesZa = "aarch64_preserves_za"                 { Text,   F, Register, Own,         All,    Keep }
    Aarch64InZt0 = "aarch64_in_zt0"                             { Text,   F, Register, Own,         All,    Keep }
    Aarch64OutZt0 = "aarch64_out_zt0"                           { Text,   F, Register, Own,         All,    Keep }
    Aarch64InoutZt0 = "aarch64_inout_zt0"                       { Text,   F, Register, Own,         All,    Keep }
    Aarch64PreservesZt0 = "aarch64_preserves_zt0"               { Text,   F, Register, Own,         All,    Keep }
    Aarch64PstateZaShared = "aarch64_pstate_za_shared"          { Text,   F, Register, Own,         All,    Keep }
    Aarch64PstateSmBody = "aarch64_pstate_sm_body"              { Text,   F, No,       Own,         Code,   Keep }
    Aarch64NewZa = "aarch64_new_za"                             { Text,   F, No,       Own,         Code,   Keep }
    Aarch64NewZt0 = "aarch64_new_zt0"                           { Text,   F, No,       Own,         Code,   Keep }
    Aarch64PstateZaNew = "aarch64_pstate_za_new"                { Text,   F, No,       Own,         Code,   Keep }
    Aarch64PstateZaPreserved = "aarch64_pstate_za_preserved"    { Text,   F, No,       Vanishes,    All,    Keep }
    Aarch64ExpandedPstateZa = "aarch64_expanded_pstate_za"      { Text,   F, No,       Vanishes,    All,    Keep }
    Aarch64Zt0Undef = "aarch64_zt0_undef"                       { Text,   F, No,       Vanishes,    All,    Keep }

    // MIPS
    Mips16 = "mips16"
                                                               { Text,   F, No,       Feature("+mips16"), All,    Keep }
    NoMips16 = "nomips16"
                                                               { Text,   F, No,       Feature("-mips16"), All,    Keep }
    Micromips = "micromips"
                                                            { Text,   F, No,       Feature("+micromips"), All,    Keep }
    NoMicromips = "nomicromips"
                                                            { Text,   F, No,       Feature("-micromips"), All,    Keep }
    LongCall = "long-call"                                      { Text,   F, No,       Vanishes,    All,    Keep }
    ShortCall = "short-call"                                    { Text,   F, No,       Vanishes,    All,    Keep }
}
