//! Splitting an LTO unit in two modules, as ThinLTO needs for CFI and with `-fsplit-lto-unit`.
//!
//! The vtables go in a small *full-LTO module*, which the linker merges with those of all other units. The rest stays
//! in the *ThinLTO module*.
//!
//! 1. Anonymous type identifiers get names, since two modules cannot share a distinct node.
//! 2. `Partition` decides which definitions are moved to the full-LTO module, and which are copied there.
//! 3. Each local that one module needs from the other is *promoted* to a hidden symbol, with a suffix unique to the
//!    unit.
//! 4. The unit is cloned, and each copy drops what it does not keep.
//!
//! Each step is linear. The bitcode reader merges the two modules again, and splitting its result renames nothing more.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use md5::{Digest, Md5};

use super::type_tests::tested_type;
use super::{CFI_CHECK, Refusal, THIN_LTO, cfi, has_types, types};
use crate::analysis::references::ReferenceWalk;
use crate::edit::debug::{Locations, Stripper};
use crate::inst::{Effects, Inst};
use crate::ir::{
    Access, AssemblyLine, AssemblyTarget, AttachmentsId, AttrListId, Body, FlagBehavior, FunctionId, FunctionRef,
    GlobalId, GlobalKind, GlobalOperand, GlobalProps, GlobalRef, GlobalUse, InstId, Linkage, MdId, MdOperand, MdValue,
    Module, Symbol, Type, TypeId, Value, Visibility,
};
use crate::spec::attachments::AttachmentKind;

/// The one or two modules of a unit's bitcode. Every global must have a name.
pub fn into_modules(mut unit: Module) -> Result<Vec<Module>, Refusal> {
    // With no unique suffix, locals cannot be promoted. As in LLVM, the whole unit is then for full LTO.
    let Some(suffix) = unique_suffix(&unit) else {
        unit.set_module_flag(FlagBehavior::Error, THIN_LTO, 0);
        return Ok(vec![unit]);
    };
    name_tested_types(&mut unit, &suffix);
    let partition = Partition::of(&unit);
    partition.check_block_addresses(&unit)?;
    let indirect_callees = cfi::indirect_callees(&unit)?;
    let is_promoted = |global: &GlobalRef<'_>| {
        global.linkage.is_local()
            && (indirect_callees.contains(&global.id()) || partition.is_shared(&unit, global.id()))
    };
    let promoted: Vec<_> = unit.globals().filter(is_promoted).map(GlobalRef::id).collect();
    promote(&mut unit, &promoted, &suffix);

    let mut full = unit.clone();
    cfi::describe_functions(&mut full, &indirect_callees);
    partition.reduce_to_full_part(&mut full);
    let moved: Vec<_> = unit.globals().map(GlobalRef::id).filter(|id| partition.moved.contains(id)).collect();
    make_declarations(&mut unit, &moved, |global| global.linkage.is_local());
    Ok(vec![unit, full])
}

/// A hash that is unique to the unit: of an identifier that the build gave it, or else of the symbols that it exports.
fn unique_suffix(unit: &Module) -> Option<String> {
    let mut hash = Md5::new();
    if let Some(identifier) = unit.module_flag("Unique Source File Identifier").and_then(MdValue::as_node) {
        hash.update(unit.node(identifier).operand_string(0)?.as_bytes());
    } else {
        let is_exported = |global: &GlobalRef<'_>| {
            let comdat = unit.aliasee_object(global.id()).and_then(|object| object.comdat);
            !global.is_declaration() && global.linkage == Linkage::External && comdat.is_none()
        };
        let kinds = [GlobalKind::Function, GlobalKind::Variable, GlobalKind::Alias, GlobalKind::IFunc];
        let in_order = kinds.into_iter().flat_map(|kind| unit.globals().filter(move |global| global.kind() == kind));
        let mut exported = in_order.filter(is_exported).peekable();
        exported.peek()?;
        exported.for_each(|global| hash.update([global.name().as_bytes(), b"\0"].concat()));
    }
    Some(format!(".{:032x}", u128::from_be_bytes(hash.finalize().into())))
}

/// Replaces each type identifier that is a distinct node, as for a class with internal linkage, with a unique string.
fn name_tested_types(unit: &mut Module, suffix: &str) {
    let mut names = HashMap::<MdId, Symbol>::new();
    let mut numbers = 1u64..;
    for id in unit.definitions() {
        let function = unit.function(id);
        let unnamed_test = |inst| match tested_type(function, inst)? {
            (position, &MdOperand::Node(ty)) if unit.node(ty).is_distinct() => Some((inst, position, ty)),
            _ => None,
        };
        for (inst, position, ty) in Vec::from_iter(function.insts().filter_map(unnamed_test)) {
            let name = *names.entry(ty).or_insert_with(|| {
                let mut candidates = numbers.by_ref().map(|number| format!("{number}{suffix}"));
                let free = candidates.find(|name| unit.find_symbol(name).is_none()).expect("the numbers do not end");
                unit.intern_symbol(free)
            });
            let mut function = unit.edit(id);
            let name = function.add_md_operand(MdOperand::String(name));
            function.set_operand(inst, 1 + position, name);
        }
    }
    let renamed = |member: crate::ir::Node<'_>| Some((member.id(), *names.get(&member.operand(1)?.as_node()?)?));
    let members: Vec<_> = unit.globals().flat_map(|global| types(unit, global)).filter_map(renamed).collect();
    for (member, name) in members {
        unit.edit_node(member, |fields| fields[1].value = MdValue::String(name));
    }
}

