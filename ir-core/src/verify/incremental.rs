//! Verifying again after an edit, without the bodies that the edit cannot have broken.
//!
//! A body is *trusted* if it passed before and neither it nor a global that it names has changed since. A change to
//! what all bodies share (an existing node, the module flags, the data layout) leaves none trusted. Finding the trusted
//! bodies costs a comparison per global, and if a global has changed, a pass over the constants and operands.

use std::sync::{Arc, Weak};

use super::VerifyErrors;
use super::chunks::{Owners, verify_except};
use crate::ir::global::GlobalRow;
use crate::ir::{BlockId, Body, Constant, GlobalId, MODULE_FLAGS, MdId, MdKind, Module, Type, TypeId, Value};
use crate::spec::intrinsics::is_reserved;
use crate::spec::release::Releases;
use crate::storage::side_table::IdSet;

/// The incremental verifier: a record of a valid module, so that after an edit only what changed, and what depends on
/// that, is verified.
///
/// Use a record only with the module that it was made from. Making one needs `&mut Module`, because the module then
/// starts to track which metadata nodes change; the IR stays as it is.
///
/// ```
/// use ir_core::{Verified, prelude::*};
///
/// let mut module = Module::parse("define void @f() { ret void }  define void @g() { ret void }")?;
/// let verified = Verified::new(&mut module)?;
///
/// let [f, g] = ["f", "g"].map(|name| module.find_function(name).unwrap());
/// module.edit(g).append_block("unfinished");
/// assert!(verified.trusted(&module).contains(f.global()));
/// assert!(verified.again(&mut module).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Verified {
    /// By id. A body moves when it is edited, since it has this weak reference.
    globals: Vec<(GlobalRow, Weak<Body>)>,
    node_count: usize,
    opaque_structs: Vec<TypeId>,
    flags: Vec<MdId>,
    units: Vec<MdId>,
    data_layout: Vec<u8>,
    target_triple: Vec<u8>,
    releases: Releases,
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
            target_triple: module.target_triple.clone(),
            releases: module.dialect.releases,
            owners,
        }
    }

    /// Verifies the module after edits, and returns the record for the next time. After an error there is no record:
    /// start again with [`new`](Self::new).
    ///
    /// # Errors
    /// As [`verify`](crate::verify()), and with the same faults.
    pub fn again(mut self, module: &mut Module) -> Result<Self, VerifyErrors> {
        let trusted = self.trusted(module);
        self.owners.retain(|&node, id| trusted.contains(id.global()) && module.node(node).kind() == MdKind::AssignId);
        let owners = verify_except(module, &trusted, self.owners)?;
        Ok(Self::of(module, owners))
    }

    /// The functions whose bodies [`again`](Self::again) would skip.
    pub fn trusted(&self, module: &Module) -> IdSet<GlobalId> {
        let rows = || (0..).map(GlobalId::new).zip(self.globals.iter().zip(&module.globals));
        let shared_parts_unchanged = module.nodes.first_changed >= self.node_count
            && module.globals.len() >= self.globals.len()
            && self.opaque_structs.iter().all(|&ty| ty.index() < module.types.items().len() && is_opaque(module, ty))
            && module.named_metadata(MODULE_FLAGS) == self.flags
            && module.named_metadata("llvm.dbg.cu").starts_with(&self.units)
            && module.data_layout == self.data_layout
            && module.target_triple == self.target_triple
            && self.releases.includes(module.dialect.releases)
            && rows().all(|(_, ((old, _), new))| {
                old.intrinsic == new.intrinsic
                    && (old.name == new.name || !is_reserved(&module.name_or_empty(new.name)))
            });
        if !shared_parts_unchanged {
            return IdSet::new();
        }
        let mut changed = IdSet::new();
        let mut kept = Vec::new();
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

/// For each constant, whether it names one of these globals. `None` if a constant is the address of a block that is
/// gone, since any node may hold that.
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
