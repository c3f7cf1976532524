//! The names and signatures that target-independent intrinsics had in earlier releases.

use super::Intrinsic::{self, *};
use super::Signature;
use crate::spec::release::LlvmRelease;

/// A signature that an intrinsic once had.
#[derive(Clone, Copy, Debug)]
pub struct OldForm {
    pub intrinsic: Intrinsic,
    /// The last release that wrote it.
    pub until: u32,
    signature: &'static str,
    /// Set if this is all that it differs in, so that a call of today's form can be written in it.
    pub extra: Option<ExtraArgument>,
}

/// An integer argument that later releases dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExtraArgument {
    pub position: u8,
    /// What promises nothing.
    pub value: i8,
}

const fn form(intrinsic: Intrinsic, until: u32, signature: &'static str) -> OldForm {
    OldForm { intrinsic, until, signature, extra: None }
}

impl OldForm {
    const fn extra(self, position: u8, value: i8) -> Self {
        Self { extra: Some(ExtraArgument { position, value }), ..self }
    }

    pub fn all() -> &'static [Self] {
        OLD_FORMS
    }

    pub fn signature(&self) -> Signature {
        Signature::parse(self.signature)
    }
}

static OLD_FORMS: &[OldForm] = &[
    form(CoroEnd, 17, "i:1 p:0 i:1"),
    form(CoroEnd, 21, "i:1 p:0 i:1 token"),
    form(CoroEndAsync, 21, "i:1 p:0 i:1 ..."),
    form(Ctlz, 3, "anyint:0 same:0"),
    form(Cttz, 3, "anyint:0 same:0"),
    form(DbgValue, 5, "void metadata i:64 metadata metadata").extra(1, 0),
    form(InstrprofMcdcTvbitmapUpdate, 18, "void p:0 i:64 i:32 i:32 p:0"),
    form(LifetimeEnd, 21, "void i:64 anyptr:0").extra(0, -1),
    form(LifetimeStart, 21, "void i:64 anyptr:0").extra(0, -1),
    form(MaskedGather, 21, "anyvector:0 anyptrs:1:0 i:32 lanes:0 i:1 same:0").extra(1, 1),
    form(MaskedLoad, 21, "anyvector:0 anyptr:1 i:32 lanes:0 i:1 same:0").extra(1, 1),
    form(MaskedScatter, 21, "void anyvector:0 anyptrs:1:0 i:32 lanes:0 i:1").extra(2, 1),
    form(MaskedStore, 21, "void anyvector:0 anyptr:1 i:32 lanes:0 i:1").extra(2, 1),
    form(Memcpy, 6, "void anyptr:0 anyptr:1 anyint:2 i:32 i:1").extra(3, 1),
    form(Memmove, 6, "void anyptr:0 anyptr:1 anyint:2 i:32 i:1").extra(3, 1),
    form(Memset, 6, "void anyptr:0 i:8 anyint:1 i:32 i:1").extra(3, 1),
    form(Objectsize, 4, "anyint:0 anyptr:1 i:1"),
    form(Objectsize, 8, "anyint:0 anyptr:1 i:1 i:1"),
    form(PtrAnnotation, 11, "anyptr:0 same:0 anyptr:1 same:1 i:32"),
    form(VarAnnotation, 11, "void anyptr:0 anyptr:1 same:1 i:32"),
    form(XrayCustomevent, 16, "void p:0 i:32"),
    form(XrayTypedevent, 16, "void i:16 p:0 i:32"),
];

