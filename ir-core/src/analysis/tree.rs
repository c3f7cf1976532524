//! A rooted tree over dense indices that can be rearranged, and answers queries about ancestors.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use hashbrown::HashSet;

use crate::storage::order::{Ends, Order, Slot};

pub(super) struct Tree {
    root: Slot,
    parents: Vec<Option<Slot>>,
    children: Vec<Ends>,
    siblings: Order,
    /// For each node, the preorder numbers of its subtree. A change drops them.
    spans: OnceLock<Vec<(u32, u32)>>,
    /// Steps climbed since the last change. Numbering again waits until it has paid for itself, so that
    /// a pass which takes turns at changing and asking is not quadratic.
    climbed: AtomicUsize,
}

impl Tree {
    pub fn new(root: Slot) -> Self {
        let (parents, children, siblings) = Default::default();
        let mut tree = Self { root, parents, children, siblings, spans: OnceLock::new(), climbed: 0.into() };
        tree.make_room(root);
        tree
    }

    /// Each node comes with its parent, after that parent. All are below `node_count`.
    pub fn of_parents(
        root: Slot,
        node_count: usize,
        nodes: impl DoubleEndedIterator<Item = (Slot, Slot)> + Clone,
    ) -> Self {
        let parents = vec![None; node_count];
        let children = vec![Ends::default(); node_count];
        let siblings = Order::unlinked(node_count);
        let mut tree = Self { root, parents, children, siblings, spans: OnceLock::new(), climbed: 0.into() };
        // How many nodes are below each, and then where its span starts and how far it is handed out.
        let mut spans = vec![(0, 0); node_count];
        nodes.clone().rev().for_each(|(node, parent)| spans[parent.index()].0 += 1 + spans[node.index()].0);
        spans[root.index()].0 = 0;
        for (node, parent) in nodes {
            tree.parents[node.index()] = Some(parent);
            let ends = &mut tree.children[parent.index()];
            tree.siblings.link(ends, ends.last, node, node);
            let first = spans[parent.index()].1 + 1;
            spans[parent.index()].1 = first + spans[node.index()].0;
            spans[node.index()] = (first, first);
        }
        tree.spans = spans.into();
        tree
    }

    fn make_room(&mut self, node: Slot) {
        while self.parents.len() <= node.index() {
            self.parents.push(None);
            self.children.push(Ends::default());
            self.siblings.grow();
        }
    }

    #[inline]
    pub fn root(&self) -> Slot {
        self.root
    }

    #[inline]
    pub fn contains(&self, node: Slot) -> bool {
        node == self.root || self.parent(node).is_some()
    }

    #[inline]
    pub fn parent(&self, node: Slot) -> Option<Slot> {
        self.parents.get(node.index()).copied().flatten()
    }

    pub fn children(&self, node: Slot) -> impl Iterator<Item = Slot> + Clone + use<'_> {
        self.siblings.iter_from(self.children.get(node.index()).and_then(|ends| ends.first))
    }

    /// Makes a node, new or not, the last child of `parent`.
    pub fn attach(&mut self, node: Slot, parent: Slot) {
        self.make_room(node);
        if let Some(old) = self.parents[node.index()].replace(parent) {
            self.siblings.unlink(&mut self.children[old.index()], node, node);
        }
        let ends = &mut self.children[parent.index()];
        self.siblings.link(ends, ends.last, node, node);
        self.spans.take();
        *self.climbed.get_mut() = 0;
    }

    /// A node and all below it, parents first.
    pub fn preorder(&self, top: Slot) -> impl Iterator<Item = Slot> + Clone + use<'_> {
        std::iter::successors(Some(top), move |&node| {
            self.children(node).next().or_else(|| {
                let upwards = std::iter::successors(Some(node), |&node| self.parent(node));
                upwards.take_while(|&node| node != top).find_map(|node| self.siblings.next(node))
            })
        })
    }

    /// The first and last number in preorder of each subtree. It makes `is_ancestor` take constant time until the next change.
    pub fn number(&self) -> &[(u32, u32)] {
        self.spans.get_or_init(|| {
            let order: Vec<Slot> = self.preorder(self.root).collect();
            let mut spans = vec![(0, 0); self.parents.len()];
            for (number, &node) in order.iter().enumerate().rev() {
                let last = self.children[node.index()].last.map_or(number as u32, |child| spans[child.index()].1);
                spans[node.index()] = (number as u32, last);
            }
            spans
        })
    }

    /// Whether `below` is `above` or under it. Both are in the tree.
    #[inline]
    pub fn is_ancestor(&self, above: Slot, below: Slot) -> bool {
        match self.spans.get() {
            Some(spans) => (spans[above.index()].0..=spans[above.index()].1).contains(&spans[below.index()].0),
            None => above == below || self.common_ancestor(above, below) == above,
        }
    }

    /// Like `is_ancestor`, for a subtree that is about to move: it never numbers the tree, and gives up the climb
    /// once that is longer than the subtree is large.
    pub fn subtree_has(&self, top: Slot, node: Slot) -> bool {
        let mut passed = HashSet::new();
        let steps = self.climb(top, node).zip(self.preorder(top).flat_map(|_| [(); 2]));
        steps.map(|(step, ())| step).find(|&step| !passed.insert(step)) == Some(top)
    }

    /// The cost follows their distance from each other, and not from the root.
    pub fn common_ancestor(&self, first: Slot, second: Slot) -> Slot {
        let mut passed = HashSet::new();
        let met = self.climb(first, second).find(|&step| !passed.insert(step)).expect("both lead to the root");
        self.note_climb(passed.len());
        met
    }

    /// Numbers the tree, once climbing it has cost as much as that does.
    pub fn note_climb(&self, steps: usize) {
        if self.climbed.fetch_add(steps, Ordering::Relaxed) > self.parents.len() {
            self.number();
        }
    }

    pub fn is_numbered(&self) -> bool {
        self.spans.get().is_some()
    }

    /// The two nodes and those above them, by turns. The first to come twice is the nearest above both.
    fn climb(&self, first: Slot, second: Slot) -> impl Iterator<Item = Slot> {
        let step = |&(climber, other): &(Slot, Option<Slot>)| match other {
            Some(other) => Some((other, self.parent(climber))),
            None => Some((self.parent(climber)?, None)),
        };
        std::iter::successors(Some((first, Some(second))), step).map(|(climber, _)| climber)
    }
}

impl Clone for Tree {
    fn clone(&self) -> Self {
        Self {
            root: self.root,
            parents: self.parents.clone(),
            children: self.children.clone(),
            siblings: self.siblings.clone(),
            spans: self.spans.clone(),
            climbed: 0.into(),
        }
    }
}
