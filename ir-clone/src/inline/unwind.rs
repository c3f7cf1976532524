//! Sending the callee's exceptions where the inlined `invoke` sent them.

use ir_core::inst::{Br, Call, LandingPad, Phi, Resume};
use ir_core::{BlockId, InstId, Position, Value};

use super::Inlining;
use super::frame::restore_stack;

impl Inlining<'_> {
    pub(super) fn route_exceptions(&mut self, saved_stack: Option<InstId>) {
        if let Some([_, handler]) = self.site.successors {
            let pad = self.function.first_non_phi(handler).expect("a handler starts with a pad");
            let mut edges = Vec::new();
            match self.function.get::<LandingPad>(pad).cloned() {
                Some(outer) => self.route_to_landing_pad(pad, &outer, saved_stack),
                None => edges = self.route_to_funclet(handler),
            }
            self.replace_unwind_edge(handler, &edges);
        }
        self.nest_funclets();
    }

    /// The copied `call`s that may throw.
    pub(super) fn throwing_calls(&self) -> Vec<InstId> {
        let calls = self.code.calls.iter().copied().filter(|&call| self.function.get::<Call>(call).is_some());
        calls.filter(|&call| self.function.inst(call).is_throwing_call(self.module())).collect()
    }

    /// Makes calls into invokes with the same ids, each at the end of a block.
    pub(super) fn make_invokes(&mut self, calls: &[InstId], handler: BlockId) {
        let entries = self.unwind_entries(handler);
        let value_for = |(phi, _)| entries[entries.partition_point(|entry| entry.0 < phi)].2;
        let incoming: Vec<Value> = self.function.phis(handler).map(value_for).collect();
        for &id in calls {
            let rest = self.function.change_to_invoke(id, handler, &incoming[..]);
            self.code.blocks.push(rest.expect("a call that is inlined through an `invoke` is no tail call"));
        }
    }

    fn route_to_landing_pad(&mut self, pad: InstId, outer: &LandingPad, saved_stack: Option<InstId>) {
        let handler = self.function.block_of(pad);
        let mut calls = self.throwing_calls();
        let mut resumes = Vec::new();
        for &block in &self.code.blocks {
            resumes.extend(self.function.terminator(block).filter(|&last| self.function.get::<Resume>(last).is_some()));
            let first = self.function.first_non_phi(block).expect("a block has a terminator");
            self.function.edit(first, |inner: &mut LandingPad| {
                inner.cleanup |= outer.cleanup;
                inner.clauses.extend(outer.clauses.iter().copied());
            });
        }
        if let Some(saved) = saved_stack {
            // Other edges lead to the handler too, so the stack is restored in a new landing pad for the copied calls.
            if !calls.is_empty() {
                let cleanup = self.function.insert_block_after(self.code.blocks[self.code.blocks.len() - 1], "");
                let mut builder = self.function.at(Position::End(cleanup));
                builder.set_current_location(self.location);
                let exception = builder.insert(outer.clone());
                resumes.push(builder.resume(exception));
                self.make_invokes(&std::mem::take(&mut calls), cleanup);
                self.code.blocks.push(cleanup);
            }
            resumes.iter().for_each(|&resume| restore_stack(&mut self.function, saved, resume));
        }
        self.make_invokes(&calls, handler);
        if !resumes.is_empty() {
            self.resume_after_pad(pad, &resumes);
        }
    }

    /// The handler's phi entries for the edge from the inlined `invoke`.
    fn unwind_entries(&self, handler: BlockId) -> Vec<(InstId, usize, Value)> {
        let entries = self.function.phi_entries_from(self.function.block_of(self.site.call));
        let value = |phi, index: usize| self.function.get::<Phi>(phi).expect("it is a phi").incoming[index].value;
        let in_handler = entries.filter(|&(phi, _)| self.function.block_of(phi) == handler);
        let mut entries: Vec<_> = in_handler.map(|(phi, index)| (phi, index, value(phi, index))).collect();
        entries.sort_unstable();
        entries
    }

    /// Makes each `resume` a jump to just after the outer pad. What the handler defines up to there gets a phi.
    fn resume_after_pad(&mut self, pad: InstId, resumes: &[InstId]) {
        let handler = self.function.block_of(pad);
        let rest = self.function.split_block(Position::after(pad), "");
        let defined: Vec<InstId> = self.function.phis(handler).map(|(phi, _)| phi).chain([pad]).collect();
        let mut merged = hashbrown::HashMap::new();
        for &old in defined.iter().rev() {
            let phi = Phi::new(self.function.result_type(old), Default::default());
            let phi = self.function.insert(Position::Start(rest), phi);
            self.function.replace_all_uses(old, phi);
            self.function.add_incoming(phi, old, handler);
            merged.insert(old, phi);
        }
        let entries = self.unwind_entries(handler);
        for &resume in resumes {
            let from = self.function.block_of(resume);
            let exception = self.function.get::<Resume>(resume).expect("it resumes").exception;
            entries.iter().for_each(|&(phi, _, value)| self.function.add_incoming(merged[&phi], value, from));
            self.function.add_incoming(merged[&pad], exception, from);
            self.function.replace(resume, Br::to(rest));
        }
    }

    /// Gives the handler's phis an entry for each new edge, and removes the entry for the inlined `invoke`.
    fn replace_unwind_edge(&mut self, handler: BlockId, terminators: &[InstId]) {
        for (phi, index, value) in self.unwind_entries(handler) {
            self.function.swap_remove_incoming(phi, index);
            for &terminator in terminators {
                self.function.add_incoming(phi, value, self.function.block_of(terminator));
            }
        }
    }
}
