//! Clusters: pieces that could be parted, and had better not be, since one is the only user of the others.

use hashbrown::HashSet;
use ir_core::{Constant, GlobalKind, GlobalOperand, GlobalRef, Module};

use super::pieces::{Pieces, is_discardable};

/// Sizes are in bytes of data. These count for about as much time in a back end, and space in a file.
const GLOBAL_SIZE: u64 = 32;
const INSTRUCTION_SIZE: u64 = 16;
const ELEMENT_SIZE: u64 = 4;

/// What is known of each piece, by its index.
pub(super) struct PieceFacts {
    pub size: u64,
    pub has_code: bool,
    is_discardable: bool,
}

pub(super) fn facts(module: &Module, pieces: &Pieces) -> Vec<PieceFacts> {
    let mut all = Vec::with_capacity(pieces.all.len());
    for piece in &pieces.all {
        let members = || piece.members.iter().map(|&global| module.global(global));
        all.push(PieceFacts {
            size: members().map(|global| size(module, global)).sum::<u64>().max(GLOBAL_SIZE),
            has_code: members().any(|global| global.kind() == GlobalKind::Function),
            is_discardable: !piece.has_assembly && members().all(is_discardable),
        });
    }
    all
}

fn size(module: &Module, global: GlobalRef<'_>) -> u64 {
    if let Some(function) = global.as_function() {
        return GLOBAL_SIZE + module.function(function).inst_count() as u64 * INSTRUCTION_SIZE;
    }
    let mut size = GLOBAL_SIZE;
    let mut seen = HashSet::new();
    let mut pending: Vec<_> = global.operand(GlobalOperand::Target).into_iter().collect();
    while let Some(value) = pending.pop() {
        match module.constant(value) {
            Some(Constant::Bytes(bytes)) => size += bytes.len() as u64,
            Some(Constant::Aggregate(elements)) if seen.insert(value) => {
                size += elements.len() as u64 * ELEMENT_SIZE;
                pending.extend(elements);
            }
            _ => {}
        }
    }
    size
}

/// The clusters that use a piece, of those seen so far.
#[derive(Clone, Copy, PartialEq)]
enum Users {
    None,
    One(usize),
    /// With the first of them.
    Several(usize),
}

/// A cluster is known by its *leader*, the piece that the others have joined.
#[derive(Clone)]
pub(super) struct Clusters<'p> {
    pieces: &'p Pieces,
    facts: &'p [PieceFacts],
    /// By piece.
    pub leaders: Vec<usize>,
    /// By leader.
    pub sizes: Vec<u64>,
}

impl<'p> Clusters<'p> {
    /// Each variable that can be discarded joins its only user.
    pub fn of_data(pieces: &'p Pieces, facts: &'p [PieceFacts]) -> Self {
        let sizes = facts.iter().map(|piece| piece.size).collect();
        let mut clusters = Self { pieces, facts, leaders: (0..facts.len()).collect(), sizes };
        clusters.join(|piece| !piece.has_code, u64::MAX, false);
        clusters
    }

    /// Functions join their only users too, and then variables their first, as long as no cluster grows past `limit`.
    pub fn grow(&mut self, limit: u64) {
        self.join(|_| true, limit, false);
        self.join(|piece| !piece.has_code, limit, true);
    }

    /// Visits the clusters with users before what they use, so that a chain of sole users ends up as one cluster.
    fn join(&mut self, is_wanted: impl Fn(&PieceFacts) -> bool, limit: u64, takes_shared: bool) {
        let count = self.leaders.len();
        let mut uses = vec![Vec::new(); count];
        let may_join = |leader: usize| self.facts[leader].is_discardable && is_wanted(&self.facts[leader]);
        for (piece, &leader) in self.leaders.iter().enumerate() {
            let used = self.pieces.used_by(piece).map(|used| self.leaders[used]);
            uses[leader].extend(used.filter(|&used| used != leader && may_join(used)));
        }
        let leaders = (0..count).filter(|&piece| self.leaders[piece] == piece);
        let (candidates, fixed): (Vec<_>, Vec<_>) = leaders.partition(|&leader| may_join(leader));
        let entries = fixed.iter().flat_map(|&leader| &uses[leader]).chain(&candidates);
        let order = reverse_post_order(&uses, entries.copied());

        let mut joined: Vec<usize> = (0..count).collect();
        let mut users = vec![Users::None; count];
        for cluster in fixed.into_iter().chain(order) {
            let user = match users[cluster] {
                Users::One(user) => Some(user),
                Users::Several(first) if takes_shared => Some(first),
                Users::None | Users::Several(_) => None,
            };
            if let Some(user) = user.filter(|&user| self.sizes[user] + self.sizes[cluster] <= limit) {
                joined[cluster] = user;
                self.sizes[user] += std::mem::take(&mut self.sizes[cluster]);
            }
            for &used in &uses[cluster] {
                users[used] = match users[used] {
                    Users::None => Users::One(joined[cluster]),
                    Users::One(first) if first != joined[cluster] => Users::Several(first),
                    same => same,
                };
            }
        }
        self.leaders.iter_mut().for_each(|leader| *leader = joined[*leader]);
    }
}

fn reverse_post_order(edges: &[Vec<usize>], entries: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_seen = vec![false; edges.len()];
    let mut path = Vec::new();
    for entry in entries {
        if !std::mem::replace(&mut is_seen[entry], true) {
            path.push((entry, edges[entry].iter()));
        }
        while let Some((node, rest)) = path.last_mut() {
            if let Some(&next) = rest.find(|&&next| !is_seen[next]) {
                is_seen[next] = true;
                path.push((next, edges[next].iter()));
            } else {
                order.push(*node);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}
