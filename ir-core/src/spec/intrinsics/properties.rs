//! What is true of some intrinsics, and is no attribute.

use super::Intrinsic::{self, *};
use super::{IntrinsicInfo, Pattern};

/// What becomes of a call whose result is not used, whatever its attributes say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenUnused {
    Stays,
    Goes,
    /// It goes if its last argument is `true`.
    GoesIfTrue,
    /// It goes if its last argument is `undef` or `poison`.
    GoesIfUndefined,
}

/// How an intrinsic depends on the call that led to its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallerFrame {
    /// It gives or changes the return address, or gives the stack pointer at the call.
    Always,
    /// Its argument counts frames. From this level on it gives what the call decides, and at each further level what
    /// one earlier call does.
    FromLevel(u64),
}

/// The intrinsics that would see a frame which is put between a function and its caller, or taken out.
pub const SEE_CALLER_FRAME: &[(Intrinsic, CallerFrame)] = &[
    (Addressofreturnaddress, CallerFrame::Always),
    (EhDwarfCfa, CallerFrame::Always),
    (EhReturnI32, CallerFrame::Always),
    (EhReturnI64, CallerFrame::Always),
    (Frameaddress, CallerFrame::FromLevel(1)),
    (Returnaddress, CallerFrame::FromLevel(0)),
    (Sponentry, CallerFrame::Always),
];

impl Intrinsic {
    /// Those for which LLVM makes the counters and the profile record of the name that is their first argument.
    pub(crate) const PROFILE_COUNTERS: [Self; 4] =
        [InstrprofCover, InstrprofIncrement, InstrprofIncrementStep, InstrprofTimestamp];

    /// Those that [are debug info](Self::is_debug_info).
    pub(crate) const DEBUG_INFO: [Self; 4] = [DbgAssign, DbgDeclare, DbgLabel, DbgValue];

    /// `None` if its attributes decide.
    pub(crate) const fn when_unused(self) -> Option<WhenUnused> {
        Some(match self {
            _ if self.is_debug_info() => WhenUnused::Stays,
            AllowRuntimeCheck | AllowUbsanCheck | LaunderInvariantGroup | Stacksave => WhenUnused::Goes,
            Assume => WhenUnused::GoesIfTrue,
            LifetimeEnd | LifetimeStart => WhenUnused::GoesIfUndefined,
            _ => return None,
        })
    }

    /// Whether it is what LLVM 18 and before had for a debug record.
    #[doc(alias = "DbgInfoIntrinsic")]
    pub const fn is_debug_info(self) -> bool {
        matches!(self, DbgAssign | DbgDeclare | DbgLabel | DbgValue)
    }

    /// Whether it is `llvm.lifetime.start` or `llvm.lifetime.end`.
    #[doc(alias = "isLifetimeStartOrEnd")]
    pub const fn is_lifetime_marker(self) -> bool {
        matches!(self, LifetimeStart | LifetimeEnd)
    }

    /// Whether it becomes a call of the Objective-C runtime, and is not just a marker for the optimiser.
    pub(crate) fn is_lowered_to_objc_call(self) -> bool {
        let is_marker = ["llvm.objc.arc.", "llvm.objc.clang."].iter().any(|start| self.name().starts_with(start));
        IntrinsicInfo::calls_objc_runtime(self) && !is_marker
    }

    /// Whether LLVM looks at the globals that its arguments name as it compiles, so that they must be constants.
    pub(crate) fn reads_constant_pointers(self) -> bool {
        let families = ["llvm.coro.", "llvm.eh.", "llvm.experimental.", "llvm.gc", "llvm.instrprof.", "llvm.local"];
        matches!(
            self,
            Annotation | InitTrampoline | PtrAnnotation | Stackprotector | ThreadlocalAddress | VarAnnotation
        ) || families.iter().any(|start| self.name().starts_with(start)) && self.accesses().is_none()
    }

    /// Whether it makes a convergence token.
    #[doc(alias = "ConvergenceControlInst")]
    pub const fn is_convergence_control(self) -> bool {
        matches!(self, ExperimentalConvergenceAnchor | ExperimentalConvergenceEntry | ExperimentalConvergenceLoop)
    }
}

impl IntrinsicInfo {
    /// Whether it becomes a call of the Objective-C runtime.
    pub fn calls_objc_runtime(intrinsic: Intrinsic) -> bool {
        intrinsic.name().starts_with("llvm.objc.")
    }

    /// Whether a coroutine has one call of it at most.
    pub fn is_once_per_coroutine(intrinsic: Intrinsic) -> bool {
        matches!(intrinsic, CoroBegin | CoroBeginCustomAbi | CoroId | CoroIdAsync | CoroIdRetcon | CoroIdRetconOnce)
    }

    /// The position of an argument that is a variable whose initialiser LLVM reads or writes.
    pub fn argument_with_initializer(intrinsic: Intrinsic) -> Option<usize> {
        match intrinsic {
            CoroId | CoroIdAsync => Some(3),
            other => other.name().starts_with("llvm.instrprof.").then_some(0),
        }
    }

    /// The position of an argument that identifies a type, as `!type` does.
    pub fn type_id_argument(intrinsic: Intrinsic) -> Option<usize> {
        match intrinsic {
            TypeTest | PublicTypeTest => Some(1),
            TypeCheckedLoad | TypeCheckedLoadRelative => Some(2),
            _ => None,
        }
    }

    /// The constrained form of an intrinsic or of the instruction with this mnemonic.
    pub fn constrained(operation: &str) -> Option<(Intrinsic, Self)> {
        let name = format!("{CONSTRAINED}{}", operation.strip_prefix("llvm.").unwrap_or(operation));
        let info = Self::named(name.as_bytes())?;
        Some((info.id?, info))
    }

    /// How many of its parameters are metadata.
    pub fn metadata_params(self) -> usize {
        self.signature().params.iter().filter(|param| matches!(param, Pattern::Named("metadata"))).count()
    }
}

const CONSTRAINED: &str = "llvm.experimental.constrained.";

/// Whether the intrinsic with this name is the `strictfp` form of an operation.
pub fn is_constrained(name: &[u8]) -> bool {
    name.starts_with(CONSTRAINED.as_bytes())
}

/// Whether an `invoke` may call the intrinsic with this name.
pub fn can_be_invoked(name: &[u8]) -> bool {
    let is_listed = |id| {
        matches!(
            id,
            CoroAwaitSuspendBool
                | CoroAwaitSuspendHandle
                | CoroAwaitSuspendVoid
                | CoroDestroy
                | CoroResume
                | Donothing
                | ExperimentalGcStatepoint
                | ExperimentalPatchpoint
                | ExperimentalPatchpointVoid
                | FakeUse
                | SehScopeBegin
                | SehScopeEnd
                | SehTryBegin
                | SehTryEnd
        )
    };
    matches!(name, b"llvm.wasm.throw" | b"llvm.wasm.rethrow")
        || IntrinsicInfo::of_function(name).and_then(|info| info.id).is_some_and(is_listed)
}

/// Whether the name is of a target that has convergent intrinsics.
pub fn is_of_gpu(name: &[u8]) -> bool {
    ["llvm.amdgcn.", "llvm.dx.", "llvm.nvvm.", "llvm.r600.", "llvm.spv."]
        .iter()
        .any(|start| name.starts_with(start.as_bytes()))
}
