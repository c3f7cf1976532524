//! Verifying on several threads, and skipping the bodies that a change has not touched.
//!
//! A body is *trusted* if it passed before and neither it nor a global that it names has changed since. The functions
//! are cut into chunks, each with its own `Verifier`; the first chunk also checks the module level. The join checks that
//! no subprogram or `DIAssignID` is owned in two chunks. All of this only finds whether there is a fault. If there is,
//! one serial run reports it, so the report never depends on the chunks.
//!
//! A valid module costs one pass, plus a visit per chunk to each shared type, constant and node. An invalid one costs two.

use std::sync::{Arc, Weak};

use hashbrown::HashMap;

use super::{Extent, Verifier, VerifyErrors, verify_plainly};
use crate::ir::global::GlobalRow;
use crate::ir::{
    BlockId, Body, Constant, FunctionId, GlobalId, GlobalRef, MODULE_FLAGS, MdId, MdKind, Module, Type, TypeId, Value,
};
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
        return verify_plainly(module);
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
    verify_plainly(module)
}

/// What a valid module was like, so that after a change only that and what depends on it is verified.
pub struct Verified {
    /// By id. A body moves when it is edited, since it has this weak reference.
    globals: Vec<(GlobalRow, Weak<Body>)>,
    node_count: usize,
    opaque_structs: Vec<TypeId>,
    flags: Vec<MdId>,
    units: Vec<MdId>,
    data_layout: Vec<u8>,
    owners: Owners,
}

impl std::fmt::Debug for Verified {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Verified").finish_non_exhaustive()
    }
}

impl Verified {
    /// Verifies all of a module.
    ///
    /// # Errors
    /// As [`verify`](crate::verify()).
    pub fn new(module: &mut Module) -> Result<Self, VerifyErrors> {
        let owners = verify_except(module, &IdSet::new(), Owners::new())?;
        Ok(Self::of(module, owners))
    }

    fn of(module: &mut Module, owners: Owners) -> Self {
        module.nodes.first_changed = usize::MAX;
        let header = |row: &GlobalRow| GlobalRow { body: None, props: row.props.clone(), ..*row };
        let body = |row: &GlobalRow| row.body.as_ref().map_or_else(Weak::new, Arc::downgrade);
        Self {
            globals: module.globals.iter().map(|row| (header(row), body(row))).collect(),
            node_count: module.nodes.len(),
            opaque_structs: module.identified_structs().iter().copied().filter(|&ty| is_opaque(module, ty)).collect(),
            flags: module.named_metadata(MODULE_FLAGS).into(),
            units: module.named_metadata("llvm.dbg.cu").into(),
            data_layout: module.data_layout.clone(),
            owners,
        }
    }

    /// Verifies the module as it is now.
    ///
    /// # Errors
    /// As [`verify`](crate::verify()), and with the same faults.
    pub fn again(mut self, module: &mut Module) -> Result<Self, VerifyErrors> {
        let trusted = self.trusted(module);
        self.owners.retain(|&node, id| trusted.contains(id.global()) && module.node(node).kind() == MdKind::AssignId);
        let owners = verify_except(module, &trusted, self.owners)?;
        Ok(Self::of(module, owners))
    }

    /// The functions whose bodies need no second look.
    pub fn trusted(&self, module: &Module) -> IdSet<GlobalId> {
        let rows = || (0..).map(GlobalId::new).zip(self.globals.iter().zip(&module.globals));
        let shared_parts_stand = module.nodes.first_changed >= self.node_count
            && module.globals.len() >= self.globals.len()
            && self.opaque_structs.iter().all(|&ty| ty.index() < module.types.items().len() && is_opaque(module, ty))
            && module.named_metadata(MODULE_FLAGS) == self.flags
            && module.named_metadata("llvm.dbg.cu").starts_with(&self.units)
            && module.data_layout == self.data_layout
            && rows().all(|(_, ((old, _), new))| old.intrinsic == new.intrinsic);
        if !shared_parts_stand {
            return IdSet::new();
        }
        let (mut changed, mut kept) = (IdSet::new(), Vec::new());
        for (id, ((old, old_body), new)) in rows().filter(|(_, ((old, _), _))| old.placed) {
            let body = new.body.as_ref().filter(|body| Arc::as_ptr(body) == old_body.as_ptr());
            let facts = |row: &GlobalRow| (row.placed, row.kind, row.value_type, row.operands, row.attachments);
            // A new body matters to callers too: it may be the first, and its blocks may have addresses.
            if facts(old) != facts(new) || old.props != new.props || body.is_none() && new.body.is_some() {
                changed.insert(id);
            } else {
                kept.extend(body.map(|body| (id, body)));
            }
        }
        if !changed.is_empty() {
            let Some(tainted) = constants_that_name(module, &changed) else { return IdSet::new() };
            kept.retain(|(_, body)| {
                let mut is_clean = true;
                body.for_each_operand(|value| is_clean &= !is_tainted(value, &changed, &tainted));
                is_clean
            });
        }
        kept.into_iter().map(|(id, _)| id).collect()
    }
}

fn is_opaque(module: &Module, ty: TypeId) -> bool {
    matches!(module.ty(ty), Type::Identified { body: None, .. })
}

#[inline]
fn is_tainted(value: Value, globals: &IdSet<GlobalId>, constants: &[bool]) -> bool {
    value.names_global()
        && value.as_global().map_or_else(|| constants.get(value.index()) != Some(&false), |it| globals.contains(it))
}

fn is_addressable(body: &Body, block: BlockId) -> bool {
    body.has_block(block) && body.entry() != block
}

/// By index. `None` if one is the address of a block that is gone, since any node may hold that.
fn constants_that_name(module: &Module, globals: &IdSet<GlobalId>) -> Option<Vec<bool>> {
    let mut tainted = Vec::with_capacity(module.constants.items().len());
    // The parts of a constant come before it.
    for (_, constant) in module.constants.items() {
        if let &Constant::BlockAddress { function, block } = constant
            && globals.contains(function.global())
            && !(module.has_global(function) && is_addressable(module.function(function).body(), block))
        {
            return None;
        }
        let mut names_one = false;
        constant.for_each_operand(|part| names_one |= is_tainted(part, globals, &tainted));
        tainted.push(names_one);
    }
    Some(tainted)
}
