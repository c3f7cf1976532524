//! Directed graphs over dense ids: edge tables, depth-first search, dominators and cycles.

use crate::ir::BlockId;
use crate::storage::order::Slot;

pub(crate) trait Node: Copy {
    fn index(self) -> usize;
}

impl Node for BlockId {
    #[inline]
    fn index(self) -> usize {
        self.index()
    }
}

impl Node for Slot {
    #[inline]
    fn index(self) -> usize {
        self.index()
    }
}

/// Each node's neighbours, end to end in one vector.
#[derive(Clone, Debug)]
pub(crate) struct Adjacency<N> {
    starts: Vec<u32>,
    neighbours: Vec<N>,
}

impl<N: Node> Adjacency<N> {
    /// A counting sort, which keeps the edges of one node in the order given.
    fn new(node_count: usize, edges: impl DoubleEndedIterator<Item = (N, N)> + Clone) -> Self {
        let mut starts = vec![0u32; node_count + 1];
        edges.clone().for_each(|(from, _)| starts[from.index()] += 1);
        (1..=node_count).for_each(|index| starts[index] += starts[index - 1]);
        let mut neighbours: Vec<N> = edges.clone().map(|(_, to)| to).collect();
        for (from, to) in edges.rev() {
            starts[from.index()] -= 1;
            neighbours[starts[from.index()] as usize] = to;
        }
        Self { starts, neighbours }
    }

