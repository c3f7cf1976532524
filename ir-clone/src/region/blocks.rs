//! Copying blocks, and remapping them then or later.

use ir_core::analysis::references::Extent;
use ir_core::inst::Phi;
use ir_core::{
    BlockId, Body, FunctionMut, FunctionRef, InstId, Item, Mapper, Module, Operands, Position, Reference, Value,
};

use super::renew::renew_for_region;
use super::{Region, RegionError, check};
use crate::error::CloneError;
use crate::info::ClonedCode;
use crate::map::{Cloner, Copier, MetadataPolicy, Unmapped, ValueMap};

impl<'a> Cloner<'a> {
    /// Copies blocks of the map's source to the end of its destination, with every operand and block remapped.
    ///
    /// Nothing leads to the copies yet, and the phis of the blocks that they go to are as they were: see
    /// [`extend_exit_phis`]. What the blocks use from outside must be in the map, or be kept by
    /// [`Unmapped::Keep`]. Within one function, the alias scopes that they declare, their assign ids and the ids
    /// of their loops are renewed and all other metadata is shared; use a new map for each copy.
    /// In another function, locations are as [`clone_body_into`](Self::clone_body_into) leaves them.
    ///
    /// ```
    /// use ir_clone::{Cloner, Unmapped, ValueMap};
    /// use ir_core::Module;
    ///
    /// let mut module = Module::parse("define i8 @f(i8 %x) {\nbody:\n %y = add i8 %x, 1\n ret i8 %y\n}")?;
    /// let f = module.find_function("f").unwrap();
    /// let body = module.function(f).entry();
    /// let mut cloner = Cloner::new().unmapped(Unmapped::Keep).name_suffix(".again");
    /// cloner.clone_blocks(&mut module, &mut ValueMap::new(f, f), &[body])?;
    /// assert!(module.to_string().contains("%y.again = add i8 %x, 1\n  ret i8 %y.again"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the map lacks something, or the blocks have code that cannot be copied.
    #[doc(alias = "CloneBasicBlock")]
    pub fn clone_blocks(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        blocks: &[BlockId],
    ) -> Result<ClonedCode, RegionError> {
        let region = Region::new(blocks.iter().copied());
        let is_local = self.is_within_one_function(map);
        if self.unmapped == Unmapped::Keep && !is_local {
            return Err(CloneError::KeepAcrossFunctions.into());
        }
        check::can_copy(self.source(module).function(map.source()), &region)?;
        self.require_outside_mapped(module, map, &region)?;
        let last = module.function(map.destination()).last_block();
        let copies = if is_local {
            self.attempt_into(module, map, |cloner, module, map| {
                Ok::<_, CloneError>(cloner.copy_region(&mut module.edit(map.source()), map, &region, last))
            })?
        } else {
            let body = self.source(module).shared_body(map.source());
            self.with_globals(module, map, Extent::Blocks(&region.blocks), |cloner, module, map| {
                let copies = cloner.function_copier(module, map, &body).copy_blocks(&region.blocks, last, &[]);
                cloner.weaken_destination(module, map, &copies);
                copies
            })?
        };
        Ok(ClonedCode::of(module.function(map.destination()), copies))
    }