/// Those that each release up to that of the main table added, or gave their present names.
#[rustfmt::skip]
static ADDED: &[(u32, &[Intrinsic])] = &[
    (15, &[
        ExperimentalVpStridedLoad, ExperimentalVpStridedStore, FptruncRound, IsFpclass, MemsetInline, PublicTypeTest,
        VectorExtract, VectorInsert, VpFcmp, VpFma, VpFneg, VpFpext, VpFptosi, VpFptoui, VpFptrunc, VpIcmp, VpInttoptr,
        VpPtrtoint, VpSext, VpSitofp, VpTrunc, VpUitofp, VpZext,
    ]),
    (16, &[
        DbgAssign, GetRounding, ThreadlocalAddress, VpAbs, VpBitreverse, VpBswap, VpCeil, VpCopysign, VpCtlz, VpCtpop,
        VpCttz, VpFabs, VpFloor, VpFmuladd, VpFshl, VpFshr, VpMaxnum, VpMinnum, VpNearbyint, VpRint, VpRound,
        VpRoundeven, VpRoundtozero, VpSmax, VpSmin, VpSqrt, VpUmax, VpUmin,
    ]),
    (17, &[
        CallbrLandingpad, ExperimentalConstrainedLdexp, ExperimentalConvergenceAnchor, ExperimentalConvergenceEntry,
        ExperimentalConvergenceLoop, ExperimentalGetVectorLength, Frexp, GetFpenv, InstrprofTimestamp, Ldexp,
        ResetFpenv, SetFpenv, TypeCheckedLoadRelative, VectorReduceFmaximum, VectorReduceFminimum,
    ]),
    (18, &[
        CoroEndResults, Exp10, ExperimentalCttzElts, ExperimentalVpReverse, GetFpmode, InstrprofMcdcParameters,
        InstrprofMcdcTvbitmapUpdate, PreserveStaticOffset, ResetFpmode, SetFpmode, VpIsFpclass, VpMaximum, VpMinimum,
    ]),
    (19, &[
        Acos, AllowRuntimeCheck, AllowUbsanCheck, Asin, Atan, CoroAwaitSuspendBool, CoroAwaitSuspendHandle,
        CoroAwaitSuspendVoid, Cosh, ExperimentalConstrainedAcos, ExperimentalConstrainedAsin,
        ExperimentalConstrainedAtan, ExperimentalConstrainedCosh, ExperimentalConstrainedSinh,
        ExperimentalConstrainedTan, ExperimentalConstrainedTanh, ExperimentalPatchpoint, ExperimentalVectorCompress,
        ExperimentalVectorHistogramAdd, HwasanCheckMemaccessFixedshadow, HwasanCheckMemaccessShortgranulesFixedshadow,
        InstrprofCallsite, Readsteadycounter, Scmp, Sinh, Tan, Tanh, Ucmp, VectorDeinterleave2, VectorInterleave2,
        VectorReverse, VpCttzElts, VpLlrint, VpLrint, VpReduceFmaximum, VpReduceFminimum, VpSaddSat, VpSsubSat,
        VpUaddSat, VpUsubSat,
    ]),
    (20, &[
        Atan2, CoroBeginCustomAbi, ExperimentalConstrainedAtan2, ExperimentalMemsetPattern,
        ExperimentalVectorExtractLastActive, ExperimentalVectorMatch, FakeUse, Maximumnum, Minimumnum, Sincos,
        Stepvector,
    ]),
    (21, &[
        ExperimentalVectorHistogramUaddSat, ExperimentalVectorHistogramUmax, ExperimentalVectorHistogramUmin, Modf,
        ObjcClaimAutoreleasedReturnValue, Sincospi, VectorDeinterleave3, VectorDeinterleave4, VectorDeinterleave5,
        VectorDeinterleave6, VectorDeinterleave7, VectorDeinterleave8, VectorInterleave3, VectorInterleave4,
        VectorInterleave5, VectorInterleave6, VectorInterleave7, VectorInterleave8,
    ]),
    (22, &[
        AllocTokenId, AllowSanitizeAddress, AllowSanitizeHwaddress, AllowSanitizeMemory, AllowSanitizeThread, Clmul,
        CoroIsInRamp, LoopDependenceRawMask, LoopDependenceWarMask, ProtectedFieldPtr, RelocNone, Stackaddress,
        VectorPartialReduceAdd, VectorPartialReduceFadd, VectorSpliceLeft, VectorSpliceRight, VpLoadFf,
    ]),
];

/// Those that were not overloaded, with the last release in which they were not. Each took `ptr`.
static PLAIN_NAMES: &[(Intrinsic, u32)] = &[
    (EhTypeidFor, 18),
    (Stackrestore, 17),
    (Stacksave, 17),
    (ThreadPointer, 20),
    (VaCopy, 18),
    (VaEnd, 18),
    (VaStart, 18),
    (VarAnnotation, 15),
];

impl Intrinsic {
    /// The first release that has this name.
    pub(super) fn first_release(self) -> u32 {
        let added = ADDED.iter().find(|(_, added)| added.contains(&self));
        added.map_or(LlvmRelease::OLDEST.number(), |&(release, _)| release)
    }

    /// The last release that has no types in its name, if a later one has.
    pub(crate) fn last_plain_release(self) -> Option<u32> {
        PLAIN_NAMES.iter().find(|&&(plain, _)| plain == self).map(|&(_, until)| until)
    }
}

/// What is read as `llvm.dbg.value` of what its operand points to.
pub const ADDRESS_OF_VARIABLE: &str = "llvm.dbg.addr";

/// Each old name, and what LLVM reads it as.
static RENAMED: &[(&str, Intrinsic)] = &[
    (ADDRESS_OF_VARIABLE, DbgValue),
    ("llvm.experimental.stepvector", Stepvector),
    ("llvm.experimental.vector.deinterleave2", VectorDeinterleave2),
    ("llvm.experimental.vector.extract", VectorExtract),
    ("llvm.experimental.vector.insert", VectorInsert),
    ("llvm.experimental.vector.interleave2", VectorInterleave2),
    ("llvm.experimental.vector.partial.reduce.add", VectorPartialReduceAdd),
    ("llvm.experimental.vector.reverse", VectorReverse),
    ("llvm.flt.rounds", GetRounding),
];

/// Whether it is the name of the splice of LLVM 21 and before, whose signed offset makes it a left or a right one.
pub(crate) fn is_old_splice(name: &[u8]) -> bool {
    name.starts_with(b"llvm.vector.splice.") || name.starts_with(b"llvm.experimental.vector.splice.")
}

pub(super) fn renamed(name: &[u8]) -> Option<Intrinsic> {
    RENAMED.iter().find(|(old, _)| old.as_bytes() == name).map(|&(_, new)| new)
}

/// Arm's exclusive loads and stores. Up to LLVM 14 they took their width from what their last argument pointed to.
pub const SIZED_BY_POINTEE: [&str; 8] = [
    "llvm.aarch64.ldaxr",
    "llvm.aarch64.ldxr",
    "llvm.aarch64.stlxr",
    "llvm.aarch64.stxr",
    "llvm.arm.ldaex",
    "llvm.arm.ldrex",
    "llvm.arm.stlex",
    "llvm.arm.strex",
];
