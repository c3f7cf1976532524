//! Writing the code that finds, at run time, the bytes which an access touches.

use crate::analysis::{AccessSize, LaneAddresses, Lanes, MemoryAccess};
use crate::edit::Builder;
use crate::inst::IntPredicate;
use crate::ir::{InstId, Type, TypeId, Value, VectorLen};
use crate::spec::intrinsics::Intrinsic;

impl Builder<'_> {
    /// Runs the code that `write` writes once for each range of bytes that an access touches. `write` is given the
    /// range's pointer, and its size as an `i64`.
    ///
    /// That is one range for most accesses. For a masked one, it is a range for each lane that is on, in a loop. The size
    /// of a range may be 0, and its pointer is then not used.
    ///
    /// ```
    /// use ir_core::{analysis::DataLayout, prelude::*};
    ///
    /// let mut module = Module::parse("declare void @check(ptr, i64)  define void @f(ptr %p) { store i16 1, ptr %p  ret void }")?;
    /// let [check, f] = ["check", "f"].map(|name| module.find_function(name).unwrap());
    /// let layout = DataLayout::of(&module)?;
    /// let mut cursor = module.cursor(f);
    /// while let Some(inst) = cursor.advance() {
    ///     for access in cursor.memory_accesses(inst, &layout) {
    ///         cursor.for_each_range(&access, |cursor, start, size| cursor.call_function(check, (start, size)));
    ///     }
    /// }
    /// assert!(module.to_string().contains("call void @check(ptr %p, i64 2)\n  store"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    #[doc(alias("instrumentMaskedLoadOrStore", "SplitBlockAndInsertForEachLane"))]
    pub fn for_each_range<R>(&mut self, access: &MemoryAccess, write: impl FnOnce(&mut Self, Value, Value) -> R) -> R {
        let size = self.access_size(access.size);
        let Some(Lanes { mask, length, addresses, .. }) = access.lanes else {
            return write(self, access.address, size);
        };
        let len = self.module().ty(self.type_of(mask)).vector_len().expect("a mask is a vector");
        let count = self.access_size(match len {
            VectorLen::Fixed(count) => AccessSize::Fixed(count.into()),
            VectorLen::Scalable(count) => AccessSize::Scalable(count.into()),
        });
        if addresses == LaneAddresses::Packed {
            let wide = self.module_mut().intern_type(Type::Vector { len, element: TypeId::I64 });
            let ones = self.zext(mask, wide);
            let lanes_on = self.call_intrinsic(Intrinsic::VectorReduceAdd, &[wide], [ones]);
            let total = self.mul(lanes_on, size);
            return write(self, access.address, total.into());
        }
        self.counted_loop(count, |builder, lane| {
            let mut is_on = builder.extractelement(mask, lane);
            if let Some(length) = length {
                let length = builder.zext_or_trunc(length, TypeId::I64);
                let is_within = builder.icmp(IntPredicate::Ult, lane, length);
                // Not an `and`, since the mask may be poison past the length.
                is_on = builder.select(is_within, is_on, false);
            }
            builder.if_then(is_on, None, |builder| {
                let start = match addresses {
                    LaneAddresses::Scattered => builder.extractelement(access.address, lane),
                    LaneAddresses::Strided(stride) => builder.lane_address(access.address, lane, stride),
                    LaneAddresses::Consecutive | LaneAddresses::Packed => {
                        builder.lane_address(access.address, lane, size)
                    }
                };
                write(builder, start.into(), size)
            })
        })
    }

    /// The bytes of a size, as an `i64`.
    #[track_caller]
    #[doc(alias = "CreateTypeSize")]
    pub fn access_size(&mut self, size: AccessSize) -> Value {
        let (count, unit) = match size {
            AccessSize::Fixed(bytes) => return self.module_mut().const_int(TypeId::I64, bytes),
            AccessSize::Scalable(bytes) => (self.call_intrinsic(Intrinsic::Vscale, &[TypeId::I64], ()).into(), bytes),
            AccessSize::Dynamic { count, unit } => (self.zext_or_trunc(count, TypeId::I64), unit),
        };
        if unit == 1 { count } else { self.mul(count, unit).into() }
    }

    fn lane_address(&mut self, first: Value, lane: Value, stride: Value) -> InstId {
        let stride = self.sext_or_trunc(stride, TypeId::I64);
        let offset = self.mul(lane, stride);
        self.getelementptr(TypeId::I8, first, [offset])
    }
}
