//! Making internal the definitions that nothing outside the module needs.

use hashbrown::{HashMap, HashSet};

use super::dead_globals::is_found_from_outside;
use crate::analysis::assembly::globals_named_in_assembly;
use crate::ir::{ComdatKind, GlobalId, GlobalRef, Linkage, Module, Symbol};
use crate::spec::instrumentation::Comdats;
use crate::spec::libcalls::is_called_by_name;
use crate::spec::targets::Triple;
use crate::storage::side_table::IdSet;

/// Makes every definition internal, except those that `keep` picks, and returns them in the order of the module. Use it
/// on a whole program, or on a library with `keep` for what it exports.
///
/// What something other than IR may need stays visible too: `main` and other entry points, the routines that a back end
/// or a run-time library calls by name, kernels, exports, variables in a named section or initialised from outside, what
/// assembly names, and what `@llvm.used` lists. A comdat stays visible as a whole. One that becomes internal can no
/// longer be discarded for another object's.
///
/// ```
/// let mut module = ir_core::Module::parse("define void @api() { ret void }  define void @helper() { ret void }")?;
/// assert_eq!(ir_core::passes::internalize(&mut module, |global| global.name() == "api").len(), 1);
/// assert!(module.to_string().contains("define internal void @helper()"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("internalizeModule", "InternalizePass"))]
pub fn internalize(module: &mut Module, mut keep: impl FnMut(GlobalRef<'_>) -> bool) -> Vec<GlobalId> {
    let mut named = IdSet::new();
    let used = module.list_entries("llvm.used").iter().filter_map(|&entry| module.base_global(entry));
    used.chain(globals_named_in_assembly(module)).for_each(|global| _ = named.insert(global));

    let mut candidates = Vec::new();
    let mut groups = HashMap::<Symbol, Group>::new();
    for global in module.globals() {
        let comdat = module.aliasee_object(global.id()).and_then(|object| object.comdat);
        let group = comdat.map(|comdat| groups.entry(comdat).or_default());
        let is_visible = !global.linkage.is_local() && !global.is_declaration();
        let stays_visible =
            is_visible && (named.contains(global.id()) || must_stay_visible(module, global) || keep(global));
        if let Some(group) = group {
            group.members += usize::from(global.comdat.is_some());
            group.stays_visible |= stays_visible;
        }
        if is_visible && !stays_visible {
            candidates.push((global.id(), comdat));
        }
    }
    candidates.retain(|(_, comdat)| comdat.is_none_or(|comdat| !groups[&comdat].stays_visible));

    let has_no_deduplicate = Comdats::of(Triple::new(&module.target_triple)) == Comdats::WithNoDeduplicate;
    let mut dissolved = HashSet::new();
    for &(id, comdat) in &candidates {
        module.global_mut(id).make_internal();
        match comdat {
            // The group still keeps its sections together when the linker collects unused ones.
            Some(comdat) if groups[&comdat].members > 1 && has_no_deduplicate => {
                module.set_comdat(comdat, ComdatKind::NoDeduplicate)
            }
            Some(comdat) => _ = dissolved.insert(comdat),
            None => {}
        }
    }
    if !dissolved.is_empty() {
        let members = module.globals().filter(|global| global.comdat.is_some_and(|comdat| dissolved.contains(&comdat)));
        for id in members.map(GlobalRef::id).collect::<Vec<_>>() {
            module.global_mut(id).comdat = None;
        }
        module.retain_comdats(|comdat| !dissolved.contains(&comdat));
    }
    candidates.into_iter().map(|(id, _)| id).collect()
}

#[derive(Default)]
struct Group {
    members: usize,
    stays_visible: bool,
}

fn must_stay_visible(module: &Module, global: GlobalRef<'_>) -> bool {
    matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending)
        || global.externally_initialized
        || global.partition.is_some()
        || is_called_by_name(&global.name())
        || is_found_from_outside(module, global)
}