    /// None, for a node that is newer than the table.
    #[inline]
    pub fn of(&self, node: N) -> &[N] {
        match self.starts.get(node.index()..node.index() + 2) {
            Some(&[start, end]) => &self.neighbours[start as usize..end as usize],
            _ => &[],
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Graph<N> {
    pub successors: Adjacency<N>,
    pub predecessors: Adjacency<N>,
}

impl<N> Default for Graph<N> {
    fn default() -> Self {
        let empty = || Adjacency { starts: Vec::new(), neighbours: Vec::new() };
        Self { successors: empty(), predecessors: empty() }
    }
}

pub(crate) enum Visit<N> {
    Enter { node: N, parent: N },
    Leave(N),
}

const NONE: u32 = u32::MAX;

impl<N: Node> Graph<N> {
    pub fn new(node_count: usize, edges: &[(N, N)]) -> Self {
        Self {
            successors: Adjacency::new(node_count, edges.iter().copied()),
            predecessors: Adjacency::new(node_count, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    pub fn node_count(&self) -> usize {
        self.successors.starts.len().saturating_sub(1)
    }

    /// See [`immediate_dominators`].
    pub fn immediate_dominators(&self, root: N) -> Vec<(N, N)> {
        immediate_dominators(
            self.node_count(),
            |node| self.successors.of(node),
            |node| self.predecessors.of(node),
            root,
        )
    }
}

/// The root is entered as its own parent.
pub(super) fn depth_first<'g, N: Node + 'g>(
    node_count: usize,
    successors: impl Fn(N) -> &'g [N],
    root: N,
    mut visit: impl FnMut(Visit<N>),
) {
    let mut seen = vec![false; node_count];
    seen[root.index()] = true;
    visit(Visit::Enter { node: root, parent: root });
    let mut path = Vec::with_capacity(seen.len());
    path.push((root, successors(root).iter()));
    while let Some((parent, rest)) = path.last_mut() {
        if let Some(&node) = rest.find(|node| !std::mem::replace(&mut seen[node.index()], true)) {
            visit(Visit::Enter { node, parent: *parent });
            path.push((node, successors(node).iter()));
        } else {
            visit(Visit::Leave(*parent));
            path.pop();
        }
    }
}

/// Each node that the root reaches, but the root, with its immediate dominator, which comes earlier.
/// `predecessors` may leave out the root, for a node that no other successor of the root leads to.
///
/// Lengauer and Tarjan's method with path compression. It is O(m log n) on every graph, where the
/// iterative method and Semi-NCA are quadratic on some.
pub(super) fn immediate_dominators<'g, N: Node + 'g>(
    node_count: usize,
    successors: impl Fn(N) -> &'g [N],
    predecessors: impl Fn(N) -> &'g [N],
    root: N,
) -> Vec<(N, N)> {
    let mut numbers = vec![NONE; node_count];
    let mut nodes = Vec::with_capacity(numbers.len());
    let mut vertices = Vec::with_capacity(numbers.len());
    depth_first(node_count, successors, root, |visit| {
        if let Visit::Enter { node, parent } = visit {
            let number = nodes.len() as u32;
            numbers[node.index()] = number;
            nodes.push(node);
            let ancestor = numbers[parent.index()];
            vertices.push(Vertex { ancestor, semi: number, best: number, idom: 0, bucket: NONE, next: NONE });
        }
    });
    let mut path = Vec::new();
    for current in (1..nodes.len()).rev() {
        // All that is numbered after `current` is linked by now, so its bucket is complete.
        let mut waiting = vertices[current].bucket;
        while let Some(&Vertex { next, .. }) = vertices.get(waiting as usize) {
            let best = lowest_on_path(&mut vertices, waiting, current as u32, &mut path);
            let is_semi = vertices[best as usize].semi == current as u32;
            vertices[waiting as usize].idom = if is_semi { current as u32 } else { best };
            waiting = next;
        }
        let mut semi = vertices[current].ancestor;
        for from in predecessors(nodes[current]).iter().map(|from| numbers[from.index()]) {
            if from != NONE {
                let best = lowest_on_path(&mut vertices, from, current as u32, &mut path);
                semi = semi.min(vertices[best as usize].semi);
            }
        }
        vertices[current].semi = semi;
        vertices[current].next = std::mem::replace(&mut vertices[semi as usize].bucket, current as u32);
    }
    let with_idom = |current: usize| {
        let Vertex { semi, idom, .. } = vertices[current];
        if idom != semi {
            vertices[current].idom = vertices[idom as usize].idom;
        }
        (nodes[current], nodes[vertices[current].idom as usize])
    };
    (1..nodes.len()).map(with_idom).collect()
}

impl Graph<Slot> {
    /// The number of each node's component: no smaller than its successors', and the same only if they lead back to it.
    ///
    /// Gabow's path-based search.
    pub fn strongly_connected_components(&self) -> Vec<usize> {
        // `open` has the nodes with no component yet, `positions` the index of each in it, and `starts` the indices at
        // which a component may start.
        let (mut open, mut starts) = (Vec::new(), Vec::new());
        let mut positions = vec![None; self.node_count()];
        let mut components = vec![usize::MAX; self.node_count()];
        let mut count = 0;
        let step = |node: usize| (node, self.successors.of(Slot::new(node)).iter());
        for root in 0..self.node_count() {
            let mut path = Vec::from_iter(positions[root].is_none().then(|| step(root)));
            while let Some((node, rest)) = path.last_mut() {
                let position = *positions[*node].get_or_insert_with(|| {
                    starts.push(open.len());
                    open.push(*node);
                    open.len() - 1
                });
                match rest.next().map(|next| (next.index(), positions[next.index()])) {
                    Some((next, None)) => path.push(step(next)),
                    Some((next, Some(earlier))) if components[next] == usize::MAX => {
                        starts.truncate(starts.partition_point(|&start| start <= earlier));
                    }
                    Some(_) => {}
                    None => {
                        path.pop();
                        if starts.pop_if(|start| *start == position).is_some() {
                            open.drain(position..).for_each(|member| components[member] = count);
                            count += 1;
                        }
                    }
                }
            }
        }
        components
    }
}

/// A node in Lengauer and Tarjan's method. Nodes are named by their numbers in preorder.
#[derive(Clone, Copy)]
struct Vertex {
    ancestor: u32,
    semi: u32,
    /// The vertex with the lowest `semi` from here up to, but without, `ancestor`.
    best: u32,
    idom: u32,
    /// The first of the vertices whose `semi` this is; `next` chains them.
    bucket: u32,
    next: u32,
}

/// The vertex with the lowest `semi` among `start` and those of its ancestors that are numbered after `limit`.
#[inline]
fn lowest_on_path(vertices: &mut [Vertex], start: u32, limit: u32, path: &mut Vec<u32>) -> u32 {
    let mut top = start;
    while vertices[top as usize].ancestor > limit {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    while let Some(below) = path.pop() {
        let (above, own) = (vertices[top as usize], vertices[below as usize].best);
        if vertices[above.best as usize].semi < vertices[own as usize].semi {
            vertices[below as usize].best = above.best;
        }
        vertices[below as usize].ancestor = above.ancestor;
        top = below;
    }
    vertices[start as usize].best
}
