//! Types whose values hold every byte of another type, padding included.

use hashbrown::HashMap;
use ir_core::analysis::{DataLayout, LayoutError};
use ir_core::spec::targets::{Family, Triple};
use ir_core::{Align, FloatKind, Module, StructBody, Type, TypeId, VectorLen};

use crate::abi::target::triple;

/// A type of the same size that has no padding.
#[derive(Clone, Copy)]
pub(super) struct Carrier {
    pub ty: TypeId,
    /// How many values a back end splits it into.
    pub scalars: u64,
}

/// Whether a float reaches the callee with the bits that it had in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum FloatBits {
    Preserved,
    /// It may be converted on the way, or go in a register that one side lacks.
    MayChange,
}

/// Builds and caches carriers. Padding becomes arrays of bytes, and floats that may change become integers. All else
/// keeps its type, so that pointers stay pointers and an uninitialised byte makes no neighbouring field `poison`.
pub(super) struct CarrierTypes<'l> {
    layout: &'l DataLayout,
    known: HashMap<(TypeId, FloatBits), Carrier>,
    /// `None` for a module that names no target.
    family: Option<Family>,
}

impl<'l> CarrierTypes<'l> {
    pub fn new(module: &Module, layout: &'l DataLayout) -> Self {
        let family = Some(triple(module)).filter(|triple| !triple.is_unset()).map(Triple::family);
        Self { layout, known: HashMap::new(), family }
    }

    /// The carrier of a type, which is that type itself if it can be.
    pub fn of(&mut self, module: &mut Module, root: TypeId, floats: FloatBits) -> Result<Carrier, LayoutError> {
        // A type that holds itself has no layout, so the walk below ends.
        self.layout.type_layout(module, root)?;
        let mut pending = vec![root];
        while let Some(&ty) = pending.last() {
            let waiting = pending.len();
            if module.ty(ty).is_aggregate() && !self.known.contains_key(&(ty, floats)) {
                pending.extend(module.ty(ty).children().filter(|&child| !self.known.contains_key(&(child, floats))));
            }
            if pending.len() == waiting {
                pending.pop();
                if !self.known.contains_key(&(ty, floats)) {
                    let carrier = self.build_from_members(module, ty, floats)?;
                    self.known.insert((ty, floats), carrier);
                }
            }
        }
        Ok(self.known[&(root, floats)])
    }

    fn build_from_members(&self, module: &mut Module, ty: TypeId, floats: FloatBits) -> Result<Carrier, LayoutError> {
        let layout = self.layout.type_layout(module, ty)?;
        let is_preserved = match *module.ty(module.scalar_type(ty)) {
            Type::Float(kind) => self.is_preserved(kind, floats),
            ref other => {
                !other.is_aggregate() || other.children().all(|member| self.known[&(member, floats)].ty == member)
            }
        };
        let is_whole = is_preserved && !layout.has_padding() || layout.is_scalable();
        let size = layout.alloc_size();
        let carrier = match (module.ty(ty), module.ty(ty).struct_body().cloned()) {
            (_, Some(StructBody { fields, packed })) => {
                let (mut members, mut end) = (Vec::new(), 0);
                for (field, &offset) in fields.iter().zip(layout.field_offsets()) {
                    members.extend((offset > end).then(|| bytes(module, offset - end)));
                    members.push(self.known[&(*field, floats)]);
                    end = offset + self.layout.type_layout(module, *field)?.alloc_size();
                }
                members.extend((size > end).then(|| bytes(module, size - end)));
                let fields = members.iter().map(|member| member.ty).collect();
                Carrier {
                    ty: module.intern_type(Type::Struct(StructBody { fields, packed })),
                    scalars: members.iter().fold(0, |sum, member| member.scalars.saturating_add(sum)),
                }
            }
            (&Type::Array { len, element }, _) => {
                let element = self.known[&(element, floats)];
                Carrier { ty: module.array_type(len, element.ty), scalars: element.scalars.saturating_mul(len) }
            }
            (Type::Vector { len, .. }, _) if is_whole => Carrier { ty, scalars: len.min().into() },
            _ if is_whole => Carrier { ty, scalars: size.div_ceil(8).max(1) },
            _ => match self.with_spare_lanes(module, ty)?.filter(|_| is_preserved) {
                Some(wider) => wider,
                None => self.words(module, size, layout.abi_align())?,
            },
        };
        Ok(if is_whole { Carrier { ty, ..carrier } } else { carrier })
    }

    fn is_preserved(&self, kind: FloatKind, floats: FloatBits) -> bool {
        // A target with no registers for the short types widens them, as a conversion does.
        let has_short =
            |others: &[Family]| self.family.is_none_or(|family| family.is_gpu() || others.contains(&family));
        floats == FloatBits::Preserved
            && match kind {
                FloatKind::Half => has_short(&[Family::AArch64, Family::X86]),
                FloatKind::BFloat => has_short(&[Family::AArch64]),
                _ => true,
            }
    }

    /// The widest integers that fill a size and need no more alignment.
    fn words(&self, module: &mut Module, size: u64, align: Align) -> Result<Carrier, LayoutError> {
        for (word, width) in [(TypeId::I64, 8), (TypeId::I32, 4), (TypeId::I16, 2), (TypeId::I8, 1)] {
            if size.is_multiple_of(width) && self.layout.type_layout(module, word)?.abi_align() <= align {
                let scalars = size / width;
                return Ok(Carrier { ty: if scalars == 1 { word } else { module.array_type(scalars, word) }, scalars });
            }
        }
        Ok(bytes(module, size))
    }

    /// `<4 x float>` for `<3 x float>`, which keeps the alignment that a kernel's argument is placed by.
    fn with_spare_lanes(&self, module: &mut Module, ty: TypeId) -> Result<Option<Carrier>, LayoutError> {
        let Type::Vector { len: VectorLen::Fixed(len), element } = *module.ty(ty) else { return Ok(None) };
        let Some(lanes) = len.checked_next_power_of_two() else { return Ok(None) };
        let wide = module.vector_type(lanes, element);
        let old = self.layout.type_layout(module, ty)?;
        let new = self.layout.type_layout(module, wide)?;
        let fits = !new.has_padding() && (old.alloc_size(), old.abi_align()) == (new.alloc_size(), new.abi_align());
        Ok(fits.then_some(Carrier { ty: wide, scalars: lanes.into() }))
    }
}

fn bytes(module: &mut Module, count: u64) -> Carrier {
    Carrier { ty: module.array_type(count, TypeId::I8), scalars: count }
}
