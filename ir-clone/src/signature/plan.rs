//! Checking a set of changes, and then making them.

use hashbrown::HashSet;
use ir_core::{Builder, FunctionId, GlobalUse, Module, ParamId};

use super::check::{CheckedChange, refers_to_frame};
use super::external_uses::ExternalUses;
use super::hook_code::HookCode;
use super::{Change, Reason, SignatureError, chains, forwarder, getter, rebuild, vectors};
use crate::abi::caller_frame::FrameObservers;

/// Changes signatures in one module.
///
/// Making one reads the whole module, so keep it for all the changes of a pass. Make a new one after adding
/// assembly or comdats.
#[derive(Clone, Debug)]
pub struct Rewriter {
    pub(super) external_uses: ExternalUses,
    pub(super) observers: FrameObservers,
    pub(super) whole_program: bool,
    pub(super) kept: HashSet<FunctionId>,
}

/// Changes that are checked and not made yet. Dropping it leaves the module as it was.
#[must_use = "nothing changes until the plan is applied"]
pub struct Plan<'m, 'h> {
    module: &'m mut Module,
    accepted: Vec<CheckedChange<'h>>,
    refusals: Vec<SignatureError>,
    entry: Vec<EntryHook<'h>>,
    getter: Option<FunctionId>,
}

type EntryHook<'h> = Box<dyn FnMut(&mut Builder<'_>, &Rewritten) + 'h>;

/// A function that has its new signature.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Rewritten {
    /// The function, with the id and the body that it had. Behind a forwarder it is internal, and named `NAME.body`.
    pub function: FunctionId,
    /// The name that it had.
    pub name: Vec<u8>,
    /// The function that now has the old signature, name, linkage and address, if anything needs them.
    pub forwarder: Option<FunctionId>,
    /// The parameters that are new or retyped, in the order of the signature.
    pub added: Vec<AddedParam>,
    /// How many calls were rebuilt, the forwarder's aside.
    pub rebuilt_calls: usize,
    /// How many direct calls could not be rebuilt, and go through the forwarder.
    pub forwarded_calls: usize,
    /// How many calls of a [getter](Plan::replace_calls) in it became the new parameter.
    pub replaced_calls: usize,
}

/// A parameter that a change made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AddedParam {
    /// Its id, which is the one that it had while it was pending.
    pub param: ParamId,
    /// Its position in the signature.
    pub position: usize,
}

/// What came of a [`Plan`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The functions that changed, in the order of their changes.
    pub rewritten: Vec<Rewritten>,
    /// The functions that were refused, and are unchanged.
    pub refusals: Vec<SignatureError>,
}

impl Rewriter {
    /// A rewriter for a module that others may be linked with.
    pub fn new(module: &Module) -> Self {
        let external_uses = ExternalUses::of(module);
        Self { external_uses, observers: FrameObservers::of(module), whole_program: false, kept: HashSet::new() }
    }

    /// Sets whether no other module calls into this one, so that an exported function needs no forwarder for that.
    /// Entry points such as `main` still get one. Kernels do not: whoever launches them must follow.
    #[must_use]
    pub fn whole_program(mut self, whole_program: bool) -> Self {
        self.whole_program = whole_program;
        self
    }

    /// Exempts functions from [`whole_program`](Self::whole_program): they are called from outside, so each keeps its
    /// signature in a forwarder.
    #[must_use]
    pub fn keep(mut self, functions: impl IntoIterator<Item = FunctionId>) -> Self {
        self.kept.extend(functions);
        self
    }

    /// Makes one change.
    ///
    /// # Errors
    /// If the change is refused. The module is then as it was.
    pub fn apply(&self, module: &mut Module, change: Change<'_>) -> Result<Rewritten, SignatureError> {
        Ok(self.plan(module, [change]).apply()?.remove(0))
    }

    /// Checks changes that are to be made together, as those of a `musttail` chain must be. This is also the
    /// fastest way to make many, since a table of their addresses is rebuilt only once.
    pub fn plan<'m, 'h>(&self, module: &'m mut Module, changes: impl IntoIterator<Item = Change<'h>>) -> Plan<'m, 'h> {
        self.plan_attempts(module, changes.into_iter().map(Ok))
    }

