//! Where code can go that needs a value, or that computes an operand.

use super::FunctionMut;
use crate::inst::{BitCast, CatchSwitch, CleanupPad, CleanupRet, Inst, Phi};
use crate::ir::{BlockId, Edge, FunctionRef, InstId, Position, Use, Value};
use crate::storage::list::List;
use crate::traits::{Operands, Successor};

impl FunctionRef<'_> {
    /// The call that a return [must follow at once](Inst::must_precede_return), if there is one.
    #[track_caller]
    pub fn call_before_return(self, ret: InstId) -> Option<InstId> {
        let mut before = self.prev_inst(ret)?;
        if self.get::<BitCast>(before).is_some() {
            before = self.prev_inst(before)?;
        }
        self.inst(before).must_precede_return(self.module).then_some(before)
    }

    /// The first position in the entry block that follows the `alloca`s at its start.
    ///
    /// # Panics
    /// If this is a declaration.
    #[track_caller]
    #[doc(alias = "getFirstNonPHIOrDbgOrAlloca")]
    pub fn position_after_allocas(self) -> Position {
        let leading = self.block_insts(self.entry()).take_while(|&inst| self.belongs_in_entry(inst));
        leading.last().map_or(Position::Start(self.entry()), Position::after)
    }
}

impl FunctionMut<'_> {
    /// The first position at which a value is available and ordinary code can go: after the phis and the pad of its
    /// block, on the normal edge of an `invoke`, or for a parameter or a constant, after the `alloca`s of the entry.
    /// It adds a block if there is no room otherwise.
    ///
    /// `None` for a `musttail` call, and for a terminator whose result goes along several edges.
    #[track_caller]
    #[doc(alias = "getInsertionPointAfterDef")]
    pub fn position_after_def(&mut self, value: impl Into<Value>) -> Option<Position> {
        let Some(id) = value.into().as_inst() else { return Some(self.position_after_allocas()) };
        let inst = self.inst(id);
        if matches!(inst, Inst::Phi(_)) {
            let block = self.block_of(id);
            self.make_room_in(block);
            Some(self.first_insertion_point(block))
        } else if inst.is_terminator() {
            let has_one_edge = inst.normal_successors().count() == 1 && !inst.opcode().is_pad();
            has_one_edge.then(|| self.position_after_call(id))
        } else {
            let is_inseparable = inst.must_precede_return(self.module) || self.follows_last_call(id);
            (!is_inseparable).then_some(Position::after(id))
        }
    }

    /// The last position at which the value of an operand can be computed: before its user, or for a phi, at the end of
    /// the incoming block. It adds a block if there is no room otherwise, or if the phi has another entry from that
    /// block, which would have to get the same value. `site` stays valid.
    ///
    /// `None` for a debug use, an operand of a pad or of the `ret` after a `musttail` call, and an edge that would have
    /// to be split and cannot be.
    #[track_caller]
    pub fn position_before_use(&mut self, site: Use) -> Option<Position> {
        let user = site.user.as_inst()?;
        let Some(phi) = self.get::<Phi>(user) else {
            let has_room = !self.inst(user).opcode().is_pad() && !self.follows_last_call(user);
            return has_room.then_some(Position::before(user));
        };
        let (from, value) = (phi.incoming[site.index].block.0, phi.incoming[site.index].value);
        let terminator = self.terminator(from)?;
        let mut parallel = self.edges_between(terminator, self.block_of(user));
        let (edge, has_twin) = (parallel.next()?, parallel.next().is_some());
        drop(parallel);
        if !has_twin && value != terminator {
            let block = self.make_room_in(from);
            return self.terminator(block).map(Position::before);
        }
        let middle = self.split_edge(edge, "").ok()?;
        // The split took any one of the entries from that block. They have one value, so they can trade blocks.
        let taken = self.phi_entries_from(middle).find(|&(phi, _)| phi == user);
        self.set_incoming_block(user, taken.expect("each phi has an entry for the edge").1, from);
        self.set_incoming_block(user, site.index, middle);
        Some(Position::Start(middle))
    }

    /// Whether it is the `ret` after a `musttail` call, or the cast between the two.
    fn follows_last_call(&self, id: InstId) -> bool {
        matches!(self.inst(id), Inst::Ret(_) | Inst::BitCast(_)) && self.call_before_return(id).is_some()
    }

    /// A wide terminator mostly leads to blocks that have few other edges, so it is searched from there.
    fn edges_between(&self, terminator: InstId, to: BlockId) -> Box<dyn Iterator<Item = Edge> + '_> {
        let successors = self.inst(terminator).successors();
        const FEW: usize = 16;
        if successors.clone().nth(FEW).is_none() {
            Box::new(
                successors
                    .enumerate()
                    .filter(move |&(_, it)| it == to)
                    .map(move |(index, _)| Edge { terminator, index }),
            )
        } else {
            Box::new(self.edges_to(to).filter(move |edge| edge.terminator == terminator))
        }
    }

    /// The block for code that is to run just before the terminator of `block`.
    ///
    /// That is `block`, unless it has a `catchswitch`, and so can hold nothing else but phis. Then it is a cleanup that
    /// unwinds to the `catchswitch`. If there is none, `block` becomes an empty one, and the `catchswitch` moves on.
    pub(crate) fn make_room_in(&mut self, block: BlockId) -> BlockId {
        let Some(switch) = self.terminator(block) else { return block };
        let Some(&CatchSwitch { parent, .. }) = self.get(switch) else { return block };
        if let [only] = self.edges_to(block).take(2).collect::<Vec<_>>()[..]
            && self.get::<CleanupRet>(only.terminator).is_some()
            && self.phis(block).next().is_none()
        {
            return self.block_of(only.terminator);
        }
        let function = &mut *self.keep_attrs();
        let dispatch = function.split_off(Position::before(switch), function.derived_block_name(block, ".switch"));
        let location = function.location(switch);
        let mut builder = function.at(Position::End(block));
        builder.set_current_location(location);
        let pad = builder.insert(CleanupPad::new(parent, List::new()));
        builder.insert(CleanupRet::new(pad.into(), Some(Successor(dispatch))));
        block
    }
}
