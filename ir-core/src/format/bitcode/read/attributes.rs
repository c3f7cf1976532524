//! Attribute groups and lists. A group record is the attribute set of one slot, and a list record names groups by ID.

use hashbrown::HashMap;

use super::Reader;
use super::fields::{Fields, lookup, narrow, undefined};
use crate::format::bitcode::codes::{NO_SIZE, attribute_form as form, attributes as code};
use crate::format::bitcode::encoding::{Encoded, decode_memory};
use crate::format::bitcode::error::{Read, require, unknown};
use crate::format::bitcode::stream::read::Record;
use crate::format::bitcode::stream::to_signed;
use crate::format::bitcode::wide;
use crate::ir::{
    AllocKind, AttrKind, AttrListId, AttrSetId, Attribute, ByteRange, CaptureComponents, CaptureInfo, Constant,
    FpClasses, Integer, Symbol, Type, UwTableKind,
};
use crate::spec::attributes::{Argument, KeywordInfo};

#[derive(Clone, Default)]
pub struct Attributes {
    /// By group ID: the `AttrSlot::position` of its slot, and its set.
    groups: HashMap<u64, (u32, AttrSetId)>,
    lists: Vec<AttrListId>,
    /// Buffers, reused for each record.
    set: Vec<Attribute>,
    sets: Vec<AttrSetId>,
}

/// Reads the bounds of a range of `bits` bits.
pub fn range(bits: u64, fields: &mut Fields<'_>) -> Read<[Integer; 2]> {
    require((1..=Type::MAX_INT_BITS.into()).contains(&bits), "a range has an impossible width")?;
    let bits = bits as u32;
    if bits <= 64 {
        return Ok([fields.next()?, fields.next()?].map(|bound| Integer::new(bits, to_signed(bound).into())));
    }
    let words = fields.next()?;
    Ok([fields.take(words & 0xffff_ffff)?, fields.take(words >> 32)?].map(|words| wide::decode(bits, words)))
}

pub fn byte_range(bits: u64, fields: &mut Fields<'_>) -> Read<ByteRange> {
    let [start, end] = range(bits, fields)?.map(|bound| bound.to_i64());
    start.zip(end).map_or_else(|| unknown("width of offsets", bits), |(start, end)| Ok(ByteRange { start, end }))
}

impl<'a> Reader<'a> {
    /// The list with this ID. ID 0 is the empty list.
    #[inline(always)]
    pub(super) fn attrs(&self, number: u64) -> Read<AttrListId> {
        if number == 0 { Ok(AttrListId::EMPTY) } else { lookup(&self.attributes.lists, number - 1, "attribute list") }
    }

    pub(super) fn attribute_group(&mut self, record: &Record<'a>) -> Read<()> {
        let fields = &mut Fields::of(record, code::GROUP)?;
        let number = fields.next()?;
        let position = narrow::<u32>(fields.next()?)?.wrapping_add(1);
        let mut set = std::mem::take(&mut self.attributes.set);
        set.clear();
        while let Some(form) = fields.optional() {
            set.push(self.attribute(form, fields)?);
        }
        self.upgrade_attributes(&mut set);
        self.attributes.groups.insert(number, (position, self.module.intern_attr_set(&set)));
        self.attributes.set = set;
        Ok(())
    }

    pub(super) fn attribute_list(&mut self, record: &Record<'a>) -> Read<()> {
        let Attributes { groups, lists, sets, .. } = &mut self.attributes;
        sets.clear();
        for &number in Fields::of(record, code::LIST)?.rest() {
            let Some(&(position, set)) = groups.get(&number) else { return undefined("attribute group", number) };
            let len = sets.len().max((position as usize).saturating_add(1));
            self.limits.spend(len - sets.len())?;
            sets.resize(len, AttrSetId::EMPTY);
            let old = std::mem::replace(&mut sets[position as usize], set);
            require(old == AttrSetId::EMPTY, "a list has two groups of attributes for one slot")?;
        }
        lists.push(self.module.intern_attr_sets(sets));
        Ok(())
    }

    fn attribute(&mut self, form: u64, fields: &mut Fields<'_>) -> Read<Attribute> {
        if let form::KEY | form::KEY_AND_VALUE = form {
            let key = self.symbol(fields.until_zero()?)?;
            let value = if form == form::KEY { Symbol::EMPTY } else { self.symbol(fields.until_zero()?)? };
            return Ok(Attribute::String(key, value));
        }
        let code = fields.next()?;
        let Some((kind, info)) = KeywordInfo::all().find(|(_, info)| u64::from(info.bitcode) == code) else {
            return unknown("attribute", code);
        };
        Ok(match (form, info.argument, kind) {
            (form::FLAG, Argument::None | Argument::MayBytes, _) => Attribute::Flag(kind),
            (form::NUMBER, Argument::Alignment | Argument::Bytes, _) => Attribute::Int(kind, fields.next()?),
            (form::NUMBER, Argument::MayBytes, _) => match fields.next()? {
                NO_SIZE => Attribute::Flag(kind),
                size => Attribute::Int(kind, size),
            },
            (form::TYPE, Argument::Type, _) => Attribute::Type(kind, self.ty(fields)?),
            (form::FLAG, _, AttrKind::UwTable) => Attribute::UwTable(UwTableKind::Async),
            (form::NUMBER, Argument::Own | Argument::OwnOrNone, _) => {
                let number = fields.next()?;
                let what = || format!("argument of `{kind}`");
                self.packed_attribute(kind, number).map_or_else(|| unknown(&what(), number), Ok)?
            }
            (form::RANGE, _, AttrKind::Range) => {
                let [lower, upper] = range(fields.next()?, fields)?.map(|bound| {
                    let ty = self.module.int_type(bound.bits());
                    self.module.intern_constant(ty, Constant::Int(bound))
                });
                Attribute::Range(lower, upper)
            }
            (form::RANGES, _, AttrKind::Initializes) => {
                let count = fields.next()?;
                let bits = fields.next()?;
                Attribute::Initializes((0..count).map(|_| byte_range(bits, fields)).collect::<Read<_>>()?)
            }
            _ => return unknown(&format!("form of `{kind}`"), form),
        })
    }

    /// An attribute whose argument is packed into one number.
    fn packed_attribute(&self, kind: AttrKind, number: u64) -> Option<Attribute> {
        let (high, low) = ((number >> 32) as u32, number as u32);
        Some(match kind {
            AttrKind::AllocKind => Attribute::AllocKind(AllocKind::from_bits(number.try_into().ok()?)?),
            AttrKind::AllocSize => Attribute::AllocSize(high, (low != u32::MAX).then_some(low)),
            AttrKind::Captures => {
                let bits = u8::try_from(number).ok()?;
                let [other, ret] = [bits >> 4, bits & 0xf].map(CaptureComponents::from_bits);
                Attribute::Captures(CaptureInfo::new(other?, ret?))
            }
            AttrKind::DenormalFpEnv => Attribute::DenormalFpEnv(Encoded::decode(number)?),
            AttrKind::Memory => {
                let has_target = self.releases.is_some_and(|releases| releases.newest.number() >= 22);
                Attribute::Memory(decode_memory(number, has_target)?)
            }
            AttrKind::NoFpClass => Attribute::NoFpClass(FpClasses::from_bits(number.try_into().ok()?)?),
            AttrKind::UwTable => Attribute::UwTable(Encoded::decode(number)?),
            AttrKind::VScaleRange => Attribute::VScaleRange(high, low),
            _ => return None,
        })
    }
}
