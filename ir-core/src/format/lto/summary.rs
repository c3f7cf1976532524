//! The module summary: each definition's flags, references and call edges, which the linker uses without reading code.
//!
//! It takes one pass over each definition (`code.rs`). A local is *pinned* if it cannot be renamed, since assembly or
//! its section may identify it. A definition that is or references a pinned local cannot be imported.

use hashbrown::HashSet;

pub use super::code::FunctionFacts;
use super::code::{References, Scanner};
use super::identity::Guid;
use super::profile::Profile;
pub use super::vtables::TypeMembers;
use super::{Refusal, is_for_full_lto, is_set, is_split_unit, vtables};
use crate::analysis::{DataLayout, assembly};
use crate::ir::{
    AttrKind, AttrSlot, DllStorage, GlobalId, GlobalKind, GlobalOperand, GlobalRef, Linkage, Module, UnnamedAddr,
    Visibility,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::is_reserved;

pub struct Summary {
    pub is_thin: bool,
    pub is_split: bool,
    pub is_unified: bool,
    /// Functions, then variables, then aliases: the entry of an alias must follow that of its aliasee.
    pub entries: Vec<SummaryEntry>,
    pub type_members: TypeMembers,
    /// It scales a partial sample profile. From LLVM 17 on, it is 0 without one.
    pub block_count: u64,
}

/// The target of a reference or a call.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Global(GlobalId),
    /// A global of another module, which only a profile names.
    Foreign(Guid),
}

pub struct SummaryEntry {
    pub global: GlobalId,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// LLVM's `notEligibleToImport`.
    pub cannot_be_imported: bool,
    /// Whether the global must be kept even if nothing references it.
    pub is_live: bool,
    pub is_dso_local: bool,
    pub can_auto_hide: bool,
    pub references: Vec<Target>,
    pub facts: Facts,
}

pub enum Facts {
    Function(Box<FunctionFacts>),
    Variable(VariableFacts),
    Alias(GlobalId),
}

#[derive(Default)]
pub struct VariableFacts {
    /// Whether the linker is allowed to conclude that the variable is read-only, or write-only.
    pub may_be_read_only: bool,
    pub may_be_write_only: bool,
    pub is_constant: bool,
    pub vcall_visibility: u64,
    /// If it is a vtable, each function in it with its offset.
    pub slots: Vec<(GlobalId, u64)>,
}

impl SummaryEntry {
    /// Its references, and then its callees.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let calls = if let Facts::Function(function) = &self.facts { &function.calls[..] } else { &[] };
        self.references.iter().copied().chain(calls.iter().map(|call| call.callee))
    }
}

impl Summary {
    /// The module must be valid, and every global must have [a name](super::identity::with_names).
    pub fn of(module: &Module) -> Result<Self, Refusal> {
        let profile = Profile::of(module);
        let mut summary = Self {
            is_thin: !is_for_full_lto(module),
            is_split: is_split_unit(module),
            is_unified: is_set(module, "UnifiedLTO"),
            entries: Vec::new(),
            type_members: TypeMembers::new(),
            block_count: profile.block_count(),
        };
        if summary.is_thin && !summary.is_split && tags_stack_memory(module) {
            return Err(Refusal("`sanitize_memtag` needs the ranges that each parameter accesses"));
        }
        let labels = assembly::local_definitions(module);
        let mut pinned = used_locals(module);
        let asm_may_name_local = !pinned.is_empty() || assembly::may_define_locals(module);
        pinned.extend(&labels);
        pinned.extend(module.globals().filter(|&global| is_local_in_section(module, global)).map(GlobalRef::id));
        let layout = DataLayout::of(module).ok();
        let scanner = Scanner { module, profile: &profile, layout, is_thin: summary.is_thin, asm_may_name_local };
        let resolvers = resolvers(module);

        for kind in [GlobalKind::Function, GlobalKind::Variable, GlobalKind::Alias] {
            for global in module.globals().filter(|global| global.kind() == kind) {
                if labels.contains(&global.id()) {
                    summary.entries.push(label_entry(module, global));
                    continue;
                }
                let Some((references, facts)) = summary.describe(module, global, &scanner)? else { continue };
                let mut entry = SummaryEntry {
                    global: global.id(),
                    linkage: global.linkage,
                    visibility: global.visibility,
                    cannot_be_imported: !summary.is_thin || references.binds_to_module || pinned.contains(&global.id()),
                    is_live: global.linkage == Linkage::Appending && is_reserved(&global.name())
                        || resolvers.contains(&global.id()),
                    is_dso_local: is_dso_local(global),
                    can_auto_hide: can_auto_hide(global),
                    references: references.targets,
                    facts,
                };
                let is_pinned = |target| matches!(target, Target::Global(id) if pinned.contains(&id));
                let names_pinned = entry.targets().any(is_pinned);
                entry.cannot_be_imported |= names_pinned;
                summary.entries.push(entry);
            }
        }
        Ok(summary)
    }

