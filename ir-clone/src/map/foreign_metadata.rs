//! Metadata across modules, in two steps. Each node is imported once, as it is. A copy that may not use the
//! imported nodes as they are then renews them, as a copy within the destination would.

use ir_core::spec::attachments::{About, AttachmentInfo, NodeCopy};
use ir_core::spec::debug_info::{NodeSpec, Ownership};
use ir_core::{Attachment, AttachmentsId, FunctionId, Mapper, MdId, MdKind, MdValue, RemapClone};

use super::{Cloner, Memo, Translator};

/// Whether a copy of a foreign function may use that function's imported nodes.
#[derive(Clone, Debug, Default)]
pub(crate) enum Renewal {
    #[default]
    Undecided,
    NotNeeded,
    /// From imported nodes to those of this copy.
    Needed(Box<Memo>),
}

impl Translator<'_, '_> {
    /// Notes a copy of a foreign function. The first to fill an empty function gets the imported nodes, which
    /// its static variables and its inlined copies refer to.
    pub fn begin_copy(&mut self, source: FunctionId, destination: FunctionId) {
        let (Some(foreign), Renewal::Undecided) = (self.cloner.foreign, &self.memo.renewal) else { return };

        let is_own = |old| NodeSpec::of(foreign.node(old).kind()).ownership != Ownership::Shared;
        let (own, shared): (Vec<_>, Vec<_>) = self.memo.nodes.iter().partition(|&(old, _)| is_own(old));
        self.cloner.known.imported.nodes.extend(shared);
        let is_alone = own.is_empty() && self.module.function(destination).is_declaration();
        self.memo.renewal = if is_alone && self.cloner.known.described.insert(source) {
            Renewal::NotNeeded
        } else {
            let nodes = own.into_iter().map(|(old, new)| (self.import_as_it_is(old), new)).collect();
            Renewal::Needed(Box::new(Memo { nodes, ..Memo::default() }))
        };
    }

    fn import_as_it_is(&mut self, node: MdId) -> MdId {
        self.cloner.known.imported.nodes.get(node).unwrap_or_else(|| self.translate_node(node))
    }

    pub(super) fn import_node(&mut self, node: MdId) -> MdId {
        if let Some(known) = self.memo.nodes.get(node) {
            return known;
        }
        let mut copy = self.import_as_it_is(node);
        let subprogram = self.rules.subprogram.map(|own| self.import_as_it_is(own));
        if self.rules.inlined_at.is_some() && !matches!(self.memo.renewal, Renewal::Needed(_)) {
            self.memo.renewal = Renewal::Needed(Box::default());
        }
        if let Renewal::Needed(memo) = &mut self.memo.renewal {
            let mut within = Cloner::new();
            let mut renewer = Translator::new(self.module, &mut within, memo);
            renewer.renew_subprogram(subprogram);
            renewer.inline_at(self.rules.inlined_at);
            copy = renewer.node(copy);
        }
        self.memo.nodes.insert(node, copy);
        copy
    }

    pub(super) fn import_attachments(&mut self, attachments: &[Attachment]) -> AttachmentsId {
        let mut imported = smallvec::SmallVec::<[Attachment; 6]>::new();
        for &Attachment { kind, node } in attachments {
            let name = self.source().symbol(kind);
            let info = AttachmentInfo::of(name);
            let lists_callees = name == "callees";
            let node = if info.about == About::Binding {
                // The node may have been imported for another use, before the global that it names was.
                let fields: Vec<_> = self.source().node(node).fields().collect();
                let fields: Vec<_> = fields.iter().map(|field| field.remap_clone(self)).collect();
                self.module.intern_node(MdKind::Tuple, &fields)
            } else if info.copy == NodeCopy::Shared {
                self.import_as_it_is(node)
            } else {
                self.import_node(node)
            };
            // A list of callees that lacks one would promise too much.
            if !(lists_callees && self.module.node(node).fields().any(|field| field.value == MdValue::Null)) {
                imported.push(Attachment { kind: self.symbol(kind), node });
            }
        }
        self.module.intern_attachments(&imported)
    }
}
