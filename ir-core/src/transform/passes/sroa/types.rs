//! What splitting needs to know of types: how a value maps to bytes, and the scalars of an aggregate.

use std::ops::Range;

use smallvec::SmallVec;

use crate::analysis::{DataLayout, TypeLayout};
use crate::ir::{FloatKind, Module, Type, TypeId, VectorLen};
use crate::storage::list::List;

/// The widest integer or vector that is taken apart, in bytes.
const MAX_WIDTH: u64 = 256;
/// The most members, at all depths, of an aggregate that is taken apart.
const MAX_MEMBERS: u64 = 256;

pub(super) fn fixed_layout(module: &Module, layout: &DataLayout, ty: TypeId) -> Option<TypeLayout> {
    layout.type_layout(module, ty).ok().filter(|ty| !ty.is_scalable())
}

pub(super) fn size_of(bytes: &Range<u64>) -> u64 {
    bytes.end - bytes.start
}

/// How the value of a type relates to the bytes that hold it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    /// An integer of its size holds it exactly. It is poison if any of its bytes is.
    Scalar,
    /// A vector of such scalars, each of which may be poison alone.
    Lanes { element: TypeId, size: u64 },
    /// It cannot be converted: it does not fill its bytes, as `i1`, or its bits are not all of it, as those of a
    /// non-integral pointer, or `bitcast` does not give the order that they have in memory, as for `ppc_fp128`.
    Opaque,
}

impl Shape {
    pub fn of(module: &Module, layout: &DataLayout, ty: TypeId) -> Self {
        match *module.ty(ty) {
            Type::Ptr(space) if !layout.is_non_integral(space) && layout.pointer_bits(space).is_multiple_of(8) => {
                Self::Scalar
            }
            Type::Vector { len: VectorLen::Fixed(len), element } => match number_size(module.ty(element)) {
                Some(size) if size * u64::from(len) <= MAX_WIDTH => Self::Lanes { element, size },
                _ => Self::Opaque,
            },
            ref other if number_size(other).is_some() => Self::Scalar,
            _ => Self::Opaque,
        }
    }
}

/// The bytes of an integer or a float that is a [`Shape::Scalar`].
fn number_size(ty: &Type) -> Option<u64> {
    let bits = match *ty {
        Type::Int(bits) => bits,
        Type::Float(FloatKind::X86Fp80 | FloatKind::PpcFp128) => return None,
        Type::Float(kind) => kind.bits(),
        _ => return None,
    };
    Some(u64::from(bits / 8)).filter(|&size| bits % 8 == 0 && size <= MAX_WIDTH)
}

pub(super) fn int_of_size(module: &mut Module, size: u64) -> TypeId {
    module.int_type(size as u32 * 8)
}

/// A vector, or for one lane its element.
pub(super) fn lanes_of(module: &mut Module, count: u64, element: TypeId) -> TypeId {
    if count == 1 { element } else { module.vector_type(count as u32, element) }
}

/// A member of an aggregate that is no aggregate itself.
pub(super) struct Leaf {
    pub ty: TypeId,
    pub bytes: Range<u64>,
    /// The indices that `extractvalue` takes for it.
    pub path: List<u32>,
}

/// The leaves of a value that has these bytes, in order. A scalar, and an aggregate with too many members, is its own only leaf.
pub(super) fn leaves(module: &Module, layout: &DataLayout, ty: TypeId, bytes: &Range<u64>) -> SmallVec<[Leaf; 2]> {
    let members = module.ty(ty).is_aggregate().then(|| leaves_where(module, layout, ty, bytes.start, |_| true));
    members.flatten().unwrap_or_else(|| smallvec::smallvec![Leaf { ty, bytes: bytes.clone(), path: List::default() }])
}

/// The leaves that are pointers or vectors of them. `None` if there are too many members to search.
pub(super) fn pointer_leaves(module: &Module, layout: &DataLayout, ty: TypeId) -> Option<SmallVec<[Leaf; 2]>> {
    leaves_where(module, layout, ty, 0, |leaf| matches!(module.ty(module.scalar_type(leaf)), Type::Ptr(_)))
}

fn leaves_where(
    module: &Module,
    layout: &DataLayout,
    root: TypeId,
    start: u64,
    is_wanted: impl Fn(TypeId) -> bool,
) -> Option<SmallVec<[Leaf; 2]>> {
    let mut found = SmallVec::new();
    let mut pending = vec![(root, start, List::<u32>::default())];
    let mut members_left = MAX_MEMBERS;
    while let Some((ty, start, path)) = pending.pop() {
        let whole = fixed_layout(module, layout, ty)?;
        let count = match *module.ty(ty) {
            Type::Array { element, .. } if !module.ty(element).is_aggregate() && !is_wanted(element) => 0,
            Type::Array { len, .. } => len,
            ref other if other.is_aggregate() => whole.field_offsets().len() as u64,
            _ if whole.store_size() == 0 => return None,
            _ => {
                if is_wanted(ty) {
                    found.push(Leaf { ty, bytes: start..start + whole.store_size(), path });
                }
                continue;
            }
        };
        members_left = members_left.checked_sub(count)?;
        for index in (0..count).rev() {
            let offset = whole.field_offsets().get(index as usize).copied();
            let offset = offset.unwrap_or_else(|| whole.store_size() / count * index);
            let path = path.iter().copied().chain([index as u32]).collect();
            pending.push((module.ty(ty).member(index)?, start + offset, path));
        }
    }
    Some(found)
}
