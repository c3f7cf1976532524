//! The fields of debug-info nodes, against their table in `spec::debug_info`.

use hashbrown::HashMap;

use super::Verifier;
use crate::inst::rules::{Checked, require};
use crate::ir::{MdField, MdValue, Module, Node, Symbol};
use crate::spec::debug_info::{Absent, FieldSpec, FieldType, Kinds, MdKey, MdKind, NodeSpec};
use crate::spec::dwarf::Vocabulary;
use crate::spec::release::MayBeNewer;
use crate::traits::TypeError;

/// The number of a keyword, found at compile time.
macro_rules! keyword {
    ($vocabulary:ident, $word:ident) => {
        const { $crate::spec::dwarf::Vocabulary::$vocabulary.number(stringify!($word)) }
    };
}
pub(super) use keyword;

/// What can give a size or a bound at run time.
pub(super) const DYNAMIC: Kinds = Kinds::of(&[MdKind::LocalVariable, MdKind::GlobalVariable, MdKind::Expression]);

/// The subclasses of LLVM's `DINode`.
pub(super) const ENTITIES: Kinds = Kinds::ALL.without(Kinds::MACROS.and(&[
    MdKind::Tuple,
    MdKind::Expression,
    MdKind::Location,
    MdKind::AssignId,
    MdKind::GlobalVariableExpression,
]));

/// A list that is longer is remembered once checked, since many nodes may share it.
const SHORT_LIST: usize = 16;

/// The numbers of the keywords that have been looked up.
#[derive(Default)]
pub(super) struct Keywords(HashMap<(Vocabulary, Symbol), Option<u32>>);

impl Keywords {
    /// The number of a keyword, or the number that is written instead of one.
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

/// A node whose fields have their types, with what that check learned, so that most rules need not search the fields.
pub(super) struct CheckedNode<'m> {
    pub node: Node<'m>,
    pub tag: Option<u32>,
    pub flags: u32,
    pub sp_flags: Option<u32>,
    /// A bit for each field of the kind that is given, and for each that is given as `null`.
    given: u64,
    nulls: u64,
}

impl CheckedNode<'_> {
    /// Whether the field is given, and is not `null`.
    #[inline]
    pub fn has(&self, key: MdKey) -> bool {
        NodeSpec::of(self.node.kind()).field(key).is_some_and(|(_, bit)| self.given & !self.nulls & bit != 0)
    }

    pub fn has_nonzero(&self, key: MdKey) -> bool {
        self.has(key) && self.node.int(key) != Some(0)
    }

    #[inline]
    pub fn has_flags(&self, flags: u32) -> bool {
        self.flags & flags == flags
    }
}

