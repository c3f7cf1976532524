//! One pass over the callee, for all that the checks need to know of it.

use ir_core::inst::{Alloca, Call, CallSite, TailKind};
use ir_core::spec::calling_conv::{Convention, TailCalls};
use ir_core::spec::libcalls::is_sme_routine;
use ir_core::{AttrKind, AttrSlot, BodyMark, Constant, FunctionRef, Inst, InstId, Intrinsic, Module, Type, TypeId};

use smallvec::SmallVec;

use super::Illegal;
use super::glue::CustomUnwind;
use crate::abi::caller_frame;
use crate::check;

/// A static `alloca` of more bytes is not hoisted: the caller would pay for it even if it never makes the call.
const MAX_HOISTED_BYTES: u64 = 1 << 16;

/// What a call class and returns, ordered by how much its registers depend on target features.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ArgClass {
    #[default]
    Integers,
    Floats,
    Vectors,
}

#[derive(Default)]
pub(super) struct CalleeInfo {
    /// Why the body can be inlined nowhere: it depends on its own frame or labels.
    pub obstacle: Option<Illegal>,
    pub has_convergence_entry: bool,
    pub has_controlled_convergence: bool,
    pub has_uncontrolled_convergence: bool,
    /// The type of its landing pads and `resume`s.
    pub exception_type: Option<TypeId>,
    pub has_funclets: bool,
    pub has_catch_switch: bool,
    /// The allocas that are outside the entry block or have no constant size.
    pub dynamic_allocas: Vec<InstId>,
    /// The static allocas of over [`MAX_HOISTED_BYTES`].
    pub large_allocas: Vec<InstId>,
    /// About how many bytes the static allocas take.
    pub frame_size: u64,
    /// The worst case among its custom instructions.
    pub custom_unwind: CustomUnwind,
    pub has_custom_return: bool,
    pub has_no_duplicate: bool,
    /// It has a `noduplicate` call and one use, so its body can move there.
    pub must_move: bool,
    pub uses_comdat_local: bool,
    pub has_entry_hooks: bool,
    pub has_profile_counters: bool,
    /// Whether it calls `llvm.returnaddress` or its kin.
    pub observes_caller_frame: bool,
    /// Whether it has a tail call that the convention may guarantee.
    pub has_guaranteed_tail_call: bool,
    /// Whether it calls assembly or an intrinsic, which may need a mode of the processor.
    pub has_target_code: bool,
    /// The highest class among its calls, except those of intrinsics and assembly.
    pub widest_call: ArgClass,
    /// Whether a call of a function takes or gives a vector or an aggregate.
    pub has_compound_calls: bool,
    /// Whether a call, of an intrinsic too, has a vector, which needs its width to be legal.
    pub has_vector_calls: bool,
}

/// Whether it is marked as a tail call, under a convention that can guarantee those.
pub(super) fn may_be_guaranteed_tail_call(call: &Call) -> bool {
    matches!(call.tail, Some(TailKind::Tail | TailKind::MustTail))
        && Convention::of(call.calling_conv.0).tail_calls != TailCalls::Hint
}

fn has_one_use(function: FunctionRef<'_>) -> bool {
    let global = function.global();
    let uses = function.module().global_uses(function.id());
    global.linkage.is_local() && global.comdat.is_none() && uses.iter().filter(|site| !site.is_metadata()).count() == 1
}

/// Calls `visit` with each non-aggregate type in `ty`, and how often it occurs. The work is bounded, and the result
/// says whether the walk was complete.
#[inline]
fn for_each_leaf(module: &Module, ty: TypeId, mut visit: impl FnMut(&Type, u64)) -> bool {
    const MAX_STEPS: usize = 256;
    if !module.ty(ty).is_aggregate() {
        visit(module.ty(ty), 1);
        return true;
    }
    let mut pending = SmallVec::<[(TypeId, u64); 16]>::from_slice(&[(ty, 1)]);
    for _ in 0..MAX_STEPS {
        let Some((ty, count)) = pending.pop() else { return true };
        match module.ty(ty) {
            &Type::Array { len, element } => pending.push((element, count.saturating_mul(len))),
            ty if ty.is_aggregate() => pending.extend(ty.children().take(MAX_STEPS).map(|field| (field, count))),
            leaf => visit(leaf, count),
        }
    }
    false
}

/// A size that needs no data layout: without padding, and with pointers of eight bytes.
fn rough_size(module: &Module, alloca: &Alloca) -> u64 {
    let mut bytes = 0u64;
    for_each_leaf(module, alloca.ty, |leaf, count| {
        let lane = if let &Type::Vector { element, .. } = leaf { module.ty(element) } else { leaf };
        let lanes = leaf.vector_len().map_or(1, |len| u64::from(len.min()));
        bytes = bytes.saturating_add(count.saturating_mul((crate::abi::target::lane_bits(lane) * lanes).div_ceil(8)));
    });
    let count = alloca.count.and_then(|count| module.integer(count)?.to_u64());
    bytes.saturating_mul(count.unwrap_or(1))
}

