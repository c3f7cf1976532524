//! Putting the code that an `expand` or a `glue` function writes in the place of a user's instruction.
//!
//! The function writes into a new, empty block, and may add others. It sees no edge and no phi of the old code:
//! this module joins the new blocks to the old ones afterwards.

use hashbrown::HashMap;

use super::FunctionMut;
use crate::inst::{Br, Effects, Inst, Ret};
use crate::ir::{AttachmentsId, BlockId, BodyMark, Edge, InstId, Module, Position, TypeId, Value};
use crate::traits::Operands;
use crate::traits::derived::Hook;

impl Inst {
    /// Whether it is a user's call or return that [`FunctionMut::make_plain`] can rewrite. That takes `glue`, or
    /// else no effects of its own and, for a call that ends its block, one edge besides any that unwinds.
    pub fn has_plain_form(&self, module: &Module) -> bool {
        let is_bare = || (self.own_effects(module) - Effects::PINNED).is_empty();
        let comes_back = || !self.is_terminator() || self.normal_successors().count() == 1;
        matches!(self, Self::Custom(_))
            && (self.opcode().info().glue.is_some()
                || is_bare() && (self.is_return() || self.call_site().is_some() && comes_back()))
    }
}

impl FunctionMut<'_> {
    /// Replaces a user's instruction by the code that its `expand` function writes, or else its `glue`. Returns the
    /// new instructions, which may be users' too; or `None`, and does nothing, if it has neither function.
    /// [`lower::expand`](crate::lower::expand) does a whole module. The new code is taken to do what the instruction did, so
    /// no attribute is weakened.
    ///
    /// # Panics
    /// If that function gives no result of the right type, or leaves a block open that it should have ended.
    #[track_caller]
    pub fn expand(&mut self, id: InstId) -> Option<Vec<InstId>> {
        let info = self.inst(id).opcode().info();
        let hook = info.expand.or(info.glue)?;
        Some(self.keep_attrs().rewrite(id, hook))
    }

    /// Replaces a user's call by LLVM's `call` or `invoke`, or a user's return by `ret`, with its `glue` around.
    /// Returns that instruction of LLVM's; or `None`, and does nothing, if it [has no plain form](Inst::has_plain_form).
    ///
    /// # Panics
    /// As [`expand`](Self::expand) does, and if the glue of a call does not make that call exactly once, or that of
    /// a return writes no `ret`.
    #[track_caller]
    pub fn make_plain(&mut self, id: InstId) -> Option<InstId> {
        let inst = self.inst(id);
        if !inst.has_plain_form(self.module) {
            return None;
        }
        let opcode = inst.opcode();
        let callee = inst.call_site().map(|call| call.callee);
        let Some(glue) = opcode.info().glue else {
            self.keep_attrs().replace_with_plain(id);
            return Some(id);
        };
        let written = self.keep_attrs().rewrite(id, glue);
        let plain = match callee {
            Some(callee) => self.only_call_of(callee, &written),
            None => written.iter().copied().find(|&new| matches!(self.inst(new), Inst::Ret(_))),
        };
        assert_in!(
            self,
            plain.is_some(),
            "the `glue` of `{opcode}` must write LLVM's `ret`, or its own call once, with `to_call` or `to_invoke`"
        );
        plain
    }

    /// The first position at which a call has returned and its result is available. If the call is a terminator, that is
    /// on its normal edge, which gets a block of its own if it needs one.
    ///
    /// # Panics
    /// If it is a terminator with more or fewer normal edges than one.
    #[track_caller]
    pub fn position_after_call(&mut self, call: InstId) -> Position {
        let inst = self.inst(call);
        if !inst.is_terminator() {
            return Position::after(call);
        }
        let [normal] = inst.normal_successors().collect::<Vec<_>>()[..] else {
            panic_in!(self, "`{}` does not have exactly one edge to return along", inst.opcode())
        };
        if self.edges_to(normal).nth(1).is_none() && self.phis(normal).next().is_none() {
            return Position::Start(normal);
        }
        let edge = Edge { terminator: call, index: usize::from(inst.unwind_index() == Some(0)) };
        Position::Start(self.split_edge(edge, "").expect("a normal edge leads to no pad"))
    }

    fn replace_with_plain(&mut self, id: InstId) {
        let inst = self.inst(id);
        let normal = inst.normal_successors().next();
        let unwind = inst.unwind_successor();
        let plain: Inst = match (inst.erased().call_base_erased(), normal.zip(unwind)) {
            (Some(call), Some((normal, unwind))) => call.to_invoke(normal, unwind).into(),
            (Some(call), None) => call.to_call().into(),
            (None, _) => Ret::new(inst.returned_value()).into(),
        };
        self.replace(id, plain);
        if let (Some(normal), None) = (normal, unwind) {
            self.at(Position::after(id)).br(normal);
        }
    }

    fn only_call_of(&self, callee: Value, insts: &[InstId]) -> Option<InstId> {
        let is_plain_call = |inst: &Inst| {
            !matches!(inst, Inst::Custom(_)) && inst.call_site().is_some_and(|call| call.callee == callee)
        };
        let mut calls = insts.iter().copied().filter(|&inst| is_plain_call(self.inst(inst)));
        calls.next().filter(|_| calls.next().is_none())
    }

    /// Returns the instructions that the hook wrote.
    #[track_caller]
    fn rewrite(&mut self, id: InstId, hook: Hook) -> Vec<InstId> {
        let inst = self.inst(id).clone();
        let head = self.block_of(id);
        let location = self.location(id);
        let mark = self.mark();
        let start = self.insert_block_after(head, "");
        self.start_in_funclet_of(start, head);
        let mut builder = self.at(Position::End(start));
        builder.set_current_location(location);
        let result = hook(&inst, &mut builder);

        let written: Vec<_> = self.insts_since(mark).collect();
        let blocks: Vec<_> = self.blocks_since(mark).collect();
        let mut open = blocks.iter().copied().filter(|&block| self.terminator(block).is_none());
        let last = open.next();
        let another = open.next();
        assert_in!(
            self,
            if inst.is_terminator() { last.is_none() } else { another.is_none() },
            "the expansion of `{}` must end each of its blocks with a terminator{}",
            inst.opcode(),
            if inst.is_terminator() { "" } else { ", but for the one in which the code goes on" }
        );
        self.transfer_result(id, result, mark);
        self.transfer_attachments(id, &written);
        blocks.windows(2).for_each(|pair| self.move_block_after(pair[1], pair[0]));

        let rest = if inst.is_terminator() {
            self.distribute_phi_entries(head, &blocks);
            None
        } else if last == Some(start) && blocks.len() == 1 {
            // With no split, expanding all of a long block takes linear time.
            self.dissolve_block(start, Position::before(id)).expect("no edge leads to the only block");
            self.erase(id).expect("its uses were replaced");
            return written;
        } else {
            Some(self.split_rest(id, blocks[blocks.len() - 1]))
        };
        self.erase(id).expect("its uses were replaced");
        if let Some((last, rest)) = last.zip(rest) {
            self.merge_blocks(last, rest).expect("no edge leads to a block that was just split off");
        }
        if self.edges_to(start).next().is_some() || self.merge_blocks(head, start).is_err() {
            let branch = self.insert(Position::End(head), Br::to(start));
            self.set_location(branch, location);
        }
        written
    }

    #[track_caller]
    fn transfer_result(&mut self, id: InstId, result: Option<Value>, mark: BodyMark) {
        let ty = self.result_type(id);
        let given = result.map_or(TypeId::VOID, |result| self.type_of(result));
        if ty == TypeId::VOID {
            return;
        }
        let Some(result) = result.filter(|_| given == ty) else {
            let [ty, given] = [ty, given].map(|ty| self.module.display_type(ty));
            panic_in!(
                self,
                "the expansion of `{}` must give a result of type {ty}, not {given}",
                self.inst(id).opcode()
            )
        };
        if result.as_inst().is_some_and(|new| mark.precedes(new)) && self.value_symbol(result).is_none() {
            self.set_value_symbol(result, self.value_symbol(id));
        }
        // In unreachable code an instruction may be its own operand.
        let result = if result == id { self.module.const_poison(ty) } else { result };
        self.replace_all_uses(id, result);
    }

    /// Metadata goes to the one new instruction that makes the same call, or else has the same edges.
    fn transfer_attachments(&mut self, id: InstId, written: &[InstId]) {
        let old = self.inst(id);
        let attachments = self.attachments(id);
        let has_same_edges =
            |&new: &InstId| old.successors().next().is_some() && self.inst(new).successors().eq(old.successors());
        let successor = match old.call_site() {
            Some(call) => self.only_call_of(call.callee, written),
            None => written.iter().copied().find(has_same_edges),
        };
        if let Some(new) = successor.filter(|&new| self.attachments(new) == AttachmentsId::EMPTY) {
            self.set_attachments(new, attachments);
        }
    }

    /// Moves an instruction and what follows it to a new block after `after`, except for what must stay in the entry.
    fn split_rest(&mut self, id: InstId, after: BlockId) -> BlockId {
        if self.block_of(id) == self.entry() {
            let later = std::iter::successors(self.next_inst(id), |&inst| self.next_inst(inst));
            let staying: Vec<_> = later.filter(|&inst| self.belongs_in_entry(inst)).collect();
            staying.into_iter().for_each(|inst| self.move_to(inst, Position::before(id)));
        }
        let rest = self.split_off(Position::before(id), "");
        self.move_block_after(rest, after);
        rest
    }

    /// Replaces each phi's entries for `head` by one entry, with the same value, for each edge that comes from `blocks`.
    fn distribute_phi_entries(&mut self, head: BlockId, blocks: &[BlockId]) {
        let mut sources: HashMap<BlockId, Vec<BlockId>> = HashMap::new();
        for &from in blocks {
            self.successors(from).for_each(|to| sources.entry(to).or_default().push(from));
        }
        let mut entries: Vec<_> = self.phi_entries_from(head).collect();
        entries.sort_unstable();
        for entries in entries.chunk_by(|left, right| left.0 == right.0) {
            let (phi, first) = entries[0];
            let value = self.inst(phi).operand(first).expect("the phi has that entry");
            let sources = sources.get(&self.block_of(phi)).map_or(&[][..], Vec::as_slice);
            entries.iter().zip(sources).for_each(|(&(_, index), &from)| self.set_incoming_block(phi, index, from));
            // From the back, since removing an entry moves the last one into its place.
            entries.iter().skip(sources.len()).rev().for_each(|&(_, index)| self.swap_remove_incoming(phi, index));
            sources.iter().skip(entries.len()).for_each(|&from| self.add_incoming(phi, value, from));
        }
    }
}
