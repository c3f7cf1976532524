//! Verifying on several threads.
//!
//! The functions are cut into chunks, each with its own `Verifier`; the first chunk also checks the module level. A worker
//! that is done takes slices from the end of another's chunk, since debug info makes the work hard to foresee. The
//! join checks that no subprogram or `DIAssignID` is owned in two chunks. All of this only finds whether there is a
//! fault. If there is, one serial run reports it, so the report never depends on the chunks.
//!
//! A valid module costs one pass, plus a visit per chunk to each shared type, constant and node. An invalid one costs
//! two.

use std::sync::Mutex;

use hashbrown::HashMap;

use super::{Extent, Verifier, VerifyErrors, verify_serially};
use crate::ir::{FunctionId, GlobalId, GlobalRef, MdId, Module};
use crate::parallel;
use crate::storage::side_table::IdSet;

const SLICES_PER_CHUNK: usize = 32;

/// The function that has each subprogram or `DIAssignID`.
pub(super) type Owners = HashMap<MdId, FunctionId>;

/// Verifies a module but for the bodies of `trusted`, whose `DIAssignID`s are in `owners`.
pub(super) fn verify_except(
    module: &Module,
    trusted: &IdSet<GlobalId>,
    mut owners: Owners,
) -> Result<Owners, VerifyErrors> {
    let weight = |global: &GlobalRef<'_>| {
        let body = global.as_function().filter(|_| !trusted.contains(global.id()));
        1 + body.map_or(0, |function| module.function(function).inst_capacity())
    };
    let (functions, others): (Vec<_>, Vec<_>) = module.globals().partition(|global| global.as_function().is_some());
    let count = parallel::chunk_count(functions.iter().map(weight).sum(), parallel::MIN_CHUNK_INSTS);
    if count == 1 && trusted.is_empty() {
        return verify_serially(module);
    }
    // A chunk's first slice is always its own, so that even a small module tests the join.
    let slices = |chunk| {
        let mut slices = parallel::chunks(chunk, SLICES_PER_CHUNK, weight).into_iter();
        (slices.next(), Mutex::new(slices))
    };
    let (firsts, rests): (Vec<_>, Vec<_>) = parallel::chunks(&functions, count, weight).into_iter().map(slices).unzip();
    let left_of = |index: usize| rests[index].lock().expect("taking a slice cannot panic");
    let verify_chunk = |index: usize| {
        let mut verifier = Verifier::new(module, Extent::Module);
        if index == 0 {
            verifier.check_module_level();
            others.iter().for_each(|&global| verifier.verify_global(global, true));
            verifier.check_aliases();
        }
        let own = firsts[index].into_iter().chain(std::iter::from_fn(|| left_of(index).next()));
        let taken_over = (0..count).flat_map(|other| std::iter::from_fn(move || left_of(other).next_back()));
        for &global in own.chain(taken_over).flatten() {
            verifier.verify_global(global, !trusted.contains(global.id()));
        }
        verifier.faults.is_empty().then_some(verifier.debug.owners)
    };
    let mut results = parallel::map(0..count, verify_chunk).into_iter();
    let is_valid =
        results.all(|own| own.is_some_and(|own| own.into_iter().all(|(node, id)| owners.insert(node, id).is_none())));
    if is_valid {
        return Ok(owners);
    }
    parallel::note_fallback();
    verify_serially(module)
}
