//! The memory that an instruction accesses.

use smallvec::SmallVec;

use super::{DataLayout, TypeLayout};
use crate::inst::{AtomicOrdering, CallSite};
use crate::ir::intrinsic::Form;
use crate::ir::{Access, Align, AttrKind, AttrSlot, Attribute, FunctionRef, InstId, Module, TypeId, Value};
use crate::spec::intrinsics::{Accesses, BlockSource, Spacing};
use crate::traits::access::{StatedAccess, StatedSize};

/// One access of an instruction to memory. [`Builder::for_each_range`](crate::Builder::for_each_range) turns it into
/// addresses and sizes at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[doc(alias("MemoryLocation", "InterestingMemoryOperand"))]
pub struct MemoryAccess {
    /// The pointer; a vector of them if the lanes are [scattered](LaneAddresses::Scattered).
    pub address: Value,
    /// How much it accesses; in each lane, if it has lanes.
    pub size: AccessSize,
    /// What the address is known to be a multiple of.
    pub align: Align,
    /// Whether it reads, writes or does both.
    pub kind: Access,
    /// Set for an atomic access.
    pub ordering: Option<AtomicOrdering>,
    /// `volatile`
    pub is_volatile: bool,
    /// Set for an access that a mask limits to some lanes of a vector.
    pub lanes: Option<Lanes>,
}

/// How many bytes an access covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(alias = "LocationSize")]
pub enum AccessSize {
    /// This many.
    Fixed(u64),
    /// This many times `vscale`.
    Scalable(u64),
    /// An unsigned integer operand, times a constant. It may be zero.
    Dynamic {
        /// The operand.
        count: Value,
        /// The bytes that each stands for.
        unit: u64,
    },
}

/// The lanes that a masked access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lanes {
    /// A vector with an `i1` for each lane. A lane that is off is not accessed, and its address may be invalid.
    pub mask: Value,
    /// For `llvm.vp.*`: the lanes from this index on are off too.
    pub length: Option<Value>,
    /// Where each lane is.
    pub addresses: LaneAddresses,
}

/// Where the lanes of a masked access are in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LaneAddresses {
    /// One after another from the address, as for `llvm.masked.load`.
    Consecutive,
    /// Those that are on follow each other with no gap, as for `llvm.masked.expandload`.
    Packed,
    /// Each has its own pointer, as for `llvm.masked.gather`.
    Scattered,
    /// This many bytes apart, which is a signed operand.
    Strided(Value),
}

type Found = SmallVec<[MemoryAccess; 2]>;

impl AccessSize {
    fn of(ty: &TypeLayout) -> Self {
        if ty.is_scalable() { Self::Scalable(ty.store_size()) } else { Self::Fixed(ty.store_size()) }
    }

    fn counted(module: &Module, count: Value, unit: u64) -> Self {
        let fixed = module.integer(count).and_then(|count| count.to_u64()?.checked_mul(unit));
        fixed.map_or(Self::Dynamic { count, unit }, Self::Fixed)
    }
}

/// A call of an intrinsic, read as LLVM 22 would write it.
pub(crate) struct AccessCall<'m> {
    module: &'m Module,
    site: CallSite<'m>,
    pub accesses: Accesses,
    /// The position of the alignment, in the forms that have it as an argument.
    align_arg: Option<usize>,
}

impl<'m> AccessCall<'m> {
    pub fn of(function: FunctionRef<'m>, inst: InstId) -> Option<Self> {
        let module = function.module();
        let site = function.body().inst(inst).call_site()?;
        let known = module.global(site.called_function(module)?).recognized()?;
        let align_arg = if let Form::WithExtra(extra) = known.form { Some(extra.position.into()) } else { None };
        Some(Self { module, site, accesses: known.id?.accesses()?, align_arg })
    }

    fn position(&self, position: usize) -> usize {
        position + usize::from(self.align_arg.is_some_and(|extra| position >= extra))
    }

    pub fn arg(&self, position: usize) -> Value {
        self.site.args[self.position(position)]
    }

    pub fn number(&self, position: usize) -> Option<u64> {
        self.module.integer(self.arg(position))?.to_u64()
    }

    pub fn align(&self, position: usize) -> Align {
        let by_arg = self.align_arg.and_then(|extra| Align::new(self.module.integer(self.site.args[extra])?.to_u64()?));
        let by_attr = self.module.attrs(self.site.attrs, AttrSlot::Param(self.position(position))).align();
        by_arg.or(by_attr).unwrap_or(Align::ONE)
    }

    fn plain(&self, position: usize, kind: Access, size: AccessSize) -> MemoryAccess {
        let (address, align) = (self.arg(position), self.align(position));
        MemoryAccess { address, size, align, kind, ordering: None, is_volatile: false, lanes: None }
    }
}

