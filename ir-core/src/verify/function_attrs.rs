//! The attributes of a function or a call as a whole.

use super::attributes::{AttrKinds, check_exclusive};
use super::reach::Entity;
use super::{Verifier, may_predate_23};
use crate::inst::rules::{Checked, require};
use crate::ir::AttrKind::*;
use crate::ir::{
    AllocKind, AttrKind, AttrListId, AttrSet, AttrSlot, Attribute, FunctionRef, FunctionType, MemoryLocation, Type,
};
use crate::spec::attributes::{EXCLUSIVE_ON_FUNCTIONS, StringAttr, StringValue};

impl Verifier<'_> {
    pub(super) fn check_function_attrs(&self, set: AttrSet<'_>, list: AttrListId, signature: &FunctionType) -> Checked {
        let module = self.module;
        let kinds = AttrKinds::of(set);
        check_exclusive(kinds, EXCLUSIVE_ON_FUNCTIONS)?;
        require(!kinds.has(OptimizeNone) || kinds.has(NoInline), "`optnone` needs `noinline`")?;
        require(
            !self.kinds_in(list).has(Writable) || set.memory().get(MemoryLocation::Arg).writes(),
            "a `writable` parameter needs a function that may write through its arguments",
        )?;
        set.as_slice().iter().try_for_each(|attribute| match *attribute {
            Attribute::AllocSize(size, count) => {
                let param = |index: u32| signature.params.get(index as usize).map(|&ty| module.ty(ty));
                let are_integers =
                    count.into_iter().chain([size]).all(|index| matches!(param(index), Some(Type::Int(_))));
                require(are_integers, "`allocsize` must name integer parameters")
            }
            Attribute::AllocKind(kind) => check_alloc_kind(kind),
            Attribute::VScaleRange(min, max) => require(
                (min, max) == (0, 0) || min.is_power_of_two() && (max == 0 || max.is_power_of_two() && min <= max),
                "`vscale_range` needs powers of two, in order",
            ),
            Attribute::String(key, value) => {
                let Some(known) = StringAttr::from_keyword(module.symbol(key)) else { return Ok(()) };
                let value = module.symbol(value);
                ensure!(self.is_value_of(known, &value, signature), "\"{known}\" cannot be {value:?}");
                require(
                    known != StringAttr::SignReturnAddressKey || set.string(StringAttr::SignReturnAddress).is_some(),
                    "\"sign-return-address-key\" needs \"sign-return-address\"",
                )
            }
            _ => Ok(()),
        })
    }

    fn is_value_of(&self, key: StringAttr, value: &[u8], signature: &FunctionType) -> bool {
        let is_one_of = |word: &[u8], words: &[&str]| words.iter().any(|own| word == own.as_bytes());
        let is_comma = |&byte: &u8| byte == b',';
        match (key, key.info().value) {
            (_, StringValue::OneOf(words)) => is_one_of(value, words),
            (_, StringValue::Number) => number(value).is_some(),
            (_, StringValue::Bool) => is_one_of(value, &["", "true", "false"]),
            (StringAttr::TargetFeatures, _) => {
                let is_entry = |entry: &[u8]| match entry.first() {
                    Some(sign) => matches!(sign, b'+' | b'-'),
                    None => value.is_empty() || !self.applies_current_rules(),
                };
                value.split(is_comma).all(is_entry)
            }
            (StringAttr::DenormalFpMath | StringAttr::DenormalFpMathF32, _) => value
                .splitn(2, is_comma)
                .all(|mode| is_one_of(mode, &["", "ieee", "preserve-sign", "positive-zero", "dynamic"])),
            (StringAttr::AllocVariantZeroed | StringAttr::PatchableFunctionEntrySection, _) => !value.is_empty(),
            (StringAttr::ModularFormat, _) => {
                let parts: Vec<_> = value.split(is_comma).collect();
                let last = signature.params.len() + usize::from(signature.variadic);
                let positions = usize::from(may_predate_23(self.module))..=last;
                parts.len() >= 5 && number(parts[2]).is_some_and(|first_arg| positions.contains(&(first_arg as usize)))
            }
            (StringAttr::VectorFunctionAbiVariant, _) => vector_variant_params(value) == Some(signature.params.len()),
            _ => true,
        }
    }

    /// Checks the function that an allocator names as its form that gives zeroed memory.
    pub(super) fn check_zeroed_variant(&mut self, allocator: FunctionRef<'_>) -> Checked {
        let module = self.module;
        let own = allocator.attrs(AttrSlot::Function);
        let variant = own.string(StringAttr::AllocVariantZeroed).and_then(|name| module.find_function(name));
        let Some(variant) = variant.filter(|variant| self.reach_now(Entity::Global(variant.global()))) else {
            return Ok(());
        };
        let variant = module.function(variant);
        let theirs = variant.attrs(AttrSlot::Function);
        let family = own.string(StringAttr::AllocFamily);
        require(
            matches!(theirs.get(AttrKind::AllocKind), Some(Attribute::AllocKind(kind)) if kind.contains(AllocKind::ZEROED))
                && (family.is_none() || family == theirs.string(StringAttr::AllocFamily))
                && variant.global().value_type() == allocator.global().value_type(),
            "\"alloc-variant-zeroed\" must name a `zeroed` allocator of the same family and signature",
        )
    }
}

fn check_alloc_kind(kind: AllocKind) -> Checked {
    let action = kind & (AllocKind::ALLOC | AllocKind::REALLOC | AllocKind::FREE);
    require(action.bits().is_power_of_two(), "`allockind` needs exactly one of `alloc`, `realloc` and `free`")?;
    require(action != AllocKind::FREE || kind == action, "`allockind(\"free\")` takes no modifier")?;
    require(
        !kind.contains(AllocKind::ZEROED | AllocKind::UNINITIALIZED),
        "memory is `zeroed` or `uninitialized`, not both",
    )
}

fn number(text: &[u8]) -> Option<u32> {
    str::from_utf8(text).ok().filter(|digits| !digits.starts_with('+'))?.parse().ok()
}

/// How many parameters the first name in a list describes, if it has the form of the vector function ABI:
/// `_ZGV`, the instruction set, the mask, the number of lanes, the parameters, `_` and the scalar function.
fn vector_variant_params(names: &[u8]) -> Option<usize> {
    let rest = names.strip_prefix(b"_ZGV")?;
    let [b'M' | b'N', b'x' | b'0'..=b'9', rest @ ..] = rest.strip_prefix(b"_LLVM_").or(rest.get(1..))? else {
        return None;
    };
    let (params, scalar) = rest.split_at(rest.iter().position(|&byte| byte == b'_')?);
    // The other letters and the digits are steps and alignments.
    let is_well_formed = scalar.len() > 1 && params.iter().all(|byte| b"vulRLUsna0123456789".contains(byte));
    // LLVM's own instruction set has no names of its own, so it gives the vector function in brackets.
    let has_vector_name = !names.starts_with(b"_ZGV_LLVM_") || scalar.contains(&b'(');
    let count = params.iter().filter(|byte| b"vulRLU".contains(byte)).count();
    (is_well_formed && has_vector_name && count > 0).then_some(count)
}
