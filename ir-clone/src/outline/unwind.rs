//! Exceptions that unwind from a region to a landing pad outside it.
//!
//! The unwinder first searches for a frame whose pad has a matching clause, and then runs the cleanups on the way there.
//! One `invoke` in the caller cannot stand for call sites with different clauses, so the new function gets a copy of
//! each pad, with the same clauses. What happens next depends on why the copy was entered:
//!
//! - If a clause matched, the search ended at this frame and unwinding is over. The function returns the exception.
//! - For a cleanup the exception is in flight, and only the frame that it landed in may resume it. The function stores
//!   the number of the exit and resumes, and the caller's `invoke` has a cleanup that reads the number.
//!
//! Each function numbers the types that it catches in its own way. The caller passes its numbers, and the new function
//! translates a selector as soon as it lands, so that all code, wherever it is now, sees the caller's.

use hashbrown::HashSet;
use ir_core::inst::{Clause, IntPredicate, LandingPad};
use ir_core::{
    BlockId, Body, Builder, Constant, FunctionRef, Inst, InstId, Intrinsic, Module, Position, Type, TypeId, Value,
};

use super::OutlineError;
use super::plan::Plan;
use super::survey::Survey;

/// A landing pad, and why it may be entered.
#[derive(Clone, Copy)]
pub(super) struct Landing {
    pub pad: InstId,
    pub ty: TypeId,
    for_cleanup: bool,
    for_clause: bool,
}

impl Landing {
    /// The pad that an edge from this terminator leads to, if it leads to one.
    pub fn of(function: FunctionRef<'_>, terminator: InstId, target: BlockId) -> Result<Option<Self>, OutlineError> {
        let first = function.first_non_phi(target).expect("a block has a terminator");
        match function.inst(first) {
            Inst::LandingPad(_) => Ok(Some(Self::new(function, first))),
            other if other.opcode().is_pad() => Err(OutlineError::Funclet(terminator)),
            _ => Ok(None),
        }
    }

    fn new(function: FunctionRef<'_>, pad: InstId) -> Self {
        let LandingPad { ty, cleanup, clauses, .. } = landing_pad(&function, pad);
        let module = function.module();
        let matches_all = |clause: &Clause| match *clause {
            Clause::Catch(ty) => matches!(module.constant(ty), Some(Constant::Null | Constant::Zero)),
            Clause::Filter(types) => matches!(module.ty(module.type_of(types)), Type::Array { len: 0, .. }),
            _ => false,
        };
        Self {
            pad,
            ty: *ty,
            for_cleanup: *cleanup && !clauses.iter().any(matches_all),
            for_clause: !clauses.is_empty(),
        }
    }

    pub fn may_resume(self) -> bool {
        self.for_cleanup
    }

    pub fn may_return(self) -> bool {
        self.for_clause
    }
}

pub(super) fn landing_pad(body: &Body, pad: InstId) -> &LandingPad {
    body.get(pad).expect("it is a landing pad")
}

fn caught_types(pad: &LandingPad) -> impl Iterator<Item = Value> + '_ {
    pad.clauses.iter().filter_map(|clause| if let Clause::Catch(ty) = *clause { Some(ty) } else { None })
}

/// The blocks that paths from `starts` reach without unwinding. A path ends at the first block that is not `inside`.
pub(super) fn reached_normally(
    body: &Body,
    starts: impl IntoIterator<Item = BlockId>,
    inside: impl Fn(BlockId) -> bool,
) -> HashSet<BlockId> {
    let mut pending: Vec<BlockId> = starts.into_iter().collect();
    let mut reached: HashSet<BlockId> = pending.iter().copied().collect();
    while let Some(block) = pending.pop() {
        let next = body.successors(block).filter(|&next| body.pad_of(next).is_none() && reached.insert(next));
        pending.extend(next.filter(|&next| inside(next)));
    }
    reached
}

/// The region's own pads, and those that it unwinds to.
fn all_pads<'p>(plan: &'p Plan<'_>) -> impl Iterator<Item = InstId> + 'p {
    plan.landing_pads.iter().copied().chain(plan.exits.iter().filter_map(|exit| Some(exit.landing?.pad)))
}