    pub(super) fn plan_attempts<'m, 'h>(
        &self,
        module: &'m mut Module,
        attempts: impl IntoIterator<Item = Result<Change<'h>, SignatureError>>,
    ) -> Plan<'m, 'h> {
        let refusal = |function, reason| SignatureError::new(module.function(function), reason);
        let mut checked = Vec::new();
        let mut refusals = Vec::new();
        let mut seen = HashSet::new();
        let mut register_uses = vectors::RegisterUseCache::default();
        for attempt in attempts {
            let outcome = attempt.and_then(|change| {
                let function = change.function;
                if !seen.insert(function) {
                    return Err(refusal(function, Reason::Stale));
                }
                self.check(module, change, &mut register_uses).map_err(|reason| refusal(function, reason))
            });
            match outcome {
                Ok(change) => checked.push(change),
                Err(refused) => refusals.push(refused),
            }
        }
        let mut accepted = Vec::with_capacity(checked.len());
        for (is_broken, checked) in chains::broken(module, &checked).into_iter().zip(checked) {
            if is_broken {
                refusals.push(refusal(checked.change.function, Reason::MustTail));
            } else {
                accepted.push(checked);
            }
        }
        Plan { module, accepted, refusals, entry: Vec::new(), getter: None }
    }
}

impl<'h> Plan<'_, 'h> {
    /// Runs `code` at the entry of each function that changes, after the entry hooks of its own [`Change`]. It is
    /// given the function's new parameters and its name.
    ///
    /// ```
    /// use ir_clone::signature::Rewriter;
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse(
    ///     "@seen = global i1 false
    ///      define internal void @f() memory(none) {
    ///        ret void
    ///      }",
    /// )?;
    /// let (functions, seen) = (module.definitions(), module.find_global("seen").unwrap());
    /// Rewriter::new(&module)
    ///     .plan_add_param(&mut module, &functions, "flag", TypeId::PTR, |_, _| seen)
    ///     .at_entry(|entry, done| _ = entry.store(true, done.added[0].param))
    ///     .apply()?;
    /// let text = module.to_string();
    /// assert!(text.contains("store i1 true, ptr %flag") && !text.contains("memory(none)"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn at_entry(mut self, code: impl FnMut(&mut Builder<'_>, &Rewritten) + 'h) -> Self {
        self.entry.push(Box::new(code));
        self
    }

    /// In each function that changes, replaces every call of `getter` with the last new parameter. The calls in
    /// other functions stay. Unless `getter` takes nothing and returns the type of each such parameter, every change is
    /// refused.
    ///
    /// ```
    /// use ir_clone::signature::Rewriter;
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse(
    ///     "declare i32 @lane()
    ///      define internal i32 @f() {
    ///        %id = call i32 @lane()
    ///        ret i32 %id
    ///      }",
    /// )?;
    /// let (functions, getter) = (module.definitions(), module.find_function("lane").unwrap());
    /// Rewriter::new(&module)
    ///     .plan_thread_param(&mut module, &functions, "lane", TypeId::I32, |_, _| 0i32)
    ///     .replace_calls(getter)
    ///     .apply()?;
    /// assert!(module.to_string().contains("@f(i32 %lane) {\n  ret i32 %lane\n}"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn replace_calls(mut self, getter: FunctionId) -> Self {
        if !self.accepted.iter().all(|checked| getter::fits(self.module, getter, &checked.change)) {
            let functions = self.accepted.drain(..).map(|checked| self.module.function(checked.change.function));
            self.refusals.extend(functions.map(|function| SignatureError::new(function, Reason::Getter)));
        }
        self.getter = Some(getter);
        self
    }

    /// The functions that get a forwarder, and would not in a whole program.
    #[cfg(feature = "cli")]
    pub(crate) fn forwarded_for_export(&self) -> impl Iterator<Item = ir_core::FunctionRef<'_>> {
        let forwarded = self.accepted.iter().filter(|checked| checked.forwarding.is_some() && checked.is_only_exported);
        forwarded.map(|checked| self.module.function(checked.change.function))
    }

    /// The changes that cannot be made.
    pub fn refusals(&self) -> &[SignatureError] {
        &self.refusals
    }

    /// Makes all the changes, or none if one is refused.
    ///
    /// # Errors
    /// The first of the [`refusals`](Self::refusals).
    pub fn apply(mut self) -> Result<Vec<Rewritten>, SignatureError> {
        if self.refusals.is_empty() { Ok(self.apply_accepted().rewritten) } else { Err(self.refusals.swap_remove(0)) }
    }

    /// Makes the changes that are not refused.
    ///
    /// # Panics
    /// If a hook panics, or breaks the contract that [`Change`] states. The module is then as it was.
    pub fn apply_accepted(self) -> Report {
        let Self { module, mut accepted, refusals, mut entry, getter } = self;
        let module = &mut *module.keep_attrs();
        let (mut rewritten, mut code) = module.undo_on_panic(|module| run_hooks(module, &mut accepted, &mut entry));
        if let Some(getter) = getter {
            for (done, CheckedChange { change, .. }) in rewritten.iter_mut().zip(&accepted) {
                done.replaced_calls = getter::replace_calls(module, getter, change, &mut code);
            }
        }
        redirect_to_forwarders(module, &accepted, &rewritten);
        code.finish(module);
        Report { rewritten, refusals }
    }
}

