//! What ThinLTO's linker knows of a module without reading its code: each definition's flags, references and calls.
//!
//! The linker drops, renames and internalises symbols on its word, so a reference that is left out miscompiles. What
//! only guides its choices, such as the hotness of a call, may be left out.

mod code;
mod vtables;

use std::borrow::Cow;

use hashbrown::HashSet;

pub use self::code::FunctionFacts;
use self::code::References;
pub use self::vtables::TypeMembers;
use super::error::{WriteError, Written};
use crate::analysis::assembly;
use crate::ir::{DllStorage, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Linkage, Module, UnnamedAddr, Visibility};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::{Intrinsic, is_reserved};

pub struct Summary {
    pub is_split: bool,
    pub is_unified: bool,
    /// Functions, then variables, then aliases, each of which needs the entry of its aliasee.
    pub entries: Vec<Entry>,
    pub type_members: TypeMembers,
}

pub struct Entry {
    pub global: GlobalId,
    /// Whether a copy in another module would need a local to be renamed that cannot be.
    pub cannot_be_imported: bool,
    /// Whether it is needed although no symbol that the linker knows leads to it.
    pub is_live: bool,
    pub is_dso_local: bool,
    pub can_auto_hide: bool,
    pub references: Vec<GlobalId>,
    pub facts: Facts,
}

pub enum Facts {
    Function(FunctionFacts),
    Variable {
        /// Whether the linker may find that it is only read or only written.
        can_be_internalized: bool,
        vcall_visibility: u64,
        /// If it is a vtable, each function in it with its offset.
        slots: Vec<(GlobalId, u64)>,
    },
    Alias(GlobalId),
}

fn refuse<T>(reason: &'static str) -> Written<T> {
    Err(Box::new(WriteError::NoSummary(reason)))
}

fn flag(module: &Module, key: &str) -> Option<bool> {
    Some(module.module_flag_u64(key)? != 0)
}

/// The module as ThinLTO needs it. It knows a global by a hash of its name, and a local by that of the source file too.
/// LLVM 23 keeps the hash in `!guid`, where a copy or a new name has made it stale, and works it out again if there is none.
pub fn with_identities(module: &Module) -> Written<Cow<'_, Module>> {
    let (mut named, guid) = (Cow::Borrowed(module), AttachmentKind::Guid.keyword());
    if module.source_filename.as_ref().is_none_or(Vec::is_empty) {
        named.to_mut().source_filename = Some(b"<unknown>".into());
    }
    for global in module.globals() {
        if global.name().is_empty() {
            if !global.linkage.is_local() {
                return refuse("a global that is not local has no name");
            }
            let name = named.to_mut().unused_name("anon");
            named.to_mut().rename_global(global.id(), name).expect("the name is unused");
        }
        if global.attachment(guid).is_some() {
            named.to_mut().set_global_attachment(global.id(), guid, None);
        }
    }
    Ok(named)
}

impl Summary {
    pub fn of(module: &Module) -> Written<Self> {
        let own_labels = assembly::private_names(module);
        check(module, &own_labels)?;
        let pinned_by_lists = used_locals(module);
        let asm_may_name_local = !pinned_by_lists.is_empty() || !own_labels.is_empty();
        let in_section =
            |global: GlobalRef<'_>| module.aliasee_object(global.id()).is_some_and(|it| it.section.is_some());
        let is_pinned = |id: GlobalId| {
            pinned_by_lists.contains(&id) || module.global(id).linkage.is_local() && in_section(module.global(id))
        };
        let resolvers = resolvers(module);
        let (is_split, is_unified) = (flag(module, "EnableSplitLTOUnit"), flag(module, "UnifiedLTO"));
        let mut summary = Self {
            is_split: is_split == Some(true),
            is_unified: is_unified == Some(true),
            entries: Vec::new(),
            type_members: TypeMembers::new(),
        };
        for kind in [GlobalKind::Function, GlobalKind::Variable, GlobalKind::Alias] {
            for global in module.globals().filter(|global| global.kind() == kind && !global.is_declaration()) {
                let Some((references, facts)) = summary.describe(module, global, asm_may_name_local)? else { continue };
                let calls = if let Facts::Function(function) = &facts { &function.calls[..] } else { &[] };
                let mut named = references.globals.iter().copied().chain(calls.iter().map(|call| call.callee));
                let is_visible = global.visibility == Visibility::Default && !global.linkage.is_local();
                summary.entries.push(Entry {
                    global: global.id(),
                    cannot_be_imported: references.binds_to_module || is_pinned(global.id()) || named.any(is_pinned),
                    is_live: global.linkage == Linkage::Appending && is_reserved(&global.name())
                        || resolvers.contains(&global.id()),
                    is_dso_local: global.dso_local || !is_visible,
                    can_auto_hide: can_auto_hide(global),
                    references: references.globals,
                    facts,
                });
            }
        }
        Ok(summary)
    }

