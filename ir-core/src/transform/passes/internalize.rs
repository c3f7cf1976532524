//! Making internal the definitions that nothing outside the module needs.

use hashbrown::HashMap;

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
/// assembly names, and what `@llvm.used` lists. So does a `weak`, `linkonce` or `common` definition, for which the
/// linker may have another. A comdat stays visible as a whole. One that becomes internal can no longer be discarded for
/// another object's.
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

    let (mut candidates, mut members) = (Vec::new(), Vec::new());
    let mut groups = HashMap::<Symbol, Group>::with_capacity(module.comdats().len());
    for global in module.globals() {
        let is_visible = !global.linkage.is_local() && !global.is_declaration();
        let stays_visible =
            is_visible && (named.contains(global.id()) || must_stay_visible(module, global) || keep(global));
        let comdat = module.aliasee_object(global.id()).and_then(|object| object.comdat);
        if let Some(comdat) = comdat {
            let group = groups.entry(comdat).or_default();
            group.members += usize::from(global.comdat.is_some());
            group.was_visible |= is_visible;
            group.stays_visible |= stays_visible;
        }
        members.extend(global.comdat.map(|comdat| (global.id(), comdat)));
        if is_visible && !stays_visible {
            candidates.push((global.id(), comdat));
        }
    }

    // Where it can, a group still keeps its sections together when the linker collects unused ones.
    let has_no_deduplicate = Comdats::of(Triple::new(&module.target_triple)) == Comdats::WithNoDeduplicate;
    let dissolves = |group: &Group| group.becomes_internal() && !(group.members > 1 && has_no_deduplicate);
    for &(id, comdat) in &members {
        match &groups[&comdat] {
            group if dissolves(group) => module.global_mut(id).comdat = None,
            group if group.becomes_internal() => module.set_comdat(comdat, ComdatKind::NoDeduplicate),
            _ => {}
        }
    }
    if groups.values().any(dissolves) {
        module.retain_comdats(|comdat| !groups.get(&comdat).is_some_and(dissolves));
    }
    candidates.retain(|(_, comdat)| comdat.is_none_or(|comdat| groups[&comdat].becomes_internal()));
    candidates.iter().for_each(|&(id, _)| module.global_mut(id).make_internal());
    candidates.into_iter().map(|(id, _)| id).collect()
}

/// A comdat. An alias counts for its visibility, and is no member.
#[derive(Default)]
struct Group {
    members: usize,
    was_visible: bool,
    stays_visible: bool,
}

impl Group {
    fn becomes_internal(&self) -> bool {
        self.was_visible && !self.stays_visible
    }
}

fn must_stay_visible(module: &Module, global: GlobalRef<'_>) -> bool {
    matches!(global.linkage, Linkage::AvailableExternally | Linkage::Appending)
        || global.linkage.is_interposable()
        || global.externally_initialized
        || global.partition.is_some()
        || is_called_by_name(&global.name())
        || is_found_from_outside(module, global)
}
