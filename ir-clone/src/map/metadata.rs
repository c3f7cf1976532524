//! Metadata: which nodes a copy shares, and copying the others without recursion.
//!
//! A node is *shared* if the copy uses it as it is, and *renewed* if the copy gets one of its own. A distinct node of
//! the function is always renewed, and a uniqued one only if an operand is. The walk is in post-order over uniqued nodes.
//! A distinct node gets its new id when it is first met and its operands later, which is what ends cycles. Each node is
//! visited once for each copy, and the walk never enters what belongs to a compile unit.

use ir_core::spec::attachments::{AttachmentInfo, NodeCopy};
use ir_core::spec::debug_info::{NodeSpec, Ownership};
use ir_core::{
    Attachment, AttachmentsId, Field, MdField, MdId, MdKey, MdKind, MdStorage, MdValue, Module, Node, Symbol,
};

use super::id_map::IdMap;
use super::odr_types::OdrNode;
use super::{Memo, MetadataPolicy, Translator};

/// How this copy differs from one that only renews distinct nodes, and scratch for the walk.
#[derive(Default)]
pub(super) struct NodeRules {
    /// The one subprogram that is copied.
    pub subprogram: Option<MdId>,
    /// Its copy, while that is being filled.
    new_subprogram: Option<MdId>,
    /// The location that ends every chain of `inlinedAt`.
    pub inlined_at: Option<MdId>,
    /// A cache of `is_data` for recent kinds of attachment, each at the low bits of its index.
    kinds: [Option<(Symbol, bool)>; 8],
    steps: Vec<Step>,
    /// Distinct nodes that have their new id and no fields yet. Putting them off is what breaks cycles.
    unfilled: Vec<MdId>,
    /// The nodes whose operands are being walked. One that is met again is on a cycle, and gets its id before its fields.
    open: IdMap<()>,
    children: Vec<MdId>,
    fields: Vec<MdField>,
}

#[derive(Clone, Copy)]
enum Step {
    Enter(MdId),
    Leave(MdId),
}

enum Treatment {
    Share,
    Duplicate,
    /// Copied if something that it holds is.
    Follow,
}

impl NodeRules {
    #[inline]
    fn is_data(&mut self, module: &Module, kind: Symbol) -> bool {
        match &mut self.kinds[kind.index() % 8] {
            Some((known, is_data)) if *known == kind => *is_data,
            other => other.insert((kind, AttachmentInfo::of(module.symbol(kind)).copy == NodeCopy::Shared)).1,
        }
    }
}

impl Translator<'_, '_> {
    /// Gives the copy a subprogram of its own, in the place of this one.
    pub fn renew_subprogram(&mut self, subprogram: Option<MdId>) {
        self.rules.subprogram = subprogram;
    }

    /// Makes every location one that is inlined at `call`.
    pub fn inline_at(&mut self, call: Option<MdId>) {
        self.rules.inlined_at = call;
    }

    #[inline]
    fn nodes_memo(&mut self) -> &mut Memo {
        if self.cloner.foreign.is_some() { &mut self.cloner.known.imported } else { self.memo }
    }

    #[inline(always)]
    fn known_node(&self, node: MdId) -> Option<MdId> {
        if self.cloner.foreign.is_some() {
            return self.cloner.known.imported.nodes.get(node);
        }
        self.memo.nodes.get(node).or_else(|| self.is_never_copied(node).then_some(node))
    }

    /// What belongs to a compile unit, and not to one function in it.
    #[inline]
    fn is_never_copied(&self, node: MdId) -> bool {
        match NodeSpec::of(self.module.node(node).kind()).ownership {
            Ownership::Shared => true,
            Ownership::IfCopied => self.rules.subprogram != Some(node),
            Ownership::WithScope => {
                self.rules.subprogram.is_none() && (self.rules.inlined_at.is_some() || self.cloner.keeps_scopes)
            }
            Ownership::Owned => false,
        }
    }

