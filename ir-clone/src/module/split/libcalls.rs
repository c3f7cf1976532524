//! Local definitions of library routines. A back end calls such a routine by its name, with no reference in the IR, and
//! the assembler binds that call to the local only in the local's own object file.

use ir_core::spec::libcalls::is_libcall;
use ir_core::{GlobalId, GlobalRef, Module};

/// Which functions may come to call a routine.
pub(super) enum ImplicitCallers {
    /// It does the work of an instruction, or of a function's prologue.
    All,
    /// Those that call these intrinsics.
    Of(Vec<GlobalId>),
}

/// Each local that a back end may use. A local that only has the name of one of C's functions is not among them.
pub(super) fn local_routines(module: &Module) -> Vec<(GlobalId, ImplicitCallers)> {
    let mut routines = Vec::new();
    for routine in module.globals().filter(|global| global.linkage.is_local() && is_libcall(&global.name())) {
        let name = routine.name().as_bytes();
        if name.starts_with(b"__") || is_variant_of(name, b"fmod") {
            routines.push((routine.id(), ImplicitCallers::All));
            continue;
        }
        let intrinsics = module.globals().filter(|&global| is_lowered_to(global, name));
        let intrinsics: Vec<_> = intrinsics.map(GlobalRef::id).collect();
        if !intrinsics.is_empty() {
            routines.push((routine.id(), ImplicitCallers::Of(intrinsics)));
        }
    }
    routines
}

/// An intrinsic has its routine's name as one word, as in `llvm.experimental.constrained.sin.f32`.
fn is_lowered_to(intrinsic: GlobalRef<'_>, routine: &[u8]) -> bool {
    let Some(words) = intrinsic.name().as_bytes().strip_prefix(b"llvm.") else { return false };
    words.split(|&byte| byte == b'.').any(|word| is_variant_of(routine, word))
}

/// Whether a routine is `stem`, or its form for `float` or `long double`.
fn is_variant_of(routine: &[u8], stem: &[u8]) -> bool {
    matches!(routine.strip_prefix(stem), Some(b"" | b"f" | b"l"))
}
