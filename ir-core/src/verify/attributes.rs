//! The attributes of parameters and results, against their types and each other.

use std::ops::BitOrAssign;

use super::Verifier;
use super::types::vector_bits;
use crate::inst::rules::{Checked, is_float_like, require};
use crate::ir::AttrKind::*;
use crate::ir::{
    AttrKind, AttrListId, AttrSet, AttrSlot, Attribute, FunctionType, Integer, Module, Type, TypeId, Value,
};
use crate::spec::attributes::{Argument, EXCLUSIVE_ON_VALUES, KeywordInfo, Types};
use crate::traits::TypeError;

/// A set of attribute keywords.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct AttrKinds(u128);

const _: () = assert!(AttrKind::ALL.len() <= 128);

impl AttrKinds {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn of(set: AttrSet<'_>) -> Self {
        Self(set.kind_bits())
    }

    #[inline]
    pub fn has(self, kind: AttrKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }

    #[inline]
    pub fn has_any<const N: usize>(self, kinds: [AttrKind; N]) -> bool {
        self.0 & kinds.iter().fold(0, |bits, &kind| bits | 1 << kind as u32) != 0
    }
}

impl BitOrAssign for AttrKinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

pub(super) fn check_exclusive(kinds: AttrKinds, rows: &[&[AttrKind]]) -> Checked {
    for row in rows {
        let mut present = row.iter().filter(|&&kind| kinds.has(kind));
        if let (Some(first), Some(second)) = (present.next(), present.next()) {
            ensure!(false, "`{first}` and `{second}` exclude each other");
        }
    }
    Ok(())
}

/// Whether a keyword has the argument that the text needs after it.
pub(super) fn check_argument(attribute: &Attribute) -> Checked {
    let (Attribute::Flag(kind) | Attribute::Int(kind, _) | Attribute::Type(kind, _)) = *attribute else {
        return Ok(());
    };
    let (fits, wanted) = match KeywordInfo::of(kind).argument {
        Argument::Alignment => (
            matches!(*attribute, Attribute::Int(_, bytes) if crate::ir::Align::new(bytes).is_some()),
            "a power of two, up to 2^32",
        ),
        Argument::Bytes => (matches!(attribute, Attribute::Int(_, 1..)), "a number above 0"),
        Argument::MayBytes => {
            (matches!(attribute, Attribute::Flag(_) | Attribute::Int(_, 1..)), "a number above 0, or none")
        }
        Argument::Type => (matches!(attribute, Attribute::Type(..)), "a type"),
        Argument::Own => (false, "the argument of its own variant of `Attribute`"),
        Argument::None | Argument::OwnOrNone => (matches!(attribute, Attribute::Flag(_)), "no argument"),
    };
    ensure!(fits, "the attribute `{kind}` takes {wanted}");
    Ok(())
}

fn applies(kind: AttrKind, slot: AttrSlot) -> bool {
    let on = KeywordInfo::of(kind).on;
    match slot {
        AttrSlot::Function => on.function,
        AttrSlot::Return => on.result,
        AttrSlot::Param(_) => on.param,
    }
}

/// Whether a type is one of those that a table allows.
pub(super) fn is_among(module: &Module, ty: TypeId, types: Types) -> bool {
    match types {
        Types::Any => true,
        Types::NonVoid => ty != TypeId::VOID,
        Types::Int => matches!(module.ty(ty), Type::Int(_) | Type::Byte(_)),
        Types::Ptr => matches!(module.ty(ty), Type::Ptr(_)),
        Types::Ptrs => matches!(module.ty(module.scalar_type(ty)), Type::Ptr(_)),
        Types::Floats => is_float_like(module, ty),
    }
}

