//! Takes some bytes out of a value, and puts a value together from pieces, as a trip through memory would.

use std::ops::Range;

use super::types::{Shape, fixed_layout, int_of_size, lanes_of, size_of};
use crate::analysis::DataLayout;
use crate::edit::Builder;
use crate::inst::{ExtractElement, InsertElement, Inst, LShr, Mul, Or, Shl, ShuffleVector};
use crate::ir::{Constant, Integer, Module, Type, TypeId, Value};
use crate::transform::fold::fold;

/// Writes the instructions that convert values. No type that it is given may be [`Shape::Opaque`], unless the value has
/// that type already.
pub(super) struct Converter<'f> {
    pub builder: Builder<'f>,
    pub layout: &'f DataLayout,
}

impl Converter<'_> {
    pub fn fold_or_insert(&mut self, inst: impl Into<Inst>) -> Value {
        let inst = inst.into();
        fold(&mut self.builder, &inst).unwrap_or_else(|| self.builder.insert(inst).into())
    }

    pub fn module(&mut self) -> &mut Module {
        self.builder.module_mut()
    }

    fn shape(&self, ty: TypeId) -> Shape {
        Shape::of(self.builder.module(), self.layout, ty)
    }

    /// The same `size` bytes as another type.
    fn convert(&mut self, mut value: Value, size: u64, ty: TypeId) -> Value {
        let from = self.builder.type_of(value);
        let is_pointer = |ty| matches!(self.builder.module().ty(ty), Type::Ptr(_));
        // An `addrspacecast` may change the bits, so even two pointers meet at an integer.
        if from != ty && (is_pointer(from) || is_pointer(ty)) {
            let integer = int_of_size(self.module(), size);
            value = self.builder.pointer_cast(value, integer);
        }
        self.builder.pointer_cast(value, ty)
    }

    /// How far some bytes of an integer of `size` bytes are from its least significant bit.
    fn shift(&mut self, size: u64, bytes: &Range<u64>) -> Value {
        let distance = if self.layout.is_big_endian() { size - bytes.end } else { bytes.start };
        let integer = int_of_size(self.module(), size);
        self.module().const_int(integer, 8 * distance)
    }

    fn mask(&mut self, lanes: impl Iterator<Item = Option<u64>>) -> Value {
        let module = self.module();
        let poison = module.const_poison(TypeId::I32);
        let lanes: Vec<Value> = lanes.map(|lane| lane.map_or(poison, |it| module.const_int(TypeId::I32, it))).collect();
        let ty = module.vector_type(lanes.len() as u32, TypeId::I32);
        module.const_aggregate(ty, lanes)
    }

    /// The lanes in which a vector is taken apart at these cuts: its own if it can be, or else bytes.
    fn lanes_for(element: TypeId, size: u64, mut cuts: impl Iterator<Item = u64>) -> (TypeId, u64) {
        if cuts.all(|cut| cut % size == 0) { (element, size) } else { (TypeId::I8, 1) }
    }

    /// Some `bytes` of a value of `size` bytes, as a `ty`.
    pub fn extract(&mut self, value: Value, size: u64, bytes: &Range<u64>, ty: TypeId) -> Value {
        let part = if size_of(bytes) == size {
            value
        } else if let Shape::Lanes { element, size: lane } = self.shape(self.builder.type_of(value)) {
            let (element, lane) = Self::lanes_for(element, lane, [bytes.start, bytes.end].into_iter());
            let vector_type = lanes_of(self.module(), size / lane, element);
            let vector = self.convert(value, size, vector_type);
            if size_of(bytes) == lane {
                let index = self.module().const_int(TypeId::I32, bytes.start / lane);
                self.fold_or_insert(ExtractElement::new(vector, index))
            } else {
                let mask = self.mask((bytes.start / lane..bytes.end / lane).map(Some));
                let poison = self.module().const_poison(vector_type);
                self.fold_or_insert(ShuffleVector::new(vector, poison, mask))
            }
        } else {
            let [wide, narrow] = [size, size_of(bytes)].map(|size| int_of_size(self.module(), size));
            let integer = self.convert(value, size, wide);
            let shift = self.shift(size, bytes);
            let shifted = self.fold_or_insert(LShr::new(integer, shift));
            self.builder.zext_or_trunc(shifted, narrow)
        };
        self.convert(part, size_of(bytes), ty)
    }

    /// The `ty` that is made of these values, each with its bytes. They leave no gap.
    pub fn assemble(&mut self, parts: &[(Range<u64>, Value)], size: u64, ty: TypeId) -> Value {
        let whole = match (parts, self.shape(ty)) {
            (&[(_, only)], _) => only,
            (_, Shape::Lanes { element, size: lane }) => {
                let (element, lane) = Self::lanes_for(element, lane, parts.iter().map(|(bytes, _)| bytes.start));
                self.assemble_vector(parts, size / lane, element, lane)
            }
            _ => self.assemble_integer(parts, size),
        };
        self.convert(whole, size, ty)
    }

    fn assemble_integer(&mut self, parts: &[(Range<u64>, Value)], size: u64) -> Value {
        let wide = int_of_size(self.module(), size);
        let mut whole = self.module().const_zero(wide);
        for (bytes, part) in parts {
            let narrow = int_of_size(self.module(), size_of(bytes));
            let integer = self.convert(*part, size_of(bytes), narrow);
            let extended = self.builder.zext_or_trunc(integer, wide);
            let shift = self.shift(size, bytes);
            let shifted = self.fold_or_insert(Shl::new(extended, shift));
            whole = self.fold_or_insert(Or::new(whole, shifted));
        }
        whole
    }

    fn assemble_vector(&mut self, parts: &[(Range<u64>, Value)], count: u64, element: TypeId, lane: u64) -> Value {
        let vector_type = lanes_of(self.module(), count, element);
        let mut whole = self.module().const_poison(vector_type);
        for (bytes, part) in parts {
            let lanes = bytes.start / lane..bytes.end / lane;
            let part_type = lanes_of(self.module(), size_of(&lanes), element);
            let part = self.convert(*part, size_of(bytes), part_type);
            if size_of(&lanes) == 1 {
                let index = self.module().const_int(TypeId::I32, lanes.start);
                whole = self.fold_or_insert(InsertElement::new(whole, part, index));
                continue;
            }
            let spread = self.mask((0..count).map(|it| lanes.contains(&it).then(|| it - lanes.start)));
            let poison = self.module().const_poison(part_type);
            let widened = self.fold_or_insert(ShuffleVector::new(part, poison, spread));
            whole = if lanes.start == 0 {
                widened
            } else {
                let blend = self.mask((0..count).map(|it| Some(if lanes.contains(&it) { count + it } else { it })));
                self.fold_or_insert(ShuffleVector::new(whole, widened, blend))
            };
        }
        whole
    }

    /// The `ty` of `size` bytes that are all `byte`. Any type will do for zero.
    pub fn repeat(&mut self, byte: Value, size: u64, ty: TypeId) -> Value {
        let known = self.builder.module().integer(byte).and_then(Integer::to_u64);
        if known == Some(0) {
            return self.module().const_zero(ty);
        }
        let integer = int_of_size(self.module(), size);
        let digits = vec![known.unwrap_or(1) as u8; size as usize];
        let mut repeated = self
            .module()
            .intern_constant(integer, Constant::Int(Integer::from_signed_bytes_le(8 * size as u32, &digits)));
        if known.is_none() {
            let extended = self.builder.zext_or_trunc(byte, integer);
            repeated = self.fold_or_insert(Mul::new(extended, repeated));
        }
        self.convert(repeated, size, ty)
    }

    /// What a load of `size` bytes at `offset` from `pointer` gives, if they are in one member of a constant variable.
    pub fn read_constant(&mut self, pointer: Value, offset: u64, size: u64, ty: TypeId) -> Option<Value> {
        let (base, base_offset) = self.builder.view().base_and_offset(self.layout, pointer);
        let mut data = self.builder.module().fixed_initializer(base.as_global()?)?;
        let mut start = offset.checked_add_signed(base_offset)?;
        loop {
            let module = self.builder.module();
            let data_type = module.type_of(data);
            let whole = fixed_layout(module, self.layout, data_type)?;
            if start.checked_add(size)? > whole.store_size() {
                return None;
            }
            let (index, member_start) = match *module.ty(data_type) {
                _ if data_type == ty => return Some(data),
                _ if module.constant(data) == Some(&Constant::Zero) => return Some(self.module().const_zero(ty)),
                Type::Array { len, .. } => {
                    let stride = whole.store_size() / len;
                    (start / stride, start - start % stride)
                }
                ref other if other.is_aggregate() => {
                    let index = whole.field_offsets().partition_point(|&field| field <= start) - 1;
                    (index as u64, whole.field_offsets()[index])
                }
                _ if data.names_global() || [data_type, ty].iter().any(|&it| self.shape(it) == Shape::Opaque) => {
                    return None;
                }
                _ => return Some(self.extract(data, whole.store_size(), &(start..start + size), ty)),
            };
            data = self.module().const_member(data, index)?;
            start -= member_start;
        }
    }
}
