//! Removing debug info: all of it, or all but the line tables.

use crate::edit::debug::{ASSIGNMENT_TRACKING, Locations, Stripper};
use crate::ir::{GlobalRef, MdField, MdId, MdKey, MdKind, MdValue, Module, Node};
use crate::spec::attachments::AttachmentKind;
use crate::spec::dwarf::Vocabulary;

/// Why a module needs its debug info. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StripError {
    /// The function of this name has BPF's relocatable accesses, which the back end computes from debug types.
    #[error("@{0} has relocatable accesses for BPF, which the back end computes from debug types")]
    Relocations(String),
    /// gcov has yet to instrument the function of this name, and finds its lines by their locations.
    #[error("gcov has yet to instrument @{0}, and needs its line tables")]
    Gcov(String),
}

/// Removes all debug info, and the module flags that say how to write it. A loop keeps its hints. Returns whether
/// there was any.
///
/// ```
/// let mut module = ir_core::Module::parse(
///     r#"define void @f() !dbg !3 { ret void, !dbg !DILocation(line: 2, scope: !3) }
///        !llvm.dbg.cu = !{!1}
///        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
///        !2 = !DIFile(filename: "a.c", directory: "")
///        !3 = distinct !DISubprogram(name: "f", unit: !1)"#,
/// )?;
/// assert!(ir_core::passes::strip_debug_info(&mut module)?);
/// assert_eq!(module.to_string().trim(), "define void @f() {\n  ret void\n}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If later passes need it to write code. [`Module::clear_debug_info`] removes it even then.
#[doc(alias("StripDebugInfo", "strip-debug"))]
pub fn strip_debug_info(module: &mut Module) -> Result<bool, StripError> {
    check_no_relocations(module)?;
    if let Some(function) = module.functions().find(|function| function.awaits_gcov()) {
        return Err(StripError::Gcov(function.name().to_string()));
    }
    Ok(module.clear_debug_info())
}

/// Removes the debug info of variables and types, and leaves what `-gline-tables-only` writes. Every location keeps
/// its scope, so its file and its discriminator too. Returns whether anything changed.
///
/// # Errors
/// If the back end needs debug types to write code.
#[doc(alias("stripNonLineTableDebugInfo", "strip-nonlinetable-debuginfo"))]
pub fn strip_to_line_tables(module: &mut Module) -> Result<bool, StripError> {
    check_no_relocations(module)?;
    let mut stripper = Stripper::new(Locations::Kept);
    for id in module.definitions() {
        stripper.strip_body(&mut module.edit(id));
    }
    let has_no_code = |global: &GlobalRef<'_>| global.as_function().is_none() || global.is_declaration();
    for id in module.globals().filter(has_no_code).map(GlobalRef::id).collect::<Vec<_>>() {
        stripper.strip_global(module, id);
    }
    stripper.erase_declarations(module);
    let mut has_changed = stripper.has_changed | module.remove_module_flag(ASSIGNMENT_TRACKING).is_some();

    let is_trimmed =
        |node: &Node<'_>| matches!(node.kind(), MdKind::Subprogram | MdKind::CompileUnit) && node.is_distinct();
    let trimmed: Vec<MdId> = module.nodes().filter(is_trimmed).map(Node::id).collect();
    let mut no_signature = None;
    for id in trimmed {
        let fields = match module.node(id).kind() {
            MdKind::CompileUnit => unit_fields(module, id),
            _ => {
                let signature = *no_signature.get_or_insert_with(|| empty_signature(module));
                subprogram_fields(module.node(id), signature)
            }
        };
        if !module.node(id).fields().eq(fields.iter().copied()) {
            module.edit_node(id, |old| *old = fields);
            has_changed = true;
        }
    }
    Ok(has_changed)
}

fn check_no_relocations(module: &Module) -> Result<(), StripError> {
    let kind = AttachmentKind::PreserveAccessIndex;
    if module.find_symbol(kind.keyword()).is_none() {
        return Ok(());
    }
    let mut functions = module.functions();
    match functions.find(|function| function.insts().any(|inst| function.attachment(inst, kind).is_some())) {
        Some(function) => Err(StripError::Relocations(function.name().to_string())),
        None => Ok(()),
    }
}

fn empty_signature(module: &mut Module) -> MdId {
    let types = module.intern_tuple::<MdValue>([]);
    module.intern_node(MdKind::SubroutineType, &[MdField::keyed(MdKey::Types, types)])
}

fn subprogram_fields(node: Node<'_>, signature: MdId) -> Vec<MdField> {
    use MdKey::*;
    let trim = |field: MdField| match field.key? {
        Scope => Some(MdField::keyed(Scope, node.get(File).unwrap_or(MdValue::Null))),
        Type => Some(MdField::keyed(Type, signature)),
        ContainingType | TemplateParams | Declaration | RetainedNodes | ThrownTypes | Annotations => None,
        _ => Some(field),
    };
    node.fields().filter_map(trim).collect()
}

/// A unit that asks for less than full debug info keeps its kind.
fn unit_fields(module: &mut Module, unit: MdId) -> Vec<MdField> {
    use MdKey::*;
    let [full, lines] = ["FullDebug", "LineTablesOnly"];
    let full_number = Vocabulary::Emission.find(full.as_bytes()).map(|keyword| MdValue::Int(keyword.number.into()));
    let lines = MdValue::Keyword(module.intern_symbol(lines));
    let node = module.node(unit);
    let is_full = node.has_keyword(EmissionKind, full) || node.get(EmissionKind) == full_number;
    let trim = |field: MdField| match field.key? {
        EmissionKind if is_full => Some(MdField::keyed(EmissionKind, lines)),
        Enums | RetainedTypes | Globals | Imports | Macros => None,
        _ => Some(field),
    };
    node.fields().filter_map(trim).collect()
}
