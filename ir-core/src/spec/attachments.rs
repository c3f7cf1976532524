//! The kinds of metadata attachment.

use super::attributes::Types;

/// The row of a kind of attachment.
#[derive(Clone, Copy, Debug)]
pub struct AttachmentInfo {
    /// LLVM's fixed number for it, which is also the order in which LLVM prints attachments.
    pub id: Option<u8>,
    /// The result types of the instructions that may carry it.
    pub result: Types,
    /// What it describes.
    pub about: About,
    /// What a copy of a function does with its node.
    pub copy: NodeCopy,
    /// What merging two equal instructions does with it.
    pub merge: Merge,
    /// Whether it stays when a definition becomes a declaration.
    pub declaration: OnDeclaration,
    /// The instructions that may carry it.
    pub on: Carriers,
}

/// What an attachment describes, which decides where it goes when code moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum About {
    /// Nothing that a transform must follow.
    Other,
    /// An instruction's result. It is dropped when the result changes type.
    Result,
    /// Every access of an instruction. Inlined code takes the call's.
    Accesses,
    /// The calls that lead to a call. Inlining extends it.
    Context,
    /// A function's code. It stays with the body behind a forwarder.
    Code,
    /// The function's type, for checks of indirect calls. It moves to a forwarder, and a copy with another signature
    /// drops it.
    Address,
    /// Which global this is. It moves to a forwarder, and a copy drops it.
    Identity,
    /// Each parameter, in order.
    Params,
    /// How a kernel is launched.
    Launch,
    /// A global that the linker keeps or drops along with this one.
    Binding,
}

/// What a copy of a function does with the node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeCopy {
    /// It describes data or types. Its distinct nodes, such as the identity of a local class, stay the same.
    Shared,
    /// Its distinct nodes are copied.
    Mapped,
}

/// What merging two equal instructions does with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// It stays if both have the same node.
    Agree,
    /// It decides the result, so instructions that differ in it are not equal.
    Identity,
}

/// Whether a definition that becomes a declaration keeps an attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnDeclaration {
    /// It tells the global's users something.
    Keeps,
    /// It describes the definition.
    Drops,
}

flag_set! {
    /// The instructions that LLVM's verifier lets carry an attachment.
    pub struct Carriers: u16 {
        /// Every instruction.
        ANY = 0x7ff;
        /// `LOAD`, `STORE` and `ATOMIC`.
        MEMORY = 0x007;
        /// `CALL`, `INVOKE` and `CALL_BR`.
        CALL_SITE = 0x038;
        /// `load`
        LOAD = 0x001;
        /// `store`
        STORE = 0x002;
        /// `cmpxchg` and `atomicrmw`
        ATOMIC = 0x004;
        /// `call`
        CALL = 0x008;
        /// `invoke`
        INVOKE = 0x010;
        /// `callbr`
        CALL_BR = 0x020;
        /// `va_arg`
        VA_ARG = 0x040;
        /// `inttoptr`
        INT_TO_PTR = 0x080;
        /// `alloca`
        ALLOCA = 0x100;
        /// `fence`
        FENCE = 0x200;
        /// All the rest.
        OTHER = 0x400;
    }
}

macro_rules! attachments {
    ($($variant:ident = $name:literal {
        $id:expr, $result:ident, $about:ident, $copy:ident, $merge:ident, $declaration:ident, $($on:ident)|+
    })*) => {
        keywords! {
            /// Which kind of attachment.
            pub enum AttachmentKind { $($variant = $name,)* }
        }

        static ROWS: &[AttachmentInfo] = &[$(AttachmentInfo {
            id: $id,
            result: Types::$result,
            about: About::$about,
            copy: NodeCopy::$copy,
            merge: Merge::$merge,
            declaration: OnDeclaration::$declaration,
            on: Carriers::empty()$(.union(Carriers::$on))+,
        }),*];
    };
}