    /// Like [`clone_blocks`](Self::clone_blocks), but the copies keep the originals' operands and successors until
    /// [`remap_blocks`](Self::remap_blocks) is given the map. It works only within one function.
    ///
    /// # Errors
    /// If the map is between two functions, or the blocks have code that cannot be copied.
    pub fn clone_blocks_verbatim(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        blocks: &[BlockId],
    ) -> Result<ClonedCode, RegionError> {
        let (region, id) = (Region::new(blocks.iter().copied()), map.source());
        if !self.is_within_one_function(map) {
            return Err(CloneError::KeepAcrossFunctions.into());
        }
        check::can_copy(module.function(id), &region)?;
        // Hide the map's metadata from the copier: `remap_blocks` applies it, and must not find it applied already.
        let memo = std::mem::take(&mut map.memo);
        let mut namer = Cloner::new().name_suffix(&self.suffix).metadata(MetadataPolicy::Share);
        namer.keeps_scopes = true;
        let mut copier = Copier::new(module, &mut namer, map, None);
        let mut copies = Vec::new();
        for &old in &region.blocks {
            let last = copier.source().last_block();
            let block = copier.add_block(old, last);
            copies.push(block);
            for item in copier.source().block_items(old).collect::<Vec<_>>() {
                match item {
                    Item::Inst(old) => {
                        let inst = copier.source().inst(old).clone();
                        let new = copier.reserve(old);
                        copier.define(old, new, Position::End(block), inst);
                    }
                    Item::Record(old) => {
                        let record = copier.source().record(old).clone();
                        let location = copier.source().location(old).expect("a record has a location");
                        copier.destination().insert_record(Position::End(block), record, location);
                    }
                }
            }
        }
        map.memo = memo;
        renew_for_region(&mut module.edit(id), &region, &self.suffix, map);
        Ok(ClonedCode::of(module.function(id), copies))
    }

    /// Sends the operands, blocks and metadata of the instructions and records in these blocks through a map
    /// within one function, each once. What the blocks define themselves needs no entry.
    ///
    /// # Errors
    /// If the map is between two functions, or lacks something.
    #[doc(alias = "remapInstructionsInBlocks")]
    pub fn remap_blocks(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        blocks: &[BlockId],
    ) -> Result<(), RegionError> {
        if !self.is_within_one_function(map) {
            return Err(CloneError::KeepAcrossFunctions.into());
        }
        let region = Region::new(blocks.iter().copied());
        self.require_outside_mapped(module, map, &region)?;
        let items: Vec<Item> =
            region.blocks.iter().flat_map(|&block| module.function(map.source()).body().block_items(block)).collect();
        let remap = |copier: &mut Copier<'_, 'a>| {
            for item in items {
                let location = copier.source().location(item).map(|location| copier.node(location));
                copier.destination().set_location(item, location);
                match item {
                    Item::Inst(id) => {
                        let inst = copier.remap_inst(id);
                        let attachments = copier.attachments(copier.source().attachments(id));
                        copier.destination().replace(id, inst);
                        copier.destination().set_attachments(id, attachments);
                    }
                    Item::Record(id) => {
                        let remapped = copier.remap_record(id);
                        copier.destination().edit_record(id, |record| *record = remapped);
                    }
                }
            }
        };
        self.attempt_into(module, map, |cloner, module, map| {
            cloner.with_local_copier(module, map, remap);
            Ok(())
        })
    }

    /// Checks that the map has an entry for every value and block that a region uses from outside.
    fn require_outside_mapped(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        region: &Region,
    ) -> Result<(), CloneError> {
        let source = self.source(module).function(map.source());
        let (values, blocks) = outside_references(source, region);
        let is_known = |&block: &BlockId| match map.block(block) {
            Some(new) => module.function(map.destination()).has_block(new),
            None => self.unmapped == Unmapped::Keep,
        };
        match blocks.into_iter().find(|block| !is_known(block)) {
            Some(block) => Err(CloneError::UnmappedBlock(block)),
            None => self.require_mapped(module, map, values),
        }
    }

    /// Runs a copier within one function, where whatever the map lacks maps to itself.
    pub(super) fn with_local_copier<R>(
        &mut self,
        module: &mut Module,
        map: &mut ValueMap,
        work: impl FnOnce(&mut Copier<'_, 'a>) -> R,
    ) -> R {
        let module = &mut *module.keep_attrs();
        let options = (self.metadata, self.unmapped, self.keeps_scopes);
        (self.metadata, self.unmapped, self.keeps_scopes) =
            (MetadataPolicy::Share, Unmapped::Keep, !map.has_user_nodes);
        let result = work(&mut Copier::new(module, self, map, None));
        (self.metadata, self.unmapped, self.keeps_scopes) = options;
        result
    }

