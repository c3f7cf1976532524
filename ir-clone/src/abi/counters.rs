//! Profile counters that are not lowered yet, when their code comes to be in another function.
//!
//! LLVM makes one record for each name, and takes its properties from the first function that uses the name. If that
//! function is in a comdat, so is the record, and the linker keeps one for all units. If not, each unit keeps its own
//! record of the counters that they share, and the profile has every count once for each. So all the functions that
//! hold one name must agree in this. With value profiling, the record also takes the address of that function.

use ir_core::spec::instrumentation::{Comdats, VALUE_PROFILING};
use ir_core::{ComdatKind, FunctionId, FunctionRef, Linkage, Module};

use crate::abi::target::triple;

/// Whether a record that takes its properties from this function is in a comdat.
fn puts_record_in_comdat(function: FunctionRef<'_>) -> bool {
    let global = function.global();
    global.comdat.is_some()
        || global.linkage == Linkage::AvailableExternally && Comdats::of(triple(function.module())) != Comdats::None
}

/// Whether a function that takes this one's code must be in a comdat.
pub(crate) fn needs_comdat(function: FunctionRef<'_>) -> bool {
    puts_record_in_comdat(function) && function.has_profile_counters()
}

/// Whether [`give_comdat`] can serve a function that takes this one's code.
pub(crate) fn can_leave_comdat(function: FunctionRef<'_>) -> bool {
    !needs_comdat(function) || Comdats::of(triple(function.module())) == Comdats::WithNoDeduplicate
}

/// Puts a function that would get its records wrong in a comdat of its own.
pub(crate) fn give_comdat(module: &mut Module, function: FunctionId) {
    if puts_record_in_comdat(module.function(function)) {
        return;
    }
    // COFF needs the function's own name, and a symbol for it.
    let mut name = module.global(function).name().to_vec();
    while name.is_empty() || module.find_symbol(&name).is_some_and(|taken| module.comdat(taken).is_some()) {
        name.extend(b".counted");
    }
    let name = module.intern_symbol(name);
    let has_other_definitions =
        !matches!(module.global(function).linkage, Linkage::External | Linkage::Internal | Linkage::Private);
    module.set_comdat(name, if has_other_definitions { ComdatKind::Any } else { ComdatKind::NoDeduplicate });
    let props = module.global_mut(function);
    props.comdat = Some(name);
    if props.linkage == Linkage::Private {
        props.make_internal();
    }
}

/// Whether its record has its address, by which the profile names it as the target of indirect calls.
pub(crate) fn records_address(function: FunctionRef<'_>) -> bool {
    function.has_profile_counters() && function.module().module_flag_u64(VALUE_PROFILING).is_some_and(|on| on != 0)
}

/// Whether the record of the callee's counters stays the same if it takes its properties from the caller.
pub(crate) fn can_move(callee: FunctionRef<'_>, caller: FunctionRef<'_>) -> bool {
    puts_record_in_comdat(callee) == puts_record_in_comdat(caller) && !records_address(callee)
}
