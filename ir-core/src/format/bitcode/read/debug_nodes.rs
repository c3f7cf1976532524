//! Debug-info records, decoded by the layouts in `spec::debug_info`. A node gets the fields that its release prints.

use std::ops::Range;

use hashbrown::HashMap;

use super::Reader;
use super::fields::Fields;
use crate::format::bitcode::error::{Read, require, unknown};
use crate::format::bitcode::wide;
use crate::ir::{Integer, Location, MdField, MdId, MdKey, MdKind, MdValue, Symbol, Type};
use crate::spec::debug_info::{Absent, FieldSpec, FieldType, NodeSpec, Printed, Slot};
use crate::spec::dwarf::{self, Vocabulary};

/// The operands of a uniqued `DILocation` after the header, packed.
type LocationKey = [u64; 3];

#[derive(Clone, Default)]
pub struct DebugNodes {
    /// A cache of how each number is spelled, as a range of `words`: a keyword, the number itself, or several flags.
    spellings: HashMap<(Vocabulary, u32), Range<usize>>,
    words: Vec<MdValue>,
    /// The uniqued locations of the module, and those of the current function. The location of an instruction has no
    /// metadata record, and reuses an equal node.
    locations: [HashMap<LocationKey, MdId>; 2],
    in_function: bool,
    /// The arbitrary-width integers of the current record.
    wide: Vec<MdValue>,
}

impl DebugNodes {
    pub fn enter_function(&mut self) {
        // Clearing costs time in proportion to the capacity, so one large function must not leave a large table behind.
        let used = self.locations[1].len();
        self.locations[1].clear();
        self.locations[1].shrink_to(4 * used + 1024);
        self.in_function = true;
    }
}

/// By record code: the kind of node, and the bits that the header (the first operand) may have.
static KINDS: [Option<(MdKind, u64)>; 64] = {
    let (mut kinds, mut index) = ([None; _], 0);
    while index < MdKind::ALL.len() {
        let (spec, mut field) = (NodeSpec::of(MdKind::ALL[index]), 0);
        let mut bits = 1 | spec.record.version;
        while field < spec.fields.len() {
            match (spec.fields[field].slot, spec.fields[field].ty) {
                (Slot::Bits(0, bit, _), _) => bits |= 1 << bit,
                (_, FieldType::Size) => bits |= spec.record.sizes_are_metadata(),
                _ => {}
            }
            field += 1;
        }
        kinds[spec.record.code as usize] = Some((MdKind::ALL[index], bits));
        index += 1;
    }
    kinds
};

fn location_key(operands: &[u64]) -> Option<LocationKey> {
    let [line, column, scope, inlined_at, is_implicit, group, rank] =
        std::array::from_fn(|index| operands.get(index + 1).copied().unwrap_or(0));
    let fits = (line | scope | inlined_at) >> 32 == 0 && column >> 16 == 0 && (is_implicit | rank) >> 8 == 0;
    fits.then_some([line << 32 | column << 16 | is_implicit << 8 | rank, scope << 32 | inlined_at, group])
}