/// The definitions that go in the full-LTO module.
struct Partition {
    /// The ThinLTO module only declares these.
    moved: HashSet<GlobalId>,
    /// Virtual functions that the linker may evaluate. The ThinLTO module keeps their real definitions.
    copied: HashSet<GlobalId>,
}

impl Partition {
    fn of(unit: &Module) -> Self {
        let is_vtable = |global: GlobalRef<'_>| {
            let associated = global.attachment(AttachmentKind::Associated);
            let associated = associated.and_then(|node| unit.node(node).operand(0)?.as_constant()?.as_global());
            let has_types = has_types(unit, global) || associated.is_some_and(|it| has_types(unit, unit.global(it)));
            global.kind() == GlobalKind::Variable && !global.is_declaration() && has_types
        };
        let vtables: Vec<_> = unit.globals().filter(|&global| is_vtable(global)).collect();
        let comdats: HashSet<Symbol> = vtables.iter().filter_map(|vtable| vtable.comdat).collect();
        let is_moved = |global: &GlobalRef<'_>| {
            let Some(object) = unit.aliasee_object(global.id()).filter(|it| !it.is_declaration()) else { return false };
            is_vtable(object) || object.comdat.is_some_and(|name| comdats.contains(&name)) || object.name() == CFI_CHECK
        };
        let moved: HashSet<_> = unit.globals().filter(is_moved).map(GlobalRef::id).collect();

        let mut copied = HashSet::new();
        let mut walk = ReferenceWalk::new();
        for initializer in vtables.iter().filter_map(|vtable| vtable.operand(GlobalOperand::Target)) {
            for edge in walk.constant(unit, initializer) {
                if let Some(function) = unit.as_function(edge.global)
                    && !moved.contains(&edge.global)
                    && can_be_evaluated(unit.function(function))
                {
                    copied.insert(edge.global);
                }
            }
        }
        Self { moved, copied }
    }

    /// Whether one of the two modules uses a global that the other defines.
    fn is_shared(&self, unit: &Module, global: GlobalId) -> bool {
        if self.moved.contains(&global) {
            return users(unit, global.into()).any(|user| !self.moved.contains(&user));
        }
        users(unit, global.into()).any(|user| self.moved.contains(&user) || self.copied.contains(&user))
    }

    fn check_block_addresses(&self, unit: &Module) -> Result<(), Refusal> {
        for function in unit.definitions() {
            let is_moved = self.moved.contains(&function.global());
            let mut holders = unit.block_addresses(function).flat_map(|(address, _)| users(unit, address));
            if holders.any(|holder| self.moved.contains(&holder) != is_moved) {
                return Err(Refusal("splitting the unit would part a function from the address of its block"));
            }
        }
        Ok(())
    }

    fn reduce_to_full_part(&self, full: &mut Module) {
        let is_kept = |id: &GlobalId| self.moved.contains(id) || self.copied.contains(id);
        let marked = ["llvm.used", "llvm.compiler.used"].map(|list| {
            let is_of_kept = |&entry: &Value| full.base_global(entry).is_some_and(|global| is_kept(&global));
            (list, Vec::from_iter(full.list_entries(list).iter().copied().filter(is_of_kept)))
        });
        let others: Vec<_> = full.globals().map(GlobalRef::id).filter(|id| !is_kept(id)).collect();
        make_declarations(full, &others, |_| true);
        // LLVM puts the declarations last too, so its summary and ours list references in the same order.
        for id in Vec::from_iter(full.functions().filter(|it| it.is_declaration()).map(FunctionRef::id)) {
            let last = full.global_ends.last.map(|last| GlobalId::new(last.index()));
            full.move_global_after(id, last);
        }
        for (list, entries) in marked.iter().filter(|(_, entries)| !entries.is_empty()) {
            let list = full.append_to_list(list, entries);
            full.global_mut(list).section = Some(full.intern_symbol("llvm.metadata"));
        }
        for id in full.definitions() {
            if self.copied.contains(&id.global()) {
                let props = full.global_mut(id);
                (props.linkage, props.comdat) = (Linkage::AvailableExternally, None);
            }
            // The full-LTO module has no compile unit.
            Stripper::new(Locations::Removed).strip_body(&mut full.edit(id));
        }
        for id in Vec::from_iter(full.globals().map(GlobalRef::id)) {
            full.set_global_attachment(id, AttachmentKind::Dbg, None);
        }
        for name in ["llvm.dbg.cu", "llvm.gcov"] {
            full.remove_named_metadata(name);
        }
        let comdats: HashSet<Symbol> = full.globals().filter_map(|global| global.comdat).collect();
        full.retain_comdats(|name| comdats.contains(&name));
        full.assembly.clear();
        full.identified_structs.clear();
        full.set_module_flag(FlagBehavior::Error, THIN_LTO, 0);
    }
}