    /// `None` for an alias of an ifunc, since neither has an entry.
    fn describe(
        &mut self,
        module: &Module,
        global: GlobalRef<'_>,
        asm_may_name_local: bool,
    ) -> Written<Option<(References, Facts)>> {
        if let Some(function) = global.as_function() {
            let (references, facts) = code::of_function(module.function(function), asm_may_name_local)?;
            return Ok(Some((references, Facts::Function(facts))));
        }
        if global.kind() == GlobalKind::Alias {
            return match module.aliasee_object(global.id()).filter(|object| !object.is_declaration()) {
                Some(object) if object.kind() == GlobalKind::IFunc => Ok(None),
                Some(object) => Ok(Some((References::default(), Facts::Alias(object.id())))),
                None => refuse("an alias leads to no definition"),
            };
        }
        let visibility = global.attachment(AttachmentKind::VcallVisibility.keyword());
        let facts = Facts::Variable {
            can_be_internalized: global.comdat.is_none()
                && !matches!(global.linkage, Linkage::Appending | Linkage::AvailableExternally)
                && !global.is_interposable()
                && global.dll_storage != Some(DllStorage::Export),
            vcall_visibility: visibility.and_then(|node| module.node(node).operand_u64(0)).unwrap_or(0),
            slots: vtables::describe(module, global, &mut self.type_members)?,
        };
        Ok(Some((code::of_variable(module, global), facts)))
    }
}

fn check(module: &Module, own_labels: &HashSet<&[u8]>) -> Written {
    let is_called = |intrinsic| module.intrinsic_declarations(intrinsic).any(|it| !module.global_uses(it).is_empty());
    let has_type = |global: GlobalRef<'_>| global.attachment(AttachmentKind::Type.keyword()).is_some();
    if flag(module, "ThinLTO") == Some(false) {
        refuse("the module is for full LTO")
    } else if Intrinsic::TYPE_TESTS.into_iter().any(is_called) {
        refuse("the module has type tests, for CFI or for whole-program devirtualisation")
    } else if flag(module, "EnableSplitLTOUnit") == Some(true) && module.globals().any(has_type) {
        refuse("the module has type metadata, and asks to be split into two")
    } else if module.globals().any(|global| global.is_declaration() && own_labels.contains(global.name().as_bytes())) {
        refuse("the module's assembly gives a local meaning to a symbol that its IR declares")
    } else {
        Ok(())
    }
}

/// The locals in `llvm.used` and `llvm.compiler.used`, which assembly may know by their names.
fn used_locals(module: &Module) -> HashSet<GlobalId> {
    let lists = ["llvm.used", "llvm.compiler.used"].into_iter().flat_map(|list| module.list_entries(list));
    lists.filter_map(|&entry| module.base_global(entry)).filter(|&id| module.global(id).linkage.is_local()).collect()
}

/// The resolvers of ifuncs, with the aliases that lead to them.
fn resolvers(module: &Module) -> HashSet<GlobalId> {
    let mut found = HashSet::new();
    for ifunc in module.globals().filter(|global| global.kind() == GlobalKind::IFunc) {
        let mut next = ifunc.operand(GlobalOperand::Target).and_then(|resolver| module.base_global(resolver));
        while let Some(global) = next.filter(|&global| found.insert(global)) {
            next = module.aliasee(global).map(GlobalRef::id);
        }
    }
    found
}

/// Whether nothing can tell that another shared object has a copy of its own.
fn can_auto_hide(global: GlobalRef<'_>) -> bool {
    global.linkage == Linkage::LinkOnceOdr
        && match global.unnamed_addr {
            Some(UnnamedAddr::Global) => true,
            Some(UnnamedAddr::Local) => global.kind() != GlobalKind::Variable || global.constant,
            None => false,
        }
}
