//! In which iteration a branch first leaves its loop.

use hashbrown::HashMap;

use super::linear::{Linear, width_of};
use super::wrapping::{Width, WrappedRange, related};
use super::{CountedExit, Induction};
use crate::analysis::LoopId;
use crate::inst::{Br, Branch, ICmp, Inst, IntPredicate, Switch};
use crate::ir::{Edge, InstId, Integer, Type, Value};
use crate::traits::Operands;

/// How deep in `and`s and `or`s, or under how many extensions, a test is looked for.
const MAX_DEPTH: usize = 4;

/// A value that is `start + k * step` in iteration `k`. The root of `start` is the same in every iteration.
#[derive(Clone, Copy)]
struct Recurrence {
    start: Linear,
    step: u128,
    /// Whether the value is poison once a sum has wrapped.
    is_exact: bool,
}

/// The iteration, counted from 0, by which a condition has had some value.
#[derive(Clone, Copy)]
struct Deadline {
    iteration: u128,
    /// Whether it cannot have that value earlier.
    is_exact: bool,
}

/// Counts the exits of one loop.
pub(super) struct ExitCounter<'i, 'a> {
    induction: &'i Induction<'a>,
    id: LoopId,
    /// Many exits may test one phi, which has an entry for each of many latches.
    phis: HashMap<(InstId, Width), Option<Recurrence>>,
}

impl<'i, 'a> ExitCounter<'i, 'a> {
    pub fn new(induction: &'i Induction<'a>, id: LoopId) -> Self {
        Self { induction, id, phis: HashMap::new() }
    }

    /// When a terminator that runs in every iteration leaves the loop.
    pub fn count(&mut self, terminator: InstId) -> Option<CountedExit> {
        let Induction { function, loops, .. } = *self.induction;
        match function.body().inst(terminator) {
            &Inst::Br(Br { branch: Branch::If { condition, if_true, if_false } }) => {
                let index = [if_true, if_false].iter().position(|to| !loops.contains(self.id, to.0))?;
                let deadline = self.deadline(condition, index == 0, MAX_DEPTH)?;
                Some(CountedExit {
                    edge: Edge { terminator, index },
                    condition: Integer::new(1, (index == 0).into()),
                    iteration: deadline.iteration,
                    is_exact: deadline.is_exact,
                })
            }
            Inst::Switch(switch) => self.count_switch(terminator, switch),
            _ => None,
        }
    }

    fn count_switch(&mut self, terminator: InstId, switch: &Switch) -> Option<CountedExit> {
        let Induction { function, loops, .. } = *self.induction;
        let width = width_of(function, switch.value)?;
        let mut numbers = Vec::new();
        // Each range of values that leaves the loop, and the index of its edge.
        let mut leaving = Vec::new();
        for (index, case) in switch.cases.iter().enumerate() {
            let number = width.unsigned(function.module().integer(case.value)?.to_i128()?.cast_unsigned());
            numbers.push(number);
            if !loops.contains(self.id, case.target.0) {
                leaving.push((WrappedRange::only(number), index + 1));
            }
        }
        if !loops.contains(self.id, switch.default.0) {
            numbers.sort_unstable();
            for (&number, &next) in numbers.iter().zip(numbers.iter().cycle().skip(1)) {
                let first = width.unsigned(number.wrapping_add(1));
                if first != next {
                    leaving.push((WrappedRange { first, last: next.wrapping_sub(1) }, 0));
                }
            }
        }
        let exits = leaving.into_iter().filter_map(|(range, index)| {
            Some(CountedExit {
                iteration: self.first_in(switch.value, width, range, MAX_DEPTH)?,
                edge: Edge { terminator, index },
                condition: Integer::new(width.bits(), range.first.cast_signed()),
                is_exact: true,
            })
        });
        exits.min_by_key(|exit| exit.iteration)
    }

    /// By when an `i1` is `wanted`.
    fn deadline(&mut self, condition: Value, wanted: bool, depth: usize) -> Option<Deadline> {
        let function = self.induction.function;
        let exact = |iteration| Deadline { iteration, is_exact: true };
        let is = |value, truth: bool| function.module().integer(value).is_some_and(|it| it.is_zero() != truth);
        // Either of these operands gives the condition the wanted value.
        let either = match condition.as_inst().map(|inst| function.body().inst(inst)) {
            Some(Inst::ICmp(test)) => return self.first_with_outcome(test, wanted).map(exact),
            Some(Inst::Xor(not)) if is(not.rhs, true) => return self.deadline(not.lhs, !wanted, depth.checked_sub(1)?),
            Some(Inst::Or(or)) if wanted => [or.lhs, or.rhs],
            Some(Inst::And(and)) if !wanted => [and.lhs, and.rhs],
            Some(Inst::Select(or)) if wanted && is(or.if_true, true) => [or.condition, or.if_false],
            Some(Inst::Select(and)) if !wanted && is(and.if_false, false) => [and.condition, and.if_true],
            _ => return self.first_in(condition, Width::BOOL, WrappedRange::only(wanted.into()), 0).map(exact),
        };
        let depth = depth.checked_sub(1)?;
        let deadlines = either.map(|operand| self.deadline(operand, wanted, depth));
        Some(Deadline {
            iteration: deadlines.iter().flatten().map(|deadline| deadline.iteration).min()?,
            is_exact: deadlines.iter().all(|deadline| deadline.is_some_and(|it| it.is_exact)),
        })
    }

