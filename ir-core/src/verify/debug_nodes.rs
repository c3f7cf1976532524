//! What the fields of metadata nodes may hold.

use super::{Extent, Verifier};
use crate::inst::rules::{Checked, require};
use crate::{MdField, MdKey, MdKind, MdValue, Module, Node};

impl Verifier<'_> {
    pub(super) fn check_node(&mut self, node: Node<'_>) {
        let (module, kind) = (self.module, node.kind());
        let is_skipped = self.extent == Extent::Function && kind == MdKind::CompileUnit;
        if kind == MdKind::Tuple || is_skipped || !self.debug.checks_nodes {
            return;
        }
        if let Some(MdField { key: Some(key), .. }) = node.fields().find(|&field| !may_hold(module, kind, field)) {
            return self.fault(format!("`{key}` holds the wrong kind of thing"));
        }
        for field in node.fields() {
            if let (Some(key), Some(list)) = (field.key, field.value.as_node()) {
                self.check_list(key, module.node(list));
            }
        }
        let has = |key| node.get(key).is_some_and(|value| value != MdValue::Null);
        let checked = match kind {
            MdKind::Location
            | MdKind::LocalVariable
            | MdKind::Label
            | MdKind::LexicalBlock
            | MdKind::LexicalBlockFile => {
                require(self.debug.scope_root(module, node).is_some(), "its `scope` must lead to a `DISubprogram`")
            }
            MdKind::Subprogram => self.check_subprogram(node),
            MdKind::CompileUnit => {
                // `opt` takes an unlisted unit and other tools do not, so input may have one, and no edit may add one.
                let is_listed =
                    self.debug.listed_units.contains(&node.id()) || module.nodes.number(node.id()).is_some();
                require(node.is_distinct() && has(MdKey::File), "it must be distinct and have a `file`")
                    .and(require(is_listed, "it must be listed in `!llvm.dbg.cu`"))
            }
            MdKind::AssignId => require(node.is_distinct(), "it must be distinct"),
            MdKind::GlobalVariableExpression => require(has(MdKey::Var), "it needs a `var`"),
            MdKind::CompositeType => require(
                ![MdKey::Allocated, MdKey::Associated, MdKey::DataLocation, MdKey::Rank].into_iter().any(has)
                    || node.has_keyword(MdKey::Tag, "DW_TAG_array_type")
                    || node.int(MdKey::Tag) == Some(1),
                "only an array type has `allocated`, `associated`, `dataLocation` or `rank`",
            ),
            MdKind::Subrange | MdKind::GenericSubrange => {
                require(!(has(MdKey::Count) && has(MdKey::UpperBound)), "it cannot have both `count` and `upperBound`")
                    .and(require(
                        kind == MdKind::Subrange || has(MdKey::LowerBound) && has(MdKey::Stride),
                        "it needs `lowerBound` and `stride`",
                    ))
            }
            MdKind::Expression => check_expression(module, node),
            _ => Ok(()),
        };
        self.report(checked);
    }

    #[inline]
    fn check_list(&mut self, key: MdKey, list: Node<'_>) {
        use MdKind::*;
        let fits: fn(MdKind) -> bool = match key {
            MdKey::Enums => |kind| kind == CompositeType,
            MdKey::Globals => |kind| kind == GlobalVariableExpression,
            MdKey::Imports => |kind| kind == ImportedEntity,
            MdKey::RetainedNodes => |kind| matches!(kind, LocalVariable | Label | ImportedEntity) || is_type(kind),
            MdKey::RetainedTypes => |kind| is_type(kind) || kind == Subprogram,
            MdKey::Types => is_type,
            _ => return,
        };
        // Many nodes may share one long list.
        let is_checked = list.fields().len() > 16 && !self.debug.long_lists.insert((key, list.id()));
        if !is_checked && !list.children().all(|member| fits(self.module.node(member).kind())) {
            self.fault(format!("`{key}` lists the wrong kind of node"));
        }
    }

    fn check_subprogram(&mut self, node: Node<'_>) -> Checked {
        const DEFINITION_FLAG: i128 = 8;
        let module = self.module;
        let is_definition = match node.get(MdKey::SpFlags) {
            Some(MdValue::Int(flags)) if flags & DEFINITION_FLAG != 0 => true,
            Some(_) => node.has_keyword(MdKey::SpFlags, "DISPFlagDefinition"),
            None => node.get(MdKey::IsDefinition) != Some(MdValue::Bool(false)),
        };
        require(!is_definition || node.is_distinct(), "a definition must be distinct")?;
        require(
            is_definition == node.child(MdKey::Unit).is_some(),
            "a definition has a `unit`, and a declaration has none",
        )?;
        let list = node.child(MdKey::RetainedNodes).filter(|_| node.is_distinct());
        let retained = list.into_iter().flat_map(Node::children).map(|id| module.node(id));
        let mut locals = retained.filter(|local| matches!(local.kind(), MdKind::LocalVariable | MdKind::Label));
        let are_own = locals.all(|local| self.debug.scope_root(module, local) == Some(node.id()));
        require(are_own, "one of its `retainedNodes` belongs to another subprogram")
    }
}

