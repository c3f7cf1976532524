//! Attributes of functions, calls, parameters and results, interned per module as sets and lists.

mod argument;
mod denormal;
mod unpacked;

pub use argument::*;
pub use denormal::*;
pub(crate) use unpacked::UnpackedAttrs;

use crate::ir::{Align, Module, Name, Symbol, TypeId, Value};
pub use crate::spec::attributes::AttrKind;
use crate::spec::attributes::{Abi, KeywordInfo, Owner, Rules, StringAttr};
use crate::traits::{Field, IntoField};

keyword_field!(AttrKind);

id_type! {
    /// The attributes of one function, result or parameter.
    pub struct AttrSetId;
    /// All the attributes of a function or a call: a set for each [`AttrSlot`].
    pub struct AttrListId;
}

impl AttrSetId {
    /// No attributes.
    pub const EMPTY: Self = Self::new(0);
}

impl AttrListId {
    /// No attributes anywhere.
    pub const EMPTY: Self = Self::new(0);
}

impl Default for AttrListId {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// What a set of attributes applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttrSlot {
    /// The function or the call as a whole; also a global variable.
    Function,
    /// Its result.
    Return,
    /// The parameter or argument at this position.
    Param(usize),
}

impl AttrSlot {
    #[inline]
    pub(crate) fn position(self) -> usize {
        match self {
            Self::Function => 0,
            Self::Return => 1,
            Self::Param(index) => index + 2,
        }
    }

    pub(crate) fn at(position: usize) -> Self {
        match position {
            0 => Self::Function,
            1 => Self::Return,
            _ => Self::Param(position - 2),
        }
    }
}

/// One attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub enum Attribute {
    /// A keyword alone, such as `nounwind`.
    Flag(AttrKind),
    /// A keyword with a number, such as `align 8` or `dereferenceable(4)`.
    Int(AttrKind, u64),
    /// A keyword with a type, such as `byval(T)`.
    Type(AttrKind, TypeId),
    /// `"key"` or `"key"="value"`. A value that is left out is the empty string.
    String(Symbol, Symbol),
    /// `allockind("...")`
    AllocKind(AllocKind),
    /// `allocsize(size)` or `allocsize(size, count)`, by parameter position.
    AllocSize(u32, Option<u32>),
    /// `captures(...)`
    Captures(CaptureInfo),
    /// `initializes((start, end), ...)`
    Initializes(Box<[ByteRange]>),
    /// `memory(...)`
    Memory(MemoryEffects),
    /// `nofpclass(...)`
    NoFpClass(FpClasses),
    /// `range(T lower, upper)`, with two integer constants.
    Range(Value, Value),
    /// `uwtable` or `uwtable(sync)`
    UwTable(UwTableKind),
    /// `vscale_range(min, max)`; a maximum of 0 is none.
    VScaleRange(u32, u32),
    /// `denormal_fpenv(...)`. [`AttrSet::denormal_mode`] reads it and the strings of earlier releases alike.
    DenormalFpEnv(DenormalFpEnv),
}

impl Attribute {
    /// Its keyword; `None` for a string attribute.
    #[inline]
    pub fn kind(&self) -> Option<AttrKind> {
        Some(match self {
            Self::Flag(kind) | Self::Int(kind, _) | Self::Type(kind, _) => *kind,
            Self::String(..) => return None,
            Self::AllocKind(_) => AttrKind::AllocKind,
            Self::AllocSize(..) => AttrKind::AllocSize,
            Self::Captures(_) => AttrKind::Captures,
            Self::Initializes(_) => AttrKind::Initializes,
            Self::Memory(_) => AttrKind::Memory,
            Self::NoFpClass(_) => AttrKind::NoFpClass,
            Self::Range(..) => AttrKind::Range,
            Self::UwTable(_) => AttrKind::UwTable,
            Self::VScaleRange(..) => AttrKind::VScaleRange,
            Self::DenormalFpEnv(_) => AttrKind::DenormalFpEnv,
        })
    }

    /// What the transforms do with it; `None` for a string that has no row.
    #[inline]
    pub(crate) fn rules(&self, module: &Module) -> Option<Rules> {
        match *self {
            // A snapshot that is being loaded may name a string that it lacks.
            Self::String(key, _) if key.index() >= module.symbols.len() => None,
            Self::String(key, _) => Some(StringAttr::find(&module.symbol(key))?.info().rules),
            _ => Some(KeywordInfo::of(self.kind()?).rules),
        }
    }

