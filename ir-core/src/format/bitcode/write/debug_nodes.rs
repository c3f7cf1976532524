//! The records of metadata nodes. A debug node follows its layout in `spec::debug_info`, with defaults for absent
//! fields.

use hashbrown::HashMap;
use num_bigint::BigInt;

use super::Writer;
use super::metadata::Leaf;
use crate::format::bitcode::codes::metadata as code;
use crate::format::bitcode::error::{Written, unrepresentable};
use crate::format::bitcode::wide;
use crate::ir::{Integer, Location, MdField, MdKey, MdKind, MdValue, Node, Symbol};
use crate::spec::debug_info::{Absent, FieldSpec, FieldType, NodeSpec, Printed};
use crate::spec::dwarf::Vocabulary;

/// The fields of a uniqued location, which fit a `LOCATION` record and need no metadata record. A faster `as_location`.
pub fn plain_location(node: Node<'_>) -> Option<Location> {
    let mut location = Location::new(0, 0, node.id());
    let mut has_scope = false;
    if node.kind() != MdKind::Location || node.is_distinct() {
        return None;
    }
    for field in node.fields() {
        match (field.key?, field.value) {
            (MdKey::Line, MdValue::Int(line)) => location.line = line.try_into().ok()?,
            (MdKey::Column, MdValue::Int(column)) => location.column = column.try_into().ok()?,
            (MdKey::Scope, MdValue::Node(scope)) => (location.scope, has_scope) = (scope, true),
            (MdKey::InlinedAt, MdValue::Node(call)) => location.inlined_at = Some(call),
            (MdKey::IsImplicitCode, MdValue::Bool(truth)) => location.is_implicit_code = truth,
            (MdKey::AtomGroup, MdValue::Int(group)) => location.atom_group = group.try_into().ok()?,
            (MdKey::AtomRank, MdValue::Int(rank)) => location.atom_rank = rank.try_into().ok()?,
            _ => return None,
        }
    }
    has_scope.then_some(location)
}

/// Whether a size or an offset of the node is metadata. The record then stores all of them as metadata.
fn has_metadata_size(node: Node<'_>) -> bool {
    let is_size = |key| NodeSpec::of(node.kind()).field(key).is_some_and(|(spec, _)| spec.ty == FieldType::Size);
    node.fields().any(|field| !matches!(field.value, MdValue::Int(_) | MdValue::Null) && field.key.is_some_and(is_size))
}

/// The metadata to write for an integer field that the record stores as a metadata ID.
#[inline]
pub fn synthesized_leaf(node: Node<'_>, field: &FieldSpec, number: i128) -> Option<Leaf> {
    match field.ty {
        FieldType::Bound(_) if node.kind() == MdKind::GenericSubrange => Some(Leaf::Expression(number as i64)),
        FieldType::Bound(_) => Some(Leaf::Int(number as i64)),
        FieldType::Size if has_metadata_size(node) => Some(Leaf::Int(number as i64)),
        _ => None,
    }
}

pub struct NodeWriter<'w> {
    writer: &'w Writer<'w>,
    /// For each kind, the operands of a node with no fields.
    defaults: Vec<Vec<u64>>,
    keywords: HashMap<(Vocabulary, Symbol), Option<u32>>,
    operands: Vec<u64>,
}

fn default_operands(spec: &NodeSpec) -> Vec<u64> {
    let mut operands = vec![0; spec.record.lengths.last().map_or(0, |&longest| longest)];
    operands.iter_mut().take(1).for_each(|header| *header = spec.record.version);
    for field in spec.fields.iter().filter(|field| field.ty != FieldType::Operands) {
        let operand = &mut operands[field.slot.index()];
        *operand |= field.slot.unset();
        if let Absent::Number(default) = field.absent {
            *operand = field.slot.with(*operand, default.into()).expect("a default fits its slot");
        }
    }
    operands
}

