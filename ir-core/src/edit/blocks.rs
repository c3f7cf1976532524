//! Changing blocks and edges.

use hashbrown::HashSet;

use super::FunctionMut;
use crate::inst::{Br, Inst, IntToPtr};
use crate::ir::body::leads_block;
use crate::ir::{BlockId, ConstExpr, Constant, Edge, EditError, InstId, Item, Position, TypeId, Value};

impl FunctionMut<'_> {
    /// Adds an empty block at the end. An empty name makes it numbered.
    pub fn append_block(&mut self, name: impl AsRef<[u8]>) -> BlockId {
        self.insert_block_after(self.last_block(), name)
    }

    /// Makes room for this many more blocks, and instructions or records, so that adding them does not move the tables.
    /// It leaves no more room than that, so call it once for a whole job.
    pub fn reserve_capacity(&mut self, blocks: usize, items: usize) {
        self.body_mut().reserve_capacity(blocks, items);
    }

    /// Adds an empty block after another, or with `None` as the new entry.
    #[inline]
    #[track_caller]
    pub fn insert_block_after(&mut self, after: impl Into<Option<BlockId>>, name: impl AsRef<[u8]>) -> BlockId {
        let name = self.module.intern_name(name.as_ref());
        let body = self.body_mut();
        let block = body.reserve_block(name);
        body.place_block(block, after.into());
        block
    }

    /// Moves a block to just after another in the layout, or with `None` to the start.
    #[track_caller]
    pub fn move_block_after(&mut self, block: BlockId, after: impl Into<Option<BlockId>>) {
        self.resolve(Position::End(block));
        let after = after.into();
        if after != Some(block) {
            self.body_mut().place_block(block, after);
        }
    }

    /// Moves all that follows a position to a new block, which comes next in the layout and takes the old
    /// one's place in the phis of its successors. The old block is left with no terminator.
    ///
    /// The cost follows the smaller of the two parts.
    #[track_caller]
    pub fn split_off(&mut self, position: Position, name: impl AsRef<[u8]>) -> BlockId {
        let (head, last_kept) = self.resolve(position);
        let tail = self.insert_block_after(head, name);
        let moves_terminator = self.terminator(head).is_some_and(|last| Some(Item::Inst(last).slot()) != last_kept);
        if moves_terminator && self.successors(head).next().is_some() {
            self.replace_block_in_phis(head, tail);
        }
        self.color_like(tail, head);
        self.body_mut().move_tail((head, last_kept), tail);
        tail
    }

    /// Like [`split_off`](Self::split_off), and ends the old block with a branch to the new.
    ///
    /// # Panics
    /// If a phi or an exception pad would move, or the terminator would stay.
    #[track_caller]
    #[doc(alias = "SplitBlock")]
    pub fn split_block(&mut self, position: Position, name: impl AsRef<[u8]>) -> BlockId {
        let head = self.resolve(position).0;
        let first_moved = self.assert_can_split(position);
        let tail = self.split_off(position, name);
        let branch = self.insert(Position::End(head), Br::to(tail));
        self.set_location(branch, first_moved.and_then(|inst| self.location(inst)));
        tail
    }

    /// Returns the first instruction that would move.
    #[track_caller]
    pub(super) fn assert_can_split(&self, position: Position) -> Option<InstId> {
        let head = self.resolve(position).0;
        let first_moved = self.inst_following(position);
        let opcode = first_moved.map(|inst| self.inst(inst).opcode());
        assert_in!(self, !opcode.is_some_and(leads_block), "a block can only be split after its phis and its pad");
        assert_in!(
            self,
            first_moved.is_some() || self.terminator(head).is_none(),
            "a block can only be split before its terminator"
        );
        first_moved
    }

    fn inst_following(&self, position: Position) -> Option<InstId> {
        let as_inst = |item| if let Item::Inst(inst) = item { Some(inst) } else { None };
        match position {
            Position::Start(block) => self.block_insts(block).next(),
            Position::End(_) => None,
            Position::Before(item) => self.items_from(item).find_map(as_inst),
            Position::After(item) => self.items_from(item).skip(1).find_map(as_inst),
        }
    }

    /// Moves all of `from` to the end of `into`, which takes its place in phis, and erases it.
    ///
    /// The cost follows the smaller of the two.
    ///
    /// # Errors
    /// If an edge leads to `from`, or its address is in use.
    ///
    /// # Panics
    /// If `into` has a terminator, or `from` has phis.
    #[track_caller]
    pub fn merge_blocks(&mut self, into: BlockId, from: BlockId) -> Result<(), EditError> {
        assert_in!(
            self,
            into != from && self.terminator(into).is_none(),
            "erase the terminator of {into:?} before merging into it"
        );
        assert_in!(self, self.phis(from).next().is_none(), "replace the phis of {from:?} before merging it");
        if self.is_entered(from) {
            return Err(EditError::block_in_use(self.view(), from));
        }
        self.replace_block_in_phis(from, into);
        self.fix_up_moving_code(from, into);
        let body = self.body_mut();
        body.move_tail((from, None), into);
        body.unplace_block(from);
        self.update_colors();
        Ok(())
    }

    /// Moves all of a block to a position in another, and erases it. The cost follows its size.
    ///
    /// # Errors
    /// If an edge or a phi entry names it, or its address is in use.
    ///
    /// # Panics
    /// If it has phis or a terminator, or the position is in it.
    #[track_caller]
    pub fn dissolve_block(&mut self, block: BlockId, position: Position) -> Result<(), EditError> {
        let (target, prev) = self.resolve(position);
        assert_in!(self, target != block, "{block:?} cannot be moved into itself");
        assert_in!(
            self,
            self.phis(block).next().is_none() && self.terminator(block).is_none(),
            "erase the phis and the terminator of {block:?} first"
        );
        if self.is_entered(block) || self.phi_entries_from(block).next().is_some() {
            return Err(EditError::block_in_use(self.view(), block));
        }
        self.fix_up_moving_code(block, target);
        let body = self.body_mut();
        body.move_rows(block, (target, prev));
        body.unplace_block(block);
        Ok(())
    }

    fn is_entered(&self, block: BlockId) -> bool {
        self.edges_to(block).next().is_some() || self.is_address_taken(block)
    }

    /// Sends an edge to another block. Phis are left for the caller to mend.
    #[track_caller]
    pub fn set_successor(&mut self, edge: Edge, block: BlockId) {
        self.resolve(Position::End(block));
        let body = self.body_mut();
        body.set_successor(edge, block);
        body.note_new_edge(edge.terminator, block);
        self.update_colors();
    }

    /// Erases blocks that no other block goes to and whose results no other block uses, along with the
    /// phi entries that name them.
    ///
    /// # Errors
    /// If a block that stays branches to one of them or uses one of their results, or one of their addresses is in use.
    #[track_caller]
    pub fn erase_blocks(&mut self, blocks: &[BlockId]) -> Result<(), EditError> {
        for &block in blocks {
            self.resolve(Position::End(block));
        }
        let mut doomed = HashSet::new();
        let blocks: Vec<BlockId> = blocks.iter().copied().filter(|&block| doomed.insert(block)).collect();
        if let Some(&block) = blocks.iter().find(|&&block| self.is_address_taken(block)) {
            return Err(EditError::block_in_use(self.view(), block));
        }
        match self.phis_if_isolated(&blocks, |block| doomed.contains(&block)) {
            Some(phis) => {
                phis.into_iter().for_each(|phi| self.retain_incoming(phi, |entry| !doomed.contains(&entry.block.0)));
            }
            None => self.isolate(&blocks, &doomed)?,
        }
        let body = self.body_mut();
        blocks.into_iter().for_each(|block| body.erase_block(block));
        Ok(())
    }

    /// Takes some blocks out of phis and poisons the debug uses of their results, unless other code needs them.
    fn isolate(&mut self, blocks: &[BlockId], doomed: &HashSet<BlockId>) -> Result<(), EditError> {
        let is_entered = |block| self.predecessors(block).any(|from| !doomed.contains(&from));
        if let Some(&block) = blocks.iter().find(|&&block| is_entered(block)) {
            return Err(EditError::block_in_use(self.view(), block));
        }
        let results: Vec<Value> = blocks.iter().flat_map(|&block| self.block_insts(block)).map(Value::from).collect();
        for &value in &results {
            for site in self.uses(value) {
                let Some(user) = site.user.as_inst() else { continue };
                let leaves = |block| doomed.contains(&block);
                let entry_leaves =
                    matches!(self.inst(user), Inst::Phi(phi) if leaves(phi.incoming[site.index].block.0));
                if !leaves(self.block_of(user)) && !entry_leaves {
                    return Err(EditError::value_in_use(self.view(), value, user));
                }
            }
        }
        let mut phis: Vec<InstId> =
            blocks.iter().flat_map(|&block| self.phi_entries_from(block)).map(|(phi, _)| phi).collect();
        phis.sort_unstable();
        phis.dedup();
        phis.into_iter().for_each(|phi| self.retain_incoming(phi, |entry| !doomed.contains(&entry.block.0)));
        self.detach_uses(&results, |_, _| true)
    }

    /// Like [`erase_blocks`](Self::erase_blocks), for blocks that can never run. The address of such a block may
    /// still be compared with `null`, so it becomes `inttoptr (i32 1 to ptr)`.
    #[track_caller]
    pub(crate) fn erase_dead_blocks(&mut self, blocks: &[BlockId]) {
        let addresses: Vec<Value> = blocks.iter().filter_map(|&block| self.view().known_address(block)).collect();
        if !addresses.is_empty() {
            let ty = self.type_of(self.id);
            let one = self.module.const_int(TypeId::I32, 1);
            let not_null = Constant::Expr(Box::new(ConstExpr::new(IntToPtr::new(one, ty))));
            let not_null = self.module.intern_constant(ty, not_null);
            let pairs: Vec<_> = addresses.into_iter().map(|address| (address, not_null)).collect();
            self.module.keep_attrs().replace_global_uses_where(&pairs, |_, _| true);
        }
        if let Err(error) = self.erase_blocks(blocks) {
            panic_in!(self, "code that can run depends on code that cannot: {error}");
        }
    }
}

impl crate::ir::FunctionRef<'_> {
    fn known_address(self, block: BlockId) -> Option<Value> {
        self.module.block_addresses.get(&self.id)?;
        let address = (self.module.type_of(self.id), Constant::BlockAddress { function: self.id, block });
        self.module.constants.find(&address).map(|index| Value::constant(index, true))
    }

    /// Whether the `blockaddress` of a block is used anywhere in the module.
    pub fn is_address_taken(self, block: BlockId) -> bool {
        self.known_address(block).is_some_and(|address| !self.module.global_uses(address).is_empty())
    }

    /// The blocks whose `blockaddress` is used anywhere in the module.
    pub fn address_taken_blocks(self) -> Vec<BlockId> {
        let addresses = self.module.block_addresses(self.id);
        addresses.filter(|&(address, _)| !self.module.global_uses(address).is_empty()).map(|(_, block)| block).collect()
    }
}
