//! What calling conventions mean for a signature. The numbers are LLVM's.

use ir_core::{AttrSlot, CallingConv, FunctionRef};

const AMDGPU_GFX: CallingConv = CallingConv(100);

/// Whether the hardware or a runtime decides what each argument is.
pub(crate) fn is_fixed(function: FunctionRef<'_>) -> bool {
    // GHC and HiPE pin arguments to registers, and the guard check is called by the back end.
    const RUNTIMES: [u16; 3] = [10, 11, 19];
    // MSP430, x86, AVR (two) and M68k.
    const INTERRUPTS: [u16; 5] = [69, 83, 84, 85, 101];
    // AMDGPU's chain and whole-wave functions, Arm64EC's thunks, and CHERIoT's compartment calls.
    const SPECIAL_CALLS: [u16; 8] = [104, 105, 124, 108, 109, 125, 126, 127];
    let (conv, attrs) = (function.global().calling_conv, function.attrs(AttrSlot::Function));
    [&RUNTIMES[..], &INTERRUPTS, &SPECIAL_CALLS].iter().any(|group| group.contains(&conv.0))
        || ["interrupt", "signal"].iter().any(|key| attrs.string(key).is_some())
}

/// The convention that the body takes behind a forwarder. Kernels and shaders cannot be called.
pub(crate) fn callable(conv: CallingConv) -> CallingConv {
    match conv {
        CallingConv::SPIR_KERNEL => CallingConv::SPIR_FUNC,
        CallingConv::PTX_KERNEL | CallingConv::AMDGPU_KERNEL => CallingConv::C,
        // AMDGPU's shader stages.
        CallingConv(87..=90 | 93 | 95 | 96) => AMDGPU_GFX,
        other => other,
    }
}

/// Whether `musttail` calls may go between functions that take different parameters.
pub(crate) fn pops_own_arguments(conv: CallingConv) -> bool {
    matches!(conv, CallingConv::TAIL | CallingConv::SWIFT_TAIL)
}
