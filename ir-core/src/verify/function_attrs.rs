//! The attributes of a function or a call as a whole.

use super::Verifier;
use super::attributes::{Kinds, check_exclusive};
use crate::inst::rules::{Checked, require};
use crate::ir::AttrKind::*;
use crate::ir::{AllocKind, AttrListId, AttrSet, Attribute, FunctionType, MemoryLocation, Name, Type};
use crate::spec::attributes::{EXCLUSIVE_ON_FUNCTIONS, StringAttr, StringValue};

impl Verifier<'_> {
    pub(super) fn check_function_attrs(&self, set: AttrSet<'_>, list: AttrListId, signature: &FunctionType) -> Checked {
        let (module, kinds) = (self.module, Kinds::of(set));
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
            Attribute::String(key, value) => check_string(module.symbol(key), module.symbol(value)),
            _ => Ok(()),
        })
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

fn check_string(key: Name<'_>, value: Name<'_>) -> Checked {
    let is_one_of = |words: &[&str]| words.iter().any(|&word| value == word);
    let fits = match StringAttr::from_keyword(key).map(|known| known.info().value) {
        Some(StringValue::OneOf(words)) => is_one_of(words),
        Some(StringValue::Number) => value.to_string().parse::<u32>().is_ok(),
        Some(StringValue::Bool) => is_one_of(&["", "true", "false"]),
        Some(StringValue::Text | StringValue::Callees) | None => true,
    };
    ensure!(fits, "{key:?} cannot be {value:?}");
    Ok(())
}
