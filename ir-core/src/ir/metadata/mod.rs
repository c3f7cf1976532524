//! Metadata: one generic node for tuples and debug info alike. Nodes form cycles and long chains, so
//! walk them with a worklist.

mod attachment;
mod flags;
mod location;
mod module_level;
mod named;
mod store;

pub use attachment::{Attachment, AttachmentsId};
pub(crate) use flags::MODULE_FLAGS;
pub use flags::{FlagBehavior, ModuleFlag};
pub use location::Location;
pub use named::NamedMetadata;
pub(crate) use store::NodeStore;

use crate::ir::{Module, Name, Symbol, Value};
pub use crate::spec::debug_info::{MdKey, MdKind};
use crate::traits::{Field, Mapper, RemapClone};

keyword_field!(MdKind, MdKey);

id_type! {
    /// A metadata node of a module.
    pub struct MdId;
}

/// Whether a node has an identity of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MdStorage {
    /// It is the same as any node with equal contents.
    Uniqued,
    /// `distinct`
    Distinct,
}

/// What a field of a node holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub enum MdValue {
    /// `null`
    Null,
    /// Another node.
    Node(MdId),
    /// A string.
    String(Symbol),
    /// A constant or a global, with its type: `i32 1`.
    Constant(Value),
    /// A bare number in a debug-info node.
    Int(i128),
    /// A bare number past `i128`, as decimal digits.
    WideInt(Symbol),
    /// `true` or `false` in a debug-info node.
    Bool(bool),
    /// A word such as `DW_TAG_member` or `DIFlagPrototyped`.
    Keyword(Symbol),
}

/// A field of a node. Flags joined by `|` are consecutive fields with one key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MdField {
    /// `None` in a tuple or a `DIExpression`.
    pub key: Option<MdKey>,
    /// What it holds.
    pub value: MdValue,
}

impl MdField {
    /// `key: value`
    #[inline]
    pub fn keyed(key: MdKey, value: impl Into<MdValue>) -> Self {
        Self { key: Some(key), value: value.into() }
    }
}

impl<T: Into<MdValue>> From<T> for MdField {
    #[inline]
    fn from(value: T) -> Self {
        Self { key: None, value: value.into() }
    }
}

impl From<MdId> for MdValue {
    #[inline]
    fn from(node: MdId) -> Self {
        Self::Node(node)
    }
}

impl From<Value> for MdValue {
    fn from(constant: Value) -> Self {
        Self::Constant(constant)
    }
}

impl MdValue {
    /// The node, if it is one.
    #[inline]
    pub fn as_node(self) -> Option<MdId> {
        if let Self::Node(node) = self { Some(node) } else { None }
    }

    /// The constant, if it is one.
    #[inline]
    pub fn as_constant(self) -> Option<Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

impl RemapClone for MdField {
    #[inline]
    fn remap_clone<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        Self { key: self.key, value: self.value.remap(mapper) }
    }
}

/// A node, for reading.
#[derive(Clone, Copy)]
pub struct Node<'m> {
    module: &'m Module,
    id: MdId,
}

impl<'m> Node<'m> {
    /// Its id.
    #[inline]
    pub fn id(self) -> MdId {
        self.id
    }

    /// Its module.
    #[inline]
    pub fn module(self) -> &'m Module {
        self.module
    }

    /// Its kind.
    #[inline]
    pub fn kind(self) -> MdKind {
        self.module.nodes.row(self.id).kind
    }

    /// Whether it is distinct or uniqued.
    #[inline]
    pub fn storage(self) -> MdStorage {
        self.module.nodes.row(self.id).storage
    }

    /// Whether it is `distinct`.
    #[inline]
    pub fn is_distinct(self) -> bool {
        self.storage() == MdStorage::Distinct
    }

    /// Its fields, in the order of the text. A field that has its default is absent, as in the text.
    #[inline]
    pub fn fields(self) -> impl ExactSizeIterator<Item = MdField> + DoubleEndedIterator + Clone + 'm {
        self.module.nodes.fields(self.id)
    }

    /// The nodes that its fields hold.
    #[inline]
    pub fn children(self) -> impl DoubleEndedIterator<Item = MdId> + Clone + 'm {
        self.module.nodes.children(self.id)
    }

    /// The field at a position.
    pub fn operand(self, index: usize) -> Option<MdValue> {
        self.module.nodes.operand(self.id, index)
    }

    /// The string at a position.
    pub fn operand_string(self, index: usize) -> Option<Name<'m>> {
        if let MdValue::String(text) = self.operand(index)? { Some(self.module.symbol(text)) } else { None }
    }

    /// Whether the first operand is this string, as `branch_weights` is in a `!prof` node.
    pub fn has_tag(self, tag: &str) -> bool {
        self.operand_string(0).is_some_and(|first| first == tag)
    }

    /// The integer constant at a position, read as unsigned.
    pub fn operand_u64(self, index: usize) -> Option<u64> {
        self.module.integer(self.operand(index)?.as_constant()?)?.to_u64()
    }

    /// The first field with this key.
    #[inline]
    pub fn get(self, key: MdKey) -> Option<MdValue> {
        self.module.nodes.get(self.id, key)
    }

    /// The node in the field with this key.
    #[inline]
    pub fn child(self, key: MdKey) -> Option<Node<'m>> {
        self.module.nodes.child(self.id, key).map(|id| self.module.node(id))
    }

    /// The number in the field with this key.
    #[inline]
    pub fn int(self, key: MdKey) -> Option<i128> {
        if let MdValue::Int(number) = self.get(key)? { Some(number) } else { None }
    }

    /// The string in the field with this key.
    pub fn string(self, key: MdKey) -> Option<Name<'m>> {
        if let MdValue::String(text) = self.get(key)? { Some(self.module.symbol(text)) } else { None }
    }

    /// Whether the field with this key is, or has among its flags, this keyword.
    pub fn has_keyword(self, key: MdKey, keyword: &str) -> bool {
        let is_keyword = |value| matches!(value, MdValue::Keyword(word) if self.module.symbol(word) == keyword);
        self.fields().any(|field| field.key == Some(key) && is_keyword(field.value))
    }

    /// Whether the operand at this position is this keyword, such as an operation of a `DIExpression`.
    #[inline]
    pub fn operand_is_keyword(self, index: usize, keyword: &str) -> bool {
        matches!(self.operand(index), Some(MdValue::Keyword(word)) if self.module.symbol(word) == keyword)
    }
}

