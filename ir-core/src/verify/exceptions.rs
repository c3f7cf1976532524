//! Landing pads and funclets.

use hashbrown::HashMap;

use super::Verifier;
use super::body::BodyContext;
use super::casts::strip_constant_casts;
use crate::edit::funclets::{calls_in_shared_blocks, color_all};
use crate::inst::rules::{Checked, require};
use crate::inst::{CallSite, Clause, Effects, Inst};
use crate::ir::body::Color;
use crate::ir::{BlockId, Constant, FunctionRef, GlobalOperand, InstId, Item, TypeId, Value};
use crate::spec::intrinsics::Intrinsic;
use crate::spec::personalities::Personality;
use crate::traits::{Operands, Successor};

/// Where exceptions that leave each funclet pad or `catchswitch` go: to another pad, or with `None` to the caller.
type Exits = HashMap<InstId, Option<InstId>>;

impl Verifier<'_> {
    pub(super) fn check_exceptions(&mut self, context: &BodyContext<'_>) {
        let function = context.function;
        let faults = self.faults.len();
        let has_personality = function.global().operand(GlobalOperand::Personality).is_some();
        let mut exception_type = None;
        let mut has_funclets = false;
        for block in function.blocks() {
            let pad = pad_of(function, block);
            for id in pad.into_iter().chain(function.terminator(block).filter(|&last| Some(last) != pad)) {
                self.site.enter(block, Item::Inst(id));
                let inst = function.inst(id);
                let handles = Some(id) == pad && !matches!(inst, Inst::Custom(_));
                self.expect(
                    has_personality || !(handles || matches!(inst, Inst::Resume(_))),
                    "the function needs a personality",
                );
                self.report(check_operands(function, id, &mut exception_type));
                if handles {
                    self.report(check_entries(context, id));
                    has_funclets |= !matches!(inst, Inst::LandingPad(_));
                }
            }
        }
        if has_funclets && self.faults.len() == faults {
            self.check_funclets(function);
            self.check_pad_uses(function);
            self.check_runtime_calls(function);
            for call in calls_in_shared_blocks(function) {
                self.site.enter(function.block_of(call), Item::Inst(call));
                self.fault(
                    "a call was added to a block that funclets share, where LLVM would drop it; give each a block",
                );
            }
        }
    }

    fn check_pad_uses(&mut self, function: FunctionRef<'_>) {
        for index in 0..self.body_uses.result_uses.len() {
            let (user, definition) = self.body_uses.result_uses[index];
            if matches!(function.inst(definition), Inst::CatchPad(_) | Inst::CleanupPad(_))
                && let Some(user) = function.inst_at(user)
            {
                use Inst::*;
                let fits = matches!(
                    function.inst(user),
                    Call(_) | Invoke(_) | CatchRet(_) | CleanupRet(_) | CatchSwitch(_) | CleanupPad(_) | Custom(_)
                );
                self.site.enter(function.block_of(user), Item::Inst(user));
                self.expect(fits, "only a call, a nested pad or a return from the funclet can use its pad");
            }
        }
    }

    /// An intrinsic that becomes a call of the Objective-C runtime must name its funclet, or the back end drops it.
    fn check_runtime_calls(&mut self, function: FunctionRef<'_>) {
        let module = self.module;
        let is_unmarked = |&(id, call): &(InstId, CallSite<'_>)| {
            function.inst(id).intrinsic(module).is_some_and(Intrinsic::is_lowered_to_objc_call)
                && call.bundle(module, "funclet").is_none()
        };
        let mut unmarked = function.body().calls().filter(is_unmarked).peekable();
        let personality = function.global().operand(GlobalOperand::Personality);
        let personality = personality.and_then(|it| strip_constant_casts(module, it).as_global());
        let has_funclets =
            personality.and_then(|it| Personality::named(&module.global(it).name())).is_some_and(|it| it.has_funclets);
        if !has_funclets || !self.applies_current_rules() || unmarked.peek().is_none() {
            return;
        }
        let colors = color_all(function.body());
        for (id, _) in unmarked {
            let block = function.block_of(id);
            self.site.enter(block, Item::Inst(id));
            let is_outside = matches!(colors.get(block), None | Some(Color::Main));
            self.expect(is_outside, "in a funclet, a call of the Objective-C runtime needs a \"funclet\" bundle");
        }
    }

    fn check_funclets(&mut self, function: FunctionRef<'_>) {
        let mut exits = Exits::new();
        // A `catchswitch` states its own exit, which those of its handlers are then held against.
        let switches = function.insts_of::<crate::inst::CatchSwitch>();
        let stated: Vec<_> =
            switches.map(|(id, switch)| (id, switch.unwind.and_then(|to| pad_of(function, to.0)))).collect();
        exits.extend(stated);
        for (block, id) in function.blocks().filter_map(|block| Some((block, function.terminator(block)?))) {
            self.site.enter(block, Item::Inst(id));
            let inst = function.inst(id);
            let to = inst.unwind_successor();
            let from = match (inst, inst.call_site()) {
                (Inst::CleanupRet(ret), _) => ret.pad.as_inst(),
                // A `catchswitch` has no `nounwind` form, so one that unwinds to the caller may be in a pad that does
                // not.
                (Inst::CatchSwitch(_), _) if to.is_some() => Some(id),
                (_, Some(call)) if to.is_some() && !self.is_intrinsic(call.callee) => {
                    call.bundle(self.module, "funclet").and_then(|bundle| bundle.operands.first()?.as_inst())
                }
                _ => continue,
            };
            let to = to.and_then(|to| pad_of(function, to));
            if to.is_none_or(|to| !matches!(function.inst(to), Inst::LandingPad(_) | Inst::Custom(_))) {
                self.report(check_unwind(function, id, from, to, &mut exits));
            }
        }

        self.check_no_cycle(function, |pad| *exits.get(&pad)?, "pads cannot handle each other's exceptions");
        self.check_no_cycle(function, |pad| parent_of(function, pad), "a pad cannot be inside itself");
    }

    /// Checks that following `next` from pad to pad comes to an end.
    fn check_no_cycle(
        &mut self,
        function: FunctionRef<'_>,
        next: impl Fn(InstId) -> Option<InstId>,
        rule: &'static str,
    ) {
        // For each pad, the start of the walk that first came to it.
        let mut visited = HashMap::new();
        for (block, start) in function.blocks().filter_map(|block| Some((block, pad_of(function, block)?))) {
            let mut chain = std::iter::successors(Some(start), |&pad| next(pad));
            let met = chain.find_map(|pad| visited.try_insert(pad, start).err().map(|known| *known.entry.get()));
            self.site.enter(block, Item::Inst(start));
            self.expect(met != Some(start), rule);
        }
    }
}