    fn treatment(&mut self, id: MdId) -> Treatment {
        let node = self.source().node(id);
        let distinct = node.is_distinct();
        let is_scoped = NodeSpec::of(node.kind()).ownership == Ownership::WithScope;
        if self.cloner.foreign.is_some() {
            if distinct { Treatment::Duplicate } else { Treatment::Follow }
        } else if self.cloner.hooks.as_mut().is_some_and(|hooks| hooks.keeps_shared(self.module, id)) {
            Treatment::Share
        } else if is_scoped || !distinct {
            Treatment::Follow
        } else if self.cloner.metadata == MetadataPolicy::Share {
            Treatment::Share
        } else {
            Treatment::Duplicate
        }
    }

    /// A node in a location, a record, an argument or a field of an instruction.
    #[inline]
    pub(super) fn translate_operand_node(&mut self, node: MdId) -> MdId {
        if let Some(known) = self.known_node(node) {
            return known;
        }
        let held = self.source().node(node);
        // As an argument, `distinct !{}` is the identity of a type, which `!type` elsewhere names too.
        let is_type_id = held.kind() == MdKind::Tuple && held.fields().len() == 0;
        if is_type_id { node } else { self.translate_location(node).unwrap_or_else(|| self.translate_node(node)) }
    }

    /// A short cut for what most nodes of a copy are: a location, whose two children are known.
    #[inline]
    fn translate_location(&mut self, id: MdId) -> Option<MdId> {
        let node = self.source().node(id);
        let is_distinct = node.is_distinct();
        if !self.plain
            || node.kind() != MdKind::Location
            || is_distinct && self.cloner.metadata == MetadataPolicy::Share
        {
            return None;
        }
        let scope = node.child(MdKey::Scope).map(Node::id);
        let inlined_at = node.child(MdKey::InlinedAt).map(Node::id);
        let new_scope = self.known_node(scope?)?;
        let new_inlined_at = match inlined_at {
            Some(call) => Some(self.known_node(call)?),
            None => self.rules.inlined_at,
        };
        let copy = match new_inlined_at {
            _ if !is_distinct && (Some(new_scope), new_inlined_at) == (scope, inlined_at) => id,
            Some(call) => self.module.copy_node_with(id, &[(MdKey::Scope, new_scope), (MdKey::InlinedAt, call)]),
            None => self.module.copy_node_with(id, &[(MdKey::Scope, new_scope)]),
        };
        self.memo.nodes.insert(id, copy);
        Some(copy)
    }

    #[inline]
    pub(super) fn translate_attachments(&mut self, list: AttachmentsId) -> AttachmentsId {
        let (module, rules) = (&*self.module, &mut self.rules);
        if self.plain && module.attachments(list).iter().all(|attachment| rules.is_data(module, attachment.kind)) {
            return list;
        }
        self.rebuild_attachments(list)
    }

    fn rebuild_attachments(&mut self, list: AttachmentsId) -> AttachmentsId {
        if let Some(known) = self.memo.attachments.get(list.index()) {
            return known;
        }
        let mut attachments = smallvec::SmallVec::<[Attachment; 6]>::from_slice(self.source().attachments(list));
        let translated = if self.cloner.foreign.is_some() {
            self.import_attachments(&attachments)
        } else {
            for Attachment { kind, node } in &mut attachments {
                if !self.rules.is_data(self.module, *kind) {
                    *node = self.known_node(*node).unwrap_or_else(|| self.translate_node(*node));
                }
            }
            self.module.intern_attachments(&attachments)
        };
        self.memo.attachments.insert(list.index(), translated);
        translated
    }

