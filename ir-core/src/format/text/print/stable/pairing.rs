//! Giving one name to what two modules number differently, as `@count.3` and `@count.4`.
//!
//! Any one-to-one pairing is sound, since the texts of a pair and of all that uses it are compared afterwards. A poor
//! pairing only shows more differences than there are.

use hashbrown::{HashMap, HashSet};

use super::hashes::hash;

/// A global or a struct whose number may differ.
pub struct Candidate {
    /// As it is printed, without the sigil.
    pub name: String,
    /// A hash of what must be the same for a pair, unless the whole names are.
    pub stem: u64,
    pub contents: u64,
    /// Whether it pairs with one of its stem that has neither its name nor its contents.
    pub pairs_by_order: bool,
}

/// What two candidates must share to pair in one round, or `None` for one that sits the round out.
type RoundKey<'a> = dyn Fn(&Candidate) -> Option<u64> + 'a;

/// A name without the numbers that LLVM adds to make it unique, and without the hash that rustc puts in it.
pub fn stem(mut name: &[u8]) -> &[u8] {
    while let Some(dot) = name.iter().rposition(|&byte| byte == b'.')
        && dot + 1 < name.len()
        && name[dot + 1..].iter().all(u8::is_ascii_digit)
    {
        name = &name[..dot];
    }
    let digits = name.strip_prefix(b"anon.").or(name.strip_prefix(b"alloc_"));
    if digits.is_some_and(|digits| digits.len() >= 16 && digits.iter().all(u8::is_ascii_hexdigit)) { b"" } else { name }
}

/// Sorts the names of one stem by their numbers.
pub fn numeric_order(name: &str) -> (usize, &str) {
    (name.len(), name)
}

/// For each candidate of each module, the name to print. A pair has the name in `new`, and no two others share one.
pub fn common_names(old: &[Candidate], new: &[Candidate]) -> [Vec<String>; 2] {
    // How many more `old` has than `new`: of a stem, and of a stem with given contents.
    let mut surplus = HashMap::<(u64, Option<u64>), isize>::new();
    for (side, sign) in [(old, 1), (new, -1)] {
        for candidate in side {
            *surplus.entry((candidate.stem, None)).or_default() += sign;
            *surplus.entry((candidate.stem, Some(candidate.contents))).or_default() += sign;
        }
    }
    let is_even = |candidate: &Candidate, contents| surplus[&(candidate.stem, contents)] == 0;
    // From the surest to the least sure. Candidates with the same key pair in the order of their numbers.
    let rounds: [&RoundKey<'_>; 6] = [
        &|candidate| is_even(candidate, Some(candidate.contents)).then(|| hash((candidate.stem, candidate.contents))),
        &|candidate| (candidate.pairs_by_order && is_even(candidate, None)).then_some(candidate.stem),
        &|candidate| Some(hash((&candidate.name, candidate.contents))),
        &|candidate| Some(hash((candidate.stem, candidate.contents))),
        &|candidate| Some(hash(&candidate.name)),
        &|candidate| candidate.pairs_by_order.then_some(candidate.stem),
    ];
    let [mut old_left, mut new_left] = [old, new].map(|side| {
        let mut indices = Vec::from_iter(0..side.len());
        indices.sort_by_key(|&index| numeric_order(&side[index].name));
        indices
    });
    let mut old_names = vec![String::new(); old.len()];
    let mut is_paired = vec![false; new.len()];
    for key in rounds {
        let mut waiting = HashMap::<u64, Vec<usize>>::new();
        for &index in new_left.iter().rev() {
            key(&new[index]).into_iter().for_each(|key| waiting.entry(key).or_default().push(index));
        }
        old_left.retain(|&index| {
            let Some(partner) = key(&old[index]).and_then(|key| waiting.get_mut(&key)?.pop()) else { return true };
            old_names[index].clone_from(&new[partner].name);
            is_paired[partner] = true;
            false
        });
        new_left.retain(|&index| !is_paired[index]);
    }
    let taken: HashSet<&str> = new.iter().map(|candidate| candidate.name.as_str()).collect();
    for index in old_left {
        let name = &old[index].name;
        old_names[index] = if taken.contains(name.as_str()) { format!("{name}<old>") } else { name.clone() };
    }
    [old_names, new.iter().map(|candidate| candidate.name.clone()).collect()]
}
