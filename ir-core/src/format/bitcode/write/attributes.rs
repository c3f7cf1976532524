//! Attribute groups and lists. A group record is the attribute set of one slot, and a list record names groups by ID.

use super::Writer;
use crate::format::bitcode::codes::{attribute_form as form, attributes as code};
use crate::format::bitcode::encoding::{Encoded, encode_memory};
use crate::format::bitcode::error::{Written, unrepresentable};
use crate::format::bitcode::stream::from_signed;
use crate::format::bitcode::stream::write::Block;
use crate::format::bitcode::wide;
use crate::ir::{Attribute, Integer, Symbol};
use crate::spec::attributes::KeywordInfo;

/// Adds the width and the bounds of a range.
pub fn push_range([lower, upper]: [&Integer; 2], operands: &mut Vec<u64>) {
    operands.push(lower.bits().into());
    match lower.to_i64().zip(upper.to_i64()) {
        Some((low, high)) if lower.bits() <= 64 => operands.extend([low, high].map(from_signed)),
        _ => {
            let word_counts = operands.len();
            operands.push(0);
            operands[word_counts] = wide::encode(lower, operands) | wide::encode(upper, operands) << 32;
        }
    }
}

impl Writer<'_> {
    pub(super) fn attributes(&self, out: &mut Block<'_>) -> Written {
        let (groups, operands) = (&self.numbers.attr_groups, &mut Vec::new());
        let mut block = out.block(&self.forms.attribute_groups);
        for (number, &(slot, set)) in (1..).zip(groups.items()) {
            operands.extend([number, (slot.position() as u32).wrapping_sub(1).into()]);
            for attribute in self.module.attr_set(set).as_slice() {
                self.attribute(attribute, operands)?;
            }
            block.record(code::GROUP, operands);
            operands.clear();
        }
        drop(block);
        let mut block = out.block(&self.forms.attribute_lists);
        for &list in &self.numbers.attr_lists {
            operands.extend(self.module.attr_slots(list).map(|group| groups.number(group) + 1));
            block.record(code::LIST, operands);
            operands.clear();
        }
        Ok(())
    }

    fn attribute(&self, attribute: &Attribute, operands: &mut Vec<u64>) -> Written {
        let code = attribute.kind().map_or(0, |kind| KeywordInfo::of(kind).bitcode.into());
        let pair = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        let number = match *attribute {
            Attribute::Int(_, number) => number,
            Attribute::AllocKind(kind) => kind.bits().into(),
            Attribute::AllocSize(size, count) => pair(size, count.unwrap_or(u32::MAX)),
            Attribute::Captures(info) => (info.other.bits() << 4 | info.ret.bits()).into(),
            Attribute::DenormalFpEnv(modes) => modes.encode(),
            Attribute::Memory(effects) => encode_memory(effects, self.releases),
            Attribute::NoFpClass(classes) => classes.bits().into(),
            Attribute::UwTable(kind) => kind.encode(),
            Attribute::VScaleRange(min, max) => pair(min, max),
            Attribute::String(key, value) => return self.string_attribute(key, value, operands),
            Attribute::Flag(_) => {
                operands.extend([form::FLAG, code]);
                return Ok(());
            }
            Attribute::Type(_, ty) => {
                operands.extend([form::TYPE, code, self.numbers.types.number(ty)]);
                return Ok(());
            }
            Attribute::Range(lower, upper) => {
                let [Some(lower), Some(upper)] = [lower, upper].map(|bound| self.module.integer(bound)) else {
                    return unrepresentable("a `range` has a bound that is no integer");
                };
                operands.extend([form::RANGE, code]);
                push_range([lower, upper], operands);
                return Ok(());
            }
            Attribute::Initializes(ref ranges) => {
                operands.extend([form::RANGES, code, ranges.len() as u64, i64::BITS.into()]);
                operands.extend(ranges.iter().flat_map(|range| [range.start, range.end]).map(from_signed));
                return Ok(());
            }
        };
        operands.extend([form::NUMBER, code, number]);
        Ok(())
    }

    fn string_attribute(&self, key: Symbol, value: Symbol, operands: &mut Vec<u64>) -> Written {
        let value = (value != Symbol::EMPTY).then_some(value);
        operands.push(if value.is_some() { form::KEY_AND_VALUE } else { form::KEY });
        for text in [key].into_iter().chain(value).map(|text| self.module.symbol(text)) {
            if text.contains(&0) {
                return unrepresentable(format_args!("the attribute {:?} has a zero byte", self.module.symbol(key)));
            }
            operands.extend(text.iter().map(|&byte| u64::from(byte)).chain([0]));
        }
        Ok(())
    }
}