    fn has_key_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::String(key, _), Self::String(other, _)) => key == other,
            _ => self.kind() == other.kind(),
        }
    }
}

impl From<AttrKind> for Attribute {
    fn from(kind: AttrKind) -> Self {
        Self::Flag(kind)
    }
}

/// What tells the attributes of one set apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttrKey<'k> {
    /// A keyword.
    Keyword(AttrKind),
    /// The key of a string attribute.
    String(&'k [u8]),
}

impl From<AttrKind> for AttrKey<'_> {
    fn from(kind: AttrKind) -> Self {
        Self::Keyword(kind)
    }
}

impl<'k, K: AsRef<[u8]> + ?Sized> From<&'k K> for AttrKey<'k> {
    fn from(key: &'k K) -> Self {
        Self::String(key.as_ref())
    }
}

/// An index of a set that is too long to search. Any number of functions may share such a set.
#[derive(Clone)]
pub(crate) struct LongSet {
    /// The attributes that have a row in the tables.
    known: Vec<Attribute>,
    strings: hashbrown::HashMap<Symbol, Symbol>,
}

impl LongSet {
    const MIN_LEN: usize = 48;

    fn of(module: &Module, attributes: &[Attribute]) -> Self {
        let mut strings = hashbrown::HashMap::new();
        for attribute in attributes {
            if let Attribute::String(key, value) = *attribute {
                strings.entry(key).or_insert(value);
            }
        }
        let known = attributes.iter().filter(|attribute| attribute.rules(module).is_some());
        Self { known: known.cloned().collect(), strings }
    }
}

/// A set of attributes, with the questions that passes ask of one.
#[derive(Clone, Copy)]
pub struct AttrSet<'m> {
    module: &'m Module,
    id: AttrSetId,
}

impl std::fmt::Debug for AttrSet<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.as_slice()).finish()
    }
}

impl<'m> AttrSet<'m> {
    /// Its id.
    #[inline]
    pub fn id(self) -> AttrSetId {
        self.id
    }

