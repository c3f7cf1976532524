//! The part of a function that a round looks at: all of it at first, and then only the uses of a few slots.

use hashbrown::HashMap;

use super::frontiers::PreorderTree;
use crate::edit::FunctionMut;
use crate::inst::Inst;
use crate::ir::body::Row;
use crate::ir::{Body, DebugRecord, InstId, Item, MdOperand, User, Value};
use crate::storage::side_table::SideTable;
use crate::traits::Operands;

pub enum Scope {
    Function,
    /// Some `alloca`s, the pointers that are derived from them, and the users of both. No step of a round takes time in
    /// proportion to the function.
    Slots {
        /// The instructions by block number and then in their order within the block, and after them the records.
        items: Vec<Item>,
        /// A pointer for each of its uses by debug info.
        described: Vec<Value>,
    },
}

impl Scope {
    pub(super) fn of_slots(body: &Body, allocas: &[InstId], tree: &PreorderTree, ranks: &mut Ranks) -> Self {
        let mut insts = allocas.to_vec();
        let mut records = Vec::new();
        let mut described = Vec::new();
        let mut pending = allocas.to_vec();
        while let Some(pointer) = pending.pop() {
            for site in body.uses(pointer) {
                match site.user {
                    User::Inst(user) => {
                        insts.push(user);
                        if body.inst(user).pointer_base() == Some(pointer.into()) {
                            pending.push(user);
                        }
                        continue;
                    }
                    User::Record(record) => records.push(record),
                    User::Metadata(operand) => insts.extend(body.users(operand)),
                }
                described.push(pointer.into());
            }
        }
        insts.iter().for_each(|&inst| ranks.include(body, inst));
        insts.sort_by_cached_key(|&inst| {
            let block = body.block_of(inst);
            (tree.number(block).unwrap_or(usize::MAX), block, ranks.0[inst])
        });
        insts.dedup();
        records.sort_unstable();
        records.dedup();
        let items = insts.into_iter().map(Item::Inst).chain(records.into_iter().map(Item::Record)).collect();
        Self::Slots { items, described }
    }

    /// Visits the instructions and records, in no useful order.
    #[inline]
    pub fn for_each_item(&self, body: &Body, visit: impl FnMut(Item)) {
        match self {
            Self::Function => body.unordered_items().for_each(visit),
            Self::Slots { items, .. } => items.iter().copied().for_each(visit),
        }
    }

    /// Visits the instructions, in no useful order, and a value for each of its uses by a record or a `metadata` argument.
    #[inline]
    pub fn for_each_inst_and_debug_use(
        &self,
        body: &Body,
        mut visit_inst: impl FnMut(InstId, &Inst),
        mut visit_debug_use: impl FnMut(Value),
    ) {
        match self {
            Self::Function => {
                for (slot, row) in body.rows() {
                    match row {
                        Row::Inst(inst) => visit_inst(body.inst_id(slot), inst),
                        // By far the commonest record needs no general visitor.
                        &Row::Record(DebugRecord::Variable { value: MdOperand::Value(value), .. }) => {
                            visit_debug_use(value)
                        }
                        Row::Record(_) | Row::Operand(_) => row.operands().for_each(&mut visit_debug_use),
                        _ => {}
                    }
                }
            }
            Self::Slots { items, described } => {
                for &item in items {
                    if let Item::Inst(id) = item {
                        visit_inst(id, body.inst(id));
                    }
                }
                described.iter().copied().for_each(visit_debug_use);
            }
        }
    }

    pub fn new_map<V: Copy>(&self, body: &Body) -> InstMap<V> {
        match self {
            Self::Function => InstMap::Dense(SideTable::for_indices(body.inst_capacity())),
            Self::Slots { .. } => InstMap::Sparse(HashMap::new()),
        }
    }

    /// Erases instructions, each listed once. A use that remains takes what `replacement` gives, or else `poison`.
    pub fn erase(
        &self,
        function: &mut FunctionMut<'_>,
        doomed: &[InstId],
        mut replacement: impl FnMut(InstId) -> Option<Value>,
    ) {
        if let Self::Function = self {
            return function.sweep(doomed, replacement);
        }
        for &old in doomed {
            if function.use_count(old) > 0 {
                let ty = function.result_type(old);
                let new = replacement(old).unwrap_or_else(|| function.module_mut().const_poison(ty));
                function.replace_all_uses(old, new);
            }
            function.erase(old).expect("its uses were replaced");
        }
    }
}

/// A map from instructions that costs as much to make as its scope does to walk.
pub enum InstMap<V> {
    Dense(SideTable<InstId, V>),
    Sparse(HashMap<InstId, V>),
}

impl<V: Copy> InstMap<V> {
    #[inline]
    pub fn get(&self, inst: InstId) -> Option<V> {
        match self {
            Self::Dense(table) => table.get(inst).copied(),
            Self::Sparse(table) => table.get(&inst).copied(),
        }
    }

    #[inline]
    pub fn insert(&mut self, inst: InstId, value: V) -> Option<V> {
        match self {
            Self::Dense(table) => table.insert(inst, value),
            Self::Sparse(table) => table.insert(inst, value),
        }
    }
}

impl<V: Copy> Extend<(InstId, V)> for InstMap<V> {
    fn extend<I: IntoIterator<Item = (InstId, V)>>(&mut self, entries: I) {
        entries.into_iter().for_each(|(inst, value)| _ = self.insert(inst, value));
    }
}

/// Numbers that rise along each block. They are given on demand, with gaps for the instructions that are yet to come.
#[derive(Default)]
pub(super) struct Ranks(SideTable<InstId, u64>);

impl Ranks {
    /// Ranks the run of unranked instructions around `inst`, or its whole block if the gap is too narrow for them.
    fn include(&mut self, body: &Body, inst: InstId) {
        if self.0.contains_key(inst) {
            return;
        }
        let is_new = |inst: &InstId| !self.0.contains_key(*inst);
        let first =
            std::iter::successors(Some(inst), |&it| body.prev_inst(it)).take_while(is_new).last().unwrap_or(inst);
        let mut run: Vec<InstId> =
            std::iter::successors(Some(first), |&it| body.next_inst(it)).take_while(is_new).collect();
        let mut low = body.prev_inst(first).map_or(0, |before| self.0[before]);
        let mut high = body.next_inst(run[run.len() - 1]).map_or(u64::MAX, |after| self.0[after]);
        if high - low <= run.len() as u64 {
            run = body.block_insts(body.block_of(inst)).collect();
            (low, high) = (0, u64::MAX);
        }
        let step = (high - low) / (run.len() as u64 + 1);
        self.0.extend((1..).zip(run).map(|(count, inst)| (inst, low + count * step)));
    }
}