impl MdId {
    /// The inverse of [`index`](Self::index), for a table that keeps nodes by their index.
    #[inline]
    pub fn from_index(index: usize) -> Self {
        Self::new(index)
    }
}

impl Module {
    /// The node behind an id.
    #[inline]
    pub fn node(&self, id: MdId) -> Node<'_> {
        Node { module: self, id }
    }

    /// Every node, in the order of their ids. That includes those which nothing refers to any more.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (0..self.nodes.len()).map(|index| self.node(MdId::new(index)))
    }

    /// Makes room for this many more nodes and fields, if there is that much memory. It only saves the time of
    /// growing step by step.
    pub fn reserve_metadata(&mut self, nodes: usize, fields: usize) {
        self.nodes.make_room(nodes, fields);
    }

    /// One more than the largest [`MdId::index`].
    #[inline]
    pub(crate) fn node_capacity(&self) -> usize {
        self.nodes.len()
    }

    /// A uniqued node: the one with these contents if there is one, else a new one.
    pub fn intern_node(&mut self, kind: MdKind, fields: &[MdField]) -> MdId {
        let id = self.nodes.intern(kind, fields);
        self.note_node(id);
        id
    }

    /// `!{...}`, uniqued.
    pub fn intern_tuple<T: Into<MdValue>>(&mut self, operands: impl IntoIterator<Item = T>) -> MdId {
        self.intern_node(MdKind::Tuple, &operands.into_iter().map(MdField::from).collect::<Vec<_>>())
    }

    /// A new `distinct` node.
    pub fn distinct_node(&mut self, kind: MdKind, fields: &[MdField]) -> MdId {
        let id = self.reserve_node();
        self.set_node(id, kind, MdStorage::Distinct, fields);
        id
    }

    /// The id of a node that [`set_node`](Self::set_node) fills in later, which is how cycles are made.
    /// Until then it is `distinct !{}`.
    #[inline]
    pub fn reserve_node(&mut self) -> MdId {
        self.nodes.reserve()
    }

    /// Replaces a node's contents, for all that refer to it. It is not merged with an equal node; LLVM
    /// does that on reading.
    ///
    /// # Panics
    /// If an [`MdValue::Constant`] is not constant.
    #[inline]
    pub fn set_node(&mut self, id: MdId, kind: MdKind, storage: MdStorage, fields: &[MdField]) {
        self.undo.before_node_changes(id, &self.nodes);
        self.nodes.set(id, kind, storage, fields);
        self.note_node(id);
    }

    /// Like [`set_node`](Self::set_node) with the contents of `original`, but with these in the place of its
    /// [children](Node::children), in order. It is faster, since no field is unpacked.
    #[inline]
    pub fn set_node_like(&mut self, id: MdId, original: MdId, children: &[MdId]) {
        self.undo.before_node_changes(id, &self.nodes);
        self.nodes.set_like(id, original, children);
        self.note_node(id);
    }

    /// A new node like `original`, but with these children, such as a location in another scope. A key that the node
    /// lacks goes after the one listed before it, or else last. The copy is not merged with an equal node.
    #[inline]
    pub fn copy_node_with(&mut self, original: MdId, children: &[(MdKey, MdId)]) -> MdId {
        let copy = self.nodes.copy_with(original, children);
        self.note_node(copy);
        copy
    }

    /// How many fields all nodes have, used or not. It measures how much metadata a transform has made.
    #[inline]
    pub fn metadata_field_count(&self) -> usize {
        self.nodes.field_count()
    }

    /// Gives a field of a debug node, such as `retainedNodes`, a new tuple of these nodes.
    pub fn set_node_list(&mut self, node: MdId, key: MdKey, members: Vec<MdId>) {
        let list = MdField::keyed(key, self.intern_tuple(members));
        self.edit_node(node, |fields| match fields.iter_mut().find(|field| field.key == Some(key)) {
            Some(field) => *field = list,
            None => fields.push(list),
        });
    }

    /// Changes a node's fields in place, as [`set_node`](Self::set_node) does.
    pub fn edit_node(&mut self, id: MdId, change: impl FnOnce(&mut Vec<MdField>)) {
        let node = self.node(id);
        let kind = node.kind();
        let storage = node.storage();
        let mut fields = node.fields().collect();
        change(&mut fields);
        self.set_node(id, kind, storage, &fields);
    }
}

impl std::fmt::Debug for Node<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Node").field("id", &self.id).field("kind", &self.kind()).finish_non_exhaustive()
    }
}