attachments! {
    //                                  id        result  about     copy    merge     decl.  on
    Dbg = "dbg"                       { Some(0),  Any,    Code,     Mapped, Agree,    Drops, ANY }
    Tbaa = "tbaa"                     { Some(1),  Any,    Other,    Shared, Agree,    Drops, MEMORY | CALL | VA_ARG }
    Prof = "prof"                     { Some(2),  Any,    Code,     Shared, Agree,    Drops, ANY }
    Fpmath = "fpmath"                 { Some(3),  Floats, Result,   Mapped, Agree,    Drops, ANY }
    Range = "range"                   { Some(4),  Any,    Result,   Shared, Agree,    Drops, LOAD | CALL | INVOKE }
    TbaaStruct = "tbaa.struct"        { Some(5),  Any,    Other,    Shared, Agree,    Drops, ANY }
    InvariantLoad = "invariant.load"  { Some(6),  Any,    Other,    Mapped, Agree,    Drops, ANY }
    AliasScope = "alias.scope"        { Some(7),  Any,    Accesses, Mapped, Agree,    Drops, ANY }
    Noalias = "noalias"               { Some(8),  Any,    Accesses, Mapped, Agree,    Drops, ANY }
    Nontemporal = "nontemporal"       { Some(9),  Any,    Other,    Mapped, Agree,    Drops, ANY }
    MemParallelLoopAccess = "llvm.mem.parallel_loop_access"
                                      { Some(10), Any,    Accesses, Mapped, Agree,    Drops, ANY }
    Nonnull = "nonnull"               { Some(11), Ptr,    Result,   Shared, Agree,    Drops, LOAD }
    Dereferenceable = "dereferenceable"
                                      { Some(12), Ptr,    Result,   Mapped, Agree,    Drops, LOAD | INT_TO_PTR }
    DereferenceableOrNull = "dereferenceable_or_null"
                                      { Some(13), Ptr,    Result,   Mapped, Agree,    Drops, LOAD | INT_TO_PTR }
    MakeImplicit = "make.implicit"    { Some(14), Any,    Other,    Mapped, Agree,    Drops, ANY }
    Unpredictable = "unpredictable"   { Some(15), Any,    Other,    Mapped, Agree,    Drops, ANY }
    InvariantGroup = "invariant.group"
                                      { Some(16), Any,    Other,    Mapped, Agree,    Drops, LOAD | STORE }
    Align = "align"                   { Some(17), Ptr,    Result,   Shared, Agree,    Drops, LOAD }
    Loop = "llvm.loop"                { Some(18), Any,    Other,    Mapped, Agree,    Drops, ANY }
    Type = "type"                     { Some(19), Any,    Address,  Shared, Agree,    Drops, ANY }
    SectionPrefix = "section_prefix"  { Some(20), Any,    Other,    Mapped, Agree,    Drops, ANY }
    AbsoluteSymbol = "absolute_symbol"
                                      { Some(21), Any,    Other,    Mapped, Agree,    Keeps, ANY }
    Associated = "associated"         { Some(22), Any,    Binding,  Mapped, Agree,    Drops, ANY }
    Callees = "callees"               { Some(23), Any,    Other,    Mapped, Agree,    Drops, ANY }
    IrrLoop = "irr_loop"              { Some(24), Any,    Other,    Mapped, Agree,    Drops, ANY }
    AccessGroup = "llvm.access.group" { Some(25), Any,    Accesses, Mapped, Agree,    Drops, ANY }
    Callback = "callback"             { Some(26), Any,    Other,    Mapped, Agree,    Keeps, ANY }
    PreserveAccessIndex = "llvm.preserve.access.index"
                                      { Some(27), Any,    Other,    Mapped, Identity, Drops, ANY }
    VcallVisibility = "vcall_visibility"
                                      { Some(28), Any,    Address,  Mapped, Agree,    Drops, ANY }
    Noundef = "noundef"               { Some(29), Any,    Result,   Shared, Agree,    Drops, ANY }
    Annotation = "annotation"         { Some(30), Any,    Other,    Mapped, Agree,    Drops, ANY }
    Nosanitize = "nosanitize"         { Some(31), Any,    Other,    Mapped, Agree,    Drops, ANY }
    FuncSanitize = "func_sanitize"    { Some(32), Any,    Address,  Mapped, Agree,    Drops, ANY }
    Exclude = "exclude"               { Some(33), Any,    Other,    Mapped, Agree,    Drops, ANY }
    Memprof = "memprof"               { Some(34), Any,    Context,  Mapped, Agree,    Drops, CALL_SITE }
    Callsite = "callsite"             { Some(35), Any,    Context,  Mapped, Agree,    Drops, CALL_SITE }
    KcfiType = "kcfi_type"            { Some(36), Any,    Address,  Mapped, Agree,    Keeps, ANY }
    Pcsections = "pcsections"         { Some(37), Any,    Other,    Mapped, Agree,    Drops, ANY }
    AssignId = "DIAssignID"           { Some(38), Any,    Other,    Mapped, Agree,    Drops, ALLOCA | STORE | CALL }
    CoroOutsideFrame = "coro.outside.frame"
                                      { Some(39), Any,    Other,    Mapped, Agree,    Drops, ANY }
    Mmra = "mmra"                     { Some(40), Any,    Other,    Mapped, Agree,    Drops, MEMORY | FENCE | CALL_SITE }
    NoaliasAddrspace = "noalias.addrspace"
                                      { Some(41), Any,    Result,   Mapped, Agree,    Drops, MEMORY | CALL }
    CalleeType = "callee_type"        { Some(42), Any,    Other,    Shared, Agree,    Drops, CALL_SITE }
    Nofree = "nofree"                 { Some(43), Ptr,    Other,    Mapped, Agree,    Drops, INT_TO_PTR }
    Captures = "captures"             { Some(44), Any,    Other,    Mapped, Agree,    Drops, STORE }
    AllocToken = "alloc_token"        { Some(45), Any,    Other,    Mapped, Agree,    Drops, CALL_SITE }
    ImplicitRef = "implicit.ref"      { Some(46), Any,    Binding,  Mapped, Agree,    Drops, ANY }
    KernelArgAddrSpace = "kernel_arg_addr_space"
                                      { None,     Any,    Params,   Mapped, Agree,    Drops, ANY }
    KernelArgAccessQual = "kernel_arg_access_qual"
                                      { None,     Any,    Params,   Mapped, Agree,    Drops, ANY }
    KernelArgType = "kernel_arg_type" { None,     Any,    Params,   Mapped, Agree,    Drops, ANY }
    KernelArgBaseType = "kernel_arg_base_type"
                                      { None,     Any,    Params,   Mapped, Agree,    Drops, ANY }
    KernelArgTypeQual = "kernel_arg_type_qual"
                                      { None,     Any,    Params,   Mapped, Agree,    Drops, ANY }
    KernelArgName = "kernel_arg_name" { None,     Any,    Params,   Mapped, Agree,    Drops, ANY }
    ReqdWorkGroupSize = "reqd_work_group_size"
                                      { None,     Any,    Launch,   Mapped, Agree,    Drops, ANY }
    WorkGroupSizeHint = "work_group_size_hint"
                                      { None,     Any,    Launch,   Mapped, Agree,    Drops, ANY }
    VecTypeHint = "vec_type_hint"     { None,     Any,    Launch,   Mapped, Agree,    Drops, ANY }
    PgoFuncName = "PGOFuncName"       { None,     Any,    Identity, Mapped, Agree,    Drops, ANY }
    PgoName = "PGOName"               { None,     Any,    Identity, Mapped, Agree,    Drops, ANY }
    Guid = "guid"                     { None,     Any,    Identity, Mapped, Agree,    Drops, ANY }
    LdsKernelId = "llvm.amdgcn.lds.kernel.id"
                                      { None,     Any,    Identity, Mapped, Agree,    Drops, ANY }
    Arm64ecUnmangledName = "arm64ec_unmangled_name"
                                      { None,     Any,    Identity, Mapped, Agree,    Drops, ANY }
    Arm64ecMangledName = "arm64ec_ecmangled_name"
                                      { None,     Any,    Identity, Mapped, Agree,    Drops, ANY }
    Arm64ecExportName = "arm64ec_exp_name"
                                      { None,     Any,    Identity, Mapped, Agree,    Drops, ANY }
    ThinltoSrcModule = "thinlto_src_module"
                                      { None,     Any,    Code,     Mapped, Agree,    Drops, ANY }
    ThinltoSrcFile = "thinlto_src_file"
                                      { None,     Any,    Code,     Mapped, Agree,    Drops, ANY }
    Callgraph = "callgraph"           { None,     Any,    Address,  Shared, Agree,    Drops, ANY }
    Nofpclass = "nofpclass"           { None,     Floats, Result,   Mapped, Agree,    Drops, LOAD }
    Srcloc = "srcloc"                 { None,     Any,    Other,    Mapped, Agree,    Drops, ANY }
    Heapallocsite = "heapallocsite"   { None,     Any,    Other,    Mapped, Agree,    Drops, ANY }
}

