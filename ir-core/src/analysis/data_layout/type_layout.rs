//! The layout of one type.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::spec::{Aligns, Spec};
use crate::ir::{AddrSpace, Align, Module, StructBody, Type, TypeId, VectorLen};

/// Why a type has no layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LayoutError {
    /// It is or holds an opaque struct, `void`, a function, a target's type of unknown size, or itself.
    #[error("the type has no known size")]
    Unsized,
    /// Its size in bits does not fit in 64 bits.
    #[error("the type is too large")]
    TooLarge,
}

/// Where the bits of a type lie in memory. For a [scalable](Self::is_scalable) type, each size and offset is
/// to be multiplied by `vscale`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TypeLayout {
    bits: u64,
    aligns: Aligns,
    scalable: bool,
    inner_padding: bool,
    offsets: Option<Arc<[u64]>>,
}

impl TypeLayout {
    /// The size of a value: 36 for `i36`.
    pub fn bits(&self) -> u64 {
        self.bits
    }

    /// The bytes that a store may write: 5 for `i36`.
    pub fn store_size(&self) -> u64 {
        self.bits.div_ceil(8)
    }

    /// The bytes from one element of an array to the next: 8 for `i36`.
    pub fn alloc_size(&self) -> u64 {
        self.store_size().next_multiple_of(self.aligns.abi.bytes())
    }

    /// The alignment that the target requires.
    pub fn abi_align(&self) -> Align {
        self.aligns.abi
    }

    /// The alignment that the target likes best, for allocas and globals.
    pub fn preferred_align(&self) -> Align {
        self.aligns.preferred
    }

    /// Whether its size depends on `vscale`.
    pub fn is_scalable(&self) -> bool {
        self.scalable
    }

    /// Whether some bit of its [`alloc_size`](Self::alloc_size) is no part of the value, at any depth, so that a
    /// load and a store copy less than `memcpy` does.
    pub fn has_padding(&self) -> bool {
        self.inner_padding || self.alloc_size().checked_mul(8) != Some(self.bits)
    }

    /// The offset in bytes of each field of a struct. It is empty for any other type.
    pub fn field_offsets(&self) -> &[u64] {
        self.offsets.as_deref().unwrap_or_default()
    }

    fn plain(bits: u64, aligns: Aligns) -> Self {
        Self { bits, aligns, scalable: false, inner_padding: false, offsets: None }
    }
}

pub(super) type Layouts = HashMap<TypeId, TypeLayout>;

impl Spec {
    pub(super) fn pointer_layout(&self, addr_space: AddrSpace) -> TypeLayout {
        let pointer = self.pointer(addr_space);
        TypeLayout::plain(pointer.bits.into(), pointer.aligns)
    }

    pub(super) fn vector_layout(&self, bits: u64, scalable: bool) -> TypeLayout {
        let aligns = self.vectors.get(&bits).copied().unwrap_or_else(|| Aligns::natural(bits.div_ceil(8)));
        TypeLayout { scalable, ..TypeLayout::plain(bits, aligns) }
    }

    /// The layout of anything but an array or a struct.
    pub(super) fn leaf_layout(&self, module: &Module, ty: TypeId) -> Result<TypeLayout, LayoutError> {
        match module.ty(ty) {
            &(Type::Int(bits) | Type::Byte(bits)) => {
                let nearest = self.ints.range(u64::from(bits)..).next().or(self.ints.last_key_value());
                Ok(TypeLayout::plain(bits.into(), *nearest.expect("the defaults are never removed").1))
            }
            Type::Float(kind) => {
                let bits = u64::from(kind.bits());
                Ok(TypeLayout::plain(bits, self.floats.get(&bits).copied().unwrap_or(Aligns::natural(bits / 8))))
            }
            Type::Ptr(addr_space) => Ok(self.pointer_layout(*addr_space)),
            Type::X86Amx => Ok(TypeLayout::plain(8192, Aligns::natural(64))),
            Type::X86Mmx => Ok(self.vector_layout(64, false)),
            Type::Vector { len, element } if module.ty(*element).vector_len().is_none() => {
                let bits = self.leaf_layout(module, *element)?.bits.checked_mul(len.min().into());
                Ok(self.vector_layout(bits.ok_or(LayoutError::TooLarge)?, matches!(len, VectorLen::Scalable(_))))
            }
            Type::TargetExt(target) => self.target_ext_layout(module, target),
            _ => Err(LayoutError::Unsized),
        }
    }

    /// Lays out `root` and the aggregates inside it that `known` lacks, innermost first.
    pub(super) fn aggregate_layout(
        &self,
        module: &Module,
        root: TypeId,
        known: &mut Layouts,
    ) -> Result<TypeLayout, LayoutError> {
        if let Some(layout) = known.get(&root) {
            return Ok(layout.clone());
        }
        let (mut pending, mut entered) = (vec![root], HashSet::new());
        while let Some(&id) = pending.last() {
            let ty = module.ty(id);
            if known.contains_key(&id) {
                pending.pop();
            } else if entered.insert(id) {
                pending.extend(ty.children().filter(|&child| module.ty(child).is_aggregate()));
            } else {
                // A member that is still unknown here is one that holds itself, and `leaf_layout` refuses it.
                let member = |ty| known.get(&ty).cloned().map_or_else(|| self.leaf_layout(module, ty), Ok);
                let layout = match ty {
                    Type::Array { len, element } => array_layout(*len, &member(*element)?),
                    _ => self.struct_layout(ty.struct_body().ok_or(LayoutError::Unsized)?, member),
                };
                known.insert(id, layout?);
            }
        }
        Ok(known[&root].clone())
    }

    fn struct_layout(
        &self,
        body: &StructBody,
        member: impl Fn(TypeId) -> Result<TypeLayout, LayoutError>,
    ) -> Result<TypeLayout, LayoutError> {
        let mut end = 0u64;
        let mut align = Align::ONE;
        let mut inner_padding = false;
        let mut scalable = None;
        let mut offsets = Vec::with_capacity(body.fields.len());
        for &field in &body.fields {
            let field = member(field)?;
            if *scalable.get_or_insert(field.scalable) != field.scalable {
                return Err(LayoutError::Unsized);
            }
            let field_align = if body.packed { Align::ONE } else { field.abi_align() };
            // Scalable fields follow each other with no gap.
            let offset = if field.scalable { end } else { end.next_multiple_of(field_align.bytes()) };
            inner_padding |= offset != end || field.has_padding();
            offsets.push(offset);
            align = align.max(field_align);
            end = Some(offset + field.alloc_size()).filter(|&end| end <= u64::MAX / 8).ok_or(LayoutError::TooLarge)?;
        }
        let scalable = scalable.unwrap_or(false);
        let size = if scalable { end } else { end.next_multiple_of(align.bytes()) };
        let abi = if body.packed { Align::ONE } else { align.max(self.aggregates.abi) };
        Ok(TypeLayout {
            bits: size.checked_mul(8).ok_or(LayoutError::TooLarge)?,
            aligns: Aligns { abi, preferred: align.max(self.aggregates.preferred) },
            scalable,
            inner_padding: inner_padding || size != end,
            offsets: Some(offsets.into()),
        })
    }
}

fn array_layout(len: u64, element: &TypeLayout) -> Result<TypeLayout, LayoutError> {
    let bits = element.alloc_size().checked_mul(len).and_then(|bytes| bytes.checked_mul(8));
    Ok(TypeLayout {
        scalable: element.scalable,
        inner_padding: len > 0 && element.has_padding(),
        ..TypeLayout::plain(bits.ok_or(LayoutError::TooLarge)?, element.aligns)
    })
}
