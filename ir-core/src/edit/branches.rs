//! Building control flow in the middle of a block: conditions and counted loops.

use super::Builder;
use super::attachments::BranchWeights;
use crate::inst::{Add, IntPredicate, WrapFlags};
use crate::ir::{BlockId, InstId, MdId, Position, TypeId, Value};
use crate::traits::IntoValue;
use crate::traits::roles::HookResult;

impl Builder<'_> {
    /// Runs the code that `then` writes only if a condition is true. The builder then goes on where both ways meet.
    ///
    /// `then` may add blocks, and may end the last itself, as with `unreachable`. The branch gets the weights, if any are
    /// given. Static `alloca`s stay in the entry block.
    ///
    /// ```
    /// use ir_core::{attachments::BranchWeights, prelude::*};
    ///
    /// let mut module = Module::parse("declare void @fail()  define i8 @f(ptr %p) { %x = load i8, ptr %p  ret i8 %x }")?;
    /// let [fail, f] = ["fail", "f"].map(|name| module.find_function(name).unwrap());
    /// let mut cursor = module.cursor(f);
    /// while let Some(inst) = cursor.advance() {
    ///     let Some(&Load { ptr, .. }) = cursor.get(inst) else { continue };
    ///     let is_null = cursor.icmp(IntPredicate::Eq, ptr, Const::zero(cursor.type_of(ptr)));
    ///     cursor.if_then(is_null, BranchWeights::unlikely(), |then| {
    ///         then.call_function(fail, ());
    ///     });
    /// }
    /// assert_eq!(module.function(f).block_count(), 3);
    /// # ir_core::verify(&module)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Panics
    /// If the builder is before a phi or a pad, or after a terminator.
    #[track_caller]
    #[doc(alias = "SplitBlockAndInsertIfThen")]
    pub fn if_then<R>(
        &mut self,
        condition: impl IntoValue,
        weights: impl Into<Option<BranchWeights>>,
        then: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let gap = self.open_gap();
        let block = self.add_block_to(&gap);
        self.branch_with(condition, [block, gap.join], weights.into());
        let (result, _) = self.fill(block, &gap, then);
        self.close_gap(gap);
        result
    }

    /// Like [`if_then`](Self::if_then), with code for a false condition too. If both closures return a value, so does
    /// this: a phi of the two, or the one value if only one way goes on.
    #[track_caller]
    #[doc(alias = "SplitBlockAndInsertIfThenElse")]
    pub fn if_then_else<T: HookResult, E: HookResult>(
        &mut self,
        condition: impl IntoValue,
        weights: impl Into<Option<BranchWeights>>,
        then: impl FnOnce(&mut Self) -> T,
        otherwise: impl FnOnce(&mut Self) -> E,
    ) -> Option<Value> {
        let gap = self.open_gap();
        let blocks = [(); 2].map(|()| self.add_block_to(&gap));
        self.branch_with(condition, blocks, weights.into());
        let ways =
            [self.fill(blocks[0], &gap, |it| then(it).value()), self.fill(blocks[1], &gap, |it| otherwise(it).value())];
        let arriving = ways.into_iter().filter_map(|(value, last)| Some((value, last?)));
        let has_type = |value: &Value| self.type_of(*value) != TypeId::VOID;
        let entries: Option<Vec<(Value, BlockId)>> =
            arriving.map(|(value, last)| Some((value.filter(has_type)?, last))).collect();
        self.close_gap(gap);
        match entries?[..] {
            [first, second] => Some(self.phi(self.type_of(first.0), [first, second]).into()),
            [(only, _)] => Some(only),
            _ => None,
        }
    }

    /// Runs the code that `body` writes once for each index from 0 up to `count`, which is unsigned and may be 0. The
    /// index has the type of `count`. In all else it is like [`if_then`](Self::if_then).
    #[track_caller]
    #[doc(alias = "SplitBlockAndInsertSimpleForLoop")]
    pub fn counted_loop<R>(&mut self, count: impl IntoValue, body: impl FnOnce(&mut Self, Value) -> R) -> R {
        let count = count.into_field(self.module_mut());
        let ty = self.type_of(count);
        let gap = self.open_gap();
        let (before, header) = (self.block(), self.add_block_to(&gap));
        if self.module().integer(count).is_some_and(|count| !count.is_zero()) {
            self.br(header);
        } else {
            let runs = self.icmp(IntPredicate::Ne, count, (ty, 0));
            self.br((runs, header, gap.join));
        }
        self.position_at_end(header);
        let index = self.phi(ty, [((ty, 0), before)]);
        let result = body(self, index.into());
        let latch = self.block();
        if self.terminator(latch).is_none() {
            let one = self.module_mut().const_int(ty, 1);
            let next = self.insert(Add::new(index.into(), one).with_flags(WrapFlags::NUW));
            let goes_on = self.icmp(IntPredicate::Ne, next, count);
            self.br((goes_on, header, gap.join));
            self.add_incoming(index, next, latch);
        }
        self.close_gap(gap);
        result
    }

    /// Moves all that follows to a new block, and leaves the builder at the end of the old one, which is open.
    #[track_caller]
    fn open_gap(&mut self) -> Gap {
        let (position, head) = (self.position(), self.block());
        self.assert_can_split(position);
        let join = self.split_off(position, "");
        if head == self.entry() {
            let staying: Vec<InstId> = self.block_insts(join).filter(|&inst| self.belongs_in_entry(inst)).collect();
            staying.into_iter().for_each(|inst| self.move_to(inst, Position::End(head)));
        }
        self.position_at_end(head);
        let resume = if let Position::End(_) = position { Position::End(join) } else { Position::Start(join) };
        Gap { join, resume, location: self.current_location() }
    }

    fn add_block_to(&mut self, gap: &Gap) -> BlockId {
        let last = self.prev_block(gap.join);
        self.insert_block_after(last, "")
    }

    #[track_caller]
    fn branch_with(
        &mut self,
        condition: impl IntoValue,
        [if_true, if_false]: [BlockId; 2],
        weights: Option<BranchWeights>,
    ) {
        let branch = self.br((condition, if_true, if_false));
        if let Some(weights) = weights {
            self.attach(branch, weights);
        }
    }

    /// Returns what `write` does, and the block from which its code goes on to the join, if any.
    fn fill<R>(&mut self, block: BlockId, gap: &Gap, write: impl FnOnce(&mut Self) -> R) -> (R, Option<BlockId>) {
        self.position_at_end(block);
        self.set_current_location(gap.location);
        let result = write(self);
        let last = Some(self.block()).filter(|&last| self.terminator(last).is_none());
        if let Some(last) = last {
            self.position_at_end(last);
            self.br(gap.join);
        }
        (result, last)
    }

    fn close_gap(&mut self, gap: Gap) {
        self.set_position(gap.resume);
        self.set_current_location(gap.location);
    }
}

/// The room between the two halves of a split block.
struct Gap {
    /// The second half.
    join: BlockId,
    resume: Position,
    location: Option<MdId>,
}
