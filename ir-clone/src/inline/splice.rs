//! Splicing the copy into the caller, where the call was.

use ir_core::inst::{Br, Incoming, Phi, Ret};
use ir_core::{BlockId, InstId, Intrinsic, Operands, Position, TypeId, Value};

use super::Inlining;
use crate::map::ValueMap;

impl Inlining<'_> {
    /// Returns the value that replaces the call's result.
    pub(super) fn splice(mut self, map: &mut ValueMap) -> Option<Value> {
        self.retain_arc_results();
        let entry = self.code.blocks[0];
        let head = self.function.block_of(self.site.call);
        let result = match (&self.code.blocks[..], &self.code.returns[..], self.site.successors) {
            (&[_], &[ret], None) => self.splice_straight_code(ret),
            _ => self.splice_blocks(),
        };
        let function = &self.function;
        let value = |_, new: Value| new.as_inst().is_none_or(|inst| function.has_inst(inst)).then_some(new);
        map.revise(value, |block| Some(if block == entry { head } else { block }));
        result
    }

    fn returned(&self, ret: InstId) -> Option<Value> {
        self.function.get::<Ret>(ret).expect("it is a `ret`").value
    }

    /// Splits no block, which is what keeps inlining every call of a long block linear.
    fn splice_straight_code(&mut self, ret: InstId) -> Option<Value> {
        let (entry, result) = (self.code.blocks[0], self.returned(ret));
        self.function.erase(ret).expect("nothing uses a `ret`");
        self.function.dissolve_block(entry, Position::before(self.site.call)).expect("nothing names the entry");
        self.erase_call(result)
    }

    fn splice_blocks(&mut self) -> Option<Value> {
        let (call, entry) = (self.site.call, self.code.blocks[0]);
        let head = self.function.block_of(call);
        self.hoist_pinned_insts(head);
        let rest = self.continuation(head);
        let returns = std::mem::take(&mut self.code.returns);
        let result = if let [ret] = returns[..] {
            let (last, result) = (self.function.block_of(ret), self.returned(ret));
            self.function.erase(ret).expect("nothing uses a `ret`");
            self.function.merge_blocks(last, rest).expect("nothing names the new block");
            result
        } else {
            let entries =
                returns.iter().filter_map(|&ret| Some(Incoming::new(self.returned(ret)?, self.function.block_of(ret))));
            let phi = Phi::new(self.function.result_type(call), entries.collect());
            returns.iter().for_each(|&ret| _ = self.function.replace(ret, Br::to(rest)));
            self.function.move_block_after(rest, self.last_block());
            (!phi.incoming.is_empty()).then(|| {
                let phi = self.function.insert(Position::Start(rest), phi);
                self.function.set_value_symbol(phi, self.function.value_symbol(call));
                phi.into()
            })
        };
        let result = self.erase_call(result);
        self.function.merge_blocks(head, entry).expect("nothing names the entry");
        result
    }

    /// The call's block is about to be split. Static allocas and a convergence heart must stay in it, so they move up.
    fn hoist_pinned_insts(&mut self, head: BlockId) {
        let function = self.function.view();
        let loop_heart = Intrinsic::ExperimentalConvergenceLoop;
        let is_entry = head == function.entry();
        if !is_entry && function.module().intrinsic_declarations(loop_heart).next().is_none() {
            return;
        }
        let is_slot = |operand: Value| operand.as_inst().is_none_or(|slot| function.belongs_in_entry(slot));
        let must_stay = |&inst: &InstId| {
            is_entry && function.belongs_in_entry(inst) && function.inst(inst).operands().all(is_slot)
                || function.inst(inst).intrinsic(function.module()) == Some(loop_heart)
        };
        let later = std::iter::successors(function.next_inst(self.site.call), |&inst| function.next_inst(inst));
        for inst in later.filter(must_stay).collect::<Vec<_>>() {
            self.function.move_to(inst, Position::before(self.site.call));
        }
    }

    /// The copied block that comes last in the layout, where they are all together.
    fn last_block(&self) -> BlockId {
        let layout = std::iter::successors(Some(self.code.blocks[0]), |&block| self.function.next_block(block));
        layout.take(self.code.blocks.len()).last().expect("there is an entry")
    }

    /// A new block with all that the caller does once the call has returned.
    fn continuation(&mut self, head: BlockId) -> BlockId {
        let Some([normal, _]) = self.site.successors else {
            self.detach_wide_terminator(head);
            return self.function.split_off(Position::after(self.site.call), "");
        };
        let rest = self.function.insert_block_after(head, "");
        let branch = self.function.insert(Position::End(rest), Br::to(normal));
        self.function.set_location(branch, self.function.location(self.site.call));
        // The handler's phi entries for `head` are gone by now, so this renames only those of `normal`.
        self.function.replace_block_in_phis(head, rest);
        rest
    }

    /// A split renames a block in the phis of its successors. Where those are many, the terminator gets a block of its
    /// own, so that the next call in this one does not pay for that again.
    fn detach_wide_terminator(&mut self, head: BlockId) {
        const MANY_ENTRIES: usize = 64;
        let terminator = self.function.terminator(head).expect("a block ends with a terminator");
        if self.function.phi_entries_from(head).nth(MANY_ENTRIES).is_some() {
            self.function.split_block(Position::before(terminator), "");
        }
    }

    fn erase_call(&mut self, result: Option<Value>) -> Option<Value> {
        let (call, ty) = (self.site.call, self.function.result_type(self.site.call));
        if ty == TypeId::VOID {
            self.function.erase(call).expect("it has no result to use");
            return None;
        }
        // With no return there is no result, and in unreachable code a call may be its own.
        let result =
            result.filter(|&result| result != call).unwrap_or_else(|| self.function.module_mut().const_poison(ty));
        self.function.replace_and_erase(call, result);
        Some(result)
    }

    /// Replaces the call's `clang.arc.attachedcall` bundle with an `llvm.objc.retain` before each return.
    fn retain_arc_results(&mut self) {
        let Some(bundle) = self.site.bundle(self.module(), "clang.arc.attachedcall") else { return };
        // An object that was only to be claimed can stay in its autorelease pool.
        let only_claims = |&callee| self.function.name_of(callee).ends_with(b"unsafeClaimAutoreleasedReturnValue");
        if bundle.operands.iter().any(only_claims) {
            return;
        }
        for ret in self.code.returns.clone() {
            if let Some(object) = self.returned(ret).filter(|&object| self.function.type_of(object) == TypeId::PTR) {
                self.function.at(Position::before(ret)).call_intrinsic(Intrinsic::ObjcRetain, &[], [object]);
            }
        }
    }
}
