//! Short cuts that make ir-clone fast, and that follow the storage too closely to be promised to anyone else.

use std::ops::RangeInclusive;

use crate::inst::Opcode;
use crate::ir::{AttrKind, AttrSet, Attribute, Body, InstId, MdId, MdKey, Module, Symbol};
use crate::spec::attributes::Rules;
use crate::spec::release::{LlvmRelease, Releases};
use crate::storage::order::Slot;

/// The inverse of [`MdId::index`].
#[inline]
pub fn node_at(index: usize) -> MdId {
    MdId::new(index)
}

/// Of a module.
pub trait ModuleShortCuts {
    /// Whether any set was ever made with this attribute. If not, a search for it can be skipped.
    fn may_have_attr(&self, kind: AttrKind) -> bool;

    /// Whether any set was ever made with an attribute that not every copy of a function has.
    fn may_have_owned_attr(&self) -> bool;

    /// What the tables say to do with an attribute.
    fn attr_rules(&self, attribute: &Attribute) -> Rules;

    /// A short list with all the attributes of a set that have a row in the tables.
    fn known_attrs<'m>(&self, set: AttrSet<'m>) -> &'m [Attribute];

    /// Whether a comdat has ever had a `private` or `internal` member, or may have such an alias.
    fn comdat_may_have_local(&self, name: Symbol) -> bool;

    /// Makes it a module for the same releases of LLVM as another.
    fn take_releases_of(&mut self, other: &Module);

    /// Makes it a module for these releases, and rewrites the older forms that they do not read beside their own.
    fn upgrade_to(&mut self, releases: RangeInclusive<LlvmRelease>);

    /// A new node like another, but with these children. One whose key the node lacks goes after the one listed
    /// before it, or else last.
    fn copy_node_with(&mut self, original: MdId, children: &[(MdKey, MdId)]) -> MdId;

    /// Makes a node that was only reserved like another, but with these children, in order.
    fn fill_node_like(&mut self, reserved: MdId, original: MdId, children: &[MdId]);

    /// Notes that a uniqued node reaches nothing that a copy of a function renews, once that is noted of the uniqued
    /// tuples that it holds. The module forgets all such notes when one of those nodes changes.
    fn note_shared_by_copies(&mut self, node: MdId);

    /// Whether that is noted of a node.
    fn is_shared_by_copies(&self, node: MdId) -> bool;

    /// How many fields all metadata nodes have.
    fn metadata_field_count(&self) -> usize;

    /// Runs `change`, and if that panics, puts every global, body and node back as it was. Struct types, comdats and
    /// named metadata stay as `change` left them.
    fn undo_on_panic<R>(&mut self, change: impl FnOnce(&mut Module) -> R) -> R;
}

impl ModuleShortCuts for Module {
    fn take_releases_of(&mut self, other: &Module) {
        self.set_dialect(other.dialect);
    }

    fn upgrade_to(&mut self, releases: RangeInclusive<LlvmRelease>) {
        self.upgrade(Releases { oldest: *releases.start(), newest: *releases.end() });
    }

    #[inline]
    fn may_have_attr(&self, kind: AttrKind) -> bool {
        self.attr_kinds >> kind as u32 & 1 == 1
    }

    #[inline]
    fn may_have_owned_attr(&self) -> bool {
        self.has_owned_attrs
    }

    #[inline]
    fn attr_rules(&self, attribute: &Attribute) -> Rules {
        attribute.rules(self).unwrap_or(Rules::UNKNOWN)
    }

    #[inline]
    fn known_attrs<'m>(&self, set: AttrSet<'m>) -> &'m [Attribute] {
        set.known()
    }

    #[inline]
    fn comdat_may_have_local(&self, name: Symbol) -> bool {
        self.comdats.may_have_local(&self.globals, name)
    }

    #[inline]
    fn copy_node_with(&mut self, original: MdId, children: &[(MdKey, MdId)]) -> MdId {
        let copy = self.nodes.copy_with(original, children);
        self.note_node(copy);
        copy
    }

    #[inline]
    fn fill_node_like(&mut self, reserved: MdId, original: MdId, children: &[MdId]) {
        self.nodes.fill_like(reserved, original, children);
        self.note_node(reserved);
    }

    #[inline]
    fn note_shared_by_copies(&mut self, node: MdId) {
        self.nodes.shared_by_copies.insert(node);
    }

    #[inline]
    fn is_shared_by_copies(&self, node: MdId) -> bool {
        self.nodes.shared_by_copies.contains(&node)
    }

    #[inline]
    fn metadata_field_count(&self) -> usize {
        self.nodes.field_count()
    }

    fn undo_on_panic<R>(&mut self, change: impl FnOnce(&mut Module) -> R) -> R {
        self.run_undoable(change)
    }
}

/// Of a body.
pub trait BodyShortCuts {
    /// The instructions made since [`Body::inst_capacity`] was `capacity`, oldest first.
    fn insts_since(&self, capacity: usize) -> impl Iterator<Item = InstId> + Clone + '_;

    /// The users' instructions that it holds, or has held.
    fn custom_opcodes(&self) -> impl Iterator<Item = Opcode> + '_;
}

impl BodyShortCuts for Body {
    #[inline]
    fn insts_since(&self, capacity: usize) -> impl Iterator<Item = InstId> + Clone + '_ {
        (capacity..self.inst_capacity()).filter_map(|index| self.inst_at(Slot::new(index)))
    }

    fn custom_opcodes(&self) -> impl Iterator<Item = Opcode> + '_ {
        self.custom.opcodes()
    }
}
