//! The names that something other than IR calls.

use super::text_table::TextTable;

static TABLE: TextTable = TextTable(include_str!("generated/libcalls.txt"));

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
    TABLE.get(unescaped(name)).is_some()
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