pub(super) fn check(function: FunctionRef<'_>, plan: &Plan<'_>, survey: &Survey<'_>) -> Result<(), OutlineError> {
    let (module, region) = (function.module(), plan.region);
    if survey.inherited.has_asynchronous_exceptions {
        return Err(OutlineError::Funclet(function.terminator(region.header).expect("a block has a terminator")));
    }
    for pad in all_pads(plan) {
        let landing = Landing::new(function, pad);
        let needs_selector = landing.for_clause && (landing.for_cleanup || survey.reads_selectors);
        let ty = function.result_type(pad);
        if module.is_token_like(ty) || needs_selector && !has_selector(module, ty) {
            return Err(OutlineError::LandingPadType(pad));
        }
    }
    let cleanups = plan.landing_pads.iter().copied().filter(|&pad| Landing::new(function, pad).for_cleanup);
    if let Some(first) = cleanups.clone().next().filter(|_| survey.has_resume) {
        // The code of a cleanup may catch an exception of its own, and go on from there.
        let mut pending: Vec<BlockId> = cleanups.map(|pad| function.block_of(pad)).collect();
        let mut seen: HashSet<BlockId> = pending.iter().copied().collect();
        while let Some(block) = pending.pop() {
            for next in function.successors(block).filter(|&next| seen.insert(next)) {
                if region.contains(next) {
                    pending.push(next);
                } else if function.pad_of(next).is_none() {
                    return Err(OutlineError::ExceptionInFlight(first));
                }
            }
        }
    }
    Ok(())
}

fn has_selector(module: &Module, ty: TypeId) -> bool {
    module.ty(ty).struct_body().is_some() && module.ty(ty).member(1) == Some(TypeId::I32)
}

/// The types of exception whose selectors the new function needs from its caller.
pub(super) fn translated_types(function: FunctionRef<'_>, plan: &Plan<'_>, survey: &Survey<'_>) -> Vec<Value> {
    if !survey.reads_selectors {
        return Vec::new();
    }
    let caught = all_pads(plan).flat_map(|pad| caught_types(landing_pad(function.body(), pad)));
    caught.chain(plan.selector_calls.iter().map(|&(_, ty)| ty)).collect()
}

/// Writes the selector that the builder's function has for a type of exception.
pub(super) fn selector_for(builder: &mut Builder<'_>, type_info: Value) -> InstId {
    let pointer = builder.type_of(type_info);
    builder.call_intrinsic(Intrinsic::EhTypeidFor, &[pointer], [type_info])
}

/// Writes the result of a pad of the new function, with the selector that `callers` gives for the type that it caught.
pub(super) fn translate(builder: &mut Builder<'_>, pad: InstId, callers: impl Fn(Value) -> Value) -> Value {
    let types: Vec<Value> = caught_types(landing_pad(builder, pad)).collect();
    if types.is_empty() {
        return pad.into();
    }
    let own = builder.extractvalue(pad, [1]);
    let mut translated = own;
    for ty in types {
        let selector = selector_for(builder, ty);
        let is_match = builder.icmp(IntPredicate::Eq, own, selector);
        translated = builder.select(is_match, callers(ty), translated);
    }
    builder.insertvalue(pad, translated, [1]).into()
}

/// Writes whether a pad was entered for one of its clauses. After inlining it may have more, so 0 is not the only other selector.
pub(super) fn is_for_clause(builder: &mut Builder<'_>, pad: InstId) -> InstId {
    let clauses = landing_pad(builder, pad).clauses.clone();
    let own = builder.extractvalue(pad, [1]);
    let mut any = None;
    for &clause in &clauses {
        let is_match = if let Clause::Catch(ty) = clause {
            let selector = selector_for(builder, ty);
            builder.icmp(IntPredicate::Eq, own, selector)
        } else {
            builder.icmp(IntPredicate::Slt, own, 0)
        };
        any = Some(any.map_or(is_match, |any| builder.or(any, is_match)));
    }
    any.expect("the pad has a clause")
}

/// Makes the users of a copied pad of the region see the caller's selectors.
pub(super) fn translate_uses(builder: &mut Builder<'_>, pad: InstId, callers: impl Fn(Value) -> Value) {
    let uses: Vec<_> = builder.uses(pad).collect();
    builder.set_position(Position::after(pad));
    let translated = translate(builder, pad, callers);
    uses.into_iter().for_each(|site| builder.set_use(site, translated));
}
