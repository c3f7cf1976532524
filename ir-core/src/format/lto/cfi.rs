//! The named metadata in a split unit's full-LTO module that describes the functions of its ThinLTO module. The linker
//! builds the jump tables of control-flow integrity (CFI) from it.

use std::collections::BTreeSet;

use super::identity::Guid;
use super::{Refusal, has_types, types};
use crate::ir::{
    AttrSlot, GlobalId, GlobalKind, GlobalOperand, GlobalRef, GlobalUse, Linkage, MdId, MdValue, Module, TypeId,
    Visibility,
};
use crate::spec::attributes::StringAttr;
use crate::spec::history::Feature;
use crate::spec::release::LlvmRelease;
use crate::storage::intern::Interner;

/// Each alias of a function, with that function.
fn function_aliases(unit: &Module) -> impl Iterator<Item = (GlobalRef<'_>, GlobalRef<'_>)> {
    let aliases = unit.globals().filter(|global| global.kind() == GlobalKind::Alias);
    aliases.filter_map(|alias| Some((alias, unit.global(unit.as_function(alias.operand(GlobalOperand::Target)?)?))))
}

/// Whether `!aliases` has one list per function, and not one record per alias. No linker reads both forms. If the
/// module's releases span the change, the clang version in `!llvm.ident` decides; `None` if that does not tell either.
fn lists_aliases_by_function(unit: &Module) -> Option<bool> {
    if unit.may_use(Feature::CfiAliasRecord) || unit.may_use(Feature::CfiAliasList) {
        return Some(unit.may_use(Feature::CfiAliasList));
    }
    let compiler = unit.node(*unit.named_metadata("llvm.ident").first()?).operand_string(0)?.to_string();
    let (major, _) = compiler.split_once("clang version ")?.1.split_once('.')?;
    let release = LlvmRelease::new(major.parse().ok()?).filter(|release| unit.llvm_releases().contains(release))?;
    Some(Feature::CfiAliasList.lifespan().written.contains(release))
}

/// The functions and aliases that have `!type` metadata and may be called indirectly.
pub(super) fn indirect_callees(unit: &Module) -> Result<BTreeSet<GlobalId>, Refusal> {
    let is_callee = |global: &GlobalRef<'_>| {
        has_types(unit, *global)
            && (!global.linkage.is_local() || unit.global_uses(global.id()).iter().any(GlobalUse::takes_address))
    };
    let functions = unit.functions().map(|function| function.global());
    let mut callees: BTreeSet<_> = functions.filter(is_callee).map(GlobalRef::id).collect();
    for (alias, _) in function_aliases(unit).filter(|&(_, function)| has_types(unit, function)) {
        let unsettled = Refusal("CFI's list of aliases changed in LLVM 22, and the module is not set to one release");
        if lists_aliases_by_function(unit).ok_or(unsettled)? {
            callees.insert(alias.id());
        }
    }
    Ok(callees)
}

/// Adds `!cfi.functions`, `!aliases` and `!symvers` to a module that still has the whole unit.
pub(super) fn describe_functions(module: &mut Module, callees: &BTreeSet<GlobalId>) {
    for callee in Vec::from_iter(module.globals().map(GlobalRef::id).filter(|id| callees.contains(id))) {
        let function = module.aliasee_object(callee).expect("it is a function, or an alias of one");
        let types: Vec<_> = types(module, function).map(|node| MdValue::Node(node.id())).collect();
        let kind = byte(module, jump_table_kind(module, function.id()));
        let mut fields = vec![name_of(module, callee), kind];
        if module.may_use(Feature::GuidInCfiFunctions) {
            let Guid(guid) = Guid::of_global(module, module.global(callee));
            fields.push(module.const_int(TypeId::I64, guid as i64).into());
        }
        let node = module.intern_tuple(fields.into_iter().chain(types));
        module.named_metadata_mut("cfi.functions").push(node);
    }
    let aliases = match lists_aliases_by_function(module) {
        Some(true) => alias_lists(module),
        Some(false) => alias_records(module),
        // No alias has `!type` metadata, or `indirect_callees` would have refused, so the linker needs no list.
        None => Vec::new(),
    };
    for (name, nodes) in [("aliases", aliases), ("symvers", symbol_versions(module))] {
        if !nodes.is_empty() {
            module.named_metadata_mut(name).extend(nodes);
        }
    }
}

