//! What a module remembers from one edit to the next, so that weakening visits each caller a bounded number of times.

use std::ops::{Deref, DerefMut};

use hashbrown::HashMap;

use super::RequiredEffects;
use super::callers::IndirectCalls;
use crate::edit::FunctionMut;
use crate::ir::{FunctionId, GlobalId, InstId, Module, ParamId, TypeId};
use crate::storage::side_table::IdSet;

/// What effects are passed on for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    /// A function as a whole, or what it does through a parameter.
    Function(FunctionId, Option<ParamId>),
    /// Whatever a pointer to a function of this type leads to, or what that does through the argument at a position.
    Pointee(TypeId, Option<usize>),
}

/// For each subject, the effects that all its callers allow.
pub(super) type Allowed = HashMap<Subject, RequiredEffects>;

#[derive(Default)]
pub(crate) struct WeakeningState {
    /// Whether a guard of `keep_attrs` is alive.
    pub(super) keeps_attrs: bool,
    pub(super) allowed: Allowed,
    /// The globals whose attributes may have been set since `allowed` was last held against them.
    pub(super) lent: Vec<GlobalId>,
    /// The functions that edits have given new effects, directly or through a callee.
    pub(super) gained: IdSet<FunctionId>,
    /// Those of them whose attributes changed, until `weaken_attrs` has returned them.
    pub(super) unreported: IdSet<FunctionId>,
    pub(super) indirect_calls: Option<Box<IndirectCalls>>,
    /// The instructions that were placed with no checks, while `run_pass` runs.
    pub(super) unchecked: Option<Vec<(FunctionId, InstId)>>,
}

/// A copy of the module is no part of any transform, and finds the rest out again.
impl Clone for WeakeningState {
    fn clone(&self) -> Self {
        Self { gained: self.gained.clone(), unreported: self.unreported.clone(), ..Self::default() }
    }
}

impl WeakeningState {
    #[inline(always)]
    pub(crate) fn before_row_changes(&mut self, id: GlobalId) {
        if !self.allowed.is_empty() && self.lent.last() != Some(&id) {
            self.lent.push(id);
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
        self.lent.clear();
        self.indirect_calls = None;
    }
}

/// A module or a function, whose edits leave attributes alone until this is dropped.
struct KeepAttrs<'t, T> {
    target: &'t mut T,
    module_of: fn(&mut T) -> &mut Module,
    kept_before: bool,
}

impl<'t, T> KeepAttrs<'t, T> {
    #[inline]
    fn new(target: &'t mut T, module_of: fn(&mut T) -> &mut Module) -> Self {
        let kept_before = std::mem::replace(&mut module_of(target).weakening.keeps_attrs, true);
        Self { target, module_of, kept_before }
    }
}

impl<T> Drop for KeepAttrs<'_, T> {
    #[inline]
    fn drop(&mut self) {
        (self.module_of)(self.target).weakening.keeps_attrs = self.kept_before;
    }
}

impl<T> Deref for KeepAttrs<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.target
    }
}

impl<T> DerefMut for KeepAttrs<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.target
    }
}

impl Module {
    /// The module, for edits that leave all attributes as they are. Other edits take from functions and calls what new
    /// code may make untrue, such as `memory(none)`. This is for code that you know to do no more than the old did.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse("declare void @hint()  define void @f() memory(none) { ret void }")?;
    /// let [hint, f] = ["hint", "f"].map(|name| module.find_function(name).unwrap());
    /// let start = Position::Start(module.function(f).entry());
    ///
    /// module.keep_attrs().edit(f).at(start).call_function(hint, ());
    /// assert!(module.to_string().contains("memory(none)"));
    /// module.edit(f).at(start).call_function(hint, ());
    /// assert!(!module.to_string().contains("memory(none)"));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    #[inline]
    #[must_use = "attributes are kept only by the edits that go through the result"]
    pub fn keep_attrs(&mut self) -> impl DerefMut<Target = Self> {
        KeepAttrs::new(self, |module| module)
    }
}

impl FunctionMut<'_> {
    /// Like [`Module::keep_attrs`].
    #[inline]
    #[must_use = "attributes are kept only by the edits that go through the result"]
    pub fn keep_attrs(&mut self) -> impl DerefMut<Target = Self> {
        KeepAttrs::new(self, |function| function.module_mut())
    }
}
