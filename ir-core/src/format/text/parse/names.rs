//! The module-level symbol tables, and the lexing of `%name`, `@name` and their numbered forms.

use hashbrown::HashMap;

use super::{Parsed, Parser};
use crate::format::text::spelling::ByteClass;
use crate::ir::{GlobalId, MdId, Symbol, Type, TypeId};
use crate::storage::column::Column;

/// What follows a `%` or an `@`: a name, or a slot number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Named(Symbol),
    Numbered(u32),
}

impl Key {
    #[inline]
    pub fn name(self) -> Option<Symbol> {
        if let Self::Named(name) = self { Some(name) } else { None }
    }
}

/// A map indexed directly by symbol or by slot number. Only numbers that are huge for the size of the file are hashed.
#[derive(Clone)]
pub(super) struct KeyTable<T> {
    named: Column<T>,
    numbered: Column<T>,
    dense_numbers: u32,
    sparse: HashMap<u32, T>,
}

impl<T: Copy> KeyTable<T> {
    pub fn new(text_len: usize) -> Self {
        let dense_numbers = (text_len / 16) as u32;
        Self { named: Column::default(), numbered: Column::default(), dense_numbers, sparse: HashMap::new() }
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<T> {
        match key {
            Key::Named(name) => self.named.get(name.index()),
            Key::Numbered(number) if number < self.dense_numbers => self.numbered.get(number as usize),
            Key::Numbered(number) => self.get_sparse(number),
        }
    }

    pub fn numbered(&self) -> impl Iterator<Item = (u32, T)> {
        let dense = self.numbered.iter().map(|(number, item)| (number as u32, item));
        dense.chain(self.sparse.iter().map(|(&number, &item)| (number, item)))
    }

    #[cold]
    fn get_sparse(&self, number: u32) -> Option<T> {
        self.sparse.get(&number).copied()
    }

    #[inline]
    pub fn set(&mut self, key: Key, item: T) {
        match key {
            Key::Named(name) => self.named.set(name.index(), Some(item)),
            Key::Numbered(number) if number < self.dense_numbers => self.numbered.set(number as usize, Some(item)),
            Key::Numbered(number) => _ = self.sparse.insert(number, item),
        }
    }
}

/// A module-level entity that was named before its definition.
#[derive(Clone, Copy)]
pub(super) enum ForwardRef {
    Type(Key),
    Global(GlobalId),
    Node(MdId),
    Comdat(Symbol),
}

#[derive(Clone, Copy)]
pub(super) struct NamedType {
    pub ty: TypeId,
    pub defined: bool,
}

pub(super) struct ModuleNames {
    pub types: KeyTable<NamedType>,
    pub globals: KeyTable<GlobalId>,
    pub nodes: KeyTable<MdId>,
    /// Each with the offset of its first use.
    pub forward_refs: Vec<(u32, ForwardRef)>,
    pub defined_structs: Vec<TypeId>,
    pub next_global_number: u64,
    /// Set for a fragment, where no definition can follow, so an unknown name is an error at once.
    pub closed: bool,
    /// Set while other parsers read the other chunks of the text.
    pub in_chunk: bool,
}

impl ModuleNames {
    pub fn new(text_len: usize) -> Self {
        Self {
            types: KeyTable::new(text_len),
            globals: KeyTable::new(text_len),
            nodes: KeyTable::new(text_len),
            forward_refs: Vec::new(),
            defined_structs: Vec::new(),
            next_global_number: 0,
            closed: false,
            in_chunk: false,
        }
    }

    pub fn fork(&self) -> Self {
        Self { types: self.types.clone(), globals: self.globals.clone(), nodes: self.nodes.clone(), ..Self::new(0) }
    }
}

impl Parser<'_> {
    /// Reads a sigil and the name or number after it.
    #[inline(always)]
    pub(super) fn sigil_key(&mut self) -> Parsed<Key> {
        if let Some((number, end)) = self.short_digits(self.at + 1)
            && let Ok(number) = u32::try_from(number)
        {
            self.advance_to(end);
            return Ok(Key::Numbered(number));
        }
        self.sigil_name().map(Key::Named)
    }

    pub(super) fn sigil_name(&mut self) -> Parsed<Symbol> {
        let start = self.at + 1;
        let end = self.run_end(start, ByteClass::NAME);
        match self.byte(start) {
            b'"' => {
                self.at = start;
                self.string_symbol()
            }
            b'0'..=b'9' => {
                self.fail_token(self.at, "is too large a number; a name that starts with a digit needs quotes")
            }
            _ if end == start => self.fail_token(self.at, "needs a name or a number right after it"),
            _ => {
                self.advance_to(end);
                Ok(self.word_symbol(start, end))
            }
        }
    }

    /// The key of a definition, and the next free slot after it. An unnamed definition takes the slot `next`.
    /// Slot numbers may skip, but must increase.
    #[inline(always)]
    pub(super) fn defined_key(&mut self, at: usize, key: Option<Key>, next: u64) -> Parsed<(Key, u64)> {
        match key {
            Some(Key::Numbered(number)) if u64::from(number) >= next => {
                Ok((Key::Numbered(number), u64::from(number) + 1))
            }
            Some(Key::Numbered(_)) => self.number_out_of_order(at, next),
            Some(Key::Named(name)) if name != Symbol::EMPTY => Ok((Key::Named(name), next)),
            _ => match u32::try_from(next) {
                Ok(number) => Ok((Key::Numbered(number), next + 1)),
                Err(_) => self.fail_at(at, "no number is left for this; give it a name"),
            },
        }
    }

    #[cold]
    fn number_out_of_order<T>(&mut self, at: usize, next: u64) -> Parsed<T> {
        self.fail_token(at, format_args!("is out of order: the next free number is {next}"))
    }

    pub(super) fn expect_definition(&mut self, at: usize, what: ForwardRef) {
        self.names.forward_refs.push((at as u32, what));
    }

    /// The module's struct that the printer prints with this name or slot.
    pub(super) fn existing_struct(&self, key: Key) -> Option<TypeId> {
        let has_name =
            |ty: &TypeId| matches!(self.module.ty(*ty), Type::Identified { name, .. } if *name == key.name());
        let skipped = if let Key::Numbered(number) = key { number as usize } else { 0 };
        self.module.identified_structs().iter().copied().filter(has_name).nth(skipped)
    }

    /// The module's global that the printer prints with this name or slot.
    pub(super) fn existing_global(&self, key: Key) -> Option<GlobalId> {
        match key {
            Key::Named(name) => self.module.global_names.get(&name).copied(),
            Key::Numbered(number) => self.module.numbered_globals().nth(number as usize),
        }
    }
}