impl AttachmentKind {
    /// Its row.
    #[inline]
    pub fn info(self) -> &'static AttachmentInfo {
        &ROWS[self as usize]
    }

    /// Every kind that has a row.
    pub fn all() -> &'static [Self] {
        Self::ALL
    }
}

/// So that a kind can be given wherever its name can.
impl AsRef<str> for AttachmentKind {
    #[inline]
    fn as_ref(&self) -> &str {
        self.keyword()
    }
}

impl AttachmentInfo {
    const UNKNOWN: Self = Self {
        id: None,
        result: Types::Any,
        about: About::Other,
        copy: NodeCopy::Mapped,
        merge: Merge::Agree,
        declaration: OnDeclaration::Drops,
        on: Carriers::ANY,
    };

    /// The row for a name without its `!`. A name that is not in the table gets a default row.
    #[inline]
    pub fn of(name: impl AsRef<[u8]>) -> &'static Self {
        AttachmentKind::from_keyword(name).map_or(&Self::UNKNOWN, AttachmentKind::info)
    }
}

keywords! {
    /// The name of a property in a `!llvm.loop`, for those that transforms read or write.
    pub enum LoopProperty {
        DisableNonforced = "llvm.loop.disable_nonforced",
        EstimatedTripCount = "llvm.loop.estimated_trip_count",
        UnrollCount = "llvm.loop.unroll.count",
        UnrollDisable = "llvm.loop.unroll.disable",
        UnrollEnable = "llvm.loop.unroll.enable",
        UnrollFull = "llvm.loop.unroll.full",
        UnrollFollowupAll = "llvm.loop.unroll.followup_all",
        UnrollFollowupUnrolled = "llvm.loop.unroll.followup_unrolled",
    }
}

impl LoopProperty {
    /// How the name of every property that is about unrolling starts.
    pub const UNROLL_PREFIX: &str = "llvm.loop.unroll.";

    /// Every property that has a name here.
    pub fn all() -> &'static [Self] {
        Self::ALL
    }
}
