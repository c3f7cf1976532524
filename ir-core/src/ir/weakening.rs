//! What a module remembers from one edit to the next, so that weakening visits each caller a bounded number of times.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::{BodyMark, FunctionId, GlobalId, InstId, MemoryEffects, ParamId, TypeId};
use crate::storage::side_table::IdSet;

/// What some code does, which the attributes around it must allow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RequiredEffects {
    /// `MemoryLocation::Arg` stands for the one pointer that these effects go through.
    pub(crate) memory: MemoryEffects,
    pub(crate) captures: bool,
    /// A bit for each keyword attribute that it makes untrue.
    pub(crate) broken: u128,
    /// Whether it has a call, which may make any string attribute that promises something untrue.
    pub(crate) calls: bool,
}

/// What has effects that must be propagated to calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Subject {
    /// A function as a whole, or what it does through a parameter.
    Function(FunctionId, Option<ParamId>),
    /// Any callee of an indirect call of this type, as a whole or through the argument at a position.
    Pointee(TypeId, Option<usize>),
}

/// For each subject, the effects that all its callers allow.
pub(crate) type Allowed = HashMap<Subject, RequiredEffects>;

#[derive(Default)]
pub(crate) struct WeakeningState {
    /// Whether a guard of `keep_attrs` is alive.
    pub(crate) keeps_attrs: bool,
    pub(crate) allowed: Allowed,
    /// The globals whose attributes may have been set since they were last checked against `allowed`.
    pub(crate) changed_globals: Vec<GlobalId>,
    /// The functions that edits have given new effects, directly or through a callee.
    pub(crate) gained: IdSet<FunctionId>,
    pub(crate) indirect_calls: Option<Box<IndirectCalls>>,
    /// The instructions that were placed with no checks, while `weaken::for_pass` runs.
    pub(crate) unchecked: Option<Vec<(FunctionId, InstId)>>,
}

/// A copy of the module is no part of any running transform, and rebuilds the caches when it needs them.
impl Clone for WeakeningState {
    fn clone(&self) -> Self {
        Self { gained: self.gained.clone(), ..Self::default() }
    }
}

impl WeakeningState {
    #[inline(always)]
    pub(crate) fn before_row_changes(&mut self, id: GlobalId) {
        if !self.allowed.is_empty() && self.changed_globals.last() != Some(&id) {
            self.changed_globals.push(id);
        }
    }

    #[inline(always)]
    pub(crate) fn before_body_changes(&mut self, id: FunctionId) {
        if let Some(calls) = &mut self.indirect_calls {
            calls.note_edit(id);
        }
    }

    pub(crate) fn note_new_body(&mut self, id: FunctionId, insts: impl Iterator<Item = InstId>) {
        if let Some(calls) = &mut self.indirect_calls {
            calls.note_new_body(id);
        }
        if let Some(unchecked) = self.unchecked.as_mut().filter(|_| !self.keeps_attrs) {
            unchecked.extend(insts.map(|inst| (id, inst)));
        }
    }

    #[inline(always)]
    pub(crate) fn note_unchecked(&mut self, id: FunctionId, inst: InstId) {
        if let Some(unchecked) = self.unchecked.as_mut().filter(|_| !self.keeps_attrs) {
            unchecked.push((id, inst));
        }
    }

    /// Drops all that was worked out from the attributes and the calls as they were.
    pub(crate) fn forget(&mut self) {
        self.allowed = Allowed::default();
        self.changed_globals.clear();
        self.indirect_calls = None;
    }
}

/// The calls through a pointer, by the type that they assume. Entries may be stale, so a query checks each.
#[derive(Default)]
pub(crate) struct IndirectCalls {
    pub by_type: HashMap<TypeId, BTreeSet<(FunctionId, InstId)>>,
    /// When each function was last scanned.
    pub scanned: HashMap<FunctionId, BodyMark>,
    /// The functions that have changed since.
    pub edited: Vec<FunctionId>,
}

impl IndirectCalls {
    fn note_edit(&mut self, function: FunctionId) {
        if self.edited.last() != Some(&function) {
            self.edited.push(function);
        }
    }

    fn note_new_body(&mut self, function: FunctionId) {
        self.scanned.remove(&function);
        self.note_edit(function);
    }
}