    pub(super) fn translate_node(&mut self, root: MdId) -> MdId {
        let mut steps = std::mem::take(&mut self.rules.steps);
        steps.push(Step::Enter(root));
        loop {
            match steps.pop() {
                Some(Step::Leave(node)) => {
                    let is_waiting = self.schedule(node, &mut steps);
                    assert!(!is_waiting, "children come first");
                }
                Some(Step::Enter(node)) if self.known_node(node).is_some() => {}
                Some(Step::Enter(node)) if self.rules.open.get(node.index()).is_some() => self.reserve_copy(node),
                Some(Step::Enter(node)) if self.translate_location(node).is_some() => {}
                Some(Step::Enter(node)) if self.renews_only_own_nodes() && self.module.is_module_level_tuple(node) => {
                    self.memo.nodes.insert(node, node)
                }
                Some(Step::Enter(node)) if self.merges_by_name(node) => {}
                Some(Step::Enter(node)) => match self.treatment(node) {
                    Treatment::Share => self.memo.nodes.insert(node, node),
                    Treatment::Duplicate => {
                        self.reserve_copy(node);
                        let is_unit = self.source().node(node).kind() == MdKind::CompileUnit;
                        match &mut self.cloner.known.unfilled_units {
                            Some(units) if is_unit => units.push(node),
                            _ => self.rules.unfilled.push(node),
                        }
                    }
                    Treatment::Follow => {
                        if self.schedule(node, &mut steps) {
                            self.rules.open.insert(node.index(), ());
                        }
                    }
                },
                None => match self.rules.unfilled.pop() {
                    Some(node) => _ = self.schedule(node, &mut steps),
                    None => break,
                },
            }
        }
        self.rules.steps = steps;
        if let Some(copy) = self.rules.new_subprogram.take() {
            self.retain_only_own_nodes(copy);
        }
        self.known_node(root).expect("the root was entered")
    }

    /// Gives a foreign type or member the node that stands for its name, if it has such a name.
    #[inline]
    fn merges_by_name(&mut self, node: MdId) -> bool {
        let copy = match self.merge_odr_node(node) {
            OdrNode::Other => return false,
            OdrNode::Known(copy) => copy,
            OdrNode::New(copy) => {
                self.rules.unfilled.push(node);
                copy
            }
            OdrNode::Completes(copy) => {
                // A declaration in the same source may still wait to fill this node, and would overwrite the definition.
                let nodes = &self.cloner.known.imported.nodes;
                self.rules.unfilled.retain(|&waiting| nodes.get(waiting) != Some(copy));
                self.rules.unfilled.push(node);
                copy
            }
        };
        self.cloner.known.imported.nodes.insert(node, copy);
        true
    }

    /// From LLVM 23 on a subprogram also retains its types and static variables. Those stay the original's.
    fn retain_only_own_nodes(&mut self, subprogram: MdId) {
        let module = &mut *self.module;
        let Some(list) = module.node(subprogram).child(MdKey::RetainedNodes) else { return };
        let is_own = |&node: &MdId| NodeSpec::of(module.node(node).kind()).ownership != Ownership::Shared;
        if !list.children().all(|node| is_own(&node)) {
            let own: Vec<MdId> = list.children().filter(is_own).collect();
            module.set_node_list(subprogram, MdKey::RetainedNodes, own);
        }
    }

    fn reserve_copy(&mut self, node: MdId) {
        let copy = self.module.reserve_node();
        if self.cloner.foreign.is_none() && self.rules.subprogram == Some(node) {
            self.rules.new_subprogram = Some(copy);
        }
        self.nodes_memo().nodes.insert(node, copy);
        let is_unit = self.cloner.foreign.is_some_and(|foreign| foreign.node(node).kind() == MdKind::CompileUnit);
        if is_unit && !self.cloner.known.leaves_units_unlisted {
            self.module.named_metadata_mut("llvm.dbg.cu").push(copy);
        }
    }

    /// Finishes a node, or else plans to do that after its children, and says whether it had to.
    #[inline]
    fn schedule(&mut self, node: MdId, steps: &mut Vec<Step>) -> bool {
        let mut children = std::mem::take(&mut self.rules.children);
        let planned = steps.len();
        children.clear();
        for child in self.source().node(node).children() {
            match self.known_node(child) {
                Some(known) => children.push(known),
                None => steps.push(Step::Enter(child)),
            }
        }
        let is_waiting = steps.len() > planned;
        if is_waiting {
            steps.push(Step::Leave(node));
            steps[planned..].reverse();
        } else {
            self.finish_node(node, &children);
        }
        self.rules.children = children;
        is_waiting
    }

