//! Verifying on several threads.
//!
//! The functions are cut into chunks, each with its own `Verifier`; the first chunk also checks the module level. The
//! join checks that no subprogram or `DIAssignID` is owned in two chunks. All of this only finds whether there is a
//! fault. If there is, one serial run reports it, so the report never depends on the chunks.
//!
//! A valid module costs one pass, plus a visit per chunk to each shared type, constant and node. An invalid one costs
//! two.

use hashbrown::HashMap;

use super::{Extent, Verifier, VerifyErrors, verify_serially};
use crate::ir::{FunctionId, GlobalId, GlobalRef, MdId, Module};
use crate::parallel;
use crate::storage::side_table::IdSet;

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
    let verify_chunk = |(index, chunk): (usize, &[GlobalRef<'_>])| {
        let mut verifier = Verifier::new(module, Extent::Module);
        if index == 0 {
            verifier.check_module_level();
            others.iter().for_each(|&global| verifier.verify_global(global, true));
            verifier.check_aliases();
        }
        chunk.iter().for_each(|&global| verifier.verify_global(global, !trusted.contains(global.id())));
        verifier.faults.is_empty().then_some(verifier.debug.owners)
    };
    let mut chunks =
        parallel::map(parallel::chunks(&functions, count, weight).into_iter().enumerate(), verify_chunk).into_iter();
    let is_valid =
        chunks.all(|own| own.is_some_and(|own| own.into_iter().all(|(node, id)| owners.insert(node, id).is_none())));
    if is_valid {
        return Ok(owners);
    }
    parallel::note_fallback();
    verify_serially(module)
}
