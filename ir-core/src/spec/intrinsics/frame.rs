//! The intrinsics that mean something else in a function that their own calls.

use super::Intrinsic::{self, *};
use super::SEE_CALLER_FRAME;

impl Intrinsic {
    /// Whether a call of it reads or sets up the frame, the arguments or the registers of its function, so that it cannot
    /// move to another. `llvm.stacksave` and `llvm.stackrestore` can move as a pair, and do not count.
    pub fn needs_own_frame(self) -> bool {
        let is_listed = matches!(
            self,
            CallPreallocatedArg
                | CallPreallocatedSetup
                | CallPreallocatedTeardown
                | EhExceptioncode
                | EhExceptionpointer
                | EhRecoverfp
                | EhSjljCallsite
                | EhSjljFunctioncontext
                | EhSjljLsda
                | EhSjljSetjmp
                | EhSjljSetupDispatch
                | EhUnwindInit
                | ExperimentalDeoptimize
                | ExperimentalGcStatepoint
                | ExperimentalGuard
                | ExperimentalPatchpoint
                | ExperimentalPatchpointVoid
                | ExperimentalStackmap
                | Gcroot
                | GetDynamicAreaOffset
                | IcallBranchFunnel
                | InstrprofCallsite
                | InstrprofMcdcParameters
                | Localaddress
                | Localescape
                | ReadRegister
                | ReadVolatileRegister
                | SehScopeBegin
                | SehScopeEnd
                | SehTryBegin
                | SehTryEnd
                | Stackaddress
                | Stackprotector
                | StructuredAlloca
                | SwiftAsyncContextAddr
                | VaStart
                | WriteRegister
                | WriteVolatileRegister
        );
        // These take the handle of a coroutine, and any function may call them.
        let takes_handle = matches!(self, CoroDestroy | CoroDone | CoroNoop | CoroPromise | CoroResume | CoroSubfnAddr);
        is_listed
            || SEE_CALLER_FRAME.iter().any(|&(listed, _)| listed == self)
            || self.name().starts_with("llvm.coro.") && !takes_handle
    }
}

/// [`Intrinsic::needs_own_frame`], for the name of a target's intrinsic.
pub fn target_intrinsic_needs_own_frame(name: &[u8]) -> bool {
    // All of these but the last three work only in a kernel or a shader itself.
    const STARTS: &[&str] = &[
        "llvm.amdgcn.cs.chain",
        "llvm.amdgcn.implicit.buffer.ptr",
        "llvm.amdgcn.init.",
        "llvm.amdgcn.kernarg.segment.ptr",
        "llvm.amdgcn.kill",
        "llvm.amdgcn.live.mask",
        "llvm.amdgcn.ps.live",
        "llvm.amdgcn.wqm",
        "llvm.nvvm.internal.addrspace.wrap",
        "llvm.wasm.landingpad.index",
        "llvm.wasm.lsda",
        "llvm.x86.seh.",
    ];
    STARTS.iter().any(|start| name.starts_with(start.as_bytes()))
}