    /// Makes the copy of a node, with what its children became, if it needs one.
    #[inline]
    fn finish_node(&mut self, id: MdId, children: &[MdId]) {
        let ends_chain = |node: Node<'_>| node.kind() == MdKind::Location && node.child(MdKey::InlinedAt).is_none();
        if !self.changes_only_metadata() || self.rules.inlined_at.is_some() && ends_chain(self.module.node(id)) {
            return self.rebuild_node(id, children);
        }
        let copy = match self.memo.nodes.get(id) {
            Some(reserved) => reserved,
            None if self.module.node(id).children().eq(children.iter().copied()) => {
                return self.memo.nodes.insert(id, id);
            }
            None => self.module.reserve_node(),
        };
        self.module.set_node_like(copy, id, children);
        self.memo.nodes.insert(id, copy);
    }

    /// Whether a node can only change because it reaches a distinct node or debug info of the function.
    fn renews_only_own_nodes(&self) -> bool {
        self.changes_only_metadata() && !self.memo.has_given_nodes
    }

    /// Like `finish_node`, where more than the children may change.
    fn rebuild_node(&mut self, id: MdId, children: &[MdId]) {
        let mut children = children.iter();
        let mut fields = std::mem::take(&mut self.rules.fields);
        let node = self.source().node(id);
        let (kind, storage) = (node.kind(), node.storage());
        fields.clear();
        fields.extend(node.fields());
        let mut changed = false;
        for field in &mut fields {
            match &mut field.value {
                MdValue::Node(child) => {
                    let new = *children.next().expect("each child has its copy");
                    changed |= std::mem::replace(child, new) != new;
                }
                MdValue::Int(_) => {}

                &mut MdValue::Constant(value) if self.cloner.foreign.is_some() || self.cloner.hooks.is_some() => {
                    field.value = self.translate_node_constant(value).map_or(MdValue::Null, MdValue::Constant);
                    changed |= self.cloner.foreign.is_some() || field.value != MdValue::Constant(value);
                }
                value => {
                    let new = value.remap(self);
                    changed |= std::mem::replace(value, new) != new;
                }
            }
        }
        if let (MdKind::Location, Some(call), None) = (kind, self.rules.inlined_at, self.cloner.foreign) {
            changed |= end_chain(&mut fields, call);
        }
        match self.nodes_memo().nodes.get(id) {
            Some(reserved) => self.module.set_node(reserved, kind, storage, &fields),
            None => {
                let copy = match (self.cloner.foreign, storage) {
                    (Some(_), MdStorage::Uniqued) if !matches!(kind, MdKind::Location | MdKind::LocalVariable) => {
                        self.module.intern_node(kind, &fields)
                    }
                    (None, _) if !changed => id,
                    // It reaches a new distinct node, such as its subprogram, so there is no equal one to look for.
                    _ => {
                        let copy = self.module.reserve_node();
                        self.module.set_node(copy, kind, storage, &fields);
                        copy
                    }
                };
                self.nodes_memo().nodes.insert(id, copy);
            }
        }
        self.rules.fields = fields;
    }
}

/// Gives a location that is not inlined yet an `inlinedAt`, and says whether it did.
fn end_chain(fields: &mut Vec<MdField>, call: MdId) -> bool {
    fields.retain(|field| (field.key, field.value) != (Some(MdKey::InlinedAt), MdValue::Null));
    let is_outermost = fields.iter().all(|field| field.key != Some(MdKey::InlinedAt));
    if is_outermost {
        let index =
            fields.iter().position(|field| field.key == Some(MdKey::Scope)).map_or(fields.len(), |scope| scope + 1);
        fields.insert(index, MdField::keyed(MdKey::InlinedAt, call));
    }
    is_outermost
}
