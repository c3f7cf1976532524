//! The three ways to give each piece a part.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ir_core::{GlobalKind, GlobalRef, Module};

use super::clusters::{self, Clusters};
use super::pieces::{Pieces, is_definition};
use crate::module::constructors::{self, Constructors, StructorSearch};

/// The parts of a split by a filter.
pub(super) const REST: usize = 0;
pub(super) const PICKED: usize = 1;

#[derive(Clone, Debug)]
pub(super) struct Assignment {
    /// By the index of a piece.
    pub parts: Vec<usize>,
    pub count: usize,
    /// The part that is there for what belongs with no function, if there is one.
    pub rest: Option<usize>,
    pub is_by_filter: bool,
}

/// What is picked along with a definition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reach {
    Inseparable,
    Dependencies,
}

pub(super) fn picked(
    module: &Module,
    pieces: &Pieces,
    reach: Reach,
    mut pick: impl FnMut(GlobalRef<'_>) -> bool,
) -> Assignment {
    let definitions = module.globals().filter(|&global| is_definition(global));
    let picks: Vec<_> = definitions.clone().filter(|&global| pick(global)).map(GlobalRef::id).collect();
    let mut pending: Vec<usize> = picks.iter().filter_map(|&global| pieces.index_of(global)).collect();
    let first = definitions.min_by_key(|global| global.kind() != GlobalKind::Variable);
    if first.is_none_or(|first| picks.contains(&first.id())) {
        pending.extend(pieces.all.iter().position(|piece| piece.has_assembly));
    }

    let mut parts = vec![REST; pieces.all.len()];
    let structors = if reach == Reach::Dependencies { constructors::structors(module) } else { Vec::new() };
    let constructors = (!structors.is_empty()).then(|| Constructors::new(module, structors));
    let mut search = StructorSearch::default();
    while let Some(piece) = pending.pop() {
        if std::mem::replace(&mut parts[piece], PICKED) == REST && reach == Reach::Dependencies {
            pending.extend(pieces.used_by(piece));
            let Some(constructors) = &constructors else { continue };
            for &global in pieces.all[piece].members.iter().chain(&pieces.all[piece].uses) {
                let found = constructors.of_variable(module, module.global(global), &mut search, |_| true);
                pending.extend(found.iter().filter_map(|&it| pieces.index_of(constructors.structors[it].holder())));
            }
        }
    }
    // A filter that takes every definition loses nothing.
    let takes_all = !picks.is_empty() && !parts.contains(&REST);
    Assignment { parts, count: 2, rest: Some(if takes_all { PICKED } else { REST }), is_by_filter: true }
}

pub(super) fn per_function(module: &Module, pieces: &Pieces) -> Assignment {
    let facts = clusters::facts(module, pieces);
    let leaders = Clusters::of_data(pieces, &facts).leaders;
    let mut own_parts = vec![None; facts.len()];
    let mut functions = 0;
    for piece in module.functions().filter_map(|function| pieces.index_of(function.id().global())) {
        if own_parts[piece].is_none() {
            own_parts[piece] = Some(functions);
            functions += 1;
        }
    }
    let parts: Vec<usize> = leaders.iter().map(|&leader| own_parts[leader].unwrap_or(functions)).collect();
    let has_rest = functions == 0 || parts.contains(&functions) || super::units::has_unowned_entries(module);
    let rest = has_rest.then_some(functions);
    Assignment { parts, count: functions + usize::from(has_rest), rest, is_by_filter: false }
}

/// Large clusters share few locals and small ones pack evenly, so this takes the largest that pack well enough.
pub(super) fn balanced(module: &Module, pieces: &Pieces, count: usize) -> Assignment {
    let facts = clusters::facts(module, pieces);
    let data = Clusters::of_data(pieces, &facts);
    let bins = count.min(data.sizes.iter().filter(|&&size| size > 0).count()).max(1);
    let share = fair_share(&data.sizes, bins);
    let mut parts = Vec::new();
    for limit in [share + share / 8, share / 2, share / 4, share / 16, 0] {
        let mut clusters = data.clone();
        clusters.grow(limit);
        parts = pack(&clusters, bins);
        if is_even(&data, &parts, bins) {
            break;
        }
    }
    // Parts are numbered in the order of the module.
    let mut numbers = vec![None; bins];
    let mut used = 0;
    for part in &mut parts {
        *part = *numbers[*part].get_or_insert(used);
        used = used.max(*part + 1);
    }
    Assignment { parts, count, rest: None, is_by_filter: false }
}

/// What each bin is to hold, but for those that one cluster overfills.
fn fair_share(sizes: &[u64], mut bins: usize) -> u64 {
    let mut remaining: u64 = sizes.iter().sum();
    let mut largest = BinaryHeap::from(sizes.to_vec());
    while let Some(size) = largest.pop().filter(|&size| size > remaining / bins as u64) {
        remaining -= size;
        bins -= 1;
    }
    remaining / bins as u64
}

/// The bin of each piece. Large clusters go first, each to the emptiest bin. The others then fill one bin after another
/// in the order of the module, since neighbours tend to share locals, types and debug info.
fn pack(clusters: &Clusters<'_>, bins: usize) -> Vec<usize> {
    let sizes = &clusters.sizes;
    let share = fair_share(sizes, bins);
    let leaders = (0..sizes.len()).filter(|&piece| clusters.leaders[piece] == piece);
    let (mut large, small): (Vec<_>, Vec<_>) = leaders.partition(|&leader| sizes[leader] > share / 16);
    large.sort_by_key(|&leader| Reverse(sizes[leader]));

    let mut chosen = vec![0; sizes.len()];
    let mut emptiest: BinaryHeap<_> = (0..bins).map(|bin| Reverse((0, bin))).collect();
    for leader in large {
        let Reverse((load, bin)) = &mut *emptiest.peek_mut().expect("there is a bin");
        chosen[leader] = *bin;
        *load += sizes[leader];
    }

    // The fullest bin comes first, so that one that is over its share lowers the share of the others.
    let mut remaining: u64 = sizes.iter().sum();
    let mut small = small.into_iter().peekable();
    for (index, Reverse((mut load, bin))) in emptiest.into_sorted_vec().into_iter().enumerate() {
        let share = remaining / (bins - index) as u64;
        while let Some(leader) = small.next_if(|&leader| load + sizes[leader] / 2 <= share) {
            chosen[leader] = bin;
            load += sizes[leader];
        }
        remaining -= load;
    }
    clusters.leaders.iter().map(|&leader| chosen[leader]).collect()
}

/// Whether the smallest bin has four fifths of the largest that could have less. `atoms` are never cut.
fn is_even(atoms: &Clusters<'_>, parts: &[usize], bins: usize) -> bool {
    let mut loads = vec![0; bins];
    let mut atom_counts = vec![0; bins];
    for (&size, &bin) in atoms.sizes.iter().zip(parts).filter(|&(&size, _)| size > 0) {
        loads[bin] += size;
        atom_counts[bin] += 1;
    }
    let smallest = loads.iter().copied().min().unwrap_or(0);
    (0..bins).all(|bin| atom_counts[bin] < 2 || loads[bin] * 4 <= smallest * 5)
}
