//! Erasing the globals that nothing needs.

use hashbrown::HashSet;

use crate::analysis::references::{ComdatMembers, Extent, ReferenceWalk};
use crate::ir::{AttrSlot, GlobalId, GlobalRef, Module, Symbol};
use crate::spec::attributes::Owner;
use crate::spec::calling_conv::{Callers, Convention};
use crate::spec::instrumentation::is_looked_up;
use crate::spec::intrinsics::is_reserved;
use crate::spec::libcalls::is_libcall;
use crate::spec::targets::{SectionRole, Triple};
use crate::storage::side_table::IdSet;

/// Which unused globals [`eliminate_dead_globals`] may erase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Erasable {
    /// The `private` and `internal` ones.
    #[default]
    Local,
    /// Also declarations, and the `linkonce` and `available_externally` definitions, which every module that needs one
    /// has a copy of.
    #[doc(alias = "isDiscardableIfUnused")]
    Discardable,
}

/// Erases the erasable functions, variables, aliases and ifuncs that no other global leads to by
/// [references](crate::analysis::references), cycles of them too.
/// Returns their names, in the order of the module.
///
/// A comdat stays or goes as a whole. What assembly, an attribute, named metadata or the attachments of a global name
/// is in use, and what only debug info names is not. Kernels, exports, variables in a named section and routines that
/// a back end may call stay. So do the globals that LLVM's later passes look up by name, and the functions that
/// coverage is to report on.
///
/// ```
/// use ir_core::{Module, passes::{Erasable, eliminate_dead_globals}};
///
/// let mut module = Module::parse(
///     "@table = internal constant ptr @again
///      @count = internal global i32 0
///      define internal ptr @again() { ret ptr @table }
///      define ptr @main() { ret ptr @count }",
/// )?;
/// assert_eq!(eliminate_dead_globals(&mut module, Erasable::Local), [b"table", b"again"]);
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("globaldce", "GlobalDCEPass"))]
pub fn eliminate_dead_globals(module: &mut Module, erasable: Erasable) -> Vec<Vec<u8>> {
    let live = live_globals(module, erasable);
    let dead = || module.globals().filter(|global| !live.contains(global.id()));
    let ids: Vec<GlobalId> = dead().map(GlobalRef::id).collect();
    let names = dead().map(|global| global.name().to_vec()).collect();
    let comdats: HashSet<Symbol> = dead().filter_map(|global| global.comdat).collect();
    if !ids.is_empty() {
        module.erase_globals(&ids).expect("every global that a live one uses is live");
        module.retain_comdats(|name| !comdats.contains(&name));
    }
    names
}

/// Whether a global stays even if nothing in the IR refers to it.
fn is_root(module: &Module, global: GlobalRef<'_>, erasable: Erasable) -> bool {
    let is_discardable = global.is_declaration() || global.linkage.is_discardable();
    if !(global.linkage.is_local() || is_discardable && erasable == Erasable::Discardable) {
        return true;
    }
    !global.is_declaration() && (is_libcall(&global.name()) || is_found_from_outside(module, global))
}

/// Whether a loader, a run-time library or a later pass may look for this definition.
pub(super) fn is_found_from_outside(module: &Module, global: GlobalRef<'_>) -> bool {
    let is_found_by_section = |section| {
        global.as_function().is_none()
            || Triple::new(&module.target_triple).section_role(&module.symbol(section)) != SectionRole::Plain
    };
    let function = global.as_function().map(|function| module.function(function));
    let mut owners = module.attrs(global.attrs, AttrSlot::Function).known().iter().filter_map(|it| it.rules(module));
    is_reserved(&global.name())
        || is_looked_up(&global.name())
        || function.is_some_and(|function| function.has_profile_counters() || function.awaits_gcov())
        || global.dll_storage.is_some()
        || global.section.is_some_and(is_found_by_section)
        || matches!(Convention::of(global.calling_conv.0).callers, Callers::Host(_))
        || module.may_have_owned_attr() && owners.any(|rules| matches!(rules.owner, Owner::Kernel | Owner::Export))
}

fn live_globals(module: &Module, erasable: Erasable) -> IdSet<GlobalId> {
    let mut walk = ReferenceWalk::with_metadata();
    let roots = module.globals().filter(|&global| is_root(module, global, erasable));
    let mut pending: Vec<GlobalId> = roots.map(GlobalRef::id).collect();
    pending.extend(walk.module_assembly(module).iter().map(|edge| edge.global));
    pending.extend(walk.named_metadata(module).iter().map(|edge| edge.global));

    let members = ComdatMembers::new(module);
    let (mut live, mut live_comdats) = (IdSet::new(), HashSet::new());
    while let Some(global) = pending.pop() {
        if !live.insert(global) {
            continue;
        }
        pending.extend(walk.global(module, global, Extent::Whole).iter().map(|edge| edge.global));
        if let Some(comdat) = module.global(global).comdat
            && live_comdats.insert(comdat)
        {
            pending.extend(members.of(comdat));
        }
    }
    live
}
