//! The functions, shapes and instructions that are refused.

use ir_core::analysis::{Cfg, DomTree};
use ir_core::inst::{Call, CallSite, TailKind};
use ir_core::spec::attributes::Outline;
use ir_core::spec::bundles::BundleTag;
use ir_core::spec::calling_conv::{Convention, TailCalls};
use ir_core::spec::intrinsics::target_intrinsic_needs_own_frame;
use ir_core::{
    AttrKind, AttrSlot, Attribute, BlockId, Constant, FunctionRef, IdSet, Inst, InstId, Intrinsic, Module, Value,
};

use super::OutlineError;
use super::contents::Contents;
use super::survey::Region;
use crate::abi::counters;

/// Checks that any code at all may leave a function.
pub(super) fn function(function: FunctionRef<'_>) -> Result<(), OutlineError> {
    let module = function.module();
    let bars = |attribute: &&Attribute| module.attr_rules(attribute).outline == Outline::Bars;
    if let Some(attribute) = function.attrs(AttrSlot::Function).known().iter().find(bars) {
        return Err(OutlineError::Attribute(match *attribute {
            Attribute::String(key, _) => String::from_utf8_lossy(&module.symbol(key)).into_owned(),
            _ => attribute.kind().expect("it is not a string").keyword().into(),
        }));
    }
    if function.global().gc.is_some() {
        Err(OutlineError::GarbageCollector)
    } else if function.awaits_gcov() {
        Err(OutlineError::Gcov)
    } else if counters::records_address(function) || !counters::can_leave_comdat(function) {
        Err(OutlineError::ProfileCounters)
    } else {
        Ok(())
    }
}

/// The block of these through which control first enters them. It also checks what splitting off their `ret`s would hide.
pub(super) fn header(function: FunctionRef<'_>, blocks: &[BlockId]) -> Result<BlockId, OutlineError> {
    let cfg = Cfg::new(function.body());
    let mut seen = IdSet::new();
    for &block in blocks.iter().filter(|&&block| seen.insert(block)) {
        let last = function.terminator(block).expect("a block has a terminator");
        if !cfg.is_reachable(block) {
            return Err(OutlineError::Unreachable(block));
        }
        let is_guaranteed = |call: &Call| {
            call.tail == Some(TailKind::Tail) && Convention::of(call.calling_conv.0).tail_calls == TailCalls::Guaranteed
        };
        let before_return = function.prev_inst(last).filter(|_| function.inst(last).is_return());
        if let Some(call) = before_return.filter(|&call| function.get::<Call>(call).is_some_and(is_guaranteed)) {
            return Err(needs_frame(call, "a tail call that its convention guarantees"));
        }
    }
    blocks.iter().copied().min_by_key(|&block| cfg.rpo_index(block)).ok_or(OutlineError::Empty)
}

/// Checks that control enters a region only at its header, and by no address.
pub(super) fn entries(
    function: FunctionRef<'_>,
    region: &Region<'_>,
    contents: &Contents,
    tree: &DomTree,
) -> Result<(), OutlineError> {
    if function.pad_of(region.header).is_some() {
        return Err(OutlineError::ExceptionPad(region.header));
    }
    // An edge that is never taken can be sent elsewhere, unless it must lead to a pad.
    for &edge in &contents.side_entries {
        let target = function.edge_target(edge);
        if tree.is_reachable(function.block_of(edge.terminator)) || function.pad_of(target).is_some() {
            return Err(OutlineError::SecondEntry(target));
        }
    }
    let taken = region.blocks.iter().find(|&&block| block != region.header && function.is_address_taken(block));
    taken.map_or(Ok(()), |&block| Err(OutlineError::BlockAddress(block)))
}

pub(super) fn needs_frame(inst: InstId, what: impl Into<String>) -> OutlineError {
    OutlineError::NeedsFrame { inst, what: what.into() }
}

/// Checks that a call can be made from another frame.
pub(super) fn call(
    function: FunctionRef<'_>,
    id: InstId,
    call: CallSite<'_>,
    intrinsic: Option<Intrinsic>,
) -> Result<(), OutlineError> {
    let (module, inst) = (function.module(), function.inst(id));
    let callee_name = || module.as_function(call.callee).map(|callee| module.global(callee).name()).unwrap_or_default();
    let is_bound = match intrinsic {
        Some(Intrinsic::EhTypeidFor) => !call.args[0].is_constant(),
        Some(intrinsic) => intrinsic.needs_own_frame(),
        None => inst.is_intrinsic_call(module) && target_intrinsic_needs_own_frame(&callee_name()),
    };
    if is_bound {
        return Err(needs_frame(id, format!("a call of `{}`", callee_name())));
    }
    if matches!(inst, Inst::Call(Call { tail: Some(TailKind::MustTail), .. })) {
        return Err(needs_frame(id, "a `musttail` call"));
    }
    if module.may_have_attr(AttrKind::ReturnsTwice) && call.has_attr(module, AttrKind::ReturnsTwice) {
        return Err(needs_frame(id, "a call that returns twice"));
    }
    for kind in [AttrKind::InAlloca, AttrKind::Preallocated].into_iter().filter(|&kind| module.may_have_attr(kind)) {
        if (0..call.args.len()).any(|position| call.attr(module, AttrSlot::Param(position), kind).is_some()) {
            return Err(needs_frame(id, format!("a call with an argument that is `{}`", kind.keyword())));
        }
    }
    for bundle in call.bundles {
        match BundleTag::from_keyword(module.symbol(bundle.tag)) {
            Some(BundleTag::Funclet) => return Err(OutlineError::Funclet(id)),
            Some(BundleTag::Deopt) => return Err(needs_frame(id, "a call with the state for deoptimisation")),
            _ => {}
        }
    }
    if lacks_immediate(module, call) { Err(OutlineError::Immediate(id)) } else { Ok(()) }
}

/// Whether it calls assembly with a variable where only a constant will do, as an inline function may.
fn lacks_immediate(module: &Module, call: CallSite<'_>) -> bool {
    let Some(Constant::InlineAsm(assembly)) = module.constant(call.callee) else { return false };
    let takes_argument = |constraint: &&[u8]| match constraint.first() {
        Some(b'=') => constraint.contains(&b'*'),
        first => !matches!(first, None | Some(b'~' | b'!')),
    };
    let is_immediate =
        |constraint: &[u8]| constraint.iter().all(|code| matches!(code, b'i' | b'n' | b's' | b'I'..=b'P'));
    let constraints = assembly.constraints.split(|&byte| byte == b',').filter(takes_argument);
    constraints.zip(call.args).any(|(constraint, &arg)| is_immediate(constraint) && !Value::is_constant(arg))
}