impl Verifier<'_> {
    /// The keywords anywhere in a list.
    #[inline]
    pub(super) fn kinds_in(&self, list: AttrListId) -> AttrKinds {
        self.reached.attr_kinds[list.index()]
    }

    /// Checks the attributes of a function or a call. `extra` has the types of a call's variadic arguments.
    pub(super) fn check_attrs(&mut self, list: AttrListId, function_type: TypeId, extra: &[TypeId]) {
        if list == AttrListId::EMPTY
            || extra.is_empty() && self.reached.attr_signatures[list.index()] == Some(function_type)
        {
            return;
        } else if extra.is_empty() && self.good_attrs.contains(&(list, function_type)) {
            return self.reached.attr_signatures[list.index()] = Some(function_type);
        }
        let module = self.module;
        let Some(signature) = module.ty(function_type).as_function() else { return };
        let faults = self.faults.len();
        let mut earlier = AttrKinds::NONE;
        for (slot, set) in module.attr_slots(list) {
            let set = module.attr_set(set);
            let misplaced = set.as_slice().iter().filter_map(Attribute::kind).find(|&kind| !applies(kind, slot));
            let checked = match (misplaced, slot) {
                (Some(kind), _) => Err(TypeError::new(format!("`{kind}` does not belong here"))),
                (_, AttrSlot::Function) => self.check_function_attrs(set, list, signature),
                (_, AttrSlot::Return) => self.check_value_attrs(set, signature.ret),
                (_, AttrSlot::Param(index)) => {
                    let fixed = signature.params.len();
                    match signature.params.get(index).or_else(|| extra.get(index - fixed)) {
                        Some(&ty) => self
                            .check_value_attrs(set, ty)
                            .and_then(|()| check_position(module, set, &mut earlier, index, ty, signature, extra)),
                        None => require(false, "there is no such parameter"),
                    }
                }
            };
            match (checked, slot) {
                (Ok(()), _) => {}
                (Err(error), AttrSlot::Function) => self.fault(format!("in the function attributes, {error}")),
                (Err(error), AttrSlot::Return) => self.fault(format!("in the attributes of the result, {error}")),
                (Err(error), AttrSlot::Param(at)) => {
                    self.fault(format!("in the attributes of parameter {at}, {error}"))
                }
            }
        }
        if extra.is_empty() && self.faults.len() == faults {
            self.good_attrs.insert((list, function_type));
        }
    }

    fn check_value_attrs(&self, set: AttrSet<'_>, id: TypeId) -> Checked {
        let module = self.module;
        let kinds = AttrKinds::of(set);
        check_exclusive(kinds, EXCLUSIVE_ON_VALUES)?;
        for attribute in set.as_slice() {
            let Some(kind) = attribute.kind() else { continue };
            ensure!(is_among(module, id, KeywordInfo::of(kind).types), "`{kind}` does not suit the type");
            ensure!(!kinds.has(ImmArg) || matches!(kind, ImmArg | Range), "`immarg` and `{kind}` exclude each other");
            match attribute {
                Attribute::Type(ByRef | ByVal | InAlloca | Preallocated, pointee) => {
                    self.check_pointee(kind, *pointee)?
                }
                Attribute::Range(lower, upper) => check_range(module, [*lower, *upper], module.scalar_type(id))?,
                Attribute::NoFpClass(classes) => require(!classes.is_empty(), "`nofpclass` needs a class")?,
                Attribute::Initializes(ranges) => require(
                    !ranges.is_empty()
                        && ranges.iter().all(|range| range.start < range.end)
                        && ranges.windows(2).all(|pair| pair[0].end < pair[1].start),
                    "`initializes` needs ranges that rise and do not touch",
                )?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Checks the type of an argument that is passed in memory.
    fn check_pointee(&self, kind: AttrKind, ty: TypeId) -> Checked {
        ensure!(self.module.is_sized(ty), "`{kind}` needs a type that has a size");
        require(kind != ByVal || !self.limits(ty).is_not_local, "the stack cannot hold this target extension type")?;
        let layout = self.layout().and_then(|layout| layout.type_layout(self.module, ty).ok());
        ensure!(layout.is_none_or(|layout| layout.alloc_size() < 1 << 32), "`{kind}` needs a type under 4 GiB");
        Ok(())
    }
}

/// The rules that tie one parameter to the rest of the signature.
fn check_position(
    module: &Module,
    set: AttrSet<'_>,
    earlier: &mut AttrKinds,
    index: usize,
    ty: TypeId,
    signature: &FunctionType,
    extra: &[TypeId],
) -> Checked {
    let kinds = AttrKinds::of(set);
    let fixed = signature.params.len();
    for kind in set.as_slice().iter().filter_map(Attribute::kind) {
        let is_unique = KeywordInfo::of(kind).on.unique && (index < fixed || matches!(kind, Nest | Returned));
        ensure!(!(is_unique && earlier.has(kind)), "`{kind}` is on an earlier parameter too");
    }
    *earlier |= kinds;
    // Whether a variadic argument may be `sret` depends on the callee.
    require(!kinds.has(StructRet) || !(2..fixed).contains(&index), "`sret` must be on the first or second parameter")?;
    let is_last = index + 1 == fixed || index + 1 == fixed + extra.len();
    require(!kinds.has(InAlloca) || is_last, "`inalloca` must be on the last parameter")?;
    // Vectors of one width convert to each other with no loss.
    let is_register = |ty| matches!(module.ty(ty), Type::Vector { .. } | Type::X86Amx | Type::X86Mmx);
    let widths = [ty, signature.ret].map(|ty| vector_bits(module, module.ty(ty)));
    let differ = matches!(widths, [Some(own), Some(returned)] if own != returned);
    let returnable = ty == signature.ret || is_register(ty) && is_register(signature.ret) && !differ;
    require(!kinds.has(Returned) || returnable, "`returned` needs a parameter of the return type")
}

fn check_range(module: &Module, ends: [Value; 2], lane: TypeId) -> Checked {
    let fits = |&end: &Value| module.integer(end).is_some() && module.type_of(end) == lane;
    require(ends.iter().all(fits), "`range` needs two integers of the value's type")?;
    let is_zero = module.integer(ends[0]).is_some_and(Integer::is_zero);
    require(ends[0] != ends[1] || is_zero, "the ends of a `range` can be equal only if they are 0")
}
