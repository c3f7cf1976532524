//! Types whose values hold every byte of another type, padding included.

use hashbrown::HashMap;
use ir_core::analysis::{DataLayout, LayoutError};
use ir_core::{Module, StructBody, Type, TypeId, VectorLen};

/// A type of the same size that has no padding.
#[derive(Clone, Copy)]
pub(super) struct Carrier {
    pub ty: TypeId,
    /// How many values a back end splits it into.
    pub scalars: u64,
}

/// Gaps become arrays of bytes and all else keeps its type, so that pointers stay pointers, and a byte that was
/// never written spoils no field beside it.
pub(super) struct Carriers<'l> {
    layout: &'l DataLayout,
    known: HashMap<TypeId, Carrier>,
}

impl<'l> Carriers<'l> {
    pub fn new(layout: &'l DataLayout) -> Self {
        Self { layout, known: HashMap::new() }
    }

    /// The carrier of a type, which is that type itself if it has no padding.
    pub fn of(&mut self, module: &mut Module, root: TypeId) -> Result<Carrier, LayoutError> {
        // A type that holds itself has no layout, so the walk below ends.
        self.layout.type_layout(module, root)?;
        let mut pending = vec![root];
        while let Some(&ty) = pending.last() {
            let waiting = pending.len();
            if module.ty(ty).is_aggregate() && !self.known.contains_key(&ty) {
                pending.extend(module.ty(ty).children().filter(|child| !self.known.contains_key(child)));
            }
            if pending.len() == waiting {
                pending.pop();
                if !self.known.contains_key(&ty) {
                    let carrier = self.build_from_members(module, ty)?;
                    self.known.insert(ty, carrier);
                }
            }
        }
        Ok(self.known[&root])
    }

    fn build_from_members(&self, module: &mut Module, ty: TypeId) -> Result<Carrier, LayoutError> {
        let layout = self.layout.type_layout(module, ty)?;
        let is_whole = !layout.has_padding() || layout.is_scalable();
        let size = layout.alloc_size();
        let carrier = match (module.ty(ty), module.ty(ty).struct_body().cloned()) {
            (_, Some(StructBody { fields, packed })) => {
                let (mut members, mut end) = (Vec::new(), 0);
                for (field, &offset) in fields.iter().zip(layout.field_offsets()) {
                    members.extend((offset > end).then(|| bytes(module, offset - end)));
                    members.push(self.known[field]);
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
                let element = self.known[&element];
                Carrier { ty: module.array_type(len, element.ty), scalars: element.scalars.saturating_mul(len) }
            }
            (Type::Vector { len, .. }, _) if is_whole => Carrier { ty, scalars: len.min().into() },
            _ if is_whole => Carrier { ty, scalars: size.div_ceil(8).max(1) },
            _ => self.with_spare_lanes(module, ty)?.unwrap_or_else(|| bytes(module, size)),
        };
        Ok(if is_whole { Carrier { ty, ..carrier } } else { carrier })
    }

    /// `<4 x float>` for `<3 x float>`, which keeps the alignment that a kernel's argument is placed by.
    fn with_spare_lanes(&self, module: &mut Module, ty: TypeId) -> Result<Option<Carrier>, LayoutError> {
        let Type::Vector { len: VectorLen::Fixed(len), element } = *module.ty(ty) else { return Ok(None) };
        let Some(lanes) = len.checked_next_power_of_two() else { return Ok(None) };
        let wide = module.vector_type(lanes, element);
        let (old, new) = (self.layout.type_layout(module, ty)?, self.layout.type_layout(module, wide)?);
        let fits = !new.has_padding() && (old.alloc_size(), old.abi_align()) == (new.alloc_size(), new.abi_align());
        Ok(fits.then_some(Carrier { ty: wide, scalars: lanes.into() }))
    }
}

fn bytes(module: &mut Module, count: u64) -> Carrier {
    Carrier { ty: module.array_type(count, TypeId::I8), scalars: count }
}
