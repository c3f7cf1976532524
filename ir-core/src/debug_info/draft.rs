//! A node that is being put together, and how it becomes one of a module.

use std::marker::PhantomData;

use super::attach;
use super::generated::{EmissionKind, Tag};
use super::read::absent_value;
use super::sets::DIScope;
use crate::ir::{MdField, MdId, MdKey, MdKind, MdStorage, MdValue, Module, Node};
use crate::spec::debug_info::{Absent, FieldSpec, FieldType, NodeSpec, Printed};
use crate::spec::dwarf::Vocabulary;
use crate::spec::release::LlvmRelease;
use crate::verify::verify_new_node;

/// A node would break a rule of LLVM, or the module's release does not read it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot build this `{kind}`: {rule}")]
pub struct DebugInfoError {
    kind: MdKind,
    rule: String,
}

/// The id of one kind of node.
pub trait TypedNode {
    /// Which kind.
    const KIND: MdKind;

    /// The id of a node that is of this kind.
    fn wrap(node: MdId) -> Self;
}

/// What a field of a draft holds. A keyword is its number until the release is known.
#[derive(Clone, Debug)]
pub(super) enum DraftValue {
    Value(MdValue),
    Text(Box<[u8]>),
    List(Vec<MdValue>),
}

impl DraftValue {
    #[inline]
    pub fn one<T: ToValue>(given: impl Into<T>) -> Self {
        Self::Value(given.into().to_value())
    }

    pub fn list<T: ToValue>(given: impl IntoIterator<Item: Into<T>>) -> Self {
        Self::List(given.into_iter().map(|item| item.into().to_value()).collect())
    }
}

pub(super) trait ToValue {
    fn to_value(self) -> MdValue;
}

macro_rules! to_value {
    ($($($ty:ty),* => $wrap:expr;)*) => {$($(
        impl ToValue for $ty {
            #[inline]
            fn to_value(self) -> MdValue {
                $wrap(self.into())
            }
        }
    )*)*};
}

to_value! {
    u8, u16, u32, u64, i32, i64, i128 => MdValue::Int;
    bool => MdValue::Bool;
    MdId => MdValue::Node;
    MdValue => std::convert::identity;
}

impl<T: ToValue> ToValue for Option<T> {
    fn to_value(self) -> MdValue {
        self.map_or(MdValue::Null, T::to_value)
    }
}

/// A node of kind `K` that is not in a module yet, with a method to set each of its fields. Sizes, offsets and
/// alignments are in bits.
#[derive(Clone, Debug)]
#[must_use = "a draft does nothing until it is built"]
pub struct Draft<K> {
    contents: Contents,
    kind: PhantomData<K>,
}

#[derive(Clone, Debug)]
struct Contents {
    kind: MdKind,
    fields: Vec<(Option<MdKey>, DraftValue)>,
    is_distinct: bool,
    /// The node that it replaces.
    original: Option<MdId>,
}

impl<K: TypedNode> Draft<K> {
    pub(super) fn empty() -> Self {
        let contents = Contents { kind: K::KIND, fields: Vec::new(), is_distinct: false, original: None };
        Self { contents, kind: PhantomData }
    }

    pub(super) fn of(node: Node<'_>) -> Self {
        let fields = node.fields().map(|field| (field.key, DraftValue::Value(field.value))).collect();
        let contents = Contents { kind: K::KIND, fields, is_distinct: node.is_distinct(), original: Some(node.id()) };
        Self { contents, kind: PhantomData }
    }

    pub(super) fn with(mut self, key: MdKey, value: DraftValue) -> Self {
        self.contents.set(key, value);
        self
    }

    /// Sets a field to what its own method does not take, such as a variable as the `count` of a subrange.
    pub fn field(self, key: MdKey, value: impl Into<MdValue>) -> Self {
        self.with(key, DraftValue::Value(value.into()))
    }

