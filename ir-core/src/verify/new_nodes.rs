//! The entry point of the debug-info builder: one node, which is held to all the rules of input and to a few more.
//!
//! The further rules are those that only an earlier release of LLVM has, and those that no release checks though its
//! back end relies on them. Input is not held to them, since `opt` takes it.

use super::debug_fields::{CheckedNode, DYNAMIC, ENTITIES, check_field_form, keyword};
use super::debug_nodes::{TEMPLATE_PARAMS, has_text, tag_name};
use super::reach::Reached;
use super::{Extent, Verifier};
use crate::inst::rules::{Checked, require};
use crate::ir::{MdField, MdId, Module, Node};
use crate::spec::debug_info::{FieldType, Kinds, MdKey, MdKind, NodeSpec, Tags};
use crate::spec::dwarf::Vocabulary;

/// Checks a node that is about to be used, in time that does not follow the size of the module. A unit counts as
/// listed.
pub(crate) fn verify_new_node(module: &Module, node: MdId) -> Checked {
    let mut verifier = Verifier::with(module, Extent::NewNode, Reached::default());
    verifier.debug.checks_nodes = true;
    verifier.debug.listed_units.insert(node);
    let node = module.node(node);
    node.fields().try_for_each(|field| check_field_form(node.kind(), field))?;
    if node.kind() == MdKind::Expression {
        return verifier.check_expression(node);
    }
    let checked = verifier.check_fields(node)?;
    verifier.check_node_rules(&checked)?;
    verifier.check_new_fields(&checked)?;
    verifier.check_new_node(&checked)
}

impl Verifier<'_> {
    fn check_new_fields(&mut self, checked: &CheckedNode<'_>) -> Checked {
        let spec = NodeSpec::of(checked.node.kind());
        if let Tags::OneOf(allowed) = spec.tags
            && let Some(&(tag, since)) = allowed.iter().find(|&&(tag, _)| Some(tag) == checked.tag)
        {
            ensure!(self.module.dialect.releases.oldest >= since, "{} needs {since} or later", tag_name(tag));
        }
        require(
            !checked.has_flags(keyword!(Flag, DIFlagBigEndian) | keyword!(Flag, DIFlagLittleEndian)),
            "`DIFlagBigEndian` and `DIFlagLittleEndian` exclude each other",
        )?;
        // A long list that has passed as input is checked again, for fewer kinds.
        self.debug.long_lists.clear();
        for MdField { key, value } in checked.node.fields() {
            let Some((field, _)) = key.and_then(|key| spec.field(key)) else { continue };
            let ty = match (field.key, field.ty) {
                (MdKey::File, FieldType::Metadata) => FieldType::Node(Kinds::of(&[MdKind::File])),
                (MdKey::Scope, FieldType::Metadata) => FieldType::Node(Kinds::SCOPES),
                (MdKey::BitStride, _) => FieldType::Node(DYNAMIC),
                (MdKey::Rank, _) | (_, FieldType::Size) => FieldType::Bound(DYNAMIC),
                (MdKey::TemplateParams, _) => FieldType::List(TEMPLATE_PARAMS),
                (MdKey::Elements, _) => FieldType::List(ENTITIES),
                _ => continue,
            };
            self.check_held(field.key, ty, value)?;
        }
        Ok(())
    }

    fn check_new_node(&mut self, checked: &CheckedNode<'_>) -> Checked {
        let node = checked.node;
        match node.kind() {
            MdKind::LocalVariable | MdKind::Label => self.definition_around(node).map(drop),
            MdKind::GlobalVariable => require(has_text(node, MdKey::Name), "it needs a `name`"),
            MdKind::CompileUnit => {
                require(self.keyword_in(node, MdKey::Language, Vocabulary::Language) != Some(0), "it needs a language")
            }
            MdKind::Subprogram => {
                let retained = node.child(MdKey::RetainedNodes).into_iter().flat_map(Node::children);
                let mut locals = retained.map(|id| self.module.node(id)).map(|it| it.child(MdKey::Var).unwrap_or(it));
                let are_own = locals.all(|local| local.subprogram().map(Node::id) == Some(node.id()));
                require(are_own, "all its `retainedNodes` must be local to it")
            }
            MdKind::DerivedType => require(
                checked.tag != Some(keyword!(Tag, DW_TAG_ptr_to_member_type)) || checked.has(MdKey::ExtraData),
                "a pointer to a member needs its class as `extraData`",
            ),
            MdKind::Subrange | MdKind::GenericSubrange => require(
                checked.has(MdKey::Count) || checked.has(MdKey::UpperBound),
                "it needs `count` or `upperBound`; a `count` of -1 is an unknown one",
            ),
            _ => Ok(()),
        }
    }
}
