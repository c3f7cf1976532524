//! Replacing each `switch` by a binary search.
//!
//! Neighbouring cases with one target form a *cluster*. Each inner node of the search tree asks whether the value is below
//! the first case of a cluster, so a leaf knows some bounds of the value, and tests only the others.

use hashbrown::HashMap;

use crate::edit::attachments::BranchWeights;
use crate::edit::{Builder, FunctionMut};
use crate::inst::{Inst, IntPredicate, Sub, Switch};
use crate::ir::{AttachmentsId, BlockId, BodyMark, InstId, Module, Position, Value};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::Intrinsic;
use crate::transform::fold::fold;

/// Replaces each `switch` by comparisons and branches, and returns how many there were.
///
/// The branches have the `switch`'s location and attachments, and share out its weights. Where its default is
/// `unreachable`, the value is taken to be one of the cases. A `switch` on `llvm.coro.suspend` stays, as LLVM's
/// coroutine passes look for it.
///
/// ```
/// let mut module = ir_core::Module::parse(
///     "define i1 @f(i8 %c) { switch i8 %c, label %no [ i8 48, label %yes  i8 49, label %yes ]  yes: ret i1 true  no: ret i1 false }",
/// )?;
/// assert_eq!(ir_core::passes::lower_switches(&mut module.edit(module.definitions()[0])), 1);
/// assert!(module.to_string().contains("sub i8 %c, 48\n  %2 = icmp ule i8 %1, 1"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[doc(alias("LowerSwitch", "lower-switch"))]
pub fn lower_switches(function: &mut FunctionMut<'_>) -> usize {
    let body = function.body();
    let is_suspension = |value: Value| {
        value.as_inst().is_some_and(|inst| body.inst(inst).intrinsic(function.module()) == Some(Intrinsic::CoroSuspend))
    };
    let switches: Vec<InstId> = body
        .insts_since(BodyMark::START)
        .filter(|&inst| body.get::<Switch>(inst).is_some_and(|switch| !is_suspension(switch.value)))
        .collect();
    let function = &mut *function.keep_attrs();
    switches.iter().for_each(|&switch| lower(function, switch));
    switches.len()
}

struct Cluster {
    low: Value,
    high: Value,
    target: BlockId,
    weight: u64,
    /// Whether a leaf must test that the value is no more than `high`.
    has_gap_above: bool,
}

struct Search {
    value: Value,
    clusters: Vec<Cluster>,
    /// `None` if the value is always one of the cases.
    default: Option<BlockId>,
    /// If the `switch` has weights: what each leaf that can go to the default sends there.
    default_share: Option<BranchWeights>,
    /// The weight of all that reaches the leaves before each cluster.
    weight_before: Vec<u64>,
    attachments: AttachmentsId,
    /// Each new edge to a target of the `switch`, as that target and the block that it leaves.
    edges: Vec<(BlockId, BlockId)>,
}

fn lower(function: &mut FunctionMut<'_>, id: InstId) {
    let (head, location) = (function.block_of(id), function.location(id));
    let weights = function.attached::<BranchWeights>(id);
    if weights.is_some() {
        function.set_attachment(id, AttachmentKind::Prof, None);
    }
    let attachments = function.attachments(id);
    let entries: Vec<(InstId, usize)> = function.phi_entries_from(head).collect();
    let Ok(Inst::Switch(switch)) = function.erase(id) else { unreachable!("it is a `switch`, which has no result") };
    let mut search = Search::new(function, &switch, weights, attachments);

    let mut builder = function.at(Position::End(head));
    builder.set_current_location(location);
    if search.clusters.is_empty() {
        search.jump(&mut builder, switch.default.0);
    } else {
        // One block gathers the leaves' edges to a default with phis, which would else grow by leaves times phis.
        let gathered =
            search.default.filter(|&default| search.clusters.len() > 1 && builder.phis(default).next().is_some());
        let gathering = gathered.map(|_| builder.insert_block_after(head, ""));
        search.default = gathering.or(search.default);
        search.write_tree(&mut builder, head);
        if let Some((gathering, default)) = gathering.zip(gathered) {
            builder.position_at_end(gathering);
            search.jump(&mut builder, default);
        }
    }
    mend_phis(function, entries, search.edges);
}

impl Search {
    fn new(
        function: &FunctionMut<'_>,
        switch: &Switch,
        weights: Option<BranchWeights>,
        attachments: AttachmentsId,
    ) -> Self {
        let default = switch.default.0;
        let weight = |index: usize| weights.as_ref().and_then(|it| it.weights.get(index).copied()).unwrap_or(0);
        let is_complete =
            function.block_insts(default).next().is_some_and(|it| matches!(function.inst(it), Inst::Unreachable(_)));
        let mut default_weight = weight(0);
        let mut cases = Vec::with_capacity(switch.cases.len());
        for (case, weight) in switch.cases.iter().zip((1..).map(weight)) {
            if case.target.0 == default {
                default_weight = default_weight.saturating_add(weight);
            } else {
                cases.push(Cluster {
                    low: case.value,
                    high: case.value,
                    target: case.target.0,
                    weight,
                    has_gap_above: true,
                });
            }
        }
        let clusters = join_neighbours(function.module(), cases, is_complete);
        let mut search = Self {
            value: switch.value,
            clusters,
            default: (!is_complete).then_some(default),
            default_share: None,
            weight_before: Vec::new(),
            attachments,
            edges: Vec::new(),
        };
        if let Some(weights) = weights {
            let leaves = 0..search.clusters.len();
            let share =
                default_weight.div_ceil(leaves.clone().filter(|&leaf| search.needs_test(leaf)).count().max(1) as u64);
            search.weight_before.push(0);
            for leaf in leaves {
                let own = search.clusters[leaf].weight.saturating_add(if search.needs_test(leaf) { share } else { 0 });
                search.weight_before.push(search.weight_before[leaf].saturating_add(own));
            }
            search.default_share = Some(BranchWeights { weights: vec![share], ..weights });
        }
        search
    }