/// The globals whose code or initialiser uses a value.
fn users(module: &Module, value: Value) -> impl Iterator<Item = GlobalId> + use<> {
    module.global_uses(value).into_iter().filter(|site| !site.is_metadata()).filter_map(|site| GlobalUse::owner(&site))
}

/// Whether a virtual function is a candidate for constant propagation: its result is an integer that depends only on
/// its integer arguments, and not on `this` or on memory.
fn can_be_evaluated(function: FunctionRef<'_>) -> bool {
    let module = function.module();
    let is_small_integer = |ty: TypeId| matches!(module.ty(ty), Type::Int(..=64));
    let Some((&this, others)) = function.params().split_first() else { return false };
    let is_local_or_constant = |pointer: Value| {
        let object = function.underlying_object(pointer);
        let is_slot = object.as_inst().is_some_and(|inst| matches!(function.inst(inst), Inst::Alloca(_)));
        is_slot || module.base_global(object).is_some_and(|global| module.global(global).constant)
    };
    let is_without_memory = |id: InstId| {
        let inst = function.inst(id);
        match (inst, inst.call_site()) {
            (Inst::Load(load), _) => !load.volatile && is_local_or_constant(load.ptr),
            (Inst::Store(store), _) => !store.volatile && is_local_or_constant(store.ptr),
            (_, Some(call)) => call.memory(module).overall() == Access::None,
            _ => !inst.effects(module).intersects(Effects::READS | Effects::WRITES),
        }
    };
    !function.is_declaration()
        && is_small_integer(function.signature().ret)
        && others.iter().all(|&param| is_small_integer(function.param_type(param)))
        && function.users(this).next().is_none()
        && module.block_addresses(function.id()).next().is_none()
        && function.insts().all(is_without_memory)
}

/// Turns locals into hidden symbols, with the unit's suffix appended to their names.
fn promote(unit: &mut Module, locals: &[GlobalId], suffix: &str) {
    let mut renamed_comdats = HashMap::new();
    for &id in locals {
        let old_name = unit.global(id).name().to_vec();
        let new_name = unit.unused_name([&old_name, suffix.as_bytes()].concat());
        unit.rename_global(id, &new_name).expect("the name is unused");
        let props = unit.global_mut(id);
        props.linkage = Linkage::External;
        props.visibility = Visibility::Hidden;
        if let Some(old) = unit.global(id).comdat.filter(|&comdat| *unit.symbol(comdat) == *old_name) {
            let new = unit.intern_symbol(&new_name);
            unit.set_comdat(new, unit.comdat(old).expect("the comdat of a valid global is defined"));
            renamed_comdats.insert(old, new);
        }
        // Assembly may still call a function by its old name.
        let is_plain_name = old_name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte));
        if unit.as_function(id).is_some() && is_plain_name {
            let line = [b".lto_set_conditional ", &old_name[..], b",", &new_name].concat();
            unit.assembly.push(AssemblyLine::new(line, AssemblyTarget::default()));
        }
    }
    let renamed = |global: GlobalRef<'_>| Some((global.id(), *renamed_comdats.get(&global.comdat?)?));
    for (member, comdat) in Vec::from_iter(unit.globals().filter_map(renamed)) {
        unit.global_mut(member).comdat = Some(comdat);
    }
}

/// Turns globals of any kind into plain declarations, and erases the unused ones that `may_erase` accepts.
fn make_declarations(module: &mut Module, ids: &[GlobalId], may_erase: impl Fn(GlobalRef<'_>) -> bool) {
    let mut erasable: Vec<_> = ids.iter().copied().filter(|&id| may_erase(module.global(id))).collect();
    for &id in ids {
        let global = module.global(id);
        let signature = module.ty(global.value_type()).as_function();
        let body = signature.map(|signature| Arc::new(Body::with_params(&signature.params).owned_by(FunctionId(id))));
        let props = GlobalProps {
            linkage: if global.linkage == Linkage::ExternWeak { Linkage::ExternWeak } else { Linkage::External },
            dso_local: false,
            comdat: None,
            attrs: if global.kind() == GlobalKind::Function { global.attrs } else { AttrListId::EMPTY },
            ..global.props().clone()
        };
        let row = module.global_row_mut(id);
        row.kind = if body.is_some() { GlobalKind::Function } else { GlobalKind::Variable };
        (row.props, row.body) = (props, body);
        row.operands = Default::default();
        row.attachments = AttachmentsId::EMPTY;
    }
    erasable.retain(|&id| users(module, id.into()).next().is_none());
    module.erase_globals(&erasable).expect("nothing uses them");
}