    /// The `FLAGS` record, which says how the unit was compiled.
    pub fn flags(&self) -> u64 {
        u64::from(self.is_split) << 3 | u64::from(self.is_unified) << 9
    }

    /// `None` for what has no entry: a declaration, and an alias of an ifunc.
    fn describe(
        &mut self,
        module: &Module,
        global: GlobalRef<'_>,
        scanner: &Scanner<'_>,
    ) -> Result<Option<(References, Facts)>, Refusal> {
        if global.is_declaration() {
            return Ok(None);
        }
        if let Some(function) = global.as_function() {
            let (references, facts) = scanner.function(module.function(function))?;
            return Ok(Some((references, Facts::Function(Box::new(facts)))));
        }
        if global.kind() == GlobalKind::Alias {
            return match module.aliasee_object(global.id()).filter(|object| !object.is_declaration()) {
                Some(object) if object.kind() == GlobalKind::IFunc => Ok(None),
                Some(object) => Ok(Some((References::default(), Facts::Alias(object.id())))),
                None => Err(Refusal("an alias leads to no definition")),
            };
        }
        let can_be_internalized = global.comdat.is_none()
            && !matches!(global.linkage, Linkage::Appending | Linkage::AvailableExternally)
            && !global.is_interposable()
            && global.dll_storage != Some(DllStorage::Export);
        let visibility = global.attachment(AttachmentKind::VcallVisibility);
        let mut facts = VariableFacts {
            may_be_read_only: can_be_internalized,
            may_be_write_only: can_be_internalized && !global.constant,
            is_constant: global.constant,
            vcall_visibility: visibility.and_then(|node| module.node(node).operand_u64(0)).unwrap_or(0),
            slots: Vec::new(),
        };
        // For a split unit, the linker reads the vtables in the full-LTO module instead.
        if !self.is_split {
            facts.slots = vtables::describe(module, global, scanner.layout.as_ref(), &mut self.type_members)?;
        }
        Ok(Some((scanner.variable(global), Facts::Variable(facts))))
    }
}

/// The entry for a declaration that module assembly may define. Without one, the linker could import another module's
/// symbol of the same name.
fn label_entry(module: &Module, global: GlobalRef<'_>) -> SummaryEntry {
    let facts = match global.as_function() {
        Some(function) => Facts::Function(Box::new(FunctionFacts::of_label(module.function(function)))),
        None => Facts::Variable(VariableFacts { is_constant: global.constant, ..VariableFacts::default() }),
    };
    SummaryEntry {
        global: global.id(),
        linkage: Linkage::Internal,
        visibility: Visibility::Default,
        cannot_be_imported: true,
        is_live: true,
        is_dso_local: is_dso_local(global),
        can_auto_hide: false,
        references: Vec::new(),
        facts,
    }
}

fn tags_stack_memory(module: &Module) -> bool {
    module.functions().any(|function| function.attrs(AttrSlot::Function).has(AttrKind::SanitizeMemTag))
}

fn is_dso_local(global: GlobalRef<'_>) -> bool {
    let is_hidden = global.visibility != Visibility::Default && global.linkage != Linkage::ExternWeak;
    global.dso_local || global.linkage.is_local() || is_hidden
}

/// Code may find such a local by its section, so it cannot be renamed.
fn is_local_in_section(module: &Module, global: GlobalRef<'_>) -> bool {
    global.linkage.is_local() && module.aliasee_object(global.id()).is_some_and(|object| object.section.is_some())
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

/// Whether the address is insignificant, so that the linker may hide the symbol from the dynamic symbol table.
fn can_auto_hide(global: GlobalRef<'_>) -> bool {
    global.linkage == Linkage::LinkOnceOdr
        && match global.unnamed_addr {
            Some(UnnamedAddr::Global) => true,
            Some(UnnamedAddr::Local) => global.kind() != GlobalKind::Variable || global.constant,
            None => false,
        }
}