impl<'w> NodeWriter<'w> {
    pub(super) fn new(writer: &'w Writer<'w>) -> Self {
        let defaults = MdKind::ALL.iter().map(|&kind| default_operands(NodeSpec::of(kind))).collect();
        Self { writer, defaults, keywords: HashMap::new(), operands: Vec::new() }
    }

    /// The code and the operands of a node's record.
    pub fn record(&mut self, node: Node<'_>) -> Written<(u32, &[u64])> {
        let (kind, spec) = (node.kind(), NodeSpec::of(node.kind()));
        self.operands.clone_from(&self.defaults[kind as usize]);
        self.operands.iter_mut().take(1).for_each(|header| *header |= u64::from(node.is_distinct()));
        for field in node.fields().filter(|_| spec.fields.is_empty()) {
            let operand = match (kind, field.value) {
                (MdKind::Tuple, value) => self.reference(value),
                (MdKind::Expression, value) => {
                    self.word(Vocabulary::Operation, value).or_else(|| self.word(Vocabulary::Encoding, value))
                }
                _ => None,
            };
            self.operands.push(operand.map_or_else(|| bad_field(kind, field), Ok)?);
        }
        if !spec.fields.is_empty() {
            self.keyed_fields(node, spec)?;
        }
        let is_distinct_tuple = kind == MdKind::Tuple && node.is_distinct();
        Ok((if is_distinct_tuple { code::DISTINCT_TUPLE } else { spec.record.code }, &self.operands))
    }

    fn keyed_fields(&mut self, node: Node<'_>, spec: &NodeSpec) -> Written {
        let (kind, mut seen) = (node.kind(), 0);
        for field in node.fields() {
            let Some((field_spec, bit)) = field.key.and_then(|key| spec.field(key)) else {
                return bad_field(kind, field);
            };
            self.field(node, field_spec, field.value, seen & bit != 0).map_or_else(|| bad_field(kind, field), Ok)?;
            seen |= bit;
        }
        let defaults = &self.defaults[kind as usize];
        let needed = (0..self.operands.len()).rfind(|&index| defaults.get(index) != Some(&self.operands[index]));
        let mut len = needed.map_or(0, |last| last + 1);
        // From LLVM 19 on, the annotations of a derived type count only if another operand follows them.
        let annotations = spec.field(MdKey::Annotations).filter(|_| kind == MdKind::DerivedType);
        let ends_with_annotations = annotations.is_some_and(|(field, _)| needed == Some(field.slot.index()));
        len += usize::from(ends_with_annotations && self.writer.releases.newest.number() >= 19);
        self.operands.truncate(spec.record.lengths.iter().copied().find(|&known| known >= len).unwrap_or(usize::MAX));
        self.wide_fields(node, spec)
    }

    /// Encodes a field into its operand, or ORs it in if `is_repeated`. `None` if the value does not fit the field's
    /// type.
    #[inline(always)]
    fn field(&mut self, node: Node<'_>, spec: &FieldSpec, value: MdValue, is_repeated: bool) -> Option<()> {
        let index = spec.slot.index();
        let number = match (spec.ty, value) {
            // The legacy fields of a subprogram are bits of `spFlags`, and count only where that field is absent.
            _ if spec.printed == Printed::Never && node.get(MdKey::SpFlags).is_some() => return Some(()),
            (FieldType::AnyInteger, _) => return Some(()),
            (FieldType::Operands, _) => return self.reference(value).map(|operand| self.operands.push(operand)),
            (FieldType::Unsigned(_), MdValue::Int(number)) => number.try_into().ok()?,
            (FieldType::Signed(_), MdValue::Int(number)) => i64::try_from(number).ok()?.cast_unsigned(),
            (FieldType::Bool, MdValue::Bool(truth)) => truth.into(),
            (FieldType::Word(words), _) => self.word(words, value)?,
            (FieldType::Flags(words), _) => {
                self.word(words, value)? | if is_repeated { self.operands[index] } else { 0 }
            }
            (FieldType::Text, MdValue::String(Symbol::EMPTY)) if spec.absent != Absent::Unset => 0,
            (FieldType::Size | FieldType::Bound(_), MdValue::Int(number)) => match synthesized_leaf(node, spec, number)
            {
                Some(leaf) => self.writer.numbers.metadata.leaf(leaf) + 1,
                None => number.try_into().ok()?,
            },
            (FieldType::Size, _) => {
                self.operands[0] |=
                    if value == MdValue::Null { 0 } else { NodeSpec::of(node.kind()).record.sizes_are_metadata() };
                self.reference(value)?
            }
            (
                FieldType::Text | FieldType::Node(_) | FieldType::List(_) | FieldType::Metadata | FieldType::Bound(_),
                _,
            ) => self.reference(value)?,
            (FieldType::Unsigned(_) | FieldType::Signed(_) | FieldType::Bool, _) => return None,
        };
        self.operands[index] = spec.slot.with(self.operands[index], number)?;
        Some(())
    }