/// Whether the text can show this field in a node of this kind.
#[inline]
pub(crate) fn check_field_form(kind: MdKind, MdField { key, value }: MdField) -> Checked {
    let is_operand = matches!(value, MdValue::Null | MdValue::Node(_) | MdValue::String(_) | MdValue::Constant(_));
    match kind {
        MdKind::Tuple => require(key.is_none() && is_operand, "a tuple has no keys, bare numbers or keywords"),
        MdKind::Expression => require(
            key.is_none() && !is_operand && !matches!(value, MdValue::Bool(_)),
            "an expression has only bare numbers and keywords",
        ),
        _ => require(key.is_some(), "each field of a debug-info node needs a key"),
    }
}

fn is_type(kind: MdKind) -> bool {
    use MdKind::*;
    matches!(
        kind,
        BasicType | CompositeType | DerivedType | FixedPointType | StringType | SubrangeType | SubroutineType
    )
}

#[inline]
fn may_hold(module: &Module, owner: MdKind, field: MdField) -> bool {
    use MdKind::*;
    let (Some(key), value) = (field.key, field.value) else { return true };
    // Where a node belongs, a string or a constant is as wrong as a node of another kind.
    let is = |fits: fn(MdKind) -> bool| match value {
        MdValue::Node(node) => fits(module.node(node).kind()),
        MdValue::String(_) | MdValue::Constant(_) => false,
        _ => true,
    };
    match key {
        MdKey::Scope if owner == Location => is(|kind| matches!(kind, Subprogram | LexicalBlock | LexicalBlockFile)),
        MdKey::Scope if matches!(owner, GlobalVariable | Module) => true,
        MdKey::Scope => is(|kind| {
            is_type(kind)
                || matches!(
                    kind,
                    Subprogram
                        | LexicalBlock
                        | LexicalBlockFile
                        | CompileUnit
                        | File
                        | Namespace
                        | Module
                        | CommonBlock
                )
        }),
        MdKey::InlinedAt => is(|kind| kind == Location),
        MdKey::File => matches!(owner, ImportedEntity | Module | Namespace | CommonBlock) || is(|kind| kind == File),
        MdKey::Unit => is(|kind| kind == CompileUnit),
        MdKey::Type if owner == Subprogram => is(|kind| kind == SubroutineType),
        MdKey::Type | MdKey::BaseType | MdKey::ContainingType | MdKey::VtableHolder => is(is_type),
        MdKey::Declaration if owner == Subprogram => is(|kind| kind == Subprogram),
        MdKey::Var => is(|kind| kind == GlobalVariable),
        MdKey::Expr => is(|kind| kind == Expression),
        MdKey::Elements
        | MdKey::Enums
        | MdKey::Globals
        | MdKey::Imports
        | MdKey::Macros
        | MdKey::RetainedNodes
        | MdKey::RetainedTypes
        | MdKey::TemplateParams
        | MdKey::ThrownTypes
        | MdKey::Types => is(|kind| kind == Tuple),
        MdKey::Count | MdKey::LowerBound | MdKey::UpperBound | MdKey::Stride
            if matches!(owner, Subrange | GenericSubrange) =>
        {
            value.as_constant().is_some() || is(|kind| matches!(kind, LocalVariable | GlobalVariable | Expression))
        }
        _ => true,
    }
}

/// The operations whose place in an expression is fixed.
fn check_expression(module: &Module, node: Node<'_>) -> Checked {
    let count = node.fields().len();
    let word = |index| match node.operand(index) {
        Some(MdValue::Keyword(word)) => module.symbol(word).as_bytes(),
        _ => b"",
    };
    let is_placed = |(index, field): (usize, MdField)| match field.value {
        MdValue::Keyword(name) => match module.symbol(name).as_bytes() {
            b"DW_OP_LLVM_fragment" => index + 3 == count,
            b"DW_OP_stack_value" => index + 1 == count || index + 4 == count,
            b"DW_OP_LLVM_entry_value" => index == 0 || index == 2 && word(0) == b"DW_OP_LLVM_arg",
            b"DW_OP_entry_value" => false,
            _ => true,
        },
        _ => true,
    };
    require(node.fields().enumerate().all(is_placed), "an operation is out of place")
}