fn pad_of(function: FunctionRef<'_>, block: BlockId) -> Option<InstId> {
    function.first_non_phi(block).filter(|&first| function.inst(first).opcode().is_pad())
}

fn parent_of(function: FunctionRef<'_>, pad: InstId) -> Option<InstId> {
    let inst = function.inst(pad);
    matches!(inst, Inst::CatchSwitch(_) | Inst::CatchPad(_) | Inst::CleanupPad(_))
        .then(|| inst.operand(0)?.as_inst())?
}

/// Notes an edge from inside the pad `from` to the pad `to`. It leaves every pad up to the parent of `to`.
fn check_unwind(
    function: FunctionRef<'_>,
    edge: InstId,
    mut from: Option<InstId>,
    to: Option<InstId>,
    exits: &mut Exits,
) -> Checked {
    let stop = to.and_then(|to| parent_of(function, to));
    let is_cleanup_ret = matches!(function.inst(edge), Inst::CleanupRet(_));
    require(!is_cleanup_ret || from != stop, "a `cleanupret` cannot unwind to a pad inside its own")?;
    while from != stop {
        let Some(pad) = from else { return require(false, "an unwind edge can enter only one pad") };
        require(from != to, "a pad cannot handle an exception that is raised inside it")?;
        if let Some(known) = exits.insert(pad, to) {
            // The pads further out were marked along with this one, which keeps the whole walk linear.
            if pad != edge || known != to {
                return require(known == to, "all exceptions that leave a funclet must go to the same place");
            }
        }
        from = parent_of(function, pad);
        require(from != Some(edge), "a pad cannot be inside itself")?;
    }
    Ok(())
}

