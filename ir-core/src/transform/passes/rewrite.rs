//! Applying a user's rules until nothing changes.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::analysis::Cfg;
use crate::edit::{Builder, FunctionMut};
use crate::inst::Opcode;
use crate::ir::body::{ChangeMark, InstChange, leads_block};
use crate::ir::{BlockId, InstId, Position, TypeId, Value};
use crate::storage::side_table::IdSet;
use crate::traits::Operands;
use crate::transform::fold::fold;

/// The steps that [`rewrite`] allows any function, and each of its instructions.
const BASE_STEPS: usize = 1 << 16;
const STEPS_PER_INST: usize = 32;
/// Going through a function again takes a step for each this many instructions.
const INSTS_PER_STEP: usize = 8;
/// How many uses are followed from a change. A pattern that looks farther is tried in the next sweep.
const NEARBY_USES: usize = 32;

/// The rules were still changing a function when they ran out of steps. The module is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the rules do not settle in @{function}: they undo each other or grow it without end. In {steps} steps it went \
     from {} to {} instructions{}",
    .sizes[0], .sizes[1], .last.as_ref().map_or(String::new(), |last| format!(", and they last made `{last}`"))
)]
pub struct RewriteError {
    function: String,
    steps: usize,
    sizes: [usize; 2],
    last: Option<String>,
}

/// Folds instructions, erases dead ones and applies `rules` to the rest, until nothing changes. Returns how many times
/// it did one of these.
///
/// `rules` gets each reachable instruction, definitions before their uses, with a builder that inserts before it (for a
/// phi, after the phis) at its location. It returns what replaces the instruction, which is then erased whatever its effects;
/// a new instruction takes over its name. To keep the instruction it returns `None`, or the instruction itself. Rules may
/// also edit the function in any other way: the driver sees that, and looks again at what is near.
///
/// ```
/// use ir_core::{passes::rewrite, pattern::*, prelude::*};
///
/// let mut module = Module::parse("define i8 @f(i8 %x) { %n = sub i8 0, %x  %y = add i8 %n, 5  ret i8 %y }")?;
/// rewrite(&mut module.edit(module.definitions()[0]), |builder, inst| {
///     let [x, y] = &vars();
///     builder.matches(inst, add(sub(0, x), y)).then(|| builder.sub(y, x).into())
/// })?;
/// assert!(module.to_string().contains("{\n  %y = sub i8 5, %x\n  ret i8 %y"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the rules take more than 65,536 steps and 32 for each instruction of the function; see [`rewrite_within`].
///
/// # Panics
/// If a replacement has another type than a result that it replaces, or is built from that result. The module is then as
/// it was, as it is if `rules` panics.
#[doc(alias("applyPatternsGreedily", "InstCombine", "peephole"))]
pub fn rewrite(
    function: &mut FunctionMut<'_>,
    rules: impl FnMut(&mut Builder<'_>, InstId) -> Option<Value>,
) -> Result<usize, RewriteError> {
    rewrite_within(function, BASE_STEPS + STEPS_PER_INST * function.inst_count(), rules)
}

/// [`rewrite`] with another limit. Each rewrite is a step, as is each instruction that it inserts. Going through the
/// function a second time or more is a step for every eight instructions.
///
/// # Errors
/// If the rules take more than `steps`.
pub fn rewrite_within(
    function: &mut FunctionMut<'_>,
    steps: usize,
    mut rules: impl FnMut(&mut Builder<'_>, InstId) -> Option<Value>,
) -> Result<usize, RewriteError> {
    let id = function.id();
    if function.is_declaration() {
        return Ok(0);
    }
    function.module_mut().transaction(|module| {
        Arc::make_mut(module.body_handle_mut(id)).watch_changes();
        Driver::new(module.edit(id), steps).run(&mut rules)
    })
}

type Rules<'r> = dyn FnMut(&mut Builder<'_>, InstId) -> Option<Value> + 'r;

#[derive(Default)]
struct Worklist {
    queue: VecDeque<InstId>,
    queued: IdSet<InstId>,
}

impl Worklist {
    fn push_front(&mut self, inst: InstId) {
        if self.queued.insert(inst) {
            self.queue.push_front(inst);
        }
    }

    /// An instruction with many operands thus waits for the changes to all of them.
    fn push_back(&mut self, inst: InstId) {
        if self.queued.insert(inst) {
            self.queue.push_back(inst);
        }
    }

    fn pop(&mut self) -> Option<InstId> {
        self.queue.pop_front().inspect(|&inst| _ = self.queued.remove(inst))
    }
}

struct Driver<'f> {
    function: FunctionMut<'f>,
    worklist: Worklist,
    /// The last phi or pad of the block that was last searched for one, so that many phis cost one search.
    last_leader: Option<InstId>,
    changes: usize,
    steps: usize,
    step_limit: usize,
    last_made: Option<InstId>,
}

impl<'f> Driver<'f> {
    fn new(function: FunctionMut<'f>, step_limit: usize) -> Self {
        let worklist = Worklist::default();
        Self { function, worklist, last_leader: None, changes: 0, steps: 0, step_limit, last_made: None }
    }

    fn run(mut self, rules: &mut Rules<'_>) -> Result<usize, RewriteError> {
        let first_size = self.function.inst_count();
        loop {
            // Unreachable code may use its own result, and so need not settle.
            let cfg = Cfg::new(&self.function);
            let old_blocks = self.function.block_capacity();
            let may_run = |block: BlockId| block.index() >= old_blocks || cfg.is_reachable(block);
            for &block in cfg.reverse_post_order() {
                self.function.block_insts(block).for_each(|inst| self.worklist.push_back(inst));
            }
            let changes = self.changes;
            while let Some(inst) = self.worklist.pop() {
                if self.function.has_inst(inst) && may_run(self.function.block_of(inst)) {
                    self.visit(inst, rules);
                }
                if self.steps > self.step_limit {
                    return Err(self.error(first_size));
                }
            }
            if self.changes == changes {
                return Ok(changes);
            }
            self.steps += self.function.inst_count() / INSTS_PER_STEP;
        }
    }