impl FunctionRef<'_> {
    /// What an instruction is known to access, reads first: for loads, stores and atomics, the memory and masked
    /// intrinsics, the `byval` arguments of a call, and each field of a user's instruction that has the key `access`.
    ///
    /// What a callee does is not listed; for that, see [`Inst::effects`](crate::Inst::effects).
    ///
    /// ```
    /// use ir_core::analysis::{AccessSize, DataLayout};
    ///
    /// let module = ir_core::Module::parse("define void @f(ptr %p) { store volatile i24 7, ptr %p, align 2  ret void }")?;
    /// let (function, layout) = (module.functions().next().unwrap(), DataLayout::of(&module)?);
    ///
    /// let access = function.memory_accesses(function.insts().next().unwrap(), &layout).next().unwrap();
    /// assert_eq!((access.size, access.align.bytes()), (AccessSize::Fixed(3), 2));
    /// assert!(access.kind.writes() && access.is_volatile);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    #[doc(alias("getLoadStorePointerOperand", "getInterestingMemoryOperands"))]
    pub fn memory_accesses(
        self,
        inst: InstId,
        layout: &DataLayout,
    ) -> impl Iterator<Item = MemoryAccess> + Clone + use<> {
        let mut found = Found::new();
        self.inst(inst).erased().accesses_erased(self, &mut |stated| found.extend(self.resolve_access(stated, layout)));
        if let Some(call) = AccessCall::of(self, inst) {
            self.intrinsic_accesses(inst, &call, layout, &mut found);
        } else if let Some(call) = self.inst(inst).call_site().filter(|_| self.module.may_have_attr(AttrKind::ByVal)) {
            found.extend((0..call.args.len()).filter_map(|position| self.byval_read(call, position, layout)));
        }
        found.sort_by_key(|access| !access.kind.reads());
        found.into_iter()
    }

    fn resolve_access(self, stated: StatedAccess, layout: &DataLayout) -> Option<MemoryAccess> {
        let StatedAccess { address, kind, size, align, ordering, is_volatile } = stated;
        let (size, default_align) = match size {
            StatedSize::Bytes(bytes) => (AccessSize::Fixed(bytes), Align::ONE),
            StatedSize::Operand(count) => (AccessSize::counted(self.module, count, 1), Align::ONE),
            StatedSize::Type(ty) => {
                let ty = layout.type_layout(self.module, ty).ok()?;
                // An atomic access that states no alignment has that of its size.
                (AccessSize::of(&ty), ordering.and_then(|_| Align::new(ty.store_size())).unwrap_or(ty.abi_align()))
            }
        };
        Some(MemoryAccess {
            address,
            size,
            align: align.unwrap_or(default_align),
            kind,
            ordering,
            is_volatile,
            lanes: None,
        })
    }

    fn byval_read(self, call: CallSite<'_>, position: usize, layout: &DataLayout) -> Option<MemoryAccess> {
        let &Attribute::Type(_, ty) = call.attr(self.module, AttrSlot::Param(position), AttrKind::ByVal)? else {
            return None;
        };
        let align = self.module.attrs(call.attrs, AttrSlot::Param(position)).align().or(Some(Align::ONE));
        let size = StatedSize::Bytes(layout.type_layout(self.module, ty).ok()?.alloc_size());
        let address = call.args[position];
        self.resolve_access(
            StatedAccess { address, kind: Access::Read, size, align, ordering: None, is_volatile: false },
            layout,
        )
    }

    fn intrinsic_accesses(self, inst: InstId, call: &AccessCall<'_>, layout: &DataLayout, found: &mut Found) {
        let module = self.module;
        let layout_of = |ty: TypeId| layout.type_layout(module, ty).ok();
        match call.accesses {
            Accesses::Block { source, is_atomic } => {
                let unit = match source {
                    BlockSource::Pattern => layout_of(self.type_of(call.arg(1))).map(|ty| ty.alloc_size()),
                    _ => Some(1),
                };
                let Some(size) = unit.map(|unit| AccessSize::counted(module, call.arg(2), unit)) else { return };
                let ordering = is_atomic.then_some(AtomicOrdering::Unordered);
                let is_volatile = !is_atomic && call.number(3) != Some(0);
                let access =
                    |position, kind| MemoryAccess { ordering, is_volatile, ..call.plain(position, kind, size) };
                if let BlockSource::Disjoint | BlockSource::Overlapping = source {
                    found.push(access(1, Access::Read));
                }
                found.push(access(0, Access::Write));
            }
            Accesses::Lanes { is_store, address, mask, length, spacing } => {
                let vector = if is_store { self.type_of(call.arg(0)) } else { self.result_type(inst) };
                let Some((whole, lane)) = layout_of(vector).zip(layout_of(module.scalar_type(vector))) else { return };
                let kind = if is_store { Access::Write } else { Access::Read };
                let addresses = match spacing {
                    // Lanes that share a byte have no address of their own.
                    Spacing::Consecutive if lane.bits() % 8 != 0 => {
                        return found.push(call.plain(address, kind, AccessSize::of(&whole)));
                    }
                    Spacing::Consecutive => LaneAddresses::Consecutive,
                    Spacing::Packed => LaneAddresses::Packed,
                    Spacing::Scattered => LaneAddresses::Scattered,
                    Spacing::Strided => LaneAddresses::Strided(call.arg(address + 1)),
                };
                let lanes = Lanes { mask: call.arg(mask), length: length.map(|length| call.arg(length)), addresses };
                found.push(MemoryAccess { lanes: Some(lanes), ..call.plain(address, kind, AccessSize::of(&lane)) });
            }
        }
    }
}
