//! Metadata: which nodes a copy shares, and copying the others without recursion.

use ir_core::{Attachment, AttachmentsId, MdField, MdId, MdKey, MdKind, MdValue, RemapClone, Storage};

use super::{Memo, MetadataPolicy, Translator};

/// How this copy differs from one that only renews distinct nodes, and scratch for the walk.
#[derive(Default)]
pub(super) struct NodeRules {
    /// The one subprogram that is copied.
    pub subprogram: Option<MdId>,
    /// The location that ends every chain of `inlinedAt`.
    pub inlined_at: Option<MdId>,
    steps: Vec<Step>,
    /// Distinct nodes that have their new id and no fields yet. Putting them off is what breaks cycles.
    unfilled: Vec<MdId>,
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

/// Kinds of attachment that describe data or types, the same in every copy. Their distinct nodes, such as
/// the identity of a local class, must stay the same, and their graphs are not worth walking.
pub(super) fn describes_data(kind: &[u8]) -> bool {
    matches!(
        kind,
        b"tbaa" | b"tbaa.struct" | b"prof" | b"range" | b"nonnull" | b"noundef" | b"align" | b"type" | b"callee_type"
    )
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

    #[inline]
    fn known_node(&self, node: MdId) -> Option<MdId> {
        if self.cloner.foreign.is_some() {
            return self.cloner.known.imported.nodes.get(&node).copied();
        }
        self.memo.nodes.get(&node).copied().or_else(|| self.is_never_copied(node).then_some(node))
    }

    /// What belongs to a compile unit, and not to one function in it.
    #[inline]
    fn is_never_copied(&self, node: MdId) -> bool {
        use MdKind::*;
        match self.module.node(node).kind() {
            Subprogram => self.rules.subprogram != Some(node),
            Tuple | Location | AssignId | GenericDINode => false,
            LexicalBlock | LexicalBlockFile | LocalVariable | Label | ImportedEntity => {
                self.rules.subprogram.is_none() && (self.rules.inlined_at.is_some() || self.cloner.keeps_scopes)
            }
            _ => true,
        }
    }

    fn treatment(&mut self, id: MdId) -> Treatment {
        let node = self.source().node(id);
        let (distinct, kind) = (node.is_distinct(), node.kind());
        let is_scoped =
            matches!(kind, MdKind::LexicalBlock | MdKind::LexicalBlockFile | MdKind::LocalVariable | MdKind::Label);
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
        if is_type_id { node } else { self.translate_node(node) }
    }

    #[inline]
    pub(super) fn translate_attachments(&mut self, list: AttachmentsId) -> AttachmentsId {
        let module = &*self.module;
        if self.plain
            && module.attachments(list).iter().all(|attachment| describes_data(&module.symbol(attachment.kind)))
        {
            return list;
        }
        self.rebuild_attachments(list)
    }

    fn rebuild_attachments(&mut self, list: AttachmentsId) -> AttachmentsId {
        if let Some(&known) = self.memo.attachments.get(&list) {
            return known;
        }
        let mut attachments: smallvec::SmallVec<[Attachment; 6]> = self.source().attachments(list).into();
        let translated = if self.cloner.foreign.is_some() {
            self.import_attachments(&attachments)
        } else {
            for Attachment { kind, node } in &mut attachments {
                if !describes_data(&self.module.symbol(*kind)) {
                    *node = self.known_node(*node).unwrap_or_else(|| self.translate_node(*node));
                }
            }
            self.module.intern_attachments(&attachments)
        };
        self.memo.attachments.insert(list, translated);
        translated
    }

    pub(super) fn translate_node(&mut self, root: MdId) -> MdId {
        let (mut steps, mut unfilled) =
            (std::mem::take(&mut self.rules.steps), std::mem::take(&mut self.rules.unfilled));
        // The nodes being followed. One that is met again is on a cycle, and gets its id ahead of its fields.
        let mut open = hashbrown::HashSet::new();
        steps.push(Step::Enter(root));
        loop {
            match steps.pop() {
                Some(Step::Leave(node)) => {
                    open.remove(&node);
                    self.finish_node(node);
                }
                Some(Step::Enter(node)) if self.known_node(node).is_some() => {}
                Some(Step::Enter(node)) if open.contains(&node) => self.reserve_copy(node),
                Some(Step::Enter(node)) => match self.treatment(node) {
                    Treatment::Share => _ = self.memo.nodes.insert(node, node),
                    Treatment::Duplicate => {
                        self.reserve_copy(node);
                        unfilled.push(node);
                    }
                    Treatment::Follow => {
                        if self.schedule(node, &mut steps) {
                            open.insert(node);
                        }
                    }
                },
                None => match unfilled.pop() {
                    Some(node) => _ = self.schedule(node, &mut steps),
                    None => break,
                },
            }
        }
        (self.rules.steps, self.rules.unfilled) = (steps, unfilled);
        self.known_node(root).expect("the root was entered")
    }

    fn reserve_copy(&mut self, node: MdId) {
        let copy = self.module.reserve_node();
        self.nodes_memo().nodes.insert(node, copy);
        if self.cloner.foreign.is_some_and(|foreign| foreign.node(node).kind() == MdKind::CompileUnit) {
            self.module.named_metadata_mut("llvm.dbg.cu").push(copy);
        }
    }

    /// Plans to finish a node after its children, and says whether any of them is still to do.
    fn schedule(&self, node: MdId, steps: &mut Vec<Step>) -> bool {
        steps.push(Step::Leave(node));
        let planned = steps.len();
        steps.extend(
            self.source()
                .node(node)
                .children()
                .rev()
                .filter(|&child| self.known_node(child).is_none())
                .map(Step::Enter),
        );
        steps.len() > planned
    }

    /// Makes the copy of a node whose children are known, if it needs one.
    fn finish_node(&mut self, id: MdId) {
        let mut fields = std::mem::take(&mut self.rules.fields);
        let node = self.source().node(id);
        let (kind, storage) = (node.kind(), node.storage());
        fields.clear();
        fields.extend(node.fields());
        let mut changed = false;
        for field in &mut fields {
            let new = match field.value {
                MdValue::Node(child) => {
                    MdField { value: self.known_node(child).expect("children come first").into(), ..*field }
                }
                MdValue::Int(_) => continue,
                MdValue::Constant(value) if self.cloner.foreign.is_some() => MdField {
                    value: self.try_translate_constant(value).map_or(MdValue::Null, MdValue::Constant),
                    ..*field
                },
                _ => field.remap_clone(self),
            };
            changed |= std::mem::replace(field, new) != new;
        }
        if let (MdKind::Location, Some(call), None) = (kind, self.rules.inlined_at, self.cloner.foreign) {
            changed |= end_chain(&mut fields, call);
        }
        match self.nodes_memo().nodes.get(&id) {
            Some(&reserved) => self.module.set_node(reserved, kind, storage, &fields),
            None => {
                let copy = match (self.cloner.foreign, storage) {
                    (Some(_), Storage::Uniqued) => self.module.intern_node(kind, &fields),
                    _ if !changed => id,
                    // It reaches a new distinct node, so there is no equal one to look for.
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
        let place =
            fields.iter().position(|field| field.key == Some(MdKey::Scope)).map_or(fields.len(), |scope| scope + 1);
        fields.insert(place, MdField::keyed(MdKey::InlinedAt, call));
    }
    is_outermost
}
