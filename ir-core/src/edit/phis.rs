//! Changing the entries of phis.

use super::FunctionMut;
use crate::inst::{Incoming, Phi};
use crate::ir::global_uses::GlobalUser;
use crate::ir::{BlockId, InstId, Position};
use crate::traits::IntoValue;

impl FunctionMut<'_> {
    /// Adds an entry to a phi, in constant time. A phi has one entry per edge.
    ///
    /// # Panics
    /// If it is no phi, or the value has another type.
    #[track_caller]
    pub fn add_incoming(&mut self, phi: InstId, value: impl IntoValue, block: BlockId) {
        let value = value.into_field(self.module);
        self.assert_live(value);
        assert_in!(self, self.get::<Phi>(phi).is_some(), "{phi:?} is not a phi");
        self.resolve(Position::End(block));
        let ty = self.type_of(phi);
        assert_in!(
            self,
            self.type_of(value) == ty,
            "{value:?} has another type than the phi {phi:?}{}",
            self.literal_advice(value, ty)
        );
        self.module.note_global_user(value, GlobalUser::Body(self.id));
        self.body_mut().push_incoming(phi, Incoming::new(value, block));
        self.weaken_for_new_operand(phi, None, value);
    }

    /// Takes the entry at `index` out of a phi in constant time, by moving the last entry into its place.
    ///
    /// # Panics
    /// If it is no phi, or has no such entry.
    #[track_caller]
    pub fn swap_remove_incoming(&mut self, phi: InstId, index: usize) {
        self.body_mut().swap_remove_incoming(phi, index);
    }

    /// Keeps the entries of a phi that `keep` accepts.
    ///
    /// # Panics
    /// If it is no phi.
    #[track_caller]
    pub fn retain_incoming(&mut self, phi: InstId, keep: impl FnMut(&Incoming) -> bool) {
        self.body_mut().retain_incoming(phi, keep);
    }

    /// Takes one entry for `from` out of each phi of `block`, as removing one edge requires. A phi's last entry
    /// fills the gap, so taking the edges off a wide phi one by one is not quadratic.
    #[track_caller]
    pub fn remove_predecessor(&mut self, block: BlockId, from: BlockId) {
        self.resolve(Position::End(block));
        for (phi, index) in self.entries_for_edge(from, block) {
            self.body_mut().swap_remove_incoming(phi, index);
        }
    }

    /// An entry for `from` of each phi of `to`. Either block may have many edges, so this searches
    /// from the end that has fewer entries.
    #[track_caller]
    pub(crate) fn entries_for_edge(&self, from: BlockId, to: BlockId) -> Vec<(InstId, usize)> {
        if let Some(index) = self.shared_entry_of_wide_phis(from, to) {
            return self.phis(to).map(|(phi, _)| (phi, index)).collect();
        }
        let in_target = self.phis(to).map(|(_, phi)| phi.incoming.len()).sum();
        if self.phi_entries_from(from).nth(in_target).is_some() {
            let first = |(id, phi): (_, &Phi)| Some((id, phi.incoming.iter().position(|entry| entry.block.0 == from)?));
            return self.phis(to).filter_map(first).collect();
        }
        let mut entries: Vec<_> = self.phi_entries_from(from).filter(|&(phi, _)| self.block_of(phi) == to).collect();
        entries.sort_unstable();
        entries.dedup_by_key(|&mut (phi, _)| phi);
        entries
    }

    /// An index at which every phi of `to` has an entry for `from`, if one of the newest such entries gives one. This
    /// fast path keeps it linear to remove many parallel edges one by one.
    fn shared_entry_of_wide_phis(&self, from: BlockId, to: BlockId) -> Option<usize> {
        const NARROW: usize = 16;
        let phis = || self.phis(to).map(|(_, phi)| &phi.incoming);
        phis().next().filter(|entries| entries.len() > NARROW)?;
        let (_, index) = self.phi_entries_from(from).take(NARROW).find(|&(phi, _)| self.block_of(phi) == to)?;
        phis().all(|entries| entries.get(index).is_some_and(|entry| entry.block.0 == from)).then_some(index)
    }

    /// Makes the entry at `index` of a phi name another block.
    ///
    /// # Panics
    /// If it is no phi, or has no such entry.
    #[track_caller]
    pub fn set_incoming_block(&mut self, phi: InstId, index: usize, block: BlockId) {
        self.resolve(Position::End(block));
        self.body_mut().set_incoming_block(phi, index, block);
    }

    /// Makes every phi entry that names `old` name `new`.
    #[track_caller]
    pub fn replace_block_in_phis(&mut self, old: BlockId, new: BlockId) {
        self.resolve(Position::End(new));
        let entries: smallvec::SmallVec<[_; 4]> = self.phi_entries_from(old).collect();
        entries.into_iter().for_each(|(phi, index)| self.set_incoming_block(phi, index, new));
    }
}