impl<'m> Verifier<'m> {
    /// LLVM's parser checks the types of fields, so those count even where the debug info is dropped. The kinds of the
    /// nodes that the fields hold do not.
    #[inline(always)]
    pub(super) fn check_fields(&mut self, node: Node<'m>) -> Result<CheckedNode<'m>, TypeError> {
        let kind = node.kind();
        let spec = NodeSpec::of(kind);
        let mut checked = CheckedNode { node, tag: None, flags: 0, sp_flags: None, given: 0, nulls: 0 };
        let mut previous = 0;
        for MdField { key, value } in node.fields() {
            // `check_field_form` has reported a field with no key.
            let Some(key) = key else { continue };
            let Some((field, bit)) = spec.field(key) else { return fault(format!("a `{kind}` has no field `{key}`")) };
            ensure!(checked.given & bit == 0 || previous == bit && field.ty.is_run(), "`{key}` is given twice");
            checked.given |= bit;
            previous = bit;
            // The commonest fields are spared the jump over all types.
            match (field.ty, value) {
                (FieldType::Unsigned(max), MdValue::Int(number)) if (0..=max.into()).contains(&number) => {}
                (FieldType::Node(kinds), MdValue::Node(held)) if kinds.contains(self.module.node(held).kind()) => {}
                _ => self.check_field(&mut checked, (field, bit), value)?,
            }
        }
        let has = |key| spec.field(key).is_some_and(|(_, bit)| checked.given & bit != 0);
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
        Ok(checked)
    }

    #[inline(never)]
    fn check_field(&mut self, owner: &mut CheckedNode<'m>, (field, bit): (&FieldSpec, u64), value: MdValue) -> Checked {
        use FieldType::*;
        match (field.ty, value) {
            (Word(Vocabulary::Checksum), MdValue::Int(_)) => return self.wrong_type(field, value),
            (Word(vocabulary) | Flags(vocabulary), _) => {
                let Some(number) = self.debug.keywords.number(self.module, vocabulary, value) else {
                    return self.wrong_type(field, value);
                };
                match vocabulary {
                    Vocabulary::Tag => owner.tag = Some(number),
                    Vocabulary::Flag => owner.flags |= number,
                    Vocabulary::SubprogramFlag => *owner.sp_flags.get_or_insert(0) |= number,
                    _ => {}
                }
            }
            _ if !has_type(field, value) => return self.wrong_type(field, value),
            (_, MdValue::Null) => owner.nulls |= bit,
            (Text, _) => {}
            _ if is_operand(value) && self.debug.checks_nodes => {
                return self.check_held(field.key, held_type(owner.node.kind(), field), value);
            }
            _ => {}
        }
        Ok(())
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

    /// Checks the node, string or constant in a field against a type.
    pub(super) fn check_held(&mut self, key: MdKey, ty: FieldType, value: MdValue) -> Checked {
        let fits = match (ty, value) {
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
        ensure!(fits, "`{key}` holds the wrong kind of metadata");
        Ok(())
    }

    pub(super) fn check_list(&mut self, key: MdKey, kinds: Kinds, list: Node<'_>) -> Checked {
        ensure!(list.kind() == MdKind::Tuple, "`{key}` holds the wrong kind of metadata");
        if list.fields().len() > SHORT_LIST && !self.debug.long_lists.insert((key, list.id())) {
            return Ok(());
        }
        let module = self.module;
        let fits = list.fields().all(|member| match member.value {
            MdValue::Node(member) => {
                let member = module.node(member);
                kinds.contains(member.kind())
                    && match key {
                        MdKey::Enums => self.is_enum(member),
                        MdKey::RetainedTypes => !is_definition(member),
                        _ => true,
                    }
            }
            // In a signature, `null` is `void`.
            MdValue::Null => key == MdKey::Types,
            _ => kinds == Kinds::ALL,
        });
        ensure!(fits, "`{key}` lists the wrong kind of node");
        Ok(())
    }

    /// The number of the keyword in a field.
    pub(super) fn keyword_in(&mut self, node: Node<'_>, key: MdKey, vocabulary: Vocabulary) -> Option<u32> {
        self.debug.keywords.number(self.module, vocabulary, node.get(key)?)
    }

    pub(super) fn is_enum(&mut self, ty: Node<'_>) -> bool {
        ty.kind() == MdKind::CompositeType
            && self.keyword_in(ty, MdKey::Tag, Vocabulary::Tag) == Some(keyword!(Tag, DW_TAG_enumeration_type))
    }
}

/// Whether a node is the definition of a subprogram. The subprogram's own rules tie that to having a `unit`.
pub(super) fn is_definition(node: Node<'_>) -> bool {
    node.kind() == MdKind::Subprogram && node.child(MdKey::Unit).is_some()
}

/// What LLVM's verifier lets a field hold. For most fields that is their type in the table.
#[inline]
fn held_type(kind: MdKind, field: &FieldSpec) -> FieldType {
    use FieldType::{Bound, List, Node};
    use MdKind::*;
    match (kind, field.key) {
        (BasicType | FixedPointType | SubrangeType, MdKey::Size) => Bound(const { Kinds::of(&[]) }),
        (DerivedType | CompositeType, MdKey::Size) | (SubrangeType, MdKey::Stride | MdKey::Bias) => Bound(DYNAMIC),
        (SubrangeType, MdKey::LowerBound | MdKey::UpperBound) => Bound(const { DYNAMIC.and(&[DerivedType]) }),
        (GenericSubrange, _) => Node(DYNAMIC),
        (CompositeType, MdKey::Discriminator) | (GlobalVariable, MdKey::Declaration) => {
            Node(const { Kinds::of(&[DerivedType]) })
        }
        (GlobalVariable, MdKey::Scope) => Node(Kinds::SCOPES),
        (CommonBlock, MdKey::Declaration) => Node(const { Kinds::of(&[GlobalVariable]) }),
        (ImportedEntity, MdKey::Entity) => Node(ENTITIES),
        (MacroFile, MdKey::Nodes) => List(Kinds::MACROS),
        (ImportedEntity, MdKey::Elements) | (GlobalVariable, MdKey::TemplateParams) => FieldType::Metadata,
        _ => field.ty,
    }
}

/// For a field that holds no keyword.
#[inline(always)]
fn has_type(field: &FieldSpec, value: MdValue) -> bool {
    let is_within = |low: i128, high: i128| matches!(value, MdValue::Int(number) if (low..=high).contains(&number));
    let is_metadata = || is_operand(value) && (value != MdValue::Null || field.absent != Absent::NonNull);
    match field.ty {
        FieldType::Unsigned(max) => is_within(0, max.into()),
        FieldType::Signed(bits) => is_within(-1 << (bits - 1), (1 << (bits - 1)) - 1),
        FieldType::AnyInteger => matches!(value, MdValue::Int(_) | MdValue::WideInt(_)),
        FieldType::Bool => matches!(value, MdValue::Bool(_)),
        FieldType::Text => matches!(value, MdValue::String(_)),
        FieldType::Word(_) | FieldType::Flags(_) => false,
        FieldType::Node(_) | FieldType::List(_) | FieldType::Metadata | FieldType::Operands => is_metadata(),
        FieldType::Size => is_within(0, u64::MAX.into()) || is_metadata(),
        FieldType::Bound(_) => is_within(i64::MIN.into(), i64::MAX.into()) || is_metadata(),
    }
}

#[cold]
fn fault<T>(message: String) -> Result<T, TypeError> {
    Err(TypeError::new(message))
}

#[cold]
pub(super) fn unknown_keyword(module: &Module, word: Symbol, context: impl std::fmt::Display) -> Checked {
    let word = module.symbol(word);
    fault(format!("`{}` is no keyword for {context}; {MayBeNewer}", word[..word.len().min(100)].escape_ascii()))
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
