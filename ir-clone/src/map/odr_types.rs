//! Debug types that the one-definition rule makes the same in every module: those that have an `identifier`.
//!
//! The first description of a type stands for all later ones, whose nodes are then never visited. A declaration is
//! filled in place once a definition comes. The members that code outside the type refers to, which are its methods and
//! its static variables, are merged too, since their `file` may be spelled differently in each module.

use hashbrown::HashMap;
use ir_core::{Mapper, MdId, MdKey, MdKind, MdValue, Module, Node, Symbol};

use super::Translator;

/// The destination's types and members. Every symbol here is the destination's.
#[derive(Clone, Default)]
pub(crate) struct OdrTypes {
    types: HashMap<TypeKey, KnownType>,
    /// By the identifier of the type, and the member's linkage name or name.
    members: HashMap<(Symbol, Symbol), MdId>,
}

/// The identifier, and the tag: a `class` in one module may be a `struct` in another, and those stay apart.
type TypeKey = (Symbol, Option<Symbol>);

#[derive(Clone, Copy)]
struct KnownType {
    node: MdId,
    is_declaration: bool,
}

/// What the walk over metadata does with a node of the source.
pub(super) enum OdrNode {
    /// Nothing merges it.
    Other,
    /// The destination has it already.
    Known(MdId),
    /// It gives its fields to this node, which was just reserved.
    New(MdId),
    /// It is the definition of this declaration, and replaces its fields.
    Completes(MdId),
}

impl OdrTypes {
    /// The types that a module defines outside its functions. Its other nodes are neither used nor changed.
    pub fn of(module: &Module) -> Self {
        let mut index = Self::default();
        for node in module.nodes() {
            if let Some(key) = type_key(node).filter(|_| !is_declaration(node) && subprogram_around(node).is_none()) {
                index.types.entry(key).or_insert(KnownType { node: node.id(), is_declaration: false });
                let members = node.child(MdKey::Elements).into_iter().flat_map(Node::children);
                index.members.extend(members.filter_map(|member| Some((member_key(module.node(member))?, member))));
            }
        }
        index
    }
}

fn symbol(node: Node<'_>, key: MdKey) -> Option<Symbol> {
    match node.get(key)? {
        MdValue::String(_) if node.string(key)?.is_empty() => None,
        MdValue::String(text) | MdValue::Keyword(text) => Some(text),
        _ => None,
    }
}

fn type_key(node: Node<'_>) -> Option<TypeKey> {
    if node.kind() != MdKind::CompositeType {
        return None;
    }
    Some((symbol(node, MdKey::Identifier)?, symbol(node, MdKey::Tag)))
}

fn member_key(node: Node<'_>) -> Option<(Symbol, Symbol)> {
    let name = match node.kind() {
        // An argument of a template may be a type of one module alone, which the linkage name does not tell apart.
        MdKind::Subprogram if !node.is_distinct() && node.child(MdKey::TemplateParams).is_none() => MdKey::LinkageName,
        MdKind::DerivedType if node.has_keyword(MdKey::Flags, "DIFlagStaticMember") => MdKey::Name,
        _ => return None,
    };
    Some((type_key(node.child(MdKey::Scope)?)?.0, symbol(node, name)?))
}

fn is_declaration(node: Node<'_>) -> bool {
    node.has_keyword(MdKey::Flags, "DIFlagFwdDecl")
}

/// The function in whose body a type is declared.
fn subprogram_around(node: Node<'_>) -> Option<Node<'_>> {
    node.child(MdKey::Scope)?.subprogram()
}

/// From LLVM 23 on a subprogram retains its own types, and may not retain those of another copy of itself.
fn is_retained(node: Node<'_>) -> bool {
    let retained = subprogram_around(node).and_then(|subprogram| subprogram.child(MdKey::RetainedNodes));
    retained.is_some_and(|list| list.children().any(|child| child == node.id()))
}

impl Translator<'_, '_> {
    /// Looks a foreign node up, and enters it if it is new.
    #[inline]
    pub(super) fn merge_odr_node(&mut self, id: MdId) -> OdrNode {
        let (Some(foreign), Some(_)) = (self.cloner.foreign, &self.cloner.known.destination.odr_types) else {
            return OdrNode::Other;
        };
        let node = foreign.node(id);
        if let Some((identifier, tag)) = type_key(node).filter(|_| !is_retained(node)) {
            let key = (self.symbol(identifier), tag.map(|tag| self.symbol(tag)));
            self.merge_type(key, is_declaration(node))
        } else if let Some((identifier, name)) = member_key(node)
            && !node.child(MdKey::Scope).is_some_and(is_retained)
        {
            let key = (self.symbol(identifier), self.symbol(name));
            self.merge_member(key)
        } else {
            OdrNode::Other
        }
    }

    fn merge_type(&mut self, key: TypeKey, is_declaration: bool) -> OdrNode {
        let types = &mut self.cloner.known.destination.odr_types.get_or_insert_default().types;
        match types.get_mut(&key) {
            Some(known) if known.is_declaration && !is_declaration => {
                known.is_declaration = false;
                OdrNode::Completes(known.node)
            }
            Some(known) => OdrNode::Known(known.node),
            None => {
                let node = self.module.reserve_node();
                types.insert(key, KnownType { node, is_declaration });
                OdrNode::New(node)
            }
        }
    }

    fn merge_member(&mut self, key: (Symbol, Symbol)) -> OdrNode {
        let members = &mut self.cloner.known.destination.odr_types.get_or_insert_default().members;
        if let Some(&known) = members.get(&key) {
            return OdrNode::Known(known);
        }
        let node = self.module.reserve_node();
        members.insert(key, node);
        OdrNode::New(node)
    }
}
