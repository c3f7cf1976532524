//! Lowering `llvm.memcpy`, `llvm.memmove`, `llvm.memset` and their kin to loops.

use crate::analysis::DataLayout;
use crate::analysis::memory::AccessCall;
use crate::edit::{Builder, FunctionMut};
use crate::inst::{AtomicOrdering, Atomicity, Call, IntPredicate, Load, Store, TailKind};
use crate::ir::{Align, AttachmentsId, Constant, InstId, Integer, Position, Type, TypeId, Value};
use crate::spec::attachments::{About, AttachmentInfo, AttachmentKind};
use crate::spec::intrinsics::{Accesses, BlockSource};

/// [Lowers](lower_memory_intrinsic) each call of the function that can be lowered, and returns how many there were.
#[doc(alias = "LowerMemIntrinsics")]
pub fn lower_memory_intrinsics(function: &mut FunctionMut<'_>, layout: &DataLayout) -> usize {
    let calls: Vec<InstId> = function.insts_of::<Call>().map(|(call, _)| call).collect();
    calls.into_iter().filter(|&call| lower_memory_intrinsic(function, call, layout)).count()
}

/// Replaces a call of `llvm.memcpy`, `llvm.memmove`, `llvm.memset`, their inline and atomic forms, or
/// `llvm.experimental.memset.pattern`, by a loop. The loop takes a byte at a time, or an atomic element or a pattern, and
/// is as volatile as the call was.
///
/// Returns `false`, and does nothing, for any other instruction, and for a `memmove` between two address spaces, whose
/// pointers cannot be compared.
///
/// ```
/// use ir_core::{Module, analysis::DataLayout, passes::lower_memory_intrinsics};
///
/// let mut module = Module::parse(
///     "define void @clear(ptr %p, i64 %n) { call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false)  ret void }",
/// )?;
/// let layout = DataLayout::of(&module)?;
/// assert_eq!(lower_memory_intrinsics(&mut module.edit(module.definitions()[0]), &layout), 1);
/// assert!(module.to_string().contains("store i8 0"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[doc(alias("expandMemCpyAsLoop", "expandMemMoveAsLoop", "expandMemSetAsLoop", "expandMemSetPatternAsLoop"))]
pub fn lower_memory_intrinsic(function: &mut FunctionMut<'_>, call: InstId, layout: &DataLayout) -> bool {
    let Some(transfer) = Transfer::of(function, call, layout) else { return false };
    let function = &mut *function.keep_attrs();
    let is_kept = |name: &[u8]| {
        AttachmentInfo::of(name).about == About::Accesses || name == AttachmentKind::Nosanitize.keyword().as_bytes()
    };
    function.retain_attachments(call, |module, it| is_kept(&module.symbol(it.kind)));
    let attachments = function.attachments(call);
    transfer.write(&mut function.at(Position::before(call)), attachments);
    function.erase(call).expect("it has no result");
    true
}

/// A pointer, and the alignment of each element behind it.
type Side = (Value, Align);

struct Transfer {
    kind: BlockSource,
    target: Side,
    /// The pointer to read from, or the value to write.
    source: Side,
    length: Value,
    /// The bytes of each access, for an atomic intrinsic.
    atomic_size: Option<u32>,
    is_volatile: bool,
    /// Wide enough for an index into either side. `getelementptr` would take a narrower one as signed.
    index_bits: u32,
}

impl Transfer {
    fn of(function: &FunctionMut<'_>, id: InstId, layout: &DataLayout) -> Option<Self> {
        let module = function.module();
        function.get::<Call>(id).filter(|call| call.tail != Some(TailKind::MustTail))?;
        let call = AccessCall::of(function.view(), id)?;
        let Accesses::Block { source: kind, is_atomic } = call.accesses else { return None };
        let [target, source] = [0, 1].map(|position| function.type_of(call.arg(position)));
        if kind == BlockSource::Overlapping && target != source {
            return None;
        }
        let atomic_size = if is_atomic { Some(u32::try_from(call.number(3)?).ok()?) } else { None };
        let stride = match kind {
            BlockSource::Pattern => layout.type_layout(module, source).ok()?.alloc_size(),
            _ => atomic_size.unwrap_or(1).into(),
        };
        let element_align = Align::new(1 << stride.trailing_zeros().min(32))?;
        let side = |position| (call.arg(position), call.align(position).min(element_align));
        let index_bits = |ty| if let Type::Ptr(space) = *module.ty(ty) { layout.index_bits(space) } else { 0 };
        Some(Self {
            kind,
            target: side(0),
            source: side(1),
            length: call.arg(2),
            atomic_size,
            is_volatile: !is_atomic && call.number(3) != Some(0),
            index_bits: index_bits(target).max(index_bits(source)),
        })
    }

    fn write(&self, builder: &mut Builder<'_>, attachments: AttachmentsId) {
        let index_type = builder.module_mut().int_type(self.index_bits);
        let mut count = builder.zext_or_trunc(self.length, index_type);
        let size = self.atomic_size.unwrap_or(1);
        if size > 1 {
            count = builder.lshr(count, (index_type, size.ilog2())).into();
        }
        let unit = builder.module_mut().int_type(8 * size);
        let fill = match self.kind {
            BlockSource::Byte if size > 1 => {
                let ones = Integer::from_signed_bytes_le(8 * size, &vec![1; size as usize]);
                let ones = builder.module_mut().intern_constant(unit, Constant::Int(ones));
                let byte = builder.zext_or_trunc(self.source.0, unit);
                Some(builder.mul(byte, ones).into())
            }
            BlockSource::Byte | BlockSource::Pattern => Some(self.source.0),
            BlockSource::Disjoint | BlockSource::Overlapping => None,
        };
        let element = fill.map_or(unit, |fill| builder.type_of(fill));
        let step =
            |builder: &mut Builder<'_>, index: Value| self.write_step(builder, element, fill, index, attachments);
        if self.kind != BlockSource::Overlapping {
            return builder.counted_loop(count, step);
        }
        let backwards = |builder: &mut Builder<'_>| {
            let last = builder.sub(count, (index_type, 1));
            builder.counted_loop(count, |builder, done| {
                let index = builder.sub(last, done);
                step(builder, index.into());
            });
        };
        let is_target_later = builder.icmp(IntPredicate::Ult, self.source.0, self.target.0);
        builder.if_then_else(is_target_later, None, backwards, |builder| builder.counted_loop(count, step));
    }

    fn write_step(
        &self,
        builder: &mut Builder<'_>,
        element: TypeId,
        fill: Option<Value>,
        index: Value,
        attachments: AttachmentsId,
    ) {
        let atomic = self.atomic_size.map(|_| Atomicity::new(AtomicOrdering::Unordered));
        let value = fill.unwrap_or_else(|| {
            let from = builder.getelementptr(element, self.source.0, [index]).into();
            let load =
                Load::new(element, from).with_align(self.source.1).with_volatile(self.is_volatile).with_atomic(atomic);
            let load = builder.insert(load);
            builder.set_attachments(load, attachments);
            load.into()
        });
        let to = builder.getelementptr(element, self.target.0, [index]).into();
        let store = Store::new(value, to).with_align(self.target.1).with_volatile(self.is_volatile).with_atomic(atomic);
        let store = builder.insert(store);
        builder.set_attachments(store, attachments);
    }
}
