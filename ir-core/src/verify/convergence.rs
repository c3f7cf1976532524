//! Convergence control tokens.

use hashbrown::HashMap;

use super::Verifier;
use super::body::BodyContext;
use crate::analysis::Loops;
use crate::inst::CallSite;
use crate::inst::rules::{Checked, require};
use crate::ir::{AttrKind, AttrSlot, BlockId, FunctionRef, InstId, Item, Module, Value};
use crate::spec::intrinsics::Intrinsic::{
    self, ExperimentalConvergenceAnchor as Anchor, ExperimentalConvergenceEntry as Entry,
    ExperimentalConvergenceLoop as Loop,
};

/// The intrinsic that an instruction calls, if that makes a token.
fn control_of(function: FunctionRef<'_>, id: InstId) -> Option<Intrinsic> {
    function.inst(id).intrinsic(function.module()).filter(|intrinsic| intrinsic.is_convergence_control())
}

/// The tokens that are live at a point, as a stack: using a token ends the regions of those above it. Each token is
/// pushed on one stack, so all stacks are paths of one tree, and a stack is named by its top.
#[derive(Default)]
struct TokenTree(HashMap<InstId, TokenNode>);

type Stack = Option<InstId>;

#[derive(Clone, Copy, Default)]
struct TokenNode {
    parent: Stack,
    /// An ancestor at a distance that makes a climb take logarithmic time (skew-binary jump pointers).
    jump: Stack,
    depth: usize,
}

impl TokenTree {
    fn node(&self, stack: Stack) -> TokenNode {
        stack.and_then(|top| self.0.get(&top)).copied().unwrap_or_default()
    }

    fn push(&mut self, parent: Stack, token: InstId) -> Stack {
        let below = self.node(parent);
        let far = self.node(below.jump);
        let can_merge = below.depth - far.depth == far.depth - self.node(far.jump).depth;
        self.0.insert(
            token,
            TokenNode { parent, jump: if can_merge { far.jump } else { parent }, depth: below.depth + 1 },
        );
        Some(token)
    }

    /// The tokens that are on both stacks. A token that was never pushed is on none.
    fn common(&self, mut first: Stack, mut second: Stack) -> Stack {
        if second.is_some_and(|top| !self.0.contains_key(&top)) {
            return None;
        }
        while first != second {
            let (one, other) = (self.node(first), self.node(second));
            if one.depth < other.depth {
                std::mem::swap(&mut first, &mut second);
            } else if one.depth > other.depth {
                first = if self.node(one.jump).depth >= other.depth { one.jump } else { one.parent };
            } else if one.jump == other.jump {
                (first, second) = (one.parent, other.parent);
            } else {
                (first, second) = (one.jump, other.jump);
            }
        }
        first
    }
}

fn token_of(module: &Module, call: CallSite<'_>) -> Option<Value> {
    call.bundle(module, "convergencectrl")?.operands.first().copied()
}

impl Verifier<'_> {
    /// For a function that makes or uses a token.
    pub(super) fn check_convergence(&mut self, context: &BodyContext<'_>) {
        let module = self.module;
        let function = context.function;
        let loops = Loops::new(context.cfg, context.tree);
        let faults = self.faults.len();
        for block in function.blocks() {
            let mut is_first = true;
            for (id, call) in function.block_insts(block).filter_map(|id| Some((id, function.inst(id).call_site()?))) {
                self.site.enter(block, Item::Inst(id));
                let token = token_of(module, call);
                let control = control_of(function, id);
                let is_convergent = control.is_some() || call.has_attr(module, AttrKind::Convergent);
                match (control, token) {
                    (None, None) => self.expect(
                        !is_convergent,
                        "in a function that uses convergence tokens, every convergent call needs one",
                    ),
                    (None, Some(_)) => {}
                    (Some(control), _) => _ = self.report(check_control(context, block, control, token, is_first)),
                }
                if let Some(token) = token {
                    self.report(check_token(context, &loops, id, control, token));
                }
                is_first &= !is_convergent;
            }
        }
        if self.faults.len() == faults {
            self.check_nesting(context);
        }
    }

    fn check_nesting(&mut self, context: &BodyContext<'_>) {
        let function = context.function;
        let mut tree = TokenTree::default();
        let mut at_entry: HashMap<BlockId, Stack> = HashMap::new();
        for &block in context.cfg.reverse_post_order() {
            let mut live = at_entry.get(&block).copied().flatten();
            for (id, call) in function.block_insts(block).filter_map(|id| Some((id, function.inst(id).call_site()?))) {
                if let Some(token) = token_of(self.module, call).and_then(Value::as_inst) {
                    self.site.enter(block, Item::Inst(id));
                    live = tree.common(live, Some(token));
                    self.expect(live == Some(token), "convergence regions must nest, and that of its token has ended");
                }
                if control_of(function, id).is_some() {
                    live = tree.push(live, id);
                }
            }
            for &next in context.cfg.successors(block) {
                at_entry.entry(next).and_modify(|known| *known = tree.common(*known, live)).or_insert(live);
            }
        }
    }
}

fn check_control(
    context: &BodyContext<'_>,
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
        block == context.function.entry() && context.function.attrs(AttrSlot::Function).has(AttrKind::Convergent);
    require(control != Entry || may_enter, "`convergence.entry` belongs in the entry block of a convergent function")
}

fn check_token(
    context: &BodyContext<'_>,
    loops: &Loops,
    user: InstId,
    control: Option<Intrinsic>,
    token: Value,
) -> Checked {
    let function = context.function;
    let is_control = |&id: &InstId| control_of(function, id).is_some();
    let Some(definition) = token.as_inst().filter(is_control) else {
        return require(false, "a convergence token must come from a convergence intrinsic");
    };
    let block = function.block_of(user);
    let home = function.block_of(definition);
    let Some(entered) = loops.loop_of(block).filter(|&inner| !loops.contains(inner, home)) else { return Ok(()) };
    let is_heart = control == Some(Loop)
        && loops.header(entered) == block
        && loops.parent(entered).is_none_or(|outer| loops.contains(outer, home));
    require(is_heart, "a token can enter a loop only through a `convergence.loop` in its header")
}
