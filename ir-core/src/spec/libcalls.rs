//! The names that something other than IR calls.

use super::intrinsics::is_reserved;
use std::sync::LazyLock;

use hashbrown::HashSet;

/// It is asked about every global of a module, so it is worth hashing. The file's first line is a notice.
static LIBCALLS: LazyLock<HashSet<&[u8]>> =
    LazyLock::new(|| include_str!("generated/libcalls.txt").lines().skip(1).map(str::as_bytes).collect());

/// What stands in a vtable for a function that is never called.
pub const PURE_VIRTUAL: &str = "__cxa_pure_virtual";

/// What start-up code and loaders call, and what the C library lets a program replace.
#[rustfmt::skip]
const STARTED_OR_REPLACED: &[&str] = &[
    "main", "wmain", "WinMain", "wWinMain", "DllMain", "efi_main", "_start", "_init", "_fini", "_initialize",
    "mainCRTStartup", "wmainCRTStartup", "WinMainCRTStartup", "wWinMainCRTStartup", "_DllMainCRTStartup",
    "malloc_usable_size", "mcount", "_mcount", "LLVMFuzzerTestOneInput", "LLVMFuzzerInitialize",
];

/// The implementation's own names, the unwinder, and C++'s replaceable `new` and `delete`.
const RESERVED_PREFIXES: &[&str] =
    &["__", "_Unwind_", "_Znw", "_Zna", "_Zdl", "_Zda", "??2@", "??3@", "??_U@", "??_V@"];

/// Whether a back end or an optimisation may write a call of this routine, on some target.
pub fn is_libcall(name: &[u8]) -> bool {
    LIBCALLS.contains(unescaped(name))
}

/// Whether a [libcall](is_libcall) may do the work of an instruction or of a prologue, so that any function may call it.
pub fn serves_instructions(routine: &[u8]) -> bool {
    routine.starts_with(b"__") || is_variant_of(routine, b"fmod")
}

/// Whether a call of an intrinsic may become one of a [libcall](is_libcall). The intrinsic then has the routine's name as
/// one word, as in `llvm.experimental.constrained.sin.f32`.
pub fn is_lowered_to(intrinsic: &[u8], routine: &[u8]) -> bool {
    is_reserved(intrinsic) && intrinsic.split(|&byte| byte == b'.').any(|word| is_variant_of(routine, word))
}

/// Whether a routine is `stem`, or its form for `float` or `long double`.
fn is_variant_of(routine: &[u8], stem: &[u8]) -> bool {
    matches!(routine.strip_prefix(stem), Some(b"" | b"f" | b"l"))
}

/// Whether a function of this name may be called though no IR calls it, even in a whole program.
pub fn is_called_by_name(name: &[u8]) -> bool {
    let name = unescaped(name);
    // Clang's own helpers, such as the bodies of OpenCL kernels, are only ever called from IR.
    RESERVED_PREFIXES.iter().any(|prefix| name.starts_with(prefix.as_bytes())) && !name.starts_with(b"__clang_")
        || STARTED_OR_REPLACED.iter().any(|known| known.as_bytes() == name)
        || is_libcall(name)
}

/// Whether it is one of the routines that manage the state of Arm's scalable matrix extension.
#[inline]
pub fn is_sme_routine(name: &[u8]) -> bool {
    name.starts_with(b"__arm_") && is_libcall(name)
}

/// Without the byte that tells the back end not to mangle it.
fn unescaped(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\x01").unwrap_or(name)
}