    /// A metadata ID plus one, or 0 for `null`.
    #[inline(always)]
    fn reference(&self, value: MdValue) -> Option<u64> {
        let numbers = &self.writer.numbers.metadata;
        match value {
            MdValue::Null => Some(0),
            MdValue::Node(node) => Some(numbers.node(node) + 1),
            MdValue::String(text) => Some(numbers.string(text) + 1),
            MdValue::Constant(value) => Some(numbers.leaf(Leaf::Constant(value)) + 1),
            MdValue::Int(_) | MdValue::WideInt(_) | MdValue::Bool(_) | MdValue::Keyword(_) => None,
        }
    }

    #[inline]
    fn word(&mut self, vocabulary: Vocabulary, value: MdValue) -> Option<u64> {
        match value {
            MdValue::Int(number) => number.try_into().ok(),
            MdValue::Keyword(word) => {
                let find = || vocabulary.find(&self.writer.module.symbol(word)).map(|keyword| keyword.number);
                self.keywords.entry((vocabulary, word)).or_insert_with(find).map(u64::from)
            }
            _ => None,
        }
    }

    /// Splices in the words of the arbitrary-width integers, from the last field on so that no index shifts.
    fn wide_fields(&mut self, node: Node<'_>, spec: &NodeSpec) -> Written {
        if !matches!(node.kind(), MdKind::Enumerator | MdKind::FixedPointType) {
            return Ok(());
        }
        for field in spec.fields.iter().rev().filter(|field| field.ty == FieldType::AnyInteger) {
            let value = node.get(field.key).unwrap_or(MdValue::Int(0));
            let number = match value {
                MdValue::Int(number) => Some(BigInt::from(number)),
                MdValue::WideInt(digits) => BigInt::parse_bytes(&self.writer.module.symbol(digits), 10),
                _ => None,
            };
            let Some(bytes) = number.map(|number| number.to_signed_bytes_le()) else {
                return bad_field(node.kind(), MdField::keyed(field.key, value));
            };
            // An unsigned number needs no byte for its sign.
            let is_unsigned = node.get(MdKey::IsUnsigned) == Some(MdValue::Bool(true));
            let len = bytes.len() - usize::from(is_unsigned && bytes.len() > 1 && bytes.ends_with(&[0]));
            let bits = 8 * len.next_multiple_of(8) as u32;
            let index = field.slot.index();
            let mut words = Vec::new();
            let count = wide::encode(&Integer::from_signed_bytes_le(bits, &bytes), &mut words);
            if node.kind() == MdKind::Enumerator {
                self.operands[index] = bits.into();
                self.operands.extend(words);
            } else {
                self.operands.splice(index..=index, [count << 32 | u64::from(bits)].into_iter().chain(words));
            }
        }
        Ok(())
    }
}

#[cold]
fn bad_field<T>(kind: MdKind, field: MdField) -> Written<T> {
    let name = field.key.map_or("an operand".to_owned(), |key| format!("a field `{key}`"));
    unrepresentable(format_args!("a `{kind}` has {name} of the wrong form"))
}
