//! Source-based coverage that is not lowered yet. Every record comes along with `llvm.used`, and coverage does not load
//! unless the name of each is lowered too: from a counter, or from the module's one list of names without code.

use hashbrown::HashSet;
use ir_core::spec::instrumentation::{COVERAGE_MAPPING, COVERAGE_NAMES, LOWERED_NAMES};
use ir_core::{Constant, GlobalId, GlobalRef, GlobalUse, Module, Value};

use crate::module::lists;

pub(super) fn is_pending(module: &Module) -> bool {
    module.find_global(COVERAGE_MAPPING).is_some() && module.find_global(LOWERED_NAMES).is_none()
}

/// Whether dropping this definition would drop the name of a coverage record.
pub(super) fn holds_names(module: &Module, global: GlobalRef<'_>) -> bool {
    let function = global.as_function().map(|function| module.function(function));
    global.name() == COVERAGE_NAMES || function.is_some_and(|function| function.has_profile_counters())
}

/// Merges the inputs' lists of names without code into one.
pub(super) fn merge_names(module: &mut Module, old: &[GlobalId]) {
    // Lowering erases a name once for each time that it meets it, so none may come twice, or also have counters.
    let mut seen = HashSet::new();
    let has_code = |name: Value| {
        let uses = module.base_global(name).map(|name| module.global_uses(name)).unwrap_or_default();
        uses.iter().any(|site| matches!(site, GlobalUse::Operand { .. }))
    };
    let all = old.iter().flat_map(|&list| lists::entries(module, list)).copied();
    let names: Vec<Value> = all.filter(|&name| seen.insert(name) && !has_code(name)).collect();
    if !old.is_empty() {
        module.erase_globals(old).expect("nothing uses such a list");
    }
    let Some(&first) = names.first() else { return };
    let ty = module.array_type(names.len() as u64, module.type_of(first));
    let array = module.intern_constant(ty, Constant::Aggregate(names.into()));
    let list = module.add_variable(COVERAGE_NAMES, ty, Some(array)).expect("the old lists are erased");
    module.global_mut(list).make_internal();
    module.global_mut(list).constant = true;
}