impl CalleeInfo {
    pub fn of(function: FunctionRef<'_>) -> Self {
        let (module, mut info) = (function.module(), Self::default());
        if !function.address_taken_blocks().is_empty() {
            info.obstacle = Some(Illegal::BlockAddress);
        }
        info.has_no_duplicate = check::has_no_duplicate(function, function.insts());
        info.must_move = info.has_no_duplicate && has_one_use(function);
        info.uses_comdat_local = function.uses_comdat_local();
        info.has_entry_hooks = function.has_entry_hooks();
        info.has_profile_counters = function.has_profile_counters();
        function.insts_since(BodyMark::START).for_each(|id| match function.inst(id) {
            Inst::IndirectBr(_) => info.obstacle = Some(Illegal::BlockAddress),
            Inst::Alloca(alloca) if function.block_of(id) == function.entry() && alloca.has_fixed_size(module) => {
                let size = rough_size(module, alloca);
                info.frame_size = info.frame_size.saturating_add(size);
                info.large_allocas.extend((size > MAX_HOISTED_BYTES).then_some(id));
            }
            Inst::Alloca(_) => info.dynamic_allocas.push(id),
            Inst::LandingPad(pad) => info.exception_type = Some(pad.ty),
            Inst::Resume(resume) => info.exception_type = Some(function.type_of(resume.exception)),
            Inst::CatchSwitch(_) => (info.has_funclets, info.has_catch_switch) = (true, true),
            Inst::CleanupPad(_) => info.has_funclets = true,
            inst @ Inst::Custom(_) => info.note_custom(function, inst),
            inst => info.note_call(function, inst),
        });
        info
    }

    fn note_custom(&mut self, function: FunctionRef<'_>, inst: &Inst) {
        self.custom_unwind = self.custom_unwind.max(CustomUnwind::of(function.module(), inst));
        self.has_custom_return |= inst.is_return();
        if inst.opcode().has_unknown_exit() {
            self.obstacle = Some(Illegal::UnknownExit);
        } else if inst.is_return() && !inst.has_plain_form(function.module()) {
            self.obstacle = Some(Illegal::MissingGlue);
        }
        self.note_call(function, inst);
    }

    #[inline]
    fn note_call(&mut self, function: FunctionRef<'_>, inst: &Inst) {
        let Some(call) = inst.call_site() else { return };
        let module = function.module();
        let has = |kind| module.may_have_attr(kind) && call.has_attr(module, kind);
        match inst.intrinsic(module) {
            Some(Intrinsic::VaStart) => self.obstacle = Some(Illegal::VaStart),
            Some(Intrinsic::Localescape) => self.obstacle = Some(Illegal::FrameEscapes),
            Some(Intrinsic::IcallBranchFunnel) => self.obstacle = Some(Illegal::Naked),
            Some(control) if control.is_convergence_control() => {
                self.has_convergence_entry |= control == Intrinsic::ExperimentalConvergenceEntry;
                self.has_controlled_convergence = true;
                return;
            }
            Some(marker) if marker.is_debug_info() || marker == Intrinsic::Pseudoprobe => return,
            _ => self.note_arg_classes(function, call, inst.is_intrinsic_call(module)),
        }
        self.observes_caller_frame |= caller_frame::frames_observed(module, inst) > 0;
        if has(AttrKind::ReturnsTwice) && !function.attrs(AttrSlot::Function).has(AttrKind::ReturnsTwice) {
            self.obstacle = Some(Illegal::ReturnsTwice);
        }
        self.has_uncontrolled_convergence |=
            has(AttrKind::Convergent) && call.bundle(module, "convergencectrl").is_none();
        self.has_guaranteed_tail_call |= inst.get::<Call>().is_some_and(may_be_guaranteed_tail_call);
    }

    #[inline]
    fn note_arg_classes(&mut self, function: FunctionRef<'_>, call: CallSite<'_>, is_intrinsic: bool) {
        let module = function.module();
        let (mut class, mut is_compound) = (ArgClass::Integers, false);
        let ret = module.ty(call.function_type).as_function().map(|signature| signature.ret);
        for ty in call.args.iter().map(|&arg| function.type_of(arg)).chain(ret).filter(|&ty| ty != TypeId::PTR) {
            is_compound |= module.ty(ty).is_aggregate();
            let is_complete = for_each_leaf(module, ty, |leaf, _| match leaf {
                Type::Vector { .. } => class = ArgClass::Vectors,
                Type::Float(_) => class = class.max(ArgClass::Floats),
                _ => {}
            });
            class = if is_complete { class } else { ArgClass::Vectors };
        }
        self.has_vector_calls |= class == ArgClass::Vectors;
        if is_intrinsic || matches!(module.constant(call.callee), Some(Constant::InlineAsm(_))) {
            self.has_target_code = true;
            return;
        }
        let callee = call.called_function(module).map(|callee| module.function(callee));
        self.has_target_code |= callee.is_some_and(|callee| is_sme_routine(&callee.name()));
        self.widest_call = self.widest_call.max(class);
        self.has_compound_calls |= is_compound || class == ArgClass::Vectors;
    }
}
