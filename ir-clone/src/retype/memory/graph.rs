//! How pointers flow through a module, and what is done with them.
//!
//! A *node* is a pointer, or a *cell* that holds pointers. Nodes that may point into the same object are in one
//! *region*, by union-find as in Steensgaard's analysis. A region's cells are the pointers stored in its memory. It has
//! one for each field while all accesses name fields of one struct, and else one for all. The parameters and the result of
//! a function are the cells of the function's own region, so an indirect call needs nothing special.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use ir_core::{Align, TypeId, Value};

use super::layout::{Anchor, Route};
use crate::retype::error::{Cause, Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node(u32);

impl Node {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Where a pointer is used. A constant expression is judged once, for all its places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Site {
    Place(Place),
    Constant(Value),
}

/// A field of a struct type, or a position in a function type.
pub(super) type CellKey = (TypeId, usize);

/// What happens to a pointer on its way from one node to another.
#[derive(Clone, Copy)]
pub(super) enum Flow {
    Copy,
    /// A constant number of bytes is added.
    Bytes(i64),
    /// It moves by `offset`, and by any number of `element`s, within a type that was checked against it.
    Index {
        offset: u64,
        element: Option<TypeId>,
        route: Option<Route>,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: Node,
    pub to: Node,
    pub flow: Flow,
}

/// Where memory comes from whose type the module does not declare.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Heap,
    /// A caller in another module, which is taken to be retyped alike.
    Caller,
}

/// What is done with a pointer.
#[derive(Clone)]
pub(super) enum Action {
    /// A value of this type is taken to be there.
    View(TypeId),
    /// The same for a load, a store or an atomic operation, which has an alignment.
    Access(TypeId),
    /// An array of this type is taken to be there.
    Step(TypeId),
    /// The same, by an offset in bytes that is a multiple of its size.
    Stride(TypeId),
    Offset(i64),
    /// The argument at one of these positions counts bytes from there on, and from the source of a copy.
    Length {
        positions: &'static [usize],
        source: Option<Node>,
        is_allocation: bool,
    },
    Compare,
    /// The parameter at this position promises an alignment.
    Promise(usize, Align),
    /// It depends on the old layout of anything but a member that stays as it is.
    Leave(Cause),
}

pub(super) struct Use {
    pub node: Node,
    pub site: Site,
    pub action: Action,
}

#[derive(Default)]
struct Cells {
    /// The type whose fields they are; `None` once there is one for all.
    owner: Option<TypeId>,
    by_index: BTreeMap<usize, Node>,
}

#[derive(Default)]
pub(super) struct Graph {
    parents: Vec<Node>,
    /// By the root of each region.
    cells: HashMap<Node, Cells>,
    pub edges: Vec<Edge>,
    pub uses: Vec<Use>,
    /// What nodes are known to point into; `None` for memory in which nothing changes.
    pub seeds: Vec<(Node, Option<Anchor>)>,
    pub origins: Vec<(Node, Origin)>,
    /// Pointers that code with the old types can follow, each with the site that hands it over.
    pub exposed: Vec<(Node, Site)>,
    /// Pointers that other modules, retyped alike, can follow.
    pub shared: Vec<Node>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn add_node(&mut self) -> Node {
        let node = Node(self.parents.len() as u32);
        self.parents.push(node);
        node
    }

    pub fn region(&mut self, mut node: Node) -> Node {
        while self.parents[node.index()] != node {
            let grandparent = self.parents[self.parents[node.index()].index()];
            self.parents[node.index()] = grandparent;
            node = grandparent;
        }
        node
    }

    pub fn add_flow(&mut self, from: Node, to: Node, flow: Flow) {
        self.edges.push(Edge { from, to, flow });
        self.join(from, to);
    }

    /// Puts two nodes in one region.
    pub fn join(&mut self, left: Node, right: Node) {
        let mut merged = Vec::new();
        self.join_roots(left, right, &mut merged);
        self.merge_cells(merged);
    }

    /// Each pair of cells turned out to be one, so each holds what the other does.
    fn merge_cells(&mut self, mut pairs: Vec<(Node, Node)>) {
        while let Some((left, right)) = pairs.pop() {
            self.edges.extend([(left, right), (right, left)].map(|(from, to)| Edge { from, to, flow: Flow::Copy }));
            self.join_roots(left, right, &mut pairs);
        }
    }

    fn join_roots(&mut self, left: Node, right: Node, merged: &mut Vec<(Node, Node)>) {
        let (left, right) = (self.region(left), self.region(right));
        if left == right {
            return;
        }
        let (root, child) = if left.0 < right.0 { (left, right) } else { (right, left) };
        self.parents[child.index()] = root;
        let Some(mut moved) = self.cells.remove(&child) else { return };
        let kept = self.cells.entry(root).or_insert_with(|| Cells { owner: moved.owner, ..Cells::default() });
        if kept.owner != moved.owner {
            kept.collapse(merged);
            moved.collapse(merged);
        }
        if kept.by_index.len() < moved.by_index.len() {
            std::mem::swap(kept, &mut moved);
        }
        for (index, cell) in moved.by_index {
            merged.extend(kept.by_index.insert(index, cell).map(|other| (other, cell)));
        }
    }

    /// The cell that `address` leads to.
    pub fn cell(&mut self, address: Node, key: Option<CellKey>) -> Node {
        let root = self.region(address);
        let owner = key.map(|(owner, _)| owner);
        let mut merged = Vec::new();
        let cells = self.cells.entry(root).or_insert_with(|| Cells { owner, ..Cells::default() });
        if cells.owner != owner {
            cells.collapse(&mut merged);
        }
        let index = key.filter(|_| cells.owner.is_some()).map_or(0, |(_, index)| index);
        let fresh = Node(self.parents.len() as u32);
        let cell = *cells.by_index.entry(index).or_insert(fresh);
        if cell == fresh {
            self.add_node();
        }
        self.merge_cells(merged);
        cell
    }

    pub fn has_cells(&mut self, node: Node) -> bool {
        let root = self.region(node);
        self.cells.contains_key(&root)
    }

    /// Every cell that can be reached from the roots, each with the label of the first root that reaches it.
    pub fn reachable_cells<T: Copy>(&mut self, roots: impl Iterator<Item = (Node, T)>) -> Vec<(Node, T)> {
        let mut is_seen = vec![false; self.len()];
        let mut found = Vec::new();
        let mut pending = Vec::new();
        for (root, label) in roots {
            pending.push(root);
            while let Some(node) = pending.pop() {
                let region = self.region(node);
                if std::mem::replace(&mut is_seen[region.index()], true) {
                    continue;
                }
                for &cell in self.cells.get(&region).into_iter().flat_map(|cells| cells.by_index.values()) {
                    found.push((cell, label));
                    pending.push(cell);
                }
            }
        }
        found
    }
}

impl Cells {
    fn collapse(&mut self, merged: &mut Vec<(Node, Node)>) {
        if self.owner.take().is_none() {
            return;
        }
        let mut cells = std::mem::take(&mut self.by_index).into_values();
        if let Some(first) = cells.next() {
            merged.extend(cells.map(|other| (first, other)));
            self.by_index.insert(0, first);
        }
    }
}
