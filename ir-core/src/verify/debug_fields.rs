//! The fields of debug-info nodes, against their table.

use hashbrown::HashMap;

use super::Verifier;
use crate::inst::rules::{Checked, require};
use crate::ir::{MdField, MdValue, Module, Node, Symbol};
use crate::spec::debug_info::{Absent, FieldSpec, FieldType, Kinds, MdKey, MdKind, NodeSpec};
use crate::spec::dwarf::Vocabulary;
use crate::spec::release::MayBeNewer;

/// The numbers of the keywords that have been looked up.
#[derive(Default)]
pub(super) struct Keywords(HashMap<(Vocabulary, Symbol), Option<u32>>);

impl Keywords {
    /// The number that a keyword stands for, or that stands in its place.
    #[inline]
    pub fn number(&mut self, module: &Module, vocabulary: Vocabulary, value: MdValue) -> Option<u32> {
        match value {
            MdValue::Keyword(word) => *self
                .0
                .entry((vocabulary, word))
                .or_insert_with(|| vocabulary.find(&module.symbol(word)).map(|keyword| keyword.number)),
            MdValue::Int(number) => number.try_into().ok().filter(|&number| number <= vocabulary.max()),
            _ => None,
        }
    }
}

impl Verifier<'_> {
    /// All but the kinds of the nodes held is checked even where LLVM drops the debug info, since its parser does that.
    pub(super) fn check_fields(&mut self, node: Node<'_>) -> Checked {
        let (kind, spec) = (node.kind(), NodeSpec::of(node.kind()));
        let (mut present, mut previous) = (0, 0);
        for MdField { key, value } in node.fields() {
            // `check_field_form` has reported one with no key.
            let Some(key) = key else { continue };
            let Some((field, bit)) = spec.field(key) else { return fault(format!("a `{kind}` has no field `{key}`")) };
            ensure!(present & bit == 0 || previous == bit && field.ty.is_run(), "`{key}` is given twice");
            (present, previous) = (present | bit, bit);
            // The commonest are spared the jump over all types.
            match (field.ty, value) {
                (FieldType::Unsigned(max), MdValue::Int(number)) if (0..=max.into()).contains(&number) => {}
                (FieldType::Node(kinds), MdValue::Node(held)) if kinds.contains(self.module.node(held).kind()) => {}
                _ => self.check_field(field, value)?,
            }
        }
        let has = |key| spec.field(key).is_some_and(|(_, bit)| present & bit != 0);
        let mut unchecked = spec.constrained;
        while unchecked != 0 {
            let FieldSpec { key, absent, .. } = spec.fields[unchecked.trailing_zeros() as usize];
            unchecked &= unchecked - 1;
            match absent {
                Absent::Required | Absent::NonNull => ensure!(has(key), "it needs the field `{key}`"),
                Absent::Beside(other) => ensure!(!has(key) || has(other), "with `{key}` it needs `{other}`"),
                Absent::Unless(other) => ensure!(has(key) != has(other), "it needs one of `{key}` and `{other}`"),
                Absent::Zero | Absent::Number(_) | Absent::Unset | Absent::NonNullFrom(_) => {}
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn check_field(&mut self, field: &FieldSpec, value: MdValue) -> Checked {
        if self.has_type(field, value) { self.check_held_kinds(field, value) } else { self.wrong_type(field, value) }
    }

    #[inline(always)]
    fn has_type(&mut self, field: &FieldSpec, value: MdValue) -> bool {
        let is_within = |low: i128, high: i128| matches!(value, MdValue::Int(number) if (low..=high).contains(&number));
        let is_metadata = || is_operand(value) && (value != MdValue::Null || field.absent != Absent::NonNull);
        match field.ty {
            FieldType::Unsigned(max) => is_within(0, max.into()),
            FieldType::Signed(bits) => is_within(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            FieldType::AnyInteger => matches!(value, MdValue::Int(_) | MdValue::WideInt(_)),
            FieldType::Bool => matches!(value, MdValue::Bool(_)),
            FieldType::Text => matches!(value, MdValue::String(_)),
            FieldType::Word(Vocabulary::Checksum) if matches!(value, MdValue::Int(_)) => false,
            FieldType::Word(vocabulary) | FieldType::Flags(vocabulary) => {
                self.debug.keywords.number(self.module, vocabulary, value).is_some()
            }
            FieldType::Node(_) | FieldType::List(_) | FieldType::Metadata | FieldType::Operands => is_metadata(),
            FieldType::Size => is_within(0, u64::MAX.into()) || is_metadata(),
            FieldType::Bound(_) => is_within(i64::MIN.into(), i64::MAX.into()) || is_metadata(),
        }
    }

    #[cold]
    fn wrong_type(&self, field: &FieldSpec, value: MdValue) -> Checked {
        let wanted = match field.ty {
            FieldType::Word(_) | FieldType::Flags(_) if let MdValue::Keyword(word) = value => {
                return unknown_keyword(self.module, word, format_args!("`{}`", field.key));
            }
            FieldType::Word(Vocabulary::Checksum) => "a keyword".into(),
            FieldType::Word(words) | FieldType::Flags(words) => format!("a keyword or a number up to {}", words.max()),
            FieldType::Unsigned(max) => format!("a number from 0 to {max}"),
            FieldType::Signed(bits) => format!("a signed number of {bits} bits"),
            FieldType::AnyInteger => "a number".into(),
            FieldType::Bool => "`true` or `false`".into(),
            FieldType::Text => "a string".into(),
            FieldType::Node(_) | FieldType::List(_) => "a node".into(),
            FieldType::Metadata | FieldType::Operands => "metadata".into(),
            FieldType::Size => "an unsigned number of 64 bits, or metadata".into(),
            FieldType::Bound(_) => "a signed number of 64 bits, or metadata".into(),
        };
        fault(format!("`{}` must hold {wanted}", field.key))
    }

    #[inline(always)]
    fn check_held_kinds(&mut self, field: &FieldSpec, value: MdValue) -> Checked {
        let key = field.key;
        let fits = match (field.ty, value) {
            _ if !self.debug.checks_nodes => true,
            (FieldType::Node(kinds) | FieldType::Bound(kinds), MdValue::Node(held)) => {
                kinds.contains(self.module.node(held).kind())
            }
            (FieldType::List(kinds), MdValue::Node(list)) => {
                return self.check_list(key, kinds, self.module.node(list));
            }
            (FieldType::Node(_) | FieldType::List(_), MdValue::String(_) | MdValue::Constant(_)) => false,
            (FieldType::Bound(kinds), MdValue::String(_)) => kinds == Kinds::ALL,
            _ => true,
        };
        ensure!(fits, "`{key}` holds the wrong kind of thing");
        Ok(())
    }

    fn check_list(&mut self, key: MdKey, kinds: Kinds, list: Node<'_>) -> Checked {
        ensure!(list.kind() == MdKind::Tuple, "`{key}` holds the wrong kind of thing");
        // Many nodes may share one long list.
        let is_checked = list.fields().len() > 16 && !self.debug.long_lists.insert((key, list.id()));
        let fits = is_checked || list.children().all(|member| kinds.contains(self.module.node(member).kind()));
        ensure!(fits, "`{key}` lists the wrong kind of node");
        Ok(())
    }
}

#[cold]
fn fault(message: String) -> Checked {
    Err(crate::traits::TypeError::new(message))
}

#[cold]
pub(super) fn unknown_keyword(module: &Module, word: Symbol, place: impl std::fmt::Display) -> Checked {
    let word = module.symbol(word);
    fault(format!("`{}` is no keyword for {place}; {MayBeNewer}", word[..word.len().min(100)].escape_ascii()))
}

#[inline]
fn is_operand(value: MdValue) -> bool {
    matches!(value, MdValue::Null | MdValue::Node(_) | MdValue::String(_) | MdValue::Constant(_))
}

/// Whether the text can show this field in a node of this kind.
#[inline]
pub(crate) fn check_field_form(kind: MdKind, MdField { key, value }: MdField) -> Checked {
    match kind {
        MdKind::Tuple => require(key.is_none() && is_operand(value), "a tuple has no keys, bare numbers or keywords"),
        MdKind::Expression => require(
            key.is_none() && !is_operand(value) && !matches!(value, MdValue::Bool(_)),
            "an expression has only bare numbers and keywords",
        ),
        _ => require(key.is_some(), "each field of a debug-info node needs a key"),
    }
}