    /// Copies a region that has passed the checks, and places the copy after the block `after`.
    pub(super) fn copy_region(
        &mut self,
        function: &mut FunctionMut<'_>,
        map: &mut ValueMap,
        region: &Region,
        after: Option<BlockId>,
    ) -> Vec<BlockId> {
        renew_for_region(function, region, &self.suffix, map);
        self.with_local_copier(function.module_mut(), map, |copier| copier.copy_blocks(&region.blocks, after, &[]))
    }
}

/// The parameters, results and blocks outside a region that its instructions name.
fn outside_references(function: FunctionRef<'_>, region: &Region) -> (Vec<Value>, Vec<BlockId>) {
    let (mut values, mut blocks) = (Vec::new(), Vec::new());
    let is_outside = |value: Value| {
        value.as_param().is_some() || value.as_inst().is_some_and(|inst| !region.contains(function.block_of(inst)))
    };
    for inst in region.insts(&function) {
        function.inst(inst).visit(&mut |reference| match reference {
            Reference::Value(value) if is_outside(value) => values.push(value),
            Reference::Successor(block) | Reference::Incoming(block) if !region.contains(block) => blocks.push(block),
            _ => {}
        });
    }
    (values, blocks)
}

/// A phi entry. Each copy of its incoming block needs a matching entry.
pub(super) struct PhiEntry {
    pub phi: InstId,
    value: Value,
    from: BlockId,
}

impl PhiEntry {
    /// The entries for the edges from a region to the blocks that `is_target` accepts.
    pub fn leaving(body: &Body, region: &Region, is_target: impl Fn(BlockId) -> bool) -> Vec<Self> {
        let entries = region.blocks.iter().flat_map(|&block| body.phi_entries_from(block));
        let read = |(phi, index): (InstId, usize)| {
            let entry = body.get::<Phi>(phi)?.incoming[index];
            is_target(body.block_of(phi)).then_some(Self { phi, value: entry.value, from: entry.block.0 })
        };
        entries.filter_map(read).collect()
    }

    pub fn add_copy(&self, function: &mut FunctionMut<'_>, map: &ValueMap) {
        if map.block(self.from).is_some() {
            self.add_to(function, self.phi, map);
        }
    }

    /// Gives another phi this entry, with what the map has for its value and its block.
    pub fn add_to(&self, function: &mut FunctionMut<'_>, phi: InstId, map: &ValueMap) {
        let from = map.block(self.from).unwrap_or(self.from);
        function.add_incoming(phi, map.get(self.value).unwrap_or(self.value), from);
    }
}

/// For each edge that leaves `originals`, gives the phis of its target an entry for the copy of that edge.
/// Other uses of what the blocks define are for [`SsaUpdater`](ir_core::analysis::SsaUpdater) to mend.
pub fn extend_exit_phis(function: &mut FunctionMut<'_>, map: &ValueMap, originals: &[BlockId]) {
    let function = &mut *function.keep_attrs();
    let region = Region::new(originals.iter().copied());
    let copies = Region::new(originals.iter().filter_map(|&block| map.block(block)));
    let entries = PhiEntry::leaving(function, &region, |block| !region.contains(block) && !copies.contains(block));
    entries.iter().for_each(|entry| entry.add_copy(function, map));
}

/// Keeps the entries of a block's phis whose incoming block `keep` accepts.
pub(super) fn retain_phi_entries(function: &mut FunctionMut<'_>, block: BlockId, keep: impl Fn(BlockId) -> bool) {
    let stale = function.phis(block).filter(|(_, phi)| !phi.incoming.iter().all(|entry| keep(entry.block.0)));
    for phi in stale.map(|(phi, _)| phi).collect::<Vec<_>>() {
        function.retain_incoming(phi, |entry| keep(entry.block.0));
    }
}