/// Rebuilds the bodies and the calls, which is the part of a rewrite that a hook can make panic.
fn run_hooks(
    module: &mut Module,
    accepted: &mut [CheckedChange<'_>],
    entry: &mut [EntryHook<'_>],
) -> (Vec<Rewritten>, HookCode) {
    let mut code = HookCode::default();
    // Every signature is new before any call is rebuilt, so a hook can pass on a new parameter of the caller.
    let mut rewritten = Vec::with_capacity(accepted.len());
    let mut forwarders = Vec::with_capacity(accepted.len());
    for checked in &mut *accepted {
        let mut done = Rewritten::of(module, checked);
        let CheckedChange { change, forwarding, .. } = checked;
        let call = forwarding.as_ref().map(|forwarding| forwarder::split_off(module, change, forwarding));
        done.forwarder = call.map(|(forwarder, _)| forwarder);
        if call.is_none() {
            crate::abi::entry_point::shift_annotations(module, change.function, &change.param_map());
        }
        rebuild::body(module, change, &mut code, |builder| entry.iter_mut().for_each(|hook| hook(builder, &done)));
        rewritten.push(done);
        forwarders.push(call);
    }
    for (CheckedChange { change, calls, vector_bits, .. }, &forwarder) in accepted.iter_mut().zip(&forwarders) {
        let callers = calls.iter().chain(&forwarder).map(|&(caller, _)| caller);
        vectors::make_legal(module, callers.chain([change.function]), *vector_bits);
        for site in calls.iter().copied().chain(forwarder) {
            rebuild::call(module.edit(site.0), site.1, Some(site) == forwarder, change, &mut code);
        }
    }
    code.assert_calls_are_current(module, &rewritten.iter().map(|done| done.function).collect());
    (rewritten, code)
}

impl std::fmt::Debug for Plan<'_, '_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let accepted: Vec<_> = self.accepted.iter().map(|checked| &checked.change).collect();
        formatter.debug_struct("Plan").field("accepted", &accepted).field("refusals", &self.refusals).finish()
    }
}

impl Rewritten {
    /// The outcome of a change, with no forwarder yet.
    fn of(module: &Module, checked: &CheckedChange<'_>) -> Self {
        let fresh = checked.change.params.iter().enumerate().filter(|(_, param)| param.fresh.is_some());
        Self {
            function: checked.change.function,
            name: module.function(checked.change.function).name().to_vec(),
            forwarder: None,
            added: fresh.map(|(position, param)| AddedParam { param: param.id, position }).collect(),
            rebuilt_calls: checked.calls.len(),
            forwarded_calls: checked.forwarding.as_ref().map_or(0, |forwarding| forwarding.calls.len()),
            replaced_calls: 0,
        }
    }
}

/// Points every use that needs the old signature at the forwarder.
fn redirect_to_forwarders(module: &mut Module, accepted: &[CheckedChange<'_>], rewritten: &[Rewritten]) {
    let pairs: Vec<_> =
        rewritten.iter().filter_map(|done| Some((done.function.into(), done.forwarder?.into()))).collect();
    let forwardings = accepted.iter().filter_map(|checked| checked.forwarding.as_ref());
    let old_calls: HashSet<_> = forwardings.flat_map(|forwarding| &forwarding.calls).copied().collect();
    module.replace_global_uses_where(&pairs, |module, found| match *found {
        GlobalUse::Call { function, inst } => old_calls.contains(&(function, inst)),
        _ => !refers_to_frame(module, found),
    });
}