fn check_operands(function: FunctionRef<'_>, id: InstId, exception_type: &mut Option<TypeId>) -> Checked {
    let defining = |value: Value| value.as_inst().map(|inst| function.inst(inst));
    let pad_at = |block: BlockId| pad_of(function, block).map(|pad| function.inst(pad));
    let mut carries = |ty| {
        require(*exception_type.get_or_insert(ty) == ty, "every `landingpad` and `resume` of a function has one type")
    };
    let nests = |parent: Value| {
        let is_none = function.module().constant(parent) == Some(&Constant::None);
        let fits = is_none || matches!(defining(parent), Some(Inst::CatchPad(_) | Inst::CleanupPad(_)));
        require(fits, "its parent must be `none`, a `catchpad` or a `cleanuppad`")
    };
    let unwinds = |to: Option<Successor>| {
        let fits = to.is_none_or(|to| pad_at(to.0).is_some_and(|pad| !matches!(pad, Inst::LandingPad(_))));
        require(fits, "it must unwind to a `catchswitch` or a `cleanuppad`")
    };
    match function.inst(id) {
        Inst::LandingPad(pad) => {
            let is_undefined =
                |types| matches!(function.module().constant(types), Some(Constant::Undef | Constant::Poison));
            let fits =
                !pad.clauses.iter().any(|clause| matches!(*clause, Clause::Filter(types) if is_undefined(types)));
            require(fits, "a `filter` cannot be `undef` or `poison`").and(carries(pad.ty))
        }
        Inst::Resume(resume) => carries(function.type_of(resume.exception)),
        Inst::CleanupPad(pad) => nests(pad.parent),
        Inst::CatchPad(pad) => {
            require(matches!(defining(pad.parent), Some(Inst::CatchSwitch(_))), "its parent must be a `catchswitch`")
        }
        Inst::CatchSwitch(switch) => {
            let is_handler = |handler: &Successor| matches!(pad_at(handler.0), Some(Inst::CatchPad(_)));
            require(
                !switch.handlers.is_empty() && switch.handlers.iter().all(is_handler),
                "its handlers must be one or more `catchpad` blocks",
            )?;
            nests(switch.parent).and(unwinds(switch.unwind))
        }
        Inst::CatchRet(ret) => {
            require(matches!(defining(ret.pad), Some(Inst::CatchPad(_))), "it must leave a `catchpad`")
        }
        Inst::CleanupRet(ret) => {
            require(matches!(defining(ret.pad), Some(Inst::CleanupPad(_))), "it must leave a `cleanuppad`")?;
            unwinds(ret.unwind)
        }
        inst => require(
            inst.unwind_successor().is_none_or(|to| pad_at(to).is_some()),
            "it must unwind to a block that starts with a pad",
        ),
    }
}

/// Checks the edges into the block of a pad.
fn check_entries(context: &BodyContext<'_>, pad: InstId) -> Checked {
    let function = context.function;
    let block = function.block_of(pad);
    require(block != function.entry(), "the entry block cannot be a pad")?;
    let is_here = |to: Option<Successor>| to.is_some_and(|to| to.0 == block);
    let mut terminators = context.cfg.predecessors(block).iter().filter_map(|&from| function.terminator(from));
    let fits = terminators.all(|from| match (function.inst(pad), function.inst(from)) {
        (Inst::CatchPad(pad), Inst::CatchSwitch(switch)) => pad.parent == from && !is_here(switch.unwind),
        (Inst::CatchPad(_), _) => false,
        (pad, Inst::CleanupRet(_) | Inst::CatchSwitch(_)) => !matches!(pad, Inst::LandingPad(_)),
        (_, from) if from.unwind_index().is_some() => from.normal_successors().all(|to| to != block),
        // Where a user's terminator may throw and marks no edge, those to pads are taken to be how it does.
        (_, from @ Inst::Custom(_)) => from.effects(function.module()).contains(Effects::UNWINDS),
        _ => false,
    });
    require(fits, "a pad can only be entered by unwinding, and a `catchpad` from its own `catchswitch`")
}
