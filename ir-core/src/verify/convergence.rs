//! Convergence control tokens.

use super::Verifier;
use super::body::Scope;
use crate::analysis::Loops;
use crate::inst::rules::{Checked, require};
use crate::ir::{AttrKind, AttrSlot, BlockId, FunctionRef, InstId, Item, Value};
use crate::spec::intrinsics::Intrinsic::{
    self, ExperimentalConvergenceAnchor as Anchor, ExperimentalConvergenceEntry as Entry,
    ExperimentalConvergenceLoop as Loop,
};

/// The intrinsic that an instruction calls, if that makes a token.
fn control_of(function: FunctionRef<'_>, id: InstId) -> Option<Intrinsic> {
    function.inst(id).intrinsic(function.module()).filter(|intrinsic| intrinsic.is_convergence_control())
}

impl Verifier<'_> {
    /// For a function that makes or uses a token.
    pub(super) fn check_convergence(&mut self, scope: &Scope<'_>) {
        let (module, function, loops) = (self.module, scope.function, Loops::new(scope.cfg, scope.tree));
        for block in function.blocks() {
            let mut is_first = true;
            for (id, call) in function.block_insts(block).filter_map(|id| Some((id, function.inst(id).call_site()?))) {
                self.place.enter(block, Item::Inst(id));
                let token = call.bundle(module, "convergencectrl").and_then(|bundle| bundle.operands.first().copied());
                let control = control_of(function, id);
                let is_convergent = control.is_some() || call.has_attr(module, AttrKind::Convergent);
                match (control, token) {
                    (None, None) => self.expect(
                        !is_convergent,
                        "in a function that uses convergence tokens, every convergent call needs one",
                    ),
                    (None, Some(_)) => {}
                    (Some(control), _) => _ = self.report(check_control(scope, block, control, token, is_first)),
                }
                if let Some(token) = token {
                    self.report(check_token(scope, &loops, id, control, token));
                }
                is_first &= !is_convergent;
            }
        }
    }
}

fn check_control(
    scope: &Scope<'_>,
    block: BlockId,
    control: Intrinsic,
    token: Option<Value>,
    is_first: bool,
) -> Checked {
    require(
        token.is_some() == (control == Loop),
        "`convergence.loop` takes a token, and `entry` and `anchor` take none",
    )?;
    require(is_first || control == Anchor, "it must be the first convergent call of its block")?;
    let may_enter =
        block == scope.function.entry() && scope.function.attrs(AttrSlot::Function).has(AttrKind::Convergent);
    require(control != Entry || may_enter, "`convergence.entry` belongs in the entry block of a convergent function")
}

fn check_token(scope: &Scope<'_>, loops: &Loops, user: InstId, control: Option<Intrinsic>, token: Value) -> Checked {
    let function = scope.function;
    let is_control = |&id: &InstId| control_of(function, id).is_some();
    let Some(definition) = token.as_inst().filter(is_control) else {
        return require(false, "a convergence token must come from a convergence intrinsic");
    };
    let (block, home) = (function.block_of(user), function.block_of(definition));
    let Some(entered) = loops.loop_of(block).filter(|&inner| !loops.contains(inner, home)) else { return Ok(()) };
    let is_heart = control == Some(Loop)
        && loops.header(entered) == block
        && loops.parent(entered).is_none_or(|outer| loops.contains(outer, home));
    require(is_heart, "a token can enter a loop only through a `convergence.loop` in its header")
}