    /// The attributes, in the order of the text.
    #[inline]
    pub fn as_slice(self) -> &'m [Attribute] {
        self.module.attr_sets.get(self.id.index())
    }

    #[inline]
    fn index(self) -> Option<&'m LongSet> {
        (self.as_slice().len() >= LongSet::MIN_LEN).then(|| &self.module.long_attr_sets[&self.id])
    }

    /// Its attributes that have a row in the [tables](crate::spec::attributes), and perhaps a few that have none. It is
    /// short however many string attributes the set has.
    #[inline]
    pub fn known(self) -> &'m [Attribute] {
        self.index().map_or(self.as_slice(), |index| &index.known)
    }

    /// The attribute with this keyword.
    #[inline]
    pub fn get(self, kind: AttrKind) -> Option<&'m Attribute> {
        if self.has(kind) { self.known().iter().find(|attribute| attribute.kind() == Some(kind)) } else { None }
    }

    /// Whether it has the attribute with this keyword.
    #[inline]
    pub fn has(self, kind: AttrKind) -> bool {
        self.kind_bits() >> kind as u32 & 1 == 1
    }

    /// A bit for each `AttrKind` that it has.
    #[inline]
    pub(crate) fn kind_bits(self) -> u128 {
        self.module.attr_set_kinds[self.id.index()]
    }

    /// The number of an attribute such as `dereferenceable`.
    pub fn int(self, kind: AttrKind) -> Option<u64> {
        if let Attribute::Int(_, number) = self.get(kind)? { Some(*number) } else { None }
    }

    /// The type of an attribute such as `byval`.
    pub fn ty(self, kind: AttrKind) -> Option<TypeId> {
        if let Attribute::Type(_, ty) = self.get(kind)? { Some(*ty) } else { None }
    }

    /// The `align` attribute.
    pub fn align(self) -> Option<Align> {
        Align::new(self.int(AttrKind::Align)?)
    }

    /// The attributes of a parameter or a result that change how it is passed.
    pub(crate) fn abi_attributes(self) -> impl Iterator<Item = (&'m Attribute, Abi)> {
        self.as_slice().iter().filter_map(move |attribute| match KeywordInfo::of(attribute.kind()?).abi {
            Abi::No => None,
            Abi::OfPointee if !self.has(AttrKind::ByVal) && !self.has(AttrKind::ByRef) => None,
            abi => Some((attribute, abi)),
        })
    }

    /// The attributes that decide where an argument is, in a fixed order. A `musttail` call and its caller must agree
    /// on them.
    pub fn placement_attributes(self) -> Vec<&'m Attribute> {
        let mut attributes: Vec<_> =
            self.abi_attributes().filter(|&(_, abi)| abi != Abi::Register).map(|(attribute, _)| attribute).collect();
        attributes.sort_by_key(|attribute| attribute.kind());
        attributes
    }

    /// The value of a string attribute.
    pub fn string(self, key: impl AsRef<[u8]>) -> Option<Name<'m>> {
        let key = self.module.find_symbol(key)?;
        if let Some(index) = self.index() {
            return Some(self.module.symbol(*index.strings.get(&key)?));
        }
        self.as_slice().iter().find_map(|attribute| match *attribute {
            Attribute::String(found, value) if found == key => Some(self.module.symbol(value)),
            _ => None,
        })
    }

    /// What a function with these attributes may do to memory, by `memory(...)` or the keywords before it.
    pub fn memory(self) -> MemoryEffects {
        let narrow = |effects: MemoryEffects, attribute: &Attribute| {
            let only = |locations: &[MemoryLocation]| {
                locations.iter().fold(MemoryEffects::NONE, |all, &location| all.with(location, Access::ReadWrite))
            };
            effects.intersection(match attribute {
                Attribute::Memory(stated) => *stated,
                Attribute::Flag(AttrKind::ReadNone) => MemoryEffects::NONE,
                Attribute::Flag(AttrKind::ReadOnly) => MemoryEffects::everywhere(Access::Read),
                Attribute::Flag(AttrKind::WriteOnly) => MemoryEffects::everywhere(Access::Write),
                Attribute::Flag(AttrKind::ArgMemOnly) => only(&[MemoryLocation::Arg]),
                Attribute::Flag(AttrKind::InaccessibleMemOnly) => only(&[MemoryLocation::Inaccessible]),
                Attribute::Flag(AttrKind::InaccessibleMemOrArgMemOnly) => {
                    only(&[MemoryLocation::Arg, MemoryLocation::Inaccessible])
                }
                _ => return effects,
            })
        };
        self.known().iter().fold(MemoryEffects::ANY, narrow)
    }
}