    /// Only the first leaf has no lower bound from the nodes above it.
    fn needs_test(&self, leaf: usize) -> bool {
        self.default.is_some() && (leaf == 0 || self.clusters[leaf].has_gap_above)
    }

    fn write_tree(&mut self, builder: &mut Builder<'_>, root: BlockId) {
        let mut pending = vec![(root, 0..self.clusters.len())];
        while let Some((block, leaves)) = pending.pop() {
            builder.position_at_end(block);
            if leaves.len() == 1 {
                self.write_leaf(builder, leaves.start);
                continue;
            }
            let middle = leaves.start + leaves.len() / 2;
            let mut targets = [block; 2];
            let mut weights = [0; 2];
            for (side, half) in [leaves.start..middle, middle..leaves.end].into_iter().enumerate().rev() {
                weights[side] = self.weight_before.get(half.end).map_or(0, |end| end - self.weight_before[half.start]);
                if half.len() == 1 && !self.needs_test(half.start) {
                    targets[side] = self.clusters[half.start].target;
                } else {
                    targets[side] = builder.insert_block_after(block, "");
                    pending.push((targets[side], half));
                }
            }
            let is_below = builder.icmp(IntPredicate::Slt, self.value, self.clusters[middle].low);
            self.branch(builder, is_below, targets, weights);
        }
    }

    fn write_leaf(&mut self, builder: &mut Builder<'_>, leaf: usize) {
        let Cluster { low, high, target, weight, has_gap_above } = self.clusters[leaf];
        let Some(default) = self.default else { return self.jump(builder, target) };
        let is_inside = if low == high {
            builder.icmp(IntPredicate::Eq, self.value, low)
        } else if leaf > 0 {
            builder.icmp(IntPredicate::Sle, self.value, high)
        } else if !has_gap_above {
            builder.icmp(IntPredicate::Sge, self.value, low)
        } else {
            let span = fold(builder, &Sub::new(high, low).into()).expect("both are integers");
            let offset = builder.sub(self.value, low);
            builder.icmp(IntPredicate::Ule, offset, span)
        };
        let share = self.default_share.as_ref().map_or(0, |share| share.weights[0]);
        self.branch(builder, is_inside, [target, default], [weight, share]);
    }

    fn branch(&mut self, builder: &mut Builder<'_>, condition: InstId, targets: [BlockId; 2], weights: [u64; 2]) {
        let branch = builder.br((condition, targets[0], targets[1]));
        builder.set_attachments(branch, self.attachments);
        if let Some(like) = &self.default_share {
            builder.attach(branch, BranchWeights { weights: weights.into(), is_expected: like.is_expected });
        }
        self.edges.extend(targets.map(|target| (target, builder.block())));
    }

    fn jump(&mut self, builder: &mut Builder<'_>, target: BlockId) {
        let branch = builder.br(target);
        builder.set_attachments(branch, self.attachments);
        builder.set_attachment(branch, AttachmentKind::Prof, None);
        self.edges.push((target, builder.block()));
    }
}

/// Sorts cases and joins them into clusters. If no other value can occur, a gap does not part two cases.
fn join_neighbours(module: &Module, mut cases: Vec<Cluster>, is_complete: bool) -> Vec<Cluster> {
    let integer = |value| module.integer(value).expect("a case is an integer");
    cases.sort_by(|left, right| integer(left.low).signed_cmp(integer(right.low)));
    let mut clusters: Vec<Cluster> = Vec::with_capacity(cases.len());
    for case in cases {
        if let Some(last) = clusters.last_mut() {
            let above_last = integer(last.high).to_i128().and_then(|high| high.checked_add(1));
            let is_next = above_last.is_some() && above_last == integer(case.low).to_i128();
            if last.target == case.target && (is_next || is_complete) {
                last.high = case.high;
                last.weight = last.weight.saturating_add(case.weight);
                continue;
            }
            last.has_gap_above = !is_next;
        }
        clusters.push(case);
    }
    clusters
}

/// Gives the phi entries for the edges of the `switch` to the new edges, of which no target has more than it had.
fn mend_phis(function: &mut FunctionMut<'_>, mut entries: Vec<(InstId, usize)>, edges: Vec<(BlockId, BlockId)>) {
    if entries.is_empty() {
        return;
    }
    let mut sources = HashMap::<BlockId, Vec<BlockId>>::new();
    edges.into_iter().for_each(|(to, from)| sources.entry(to).or_default().push(from));
    entries.sort_unstable();
    for entries in entries.chunk_by(|left, right| left.0 == right.0) {
        let phi = entries[0].0;
        let sources = &sources[&function.block_of(phi)];
        let (reused, spare) = entries.split_at(sources.len());
        reused.iter().zip(sources).for_each(|(&(_, index), &from)| function.set_incoming_block(phi, index, from));
        spare.iter().rev().for_each(|&(_, index)| function.swap_remove_incoming(phi, index));
    }
}
