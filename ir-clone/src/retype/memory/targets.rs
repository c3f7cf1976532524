//! What each node may point into.

use std::collections::VecDeque;

use hashbrown::HashMap;
use ir_core::TypeId;

use super::graph::{Action, Edge, Flow, Graph, Node, Origin, Use};
use super::layout::{Anchor, Layouts};
use crate::retype::error::Cause;

/// How many anchors a node keeps. It bounds how often each edge is followed.
const MAX_ANCHORS: usize = 64;

#[derive(Clone, Default)]
pub(super) struct Targets {
    /// Whether it may point into memory in which nothing changes.
    pub is_plain: bool,
    /// Whether it had more anchors than are kept, so that nothing about it can be checked.
    pub is_lost: bool,
    pub anchors: Vec<Anchor>,
}

impl Targets {
    /// Whether it may point into memory whose layout changes.
    pub fn is_affected(&self) -> bool {
        self.is_lost || !self.anchors.is_empty()
    }
}

struct Solver<'a> {
    layouts: Layouts<'a>,
    /// Sorted by the node that they leave, with the position of each node's first.
    edges: Vec<Edge>,
    starts: Vec<usize>,
    targets: Vec<Targets>,
}

/// Also adds to the graph the uses that code outside makes of the cells that it can reach.
pub(super) fn solve(layouts: Layouts<'_>, graph: &mut Graph) -> Vec<Targets> {
    let exposed = std::mem::take(&mut graph.exposed);
    for (node, site) in graph.reachable_cells(exposed.into_iter()) {
        graph.seeds.push((node, None));
        graph.uses.push(Use { node, site, action: Action::Leave(Cause::Escapes) });
    }
    let shared = std::mem::take(&mut graph.shared);
    for (node, ()) in graph.reachable_cells(shared.into_iter().map(|node| (node, ()))) {
        graph.origins.push((node, Origin::Caller));
    }

    let mut edges = std::mem::take(&mut graph.edges);
    edges.sort_by_key(|edge| edge.from.index());
    let mut starts = vec![0; graph.len() + 1];
    edges.iter().for_each(|edge| starts[edge.from.index() + 1] += 1);
    (0..graph.len()).for_each(|index| starts[index + 1] += starts[index]);
    let mut solver = Solver { layouts, edges, starts, targets: vec![Targets::default(); graph.len()] };

    let inferred = solver.infer_origins(graph);
    solver.spread(graph.seeds.iter().copied().chain(inferred).collect());
    // Nothing is known to reach such a base, so nothing of the new types may be found at its offsets.
    let is_unknown =
        |edge: &&Edge| matches!(edge.flow, Flow::Bytes(_)) && !solver.targets[edge.from.index()].is_affected();
    solver.spread(solver.edges.iter().filter(is_unknown).map(|edge| (edge.to, None)).collect());
    solver.targets
}

impl Solver<'_> {
    fn edges_from(&self, node: Node) -> &[Edge] {
        &self.edges[self.starts[node.index()]..self.starts[node.index() + 1]]
    }

    /// Gives each origin the largest type that its memory is taken for. Origins that reach one node count as one.
    fn infer_origins(&self, graph: &Graph) -> Vec<(Node, Option<Anchor>)> {
        let Layouts { module, types } = self.layouts;
        let mut classes = Graph::default();
        let mut class_of: Vec<Option<Node>> = vec![None; graph.len()];
        let mut pending = Vec::new();
        for &(origin, _) in &graph.origins {
            let class = classes.add_node();
            pending.push(origin);
            while let Some(node) = pending.pop() {
                if let Some(other) = class_of[node.index()] {
                    classes.join(class, other);
                    continue;
                }
                class_of[node.index()] = Some(class);
                pending.extend(
                    self.edges_from(node).iter().filter(|edge| matches!(edge.flow, Flow::Copy)).map(|edge| edge.to),
                );
            }
        }
        let rank = |ty: TypeId| (types.size(ty).map_or(u64::MAX, |size| size.old), module.ty(ty).is_aggregate());
        let mut holders: HashMap<Node, TypeId> = HashMap::new();
        for used in &graph.uses {
            let (Action::View(ty) | Action::Access(ty) | Action::Step(ty) | Action::Stride(ty)) = used.action else {
                continue;
            };
            let Some(class) = class_of[used.node.index()] else { continue };
            let ty = self.layouts.innermost(ty);
            let holder = holders.entry(classes.region(class)).or_insert(ty);
            if rank(ty) > rank(*holder) {
                *holder = ty;
            }
        }
        let mut seed = |&(node, origin): &(Node, Origin)| {
            let class = classes.region(class_of[node.index()].expect("it was reached from itself"));
            let holder = holders.get(&class).filter(|&&holder| types.is_reshaped(holder));
            (node, holder.map(|&holder| Anchor::start(holder, origin == Origin::Heap)))
        };
        graph.origins.iter().map(&mut seed).collect()
    }

    /// Adds each target to its node, and to all that the node flows to. It goes breadth first, so that a node which
    /// gathers too many anchors is lost before they have spread far.
    fn spread(&mut self, mut pending: VecDeque<(Node, Option<Anchor>)>) {
        let layouts = self.layouts;
        let mut moves = HashMap::new();
        while let Some((node, anchor)) = pending.pop_front() {
            let targets = &mut self.targets[node.index()];
            let Some(anchor) = anchor else {
                if !std::mem::replace(&mut targets.is_plain, true) {
                    pending.extend(self.edges_from(node).iter().map(|edge| (edge.to, None)));
                }
                continue;
            };
            if targets.is_lost || targets.anchors.contains(&anchor) {
                continue;
            }
            if targets.anchors.len() == MAX_ANCHORS {
                self.lose(node);
                continue;
            }
            targets.anchors.push(anchor);
            for edge in self.edges_from(node) {
                let moved = match edge.flow {
                    Flow::Copy => [Some(anchor), None],
                    // An offset that cannot follow is refused. A hook that mends it answers for what is found there.
                    Flow::Bytes(delta) => {
                        let moved = moves.entry((anchor, delta)).or_insert_with(|| layouts.moved(anchor, delta));
                        [moved.map(|(anchor, _)| anchor), None]
                    }
                    Flow::Index { offset, element, route } => {
                        let size = layouts.types.size(anchor.holder).map_or(1, |size| size.old.max(1));
                        let offset = anchor.offset.saturating_add(offset) % size;
                        let inside = Anchor { offset, route: route.unwrap_or(anchor.route), ..anchor };
                        [Some(inside), element.map(|element| Anchor::start(element, true))]
                    }
                };
                pending.extend(moved.into_iter().flatten().map(|anchor| (edge.to, Some(anchor))));
            }
        }
    }

    /// Gives up on a node, and on all that it flows to.
    fn lose(&mut self, node: Node) {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            let targets = &mut self.targets[node.index()];
            if !std::mem::replace(&mut targets.is_lost, true) {
                targets.anchors = Vec::new();
                pending.extend(self.edges_from(node).iter().map(|edge| edge.to));
            }
        }
    }
}
