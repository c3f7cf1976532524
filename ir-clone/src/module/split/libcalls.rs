//! Local definitions of library routines. A back end calls such a routine by its name, with no reference in the IR, and
//! the assembler binds that call to the local only in the local's own object file.

use ir_core::spec::libcalls::{is_libcall, is_lowered_to, serves_instructions};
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
        if serves_instructions(name) {
            routines.push((routine.id(), ImplicitCallers::All));
            continue;
        }
        let intrinsics = module.globals().filter(|&global| is_lowered_to(&global.name(), name));
        let intrinsics: Vec<_> = intrinsics.map(GlobalRef::id).collect();
        if !intrinsics.is_empty() {
            routines.push((routine.id(), ImplicitCallers::Of(intrinsics)));
        }
    }
    routines
}