    /// Keeps it apart from nodes that have the same fields. A unit, a lexical block, a global variable, the definition
    /// of a subprogram, and any composite type but an array, are `distinct` in any case.
    pub fn distinct(mut self) -> Self {
        self.contents.is_distinct = true;
        self
    }

    /// Makes the node.
    ///
    /// A unit has `FullDebug` unless it says otherwise. It is listed in `!llvm.dbg.cu`, and the module gets the flags
    /// that debug info needs. A lexical block, and any node that has a `line`, has the `file` of its scope unless it is
    /// given one. The `scopeLine` of a definition is its `line`.
    ///
    /// # Errors
    /// If it would not be valid, or one of the module's [releases](Module::llvm_releases) would not read it. The
    /// module is then as it was.
    pub fn try_build(self, module: &mut Module) -> Result<K, DebugInfoError> {
        self.contents.build(module).map(K::wrap)
    }

    /// Makes the node.
    ///
    /// # Panics
    /// Where [`try_build`](Self::try_build) fails.
    #[track_caller]
    pub fn build(self, module: &mut Module) -> K {
        match self.try_build(module) {
            Ok(node) => node,
            Err(error) => panic!("{error}"),
        }
    }
}

impl Contents {
    fn spec(&self, key: MdKey) -> Option<(&'static FieldSpec, u64)> {
        NodeSpec::of(self.kind).field(key)
    }

    fn set(&mut self, key: MdKey, value: DraftValue) {
        let alternative = match self.spec(key).map(|(field, _)| field.absent) {
            Some(Absent::Unless(other)) => other,
            _ => key,
        };
        self.fields.retain(|(old, _)| *old != Some(key) && *old != Some(alternative));
        self.fields.push((Some(key), value));
    }

    fn has(&self, key: MdKey) -> bool {
        self.fields.iter().any(|(own, _)| *own == Some(key))
    }

    fn value(&self, key: MdKey) -> Option<MdValue> {
        let (_, pending) = self.fields.iter().find(|(own, _)| *own == Some(key))?;
        if let DraftValue::Value(value) = pending { Some(*value) } else { None }
    }

    /// Sets a field that this kind has, and that was not given.
    fn imply(&mut self, key: MdKey, value: Option<MdValue>) {
        if let Some(value) = value.filter(|_| self.spec(key).is_some() && !self.has(key)) {
            self.set(key, DraftValue::Value(value));
        }
    }

    fn imply_fields(&mut self, module: &Module) {
        let line = self.value(MdKey::Line).filter(|&line| line != MdValue::Int(0));
        let scope = self.value(MdKey::Scope).and_then(|scope| DIScope::from_node(module, scope.as_node()?));
        let is_block = matches!(self.kind, MdKind::LexicalBlock | MdKind::LexicalBlockFile);
        let is_definition = self.is_definition();
        let scope = scope.filter(|_| line.is_some() || is_block || is_definition);
        self.imply(MdKey::File, scope.and_then(|scope| scope.file(module)).map(MdValue::from));
        self.imply(MdKey::ScopeLine, line.filter(|_| is_definition));
        self.imply(MdKey::EmissionKind, Some(EmissionKind::FULL_DEBUG.to_value()));
        // LLVM takes a subprogram with no `spFlags` for the old form of a definition.
        self.imply(MdKey::SpFlags, Some(MdValue::Int(0)));
        for field in NodeSpec::of(self.kind).fields {
            let is_printed = field.is_printed(true, *module.llvm_releases().start(), |_| 0);
            self.imply(field.key, absent_value(field).filter(|_| is_printed));
        }
    }