impl Reader<'_> {
    pub(super) fn debug_node(&mut self, code: u32, operands: &[u64]) -> Read<()> {
        let Some(&Some((kind, known_bits))) = KINDS.get(code as usize) else {
            return unknown("kind of metadata", code);
        };
        let header = Fields(operands).next()?;
        let version = NodeSpec::of(kind).record.version;
        if header & !known_bits != 0 || header & version != version {
            return unknown(&format!("layout of `{kind}`"), header);
        }
        let node = self.next_node()?;
        let is_distinct = header & 1 == 1;
        self.metadata.fields.clear();
        match kind {
            MdKind::Expression => self.expression(&operands[1..]),
            MdKind::Enumerator => {
                let fields = &mut Fields(&operands[1..]);
                let bits = fields.next()?;
                let name = fields.next()?;
                let is_unsigned = number_of(NodeSpec::of(kind), operands, MdKey::IsUnsigned) != 0;
                self.metadata.debug.wide.clear();
                self.push_wide(bits, is_unsigned, fields.rest())?;
                self.debug_fields(kind, &[header, 0, name])?;
            }
            MdKind::FixedPointType => self.fixed_point_type(&mut Fields(operands))?,
            _ => self.debug_fields(kind, operands)?,
        }
        self.fill_node(node, kind, is_distinct);
        if kind == MdKind::Location && !is_distinct {
            let DebugNodes { locations, in_function, .. } = &mut self.metadata.debug;
            locations[usize::from(*in_function)].extend(location_key(operands).map(|key| (key, node)));
        }
        Ok(())
    }

    /// The node for the location of an instruction.
    pub(super) fn inst_location(&mut self, fields: &mut Fields<'_>) -> Read<MdId> {
        let line = fields.next()?;
        let column = fields.next()?;
        let scope = fields.next()?.wrapping_sub(1);
        let operands = [0, line, column, scope, fields.next()?, fields.or_zero(), fields.or_zero(), fields.or_zero()];
        let key = location_key(&operands);
        let [shared, own] = &self.metadata.debug.locations;
        if let Some(&node) = key.and_then(|key| own.get(&key).or_else(|| shared.get(&key))) {
            return Ok(node);
        }
        let node = self.module.reserve_node();
        self.metadata.fields.clear();
        match self.typed_location(operands) {
            Some(location) => location.push_fields(&mut self.metadata.fields),
            None => self.debug_fields(MdKind::Location, &operands)?,
        }
        self.fill_node(node, MdKind::Location, false);
        self.metadata.debug.locations[1].extend(key.map(|key| (key, node)));
        Ok(node)
    }

    /// The fast path for a well-formed location, which most nodes are. It skips the walk over the layout.
    #[inline]
    fn typed_location(&self, operands: [u64; 8]) -> Option<Location> {
        let [_, line, column, scope, inlined_at, is_implicit, atom_group, atom_rank] = operands;
        Some(Location {
            line: line.try_into().ok()?,
            column: column.try_into().ok()?,
            scope: self.node_numbered(scope).ok()?,
            inlined_at: inlined_at.checked_sub(1).map(|number| self.node_numbered(number)).transpose().ok()?,
            is_implicit_code: is_implicit != 0,
            atom_group,
            atom_rank: atom_rank.try_into().ok()?,
        })
    }

    /// A wide integer is one operand with its word count and width, then the words. The layout counts it as one
    /// operand.
    fn fixed_point_type(&mut self, fields: &mut Fields<'_>) -> Read<()> {
        let spec = NodeSpec::of(MdKind::FixedPointType);
        let first = spec.field(MdKey::Numerator).map_or(0, |(field, _)| field.slot.index());
        let mut operands = fields.take(first as u64)?.to_vec();
        let is_signed = number_of(spec, &operands, MdKey::Encoding) == u64::from(dwarf::ENCODING_SIGNED_FIXED);
        self.metadata.debug.wide.clear();
        for index in 0..2 {
            let sizes = fields.next()?;
            self.push_wide(sizes & 0xffff_ffff, !is_signed, fields.take(sizes >> 32)?)?;
            operands.push(index);
        }
        operands.extend(fields.rest());
        self.debug_fields(MdKind::FixedPointType, &operands)
    }

    fn push_wide(&mut self, bits: u64, is_unsigned: bool, words: &[u64]) -> Read<()> {
        require(bits <= Type::MAX_INT_BITS.into(), "a number has an impossible width")?;
        let number = wide::decode((bits as u32 + u32::from(is_unsigned)).max(1), words);
        let value = number.to_i128().map(MdValue::Int);
        let value = value.unwrap_or_else(|| MdValue::WideInt(self.module.intern_symbol(number.to_string())));
        self.metadata.debug.wide.push(value);
        Ok(())
    }

    /// Pushes the node's fields. The operand of an arbitrary-width integer must be its index in `wide`.
    fn debug_fields(&mut self, kind: MdKind, operands: &[u64]) -> Read<()> {
        let (spec, release) = (NodeSpec::of(kind), self.release());
        let lengths = spec.record.lengths;
        require(operands.len() >= lengths[0], "a record has too few operands")?;
        if kind != MdKind::GenericDINode {
            Fields(operands.get(lengths[lengths.len() - 1]..).unwrap_or_default()).end()?;
        }
        let sizes_are_metadata = operands[0] & spec.record.sizes_are_metadata() != 0;
        for field in spec.fields {
            let Some(number) = operands.get(field.slot.index()).and_then(|&operand| field.slot.get(operand)) else {
                continue;
            };
            let (value, is_default) = match field.ty {
                FieldType::Operands => {
                    self.push_operands(Some(field.key), &operands[field.slot.index()..])?;
                    continue;
                }
                FieldType::Size if !sizes_are_metadata => (MdValue::Int(number.into()), number == 0),
                _ => self.debug_value(kind, field, number)?,
            };
            let is_kept = match field.printed {
                Printed::Never => false,
                _ if !is_default || field.absent == Absent::Required => true,
                // An empty string is encoded like an absent one, but another field may require that it is printed.
                Printed::NonDefault => {
                    field.ty == FieldType::Text
                        && matches!(field.absent, Absent::Beside(other) if number_of(spec, operands, other) != 0)
                }
                _ => field.is_printed(true, release, |key| number_of(spec, operands, key)),
            };
            match field.ty {
                _ if !is_kept => {}
                FieldType::Word(words) | FieldType::Flags(words) => self.push_words(Some(field.key), words, number),
                _ => self.metadata.fields.push(MdField::keyed(field.key, value)),
            }
        }
        Ok(())
    }

    /// The value of a field, and whether that is the field's default.
    #[inline(always)]
    fn debug_value(&mut self, kind: MdKind, field: &FieldSpec, number: u64) -> Read<(MdValue, bool)> {
        let is_default = match field.absent {
            Absent::Number(default) => number == u64::from(default),
            Absent::Unset | Absent::Unless(_) => false,
            Absent::Zero | Absent::Beside(_) | Absent::Required | Absent::NonNull | Absent::NonNullFrom(_) => {
                number == 0
            }
        };
        Ok(match field.ty {
            FieldType::Unsigned(_) | FieldType::Word(_) | FieldType::Flags(_) => {
                (MdValue::Int(number.into()), is_default)
            }
            FieldType::Signed(bits) => {
                (MdValue::Int(((number << (64 - bits)).cast_signed() >> (64 - bits)).into()), is_default)
            }
            FieldType::Bool => (MdValue::Bool(number != 0), is_default),
            FieldType::AnyInteger => {
                let value = self.metadata.debug.wide[number as usize];
                (value, field.printed == Printed::IfRational && value == MdValue::Int(0))
            }
            FieldType::Text if number == 0 => (MdValue::String(Symbol::EMPTY), true),
            FieldType::Text | FieldType::Node(_) | FieldType::List(_) | FieldType::Metadata | FieldType::Operands => {
                (self.md_value(number)?, number == 0)
            }
            FieldType::Size => {
                let value = self.md_value(number)?;
                let size = self.integer_in(value).and_then(Integer::to_u64);
                (size.map_or(value, |size| MdValue::Int(size.into())), number == 0 || size == Some(0))
            }
            FieldType::Bound(_) => {
                let value = self.md_value(number)?;
                let bound = match kind {
                    MdKind::GenericSubrange => self.signed_constant_in(value),
                    // LLVM prints the constant bounds of this kind with their types.
                    MdKind::SubrangeType => None,
                    _ => self.integer_in(value).and_then(Integer::to_i64),
                };
                (bound.map_or(value, |bound| MdValue::Int(bound.into())), number == 0)
            }
        })
    }

    fn integer_in(&self, value: MdValue) -> Option<&Integer> {
        self.module.integer(value.as_constant()?)
    }

    /// The number of `!DIExpression(DW_OP_consts, N)`.
    fn signed_constant_in(&self, value: MdValue) -> Option<i64> {
        let node = self.module.node(value.as_node()?);
        let (MdValue::Keyword(word), MdValue::Int(number)) = (node.operand(0)?, node.operand(1)?) else { return None };
        let is_consts = || {
            Vocabulary::Operation.find(&self.module.symbol(word)).is_some_and(|found| found.number == dwarf::OP_CONSTS)
        };
        (node.kind() == MdKind::Expression && node.fields().len() == 2 && is_consts()).then_some(number as i64)
    }

    fn push_words(&mut self, key: Option<MdKey>, vocabulary: Vocabulary, number: u64) {
        let Ok(number) = u32::try_from(number) else {
            return self.metadata.fields.push(MdField { key, value: MdValue::Int(number.into()) });
        };
        let release = self.release();
        let DebugNodes { spellings, words, .. } = &mut self.metadata.debug;
        let index = spellings.entry((vocabulary, number)).or_insert_with(|| {
            let (keywords, rest) = vocabulary.spell(number, release);
            let start = words.len();
            words.extend(keywords.iter().map(|keyword| MdValue::Keyword(self.module.intern_symbol(keyword.text))));
            words.extend(rest.map(|rest| MdValue::Int(rest.into())));
            start..words.len()
        });
        self.metadata.fields.extend(words[index.clone()].iter().map(|&value| MdField { key, value }));
    }

    fn expression(&mut self, mut elements: &[u64]) {
        while let Some(&operation) = elements.split_off_first() {
            self.push_words(None, Vocabulary::Operation, operation);
            let count = operation.try_into().map_or(0, dwarf::argument_count).min(elements.len());
            for (index, &argument) in elements.split_off(..count).unwrap_or_default().iter().enumerate() {
                if index == 1 && operation == u64::from(dwarf::OP_CONVERT) {
                    self.push_words(None, Vocabulary::Encoding, argument);
                } else {
                    self.metadata.fields.push(MdValue::Int(argument.into()).into());
                }
            }
        }
    }
}

/// The number in a field of a record, or 0.
fn number_of(spec: &NodeSpec, operands: &[u64], key: MdKey) -> u64 {
    spec.field(key).and_then(|(field, _)| field.slot.get(*operands.get(field.slot.index())?)).unwrap_or(0)
}