impl Module {
    /// The set behind an id.
    #[inline]
    pub fn attr_set(&self, id: AttrSetId) -> AttrSet<'_> {
        AttrSet { module: self, id }
    }

    /// One set of a list.
    #[inline]
    pub fn attrs(&self, list: AttrListId, slot: AttrSlot) -> AttrSet<'_> {
        self.attr_set(self.attr_lists.get(list.index()).get(slot.position()).copied().unwrap_or(AttrSetId::EMPTY))
    }

    /// The sets of a list that are not empty.
    pub fn attr_slots(&self, list: AttrListId) -> impl Iterator<Item = (AttrSlot, AttrSetId)> + '_ {
        let sets = self.attr_lists.get(list.index()).iter().enumerate();
        sets.filter(|(_, set)| **set != AttrSetId::EMPTY).map(|(position, set)| (AttrSlot::at(position), *set))
    }

    /// What the [tables](crate::spec::attributes) say that transforms do with an attribute.
    #[inline]
    pub fn attr_rules(&self, attribute: &Attribute) -> Rules {
        attribute.rules(self).unwrap_or(Rules::UNKNOWN)
    }

    /// False if no attribute of this kind is anywhere in the module, so that a search for one can be skipped.
    #[inline]
    pub fn may_have_attr(&self, kind: AttrKind) -> bool {
        self.attr_kinds >> kind as u32 & 1 == 1
    }

    /// Like [`may_have_attr`](Self::may_have_attr), for all attributes whose [`Owner`] is not [`Owner::All`].
    #[inline]
    pub fn may_have_owned_attr(&self) -> bool {
        self.has_owned_attrs
    }

    /// A list without those of the [known](AttrSet::known) attributes in a slot that `is_removed` picks.
    #[must_use]
    pub fn without_attrs_if(
        &mut self,
        list: AttrListId,
        slot: AttrSlot,
        is_removed: impl Fn(&Self, &Attribute) -> bool,
    ) -> AttrListId {
        let known = self.attrs(list, slot).known().iter();
        let removed: Vec<_> = known.filter(|attribute| is_removed(self, attribute)).cloned().collect();
        if removed.is_empty() {
            return list;
        }
        self.with_edited_attrs(list, slot, |set| set.retain(|old| !removed.contains(old)))
    }

    /// The id of a set with these attributes.
    #[inline]
    pub fn intern_attr_set(&mut self, attributes: &[Attribute]) -> AttrSetId {
        const { assert!(AttrKind::ALL.len() <= u128::BITS as usize) };
        let index = self.attr_sets.intern(attributes);
        if index == self.attr_set_kinds.len() {
            let kinds = attributes.iter().filter_map(Attribute::kind).fold(0, |all, kind| all | 1 << kind as u32);
            self.attr_set_kinds.push(kinds);
            self.attr_kinds |= kinds;
            self.has_owned_attrs |=
                attributes.iter().filter_map(|attribute| attribute.rules(self)).any(|rules| rules.owner != Owner::All);
            if attributes.len() >= LongSet::MIN_LEN {
                self.long_attr_sets.insert(AttrSetId::new(index), LongSet::of(self, attributes));
            }
        }
        AttrSetId::new(index)
    }

    /// The id of a list with these sets. A later set for a slot replaces an earlier one.
    pub fn intern_attr_list(&mut self, slots: impl IntoIterator<Item = (AttrSlot, AttrSetId)>) -> AttrListId {
        let mut sets = smallvec::SmallVec::<[AttrSetId; 12]>::new();
        for (slot, set) in slots {
            sets.resize(sets.len().max(slot.position() + 1), AttrSetId::EMPTY);
            sets[slot.position()] = set;
        }
        self.intern_attr_sets(&sets)
    }

    /// The id of a list with these sets, each at its [`AttrSlot::position`].
    #[inline]
    pub(crate) fn intern_attr_sets(&mut self, sets: &[AttrSetId]) -> AttrListId {
        // Without trailing empty sets, equal lists have equal ids.
        let len = sets.iter().rposition(|&set| set != AttrSetId::EMPTY).map_or(0, |last| last + 1);
        AttrListId::new(self.attr_lists.intern(&sets[..len]))
    }

    /// `list`, with the set of one slot changed by `change`.
    #[must_use]
    pub fn with_edited_attrs(
        &mut self,
        list: AttrListId,
        slot: AttrSlot,
        change: impl FnOnce(&mut Vec<Attribute>),
    ) -> AttrListId {
        let mut attributes = self.attrs(list, slot).as_slice().to_vec();
        change(&mut attributes);
        let changed = (slot, self.intern_attr_set(&attributes));
        let slots: Vec<_> = self.attr_slots(list).chain([changed]).collect();
        self.intern_attr_list(slots)
    }

    /// `list`, with an attribute added in the place of any that has its keyword or key.
    #[must_use]
    pub fn with_attr(&mut self, list: AttrListId, slot: AttrSlot, attribute: impl IntoField<Attribute>) -> AttrListId {
        let attribute = attribute.into_field(self);
        self.with_edited_attrs(list, slot, |set| match set.iter_mut().find(|old| old.has_key_of(&attribute)) {
            Some(old) => *old = attribute,
            None => set.push(attribute),
        })
    }

    /// `list`, without the attribute that has this keyword or key.
    #[must_use]
    pub fn without_attr<'k>(&mut self, list: AttrListId, slot: AttrSlot, key: impl Into<AttrKey<'k>>) -> AttrListId {
        let set = self.attrs(list, slot);
        let found = match key.into() {
            AttrKey::Keyword(kind) => set.get(kind).cloned(),
            AttrKey::String(key) => {
                set.string(key).and_then(|_| self.find_symbol(key)).map(|key| Attribute::String(key, key))
            }
        };
        let Some(found) = found else { return list };
        self.with_edited_attrs(list, slot, |set| set.retain(|old| !old.has_key_of(&found)))
    }

    /// `"key"="value"`, for a list of attributes. Methods that add one take `(key, value)` too.
    pub fn string_attr(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) -> Attribute {
        Attribute::String(self.intern_symbol(key), self.intern_symbol(value))
    }
}
