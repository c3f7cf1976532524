//! The attributes of parameters and results, against their types and each other.

use std::ops::BitOrAssign;

use super::Verifier;
use crate::AttrKind::{self, *};
use crate::inst::rules::{Checked, is_float_like, require};
use crate::{AttrListId, AttrSet, AttrSlot, Attribute, Module, Type, TypeId, Value};

/// A set of attribute keywords.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Kinds(u128);

const _: () = assert!(AttrKind::ALL.len() <= 128);

impl Kinds {
    pub const NONE: Self = Self(0);

    pub const fn new(kinds: &[AttrKind]) -> Self {
        match kinds {
            [] => Self::NONE,
            [first, rest @ ..] => Self(1 << *first as u32 | Self::new(rest).0),
        }
    }

    pub fn of(set: AttrSet<'_>) -> Self {
        Self(set.as_slice().iter().filter_map(Attribute::kind).fold(0, |bits, kind| bits | 1 << kind as u32))
    }

    #[inline]
    pub fn has(self, kind: AttrKind) -> bool {
        self.0 >> kind as u32 & 1 != 0
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[rustfmt::skip]
const ON_RESULTS_AND_PARAMS: Kinds = Kinds::new(&[
    Align, StackAlignment, Dereferenceable, DereferenceableOrNull, InReg, NoAlias, NoExt, NoFpClass, NonNull, NoUndef,
    Range, SExt, ZExt,
]);
#[rustfmt::skip]
const ON_PARAMS: Kinds = Kinds::new(&[
    AllocAlign, AllocatedPointer, ByRef, ByVal, Captures, DeadOnReturn, DeadOnUnwind, ElementType, ImmArg, InAlloca,
    Initializes, Nest, NoCapture, NoFree, Preallocated, ReadNone, ReadOnly, Returned, StructRet, SwiftAsync, SwiftError,
    SwiftSelf, Writable, WriteOnly,
]);
/// Those of the two sets above that a function may have as well.
const ALSO_ON_FUNCTIONS: Kinds =
    Kinds::new(&[Align, StackAlignment, NoFree, Preallocated, ReadNone, ReadOnly, WriteOnly]);
#[rustfmt::skip]
const ON_POINTERS: Kinds = Kinds::new(&[
    AllocatedPointer, ByRef, ByVal, Captures, DeadOnReturn, DeadOnUnwind, Dereferenceable, DereferenceableOrNull,
    ElementType, InAlloca, Initializes, Nest, NoAlias, NoCapture, NonNull, Preallocated, ReadNone, ReadOnly, StructRet,
    SwiftError, Writable,
]);
const ONCE_PER_SIGNATURE: [AttrKind; 6] = [Nest, Returned, StructRet, SwiftAsync, SwiftError, SwiftSelf];
/// A parameter has at most one of each row.
const RIVALS: &[&[AttrKind]] = &[
    &[ByRef, ByVal, InAlloca, Nest, Preallocated, StructRet],
    &[ByRef, ByVal, InAlloca, Nest, Preallocated, InReg],
    &[ReadNone, ReadOnly, WriteOnly],
    &[ReadNone, ReadOnly, Writable],
    &[InAlloca, ReadOnly],
    &[StructRet, Returned],
    &[SExt, ZExt],
];

pub(super) fn check_rivals(kinds: Kinds, rows: &[&[AttrKind]]) -> Checked {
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
    let (fits, wanted) = match kind {
        Align | StackAlignment => (
            matches!(*attribute, Attribute::Int(_, bytes) if crate::Align::new(bytes).is_some()),
            "a power of two, up to 2^32",
        ),
        Dereferenceable | DereferenceableOrNull => (matches!(attribute, Attribute::Int(_, 1..)), "a number above 0"),
        ByRef | ByVal | ElementType | InAlloca | Preallocated | StructRet => {
            (matches!(attribute, Attribute::Type(..)), "a type")
        }
        AllocKind | AllocSize | Captures | Initializes | Memory | NoFpClass | Range | VScaleRange => {
            (false, "the argument of its own variant of `Attribute`")
        }
        _ => (matches!(attribute, Attribute::Flag(_)), "no argument"),
    };
    ensure!(fits, "the attribute `{kind}` takes {wanted}");
    Ok(())
}

fn applies(kind: AttrKind, slot: AttrSlot) -> bool {
    let on_params = ON_RESULTS_AND_PARAMS.has(kind) || ON_PARAMS.has(kind);
    match slot {
        AttrSlot::Function => !on_params || ALSO_ON_FUNCTIONS.has(kind),
        AttrSlot::Return => ON_RESULTS_AND_PARAMS.has(kind),
        AttrSlot::Param(_) => on_params,
    }
}

impl Verifier<'_> {
    /// The keywords anywhere in a list.
    #[inline]
    pub(super) fn kinds_in(&self, list: AttrListId) -> Kinds {
        self.reached.attr_kinds[list.index()]
    }

    /// Checks the attributes of a function or a call. `extra` has the types of a call's variadic arguments.
    pub(super) fn check_attrs(&mut self, list: AttrListId, function_type: TypeId, extra: &[TypeId]) {
        if list == AttrListId::EMPTY || extra.is_empty() && self.good_attrs.contains(&(list, function_type)) {
            return;
        }
        let module = self.module;
        let Some(signature) = module.ty(function_type).as_function() else { return };
        let (faults, mut earlier) = (self.faults.len(), Kinds::NONE);
        for (slot, set) in module.attr_slots(list) {
            let set = module.attr_set(set);
            let misplaced = set.as_slice().iter().filter_map(Attribute::kind).find(|&kind| !applies(kind, slot));
            let checked = match (misplaced, slot) {
                (Some(kind), _) => Err(crate::TypeError::new(format!("`{kind}` does not belong here"))),
                (_, AttrSlot::Function) => self.check_function_attrs(set, list, signature),
                (_, AttrSlot::Return) => check_value_attrs(module, set, signature.ret),
                (_, AttrSlot::Param(index)) => {
                    let fixed = signature.params.len();
                    match signature.params.get(index).or_else(|| extra.get(index - fixed)) {
                        Some(&ty) => check_value_attrs(module, set, ty).and_then(|()| {
                            check_role(module, Kinds::of(set), &mut earlier, index, ty, signature, extra)
                        }),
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
}

/// The rules that tie one parameter to the rest of the signature.
fn check_role(
    module: &Module,
    kinds: Kinds,
    earlier: &mut Kinds,
    index: usize,
    ty: TypeId,
    signature: &crate::FunctionType,
    extra: &[TypeId],
) -> Checked {
    for kind in ONCE_PER_SIGNATURE {
        ensure!(!(kinds.has(kind) && earlier.has(kind)), "`{kind}` is on an earlier parameter too");
    }
    *earlier |= kinds;
    let fixed = signature.params.len();
    require(!kinds.has(StructRet) || index < fixed.min(2), "`sret` must be on the first or second parameter")?;
    let is_last = index + 1 == fixed || index + 1 == fixed + extra.len();
    require(!kinds.has(InAlloca) || is_last, "`inalloca` must be on the last parameter")?;
    // Vectors of one width convert to each other with no loss.
    let is_register = |ty| matches!(module.ty(ty), Type::Vector { .. } | Type::X86Amx | Type::X86Mmx);
    let returnable = ty == signature.ret || is_register(ty) && is_register(signature.ret);
    require(!kinds.has(Returned) || returnable, "`returned` needs a parameter of the return type")
}

fn check_value_attrs(module: &Module, set: AttrSet<'_>, id: TypeId) -> Checked {
    let (ty, lane, kinds) = (module.ty(id), module.scalar_type(id), Kinds::of(set));
    check_rivals(kinds, RIVALS)?;
    for attribute in set.as_slice() {
        let Some(kind) = attribute.kind() else { continue };
        let suits = match kind {
            AllocAlign | SExt | ZExt => matches!(ty, Type::Int(_)),
            Align => matches!(module.ty(lane), Type::Ptr(_)),
            NoFpClass => is_float_like(module, id),
            NoUndef => id != TypeId::VOID,
            _ => !ON_POINTERS.has(kind) || matches!(ty, Type::Ptr(_)),
        };
        ensure!(suits, "`{kind}` does not suit the type");
        ensure!(!kinds.has(ImmArg) || matches!(kind, ImmArg | Range), "`immarg` and `{kind}` exclude each other");
        match attribute {
            Attribute::Type(ByRef | ByVal | InAlloca | Preallocated, pointee) => {
                ensure!(module.is_sized(*pointee), "`{kind}` needs a type that has a size");
            }
            Attribute::Range(lower, upper) => check_range(module, [*lower, *upper], lane)?,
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

fn check_range(module: &Module, ends: [Value; 2], lane: TypeId) -> Checked {
    let fits = |&end: &Value| module.integer(end).is_some() && module.type_of(end) == lane;
    require(ends.iter().all(fits), "`range` needs two integers of the value's type")?;
    let is_zero = module.integer(ends[0]).is_some_and(crate::Integer::is_zero);
    require(ends[0] != ends[1] || is_zero, "the ends of a `range` can be equal only if they are 0")
}
