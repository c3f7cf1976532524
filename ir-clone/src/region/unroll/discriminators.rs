//! Duplication factors, which tell a sampling profiler that a line has been copied.
//!
//! A sample profile takes a line's count from its hottest instruction, so each of `n` copies must count `n` times. The
//! factor is the second of three numbers that a discriminator packs.

use ir_core::{FunctionMut, InstId, Location, MdField, MdKey, MdKind, MdValue, Module};

use crate::region::Region;

/// A discriminator that has these bits set, and others, describes a pseudo probe, and packs other numbers.
const PSEUDO_PROBE: u64 = 0b111;
/// A number up to this takes seven bits, and a larger one fourteen. Zero takes one.
const MAX_SHORT: u64 = 0x1f;
const MAX_LONG: u64 = 0xfff;
const IS_LONG: u64 = 0x40;

/// The base discriminator, the duplication factor and the copy's id.
fn unpack(mut packed: u64) -> [u64; 3] {
    [(); 3].map(|()| {
        let low = packed >> 1 & MAX_SHORT;
        let (number, bits) = if packed & 1 == 1 {
            (0, 1)
        } else if packed & IS_LONG == 0 {
            (low, 7)
        } else {
            (low | packed >> 2 & (MAX_LONG - MAX_SHORT), 14)
        };
        packed >>= bits;
        number
    })
}

fn pack(numbers: [u64; 3]) -> Option<u32> {
    let mut packed = 0;
    for number in numbers.into_iter().rev().skip_while(|&number| number == 0) {
        packed = match number {
            0 => packed << 1 | 1,
            1..=MAX_SHORT => packed << 7 | number << 1,
            _ if number <= MAX_LONG => packed << 14 | (number & !MAX_SHORT) << 2 | IS_LONG | (number & MAX_SHORT) << 1,
            _ => return None,
        };
    }
    packed.try_into().ok()
}

/// Multiplies the factors of a region's instructions, if the function was compiled with `-fdebug-info-for-profiling`.
pub(super) fn multiply_duplication_factors(function: &mut FunctionMut<'_>, region: &Region, factor: usize) {
    let unit = function.subprogram().and_then(|subprogram| function.module().node(subprogram).child(MdKey::Unit));
    if unit.and_then(|unit| unit.get(MdKey::DebugInfoForProfiling)) != Some(MdValue::Bool(true)) {
        return;
    }
    for inst in region.insts(function).collect::<Vec<InstId>>() {
        if let Some(old) = function.source_location(inst)
            && let Some(new) = multiplied(function.module_mut(), old, factor as u64)
        {
            let location = function.module_mut().intern_location(new);
            function.set_location(inst, Some(location));
        }
    }
}

/// `None` if the product does not fit.
fn multiplied(module: &mut Module, mut location: Location, factor: u64) -> Option<Location> {
    let mut scope = module.node(location.scope);
    let file = scope.get(MdKey::File);
    let mut old = 0;
    if scope.kind() == MdKind::LexicalBlockFile {
        old = u64::try_from(scope.int(MdKey::Discriminator)?).ok()?;
        if old & PSEUDO_PROBE == PSEUDO_PROBE && old != PSEUDO_PROBE {
            return None;
        }
        if old != 0 {
            scope = scope.child(MdKey::Scope)?;
        }
    }
    let [base, old_factor, copy] = unpack(old);
    let new = pack([base, old_factor.max(1).checked_mul(factor)?, copy])?;
    let mut fields = vec![MdField::keyed(MdKey::Scope, scope.id())];
    fields.extend(file.map(|file| MdField::keyed(MdKey::File, file)));
    fields.push(MdField::keyed(MdKey::Discriminator, MdValue::Int(new.into())));
    location.scope = module.intern_node(MdKind::LexicalBlockFile, &fields);
    Some(location)
}