/// 0 if the function's address is its entry in the jump table, 2 for a weak declaration, and else 1.
fn jump_table_kind(module: &Module, function: GlobalId) -> u8 {
    let function = module.global(function);
    let is_defined = !function.is_declaration() && function.linkage != Linkage::AvailableExternally;
    let is_canonical = module.module_flag_u64("CFI Canonical Jump Tables") != Some(0)
        || module.attrs(function.attrs, AttrSlot::Function).string(StringAttr::CfiCanonicalJumpTable).is_some();
    match function.linkage {
        _ if is_defined && is_canonical => 0,
        Linkage::ExternWeak => 2,
        _ => 1,
    }
}

/// One record per alias: its name, its function, its visibility, and whether it is weak.
fn alias_records(module: &mut Module) -> Vec<MdId> {
    let describe = |(alias, function): (GlobalRef<'_>, GlobalRef<'_>)| {
        let visibility = match alias.visibility {
            Visibility::Default => 0,
            Visibility::Hidden => 1,
            Visibility::Protected => 2,
        };
        let is_weak =
            alias.linkage.is_interposable() || matches!(alias.linkage, Linkage::WeakOdr | Linkage::LinkOnceOdr);
        (alias.id(), function.id(), visibility, u8::from(is_weak))
    };
    let mut nodes = Vec::new();
    for (alias, function, visibility, is_weak) in Vec::from_iter(function_aliases(module).map(describe)) {
        let fields =
            [name_of(module, alias), name_of(module, function), byte(module, visibility), byte(module, is_weak)];
        nodes.push(module.intern_tuple(fields));
    }
    nodes
}

/// One list per function that has aliases: the function's name, then the names of the aliases.
fn alias_lists(module: &mut Module) -> Vec<MdId> {
    let (mut functions, mut lists) = (Interner::default(), Vec::new());
    for (alias, function) in function_aliases(module) {
        let index = functions.intern(function.id());
        if index == lists.len() {
            lists.push(vec![function.id()]);
        }
        lists[index].push(alias.id());
    }
    let intern = |list: Vec<GlobalId>| {
        let names: Vec<_> = list.into_iter().map(|global| name_of(module, global)).collect();
        module.intern_tuple(names)
    };
    lists.into_iter().map(intern).collect()
}

/// Each `.symver NAME, VERSIONED` in the module assembly whose function is used. It must apply to the jump table too.
fn symbol_versions(module: &mut Module) -> Vec<MdId> {
    let directive = |statement: &[u8]| {
        let mut operands = statement.trim_ascii_start().strip_prefix(b".symver")?.split(|&byte| byte == b',');
        let function = module.find_function(operands.next()?.trim_ascii())?;
        let versioned = operands.next()?.trim_ascii().split(u8::is_ascii_whitespace).next()?;
        (!module.global_uses(function).is_empty()).then(|| (function.global(), versioned.to_vec()))
    };
    let statements = module.assembly.iter().flat_map(|line| line.text.split(|byte| b";\n".contains(byte)));
    let mut nodes = Vec::new();
    for (function, versioned) in Vec::from_iter(statements.filter_map(directive)) {
        let fields = [name_of(module, function), MdValue::String(module.intern_symbol(versioned))];
        nodes.push(module.intern_tuple(fields));
    }
    nodes
}

fn name_of(module: &Module, global: GlobalId) -> MdValue {
    MdValue::String(module.globals[global.index()].name.expect("each global of a unit has a name"))
}

fn byte(module: &mut Module, value: u8) -> MdValue {
    module.const_int(TypeId::I8, value).into()
}
