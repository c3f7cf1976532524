//! What each node may point into.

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
        !self.anchors.is_empty()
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
    graph.seeds.iter().chain(&inferred).for_each(|&(node, anchor)| solver.spread(node, anchor));
    // Nothing is known to reach such a base, so nothing of the new types may be found at its offsets.
    let is_unknown =
        |edge: &&Edge| !matches!(edge.flow, Flow::Copy) && !solver.targets[edge.from.index()].is_affected();
    let unknown: Vec<Node> = solver
        .edges
        .iter()
        .filter(is_unknown)
        .filter(|edge| matches!(edge.flow, Flow::Bytes(_)))
        .map(|edge| edge.to)
        .collect();
    unknown.into_iter().for_each(|node| solver.spread(node, None));
    solver.spread_loss();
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
            let (Action::View(ty) | Action::Access(ty) | Action::Step(ty)) = used.action else { continue };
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

    /// Adds a target to a node, and to all that the node flows to.
    fn spread(&mut self, node: Node, anchor: Option<Anchor>) {
        let mut pending = vec![(node, anchor)];
        while let Some((node, anchor)) = pending.pop() {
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
            targets.is_lost = targets.anchors.len() == MAX_ANCHORS;
            targets.anchors.push(anchor);
            for edge in self.edges_from(node) {
                let moved = match edge.flow {
                    Flow::Copy => [Some(anchor), None],
                    // An offset that cannot follow is refused. A hook that mends it answers for what is found there.
                    Flow::Bytes(delta) => [self.layouts.moved(anchor, delta).map(|(anchor, _)| anchor), None],
                    Flow::Index { offset, element, route } => {
                        let size = self.layouts.types.size(anchor.holder).map_or(1, |size| size.old.max(1));
                        let offset = anchor.offset.saturating_add(offset) % size;
                        let inside = Anchor { offset, route: route.unwrap_or(anchor.route), ..anchor };
                        [Some(inside), element.map(|element| Anchor::start(element, true))]
                    }
                };
                pending.extend(moved.into_iter().flatten().map(|anchor| (edge.to, Some(anchor))));
            }
        }
    }

    fn spread_loss(&mut self) {
        let is_lost = |edge: &&Edge| self.targets[edge.from.index()].is_lost;
        let mut pending: Vec<Node> = self.edges.iter().filter(is_lost).map(|edge| edge.to).collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut self.targets[node.index()].is_lost, true) {
                pending.extend(self.edges_from(node).iter().map(|edge| edge.to));
            }
        }
    }
}