    /// The first iteration in which a comparison is `wanted`.
    fn first_with_outcome(&mut self, test: &ICmp, wanted: bool) -> Option<u128> {
        let function = self.induction.function;
        let width = width_of(function, test.lhs)?;
        let predicate = if wanted { test.predicate } else { related(test.predicate).inverse };
        let swapped = related(predicate).swapped;
        let [lhs, rhs] = [test.lhs, test.rhs].map(|side| Linear::of(function, side, width));
        if rhs.root.is_none() {
            return self.first_in(test.lhs, width, width.satisfying(predicate, rhs.offset)?, MAX_DEPTH);
        }
        if lhs.root.is_none() {
            return self.first_in(test.rhs, width, width.satisfying(swapped, lhs.offset)?, MAX_DEPTH);
        }

        // What is unknown must be the same on both sides, as in `p != base + 40`, so that it cancels.
        let (lhs, rhs) = (self.recurrence(lhs, width)?, self.recurrence(rhs, width)?);
        if (lhs.start.root, width.unsigned(lhs.start.scale)) != (rhs.start.root, width.unsigned(rhs.start.scale)) {
            return None;
        }
        if matches!(predicate, IntPredicate::Eq | IntPredicate::Ne) {
            let range = width.satisfying(predicate, rhs.start.offset)?;
            return width.first_step_into(lhs.start.offset, lhs.step.wrapping_sub(rhs.step), range);
        }
        let is_pointer = matches!(function.module().ty(function.type_of(test.lhs)), Type::Ptr(_));
        if !lhs.is_exact || !rhs.is_exact || predicate.is_signed() == is_pointer {
            return None;
        }
        let (moving, predicate, bound) = if rhs.step == 0 { (lhs, predicate, rhs) } else { (rhs, swapped, lhs) };
        let range = width.satisfying(related(predicate).signed, bound.start.offset).filter(|_| bound.step == 0)?;
        let iteration = width.first_step_into(moving.start.offset, moving.step, range)?;
        // The offsets compare as the values do only until they wrap themselves.
        let distance = i128::try_from(iteration).ok()?.checked_mul(width.signed(moving.step))?;
        let last = distance.checked_add(width.signed(moving.start.offset))?;
        (last == width.signed(last.cast_unsigned())).then_some(iteration)
    }

    /// The first iteration in which a value is in a range.
    fn first_in(&mut self, value: Value, width: Width, range: WrappedRange, depth: usize) -> Option<u128> {
        let function = self.induction.function;
        let form = Linear::of(function, value, width);
        let root = form.root.and_then(Value::as_inst).map(|inst| function.body().inst(inst));
        if let Some(extension @ (Inst::ZExt(_) | Inst::SExt(_))) = root {
            let depth = depth.checked_sub(1).filter(|_| form.scale == 1)?;
            let source = extension.operand(0)?;
            let narrow = width_of(function, source).filter(|narrow| narrow.bits() < width.bits())?;
            let parts = width.before_extension(range.minus(form.offset), narrow, matches!(extension, Inst::SExt(_)));
            return parts.into_iter().filter_map(|part| self.first_in(source, narrow, part, depth)).min();
        }
        let recurrence = self.recurrence(form, width).filter(|recurrence| recurrence.start.root.is_none())?;
        width.first_step_into(recurrence.start.offset, recurrence.step, range)
    }

    fn recurrence(&mut self, form: Linear, width: Width) -> Option<Recurrence> {
        let Induction { function, loops, .. } = *self.induction;
        if form.root.is_none_or(|root| loops.is_invariant(&function, self.id, root)) {
            return Some(Recurrence { start: form, step: 0, is_exact: form.is_exact(width) });
        }
        let phi = form.root?.as_inst()?;
        let of_phi = (*self.phis.entry((phi, width)).or_insert_with(|| {
            let (start, step) = self.induction.start_and_step(self.id, phi, width)?;
            let start = Linear::of(function, start, width);
            Some(Recurrence { start, step: step.offset, is_exact: step.is_exact(width) })
        }))?;
        let start = form.with_root(of_phi.start);
        let step = width.unsigned(form.scale.wrapping_mul(of_phi.step));
        Some(Recurrence { start, step, is_exact: of_phi.is_exact && start.is_exact(width) })
    }
}