    /// The fields as LLVM prints them, so that equal nodes are interned as one.
    fn spell(mut self, module: &mut Module) -> Vec<MdField> {
        let spec = NodeSpec::of(self.kind);
        let release = *module.llvm_releases().start();
        self.fields.sort_by_key(|(key, _)| key.and_then(|key| spec.field(key)).map(|(_, bit)| bit));
        let mut fields = Vec::with_capacity(self.fields.len());
        for (key, pending) in self.fields {
            let value = match pending {
                DraftValue::Value(value) => value,
                DraftValue::Text(text) => MdValue::String(module.intern_symbol(text)),
                DraftValue::List(items) => module.intern_tuple(items).into(),
            };
            let field = key.and_then(|key| spec.field(key)).map(|(field, _)| field);
            let is_implied = |field: &FieldSpec| {
                matches!(field.absent, Absent::Zero | Absent::Number(_) | Absent::Beside(_))
                    && absent_value(field) == Some(value)
                    && !field.is_printed(true, release, |_| 0)
                    && field.printed != Printed::Never
            };
            match (field.map(|field| field.ty), value) {
                _ if field.is_some_and(is_implied) => {}
                (Some(FieldType::Size | FieldType::Bound(_)), MdValue::Null) => {}
                (Some(FieldType::Word(words) | FieldType::Flags(words)), MdValue::Int(number))
                    if let Ok(number) = u32::try_from(number) =>
                {
                    fields.extend(keywords(module, words, number, release).map(|value| MdField { key, value }));
                }
                _ => fields.push(MdField { key, value }),
            }
        }
        fields
    }

    fn build(mut self, module: &mut Module) -> Result<MdId, DebugInfoError> {
        let Self { kind, original, .. } = self;
        if original.is_none() {
            self.imply_fields(module);
        }
        let is_distinct = self.is_distinct || self.has_identity();
        let storage = if is_distinct { MdStorage::Distinct } else { MdStorage::Uniqued };
        let fields = self.spell(module);
        let old = original.map(|node| module.node(node)).map(|node| (node.storage(), Vec::from_iter(node.fields())));
        if let Some(node) = original {
            module.set_node(node, kind, storage, &fields);
        }
        // The verifier needs the node in the module. Nothing refers to a new node that it refuses, so that is never
        // written.
        let node = original.unwrap_or_else(|| match storage {
            MdStorage::Distinct => module.distinct_node(kind, &fields),
            MdStorage::Uniqued => module.intern_node(kind, &fields),
        });
        if let Err(rule) = check(module, node) {
            if let Some((storage, fields)) = old {
                module.set_node(node, kind, storage, &fields);
            }
            return Err(DebugInfoError { kind, rule });
        }
        if kind == MdKind::CompileUnit && original.is_none() {
            attach::list_unit(module, node);
        }
        Ok(node)
    }

    /// Whether the node must be `distinct`: LLVM requires that, or two nodes that are equal now may be edited apart.
    fn has_identity(&self) -> bool {
        let is_new_composite = self.kind == MdKind::CompositeType && self.original.is_none();
        matches!(self.kind, MdKind::CompileUnit | MdKind::AssignId | MdKind::LexicalBlock | MdKind::GlobalVariable)
            || self.is_definition()
            || is_new_composite && self.value(MdKey::Tag) != Some(Tag::ARRAY_TYPE.to_value())
    }

    fn is_definition(&self) -> bool {
        self.value(MdKey::Unit).is_some_and(|unit| unit != MdValue::Null)
    }
}

/// Holds a node to the verifier's rules, and to the releases of its module.
fn check(module: &Module, node: MdId) -> Result<(), String> {
    verify_new_node(module, node).map_err(|rule| rule.to_string())?;
    module.check_node_releases(node).map_err(|error| error.to_string())
}

/// A keyword that is too new is spelled all the same, so that the error names it.
fn keywords(
    module: &mut Module,
    words: Vocabulary,
    number: u32,
    release: LlvmRelease,
) -> impl Iterator<Item = MdValue> {
    let (keywords, rest) = match words.spell(number, release) {
        spelled @ (_, None) => spelled,
        _ => words.spell(number, LlvmRelease::NEWEST),
    };
    let keywords = keywords.into_iter().map(|keyword| MdValue::Keyword(module.intern_symbol(keyword.text)));
    keywords.chain(rest.map(u32::to_value))
}