    fn error(&self, first_size: usize) -> RewriteError {
        let function = self.function.view();
        let last = self.last_made.filter(|&inst| function.has_inst(inst));
        RewriteError {
            function: function.name().to_string(),
            steps: self.steps,
            sizes: [first_size, function.inst_count()],
            last: last.map(|inst| function.display_inst(inst).to_string().trim().to_owned()),
        }
    }

    fn visit(&mut self, inst: InstId, rules: &mut Rules<'_>) {
        let mark = self.function.change_mark();
        let first_new = self.function.inst_capacity();
        if self.erase_if_dead(inst) {
            self.follow_changes(mark);
        } else if let Some(value) = self.folded(inst) {
            self.function.keep_attrs().replace_and_erase(inst, value);
            self.follow_changes(mark);
        } else {
            self.apply(inst, rules);
            if self.follow_changes(mark) {
                self.steps += 1 + self.function.inst_capacity() - first_new;
            }
        }
    }

    fn erase_if_dead(&mut self, inst: InstId) -> bool {
        self.function.is_trivially_dead(inst) && self.function.erase(inst).is_ok()
    }

    fn apply(&mut self, inst: InstId, rules: &mut Rules<'_>) {
        let mark = self.function.mark();
        let position = self.position_for(inst);
        let location = self.function.location(inst);
        let mut builder = self.function.at(position);
        builder.set_current_location(location);
        let replacement = rules(&mut builder, inst).filter(|&value| value != inst && builder.has_inst(inst));
        let new: Vec<_> = builder.insts_since(mark).collect();
        if let Some(value) = replacement {
            self.replace(inst, value, &new);
        }
        // What a rule built and did not use is no change, or it would be tried for ever.
        for &made in new.iter().rev() {
            if !self.erase_if_dead(made) && self.function.location(made).is_none() {
                self.function.set_location(made, location);
            }
        }
    }

    fn folded(&mut self, id: InstId) -> Option<Value> {
        let inst = self.function.inst(id);
        // `fold` needs a copy, and these may be large.
        if inst.opcode() == Opcode::Phi || inst.opcode().is_terminator() || inst.call_site().is_some() {
            return None;
        }
        let inst = inst.clone();
        fold(&mut self.function, &inst).filter(|&value| value != id)
    }

    fn position_for(&mut self, inst: InstId) -> Position {
        let function = &self.function;
        if function.inst(inst).opcode() != Opcode::Phi {
            return Position::before(inst);
        }
        let leads = |inst: &InstId| leads_block(function.inst(*inst).opcode());
        let is_here =
            |known: &InstId| function.has_inst(*known) && function.block_of(*known) == function.block_of(inst);
        let start = self.last_leader.filter(|known| is_here(known) && leads(known)).unwrap_or(inst);
        self.last_leader = std::iter::successors(Some(start), |&at| function.next_inst(at).filter(leads)).last();
        Position::after(self.last_leader.unwrap_or(inst))
    }

    fn replace(&mut self, inst: InstId, value: Value, new: &[InstId]) {
        let function = &mut self.function;
        if function.type_of(inst) == TypeId::VOID {
            function.erase(inst).expect("it has no result");
            return;
        }
        if let Some(made) = value.as_inst().filter(|made| new.contains(made)) {
            assert!(
                !new.iter().any(|&made| function.inst(made).operands().any(|operand| operand == inst)),
                "a rule builds the replacement of `{}` from its result",
                function.display_inst(inst)
            );
            let name = function.value_symbol(made).or(function.value_symbol(inst));
            function.set_value_symbol(made, name);
        }
        function.replace_and_erase(inst, value);
    }

    /// Queues all that may match or be dead now. Returns whether anything has changed.
    fn follow_changes(&mut self, mark: ChangeMark) -> bool {
        let (function, worklist) = (self.function.view(), &mut self.worklist);
        let mut changed = false;
        let mut inserted = Vec::new();
        let mut edited = Vec::new();
        function.changes_since(mark, |change| {
            changed = true;
            match change {
                InstChange::Inserted(inst) => inserted.push(inst),
                InstChange::Edited(inst) if function.has_inst(inst) => edited.push(inst),
                InstChange::LostUse(value) if function.has_local(value) => {
                    // It may be dead, or have come to match `one_use`.
                    if let Some(unused) = value.as_inst().filter(|&inst| !function.is_used(inst)) {
                        worklist.push_front(unused);
                    }
                    edited.extend(function.single_user(value));
                }
                InstChange::Edited(_) | InstChange::LostUse(_) => {}
            }
        });
        self.last_made = inserted.last().or(edited.first()).copied().or(self.last_made);
        inserted.iter().rev().for_each(|&inst| worklist.push_front(inst));
        let mut near = smallvec::SmallVec::<[InstId; NEARBY_USES]>::new();
        for start in edited {
            near.clear();
            near.push(start);
            let mut next = 0;
            while let Some(&inst) = near.get(next) {
                worklist.push_back(inst);
                near.extend(function.users(inst).take(NEARBY_USES - near.len()));
                next += 1;
            }
        }
        self.changes += usize::from(changed);
        changed
    }
}
