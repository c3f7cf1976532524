//! Hashes that cover all that a vertex of a graph leads to.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::analysis::graph::Graph;
use crate::storage::order::Slot;

/// The shape of a cycle affects the hashes up to this distance. The contents of its vertices always do.
const CYCLE_ROUNDS: usize = 3;

pub fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Takes the hash of each vertex alone, and mixes in those of its transitive children. It works bottom-up over the
/// strongly connected components, with a fixed number of rounds in each cycle.
pub fn deepened<I: Iterator<Item = usize>>(mut hashes: Vec<u64>, children: impl Fn(usize) -> I) -> Vec<u64> {
    let count = hashes.len();
    let edges = (0..count).flat_map(|vertex| children(vertex).map(move |child| (Slot::new(vertex), Slot::new(child))));
    let components = Graph::new(count, &edges.collect::<Vec<_>>()).strongly_connected_components();
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by_key(|&vertex| components[vertex]);
    let mut next = Vec::new();
    for cycle in order.chunk_by(|&first, &second| components[first] == components[second]) {
        for _ in 0..if cycle.len() > 1 { CYCLE_ROUNDS } else { 1 } {
            let refined =
                |&vertex: &usize| children(vertex).fold(hashes[vertex], |all, child| hash((all, hashes[child])));
            next.extend(cycle.iter().map(refined));
            cycle.iter().zip(next.drain(..)).for_each(|(&vertex, refined)| hashes[vertex] = refined);
        }
        let whole = cycle.iter().fold(0, |sum: u64, &vertex| sum.wrapping_add(hashes[vertex]));
        cycle.iter().for_each(|&vertex| hashes[vertex] = hash((hashes[vertex], whole)));
    }
    hashes
}
