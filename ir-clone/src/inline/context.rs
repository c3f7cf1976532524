//! Contextual profiles: a set of counters for each chain of calls that reaches a function.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use ir_core::{FunctionId, FunctionRef, InstId, Intrinsic, Module, Value};

use super::{InlineError, InlineOptions, Inlined, inline_call};

/// The counters of one function, as reached by one chain of calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CallContext {
    /// The function.
    pub function: FunctionId,
    /// By the index of each `llvm.instrprof.increment`.
    pub counters: Vec<u64>,
    /// By the index of each `llvm.instrprof.callsite`: a context for each function that was called there.
    pub call_sites: BTreeMap<u32, Vec<CallContext>>,
}

impl CallContext {
    /// A context with no calls.
    pub fn new(function: FunctionId, counters: Vec<u64>) -> Self {
        Self { function, counters, call_sites: BTreeMap::new() }
    }

    /// Adds the context of a function that was called at a site.
    #[must_use]
    pub fn with_callee(mut self, site: u32, callee: CallContext) -> Self {
        self.call_sites.entry(site).or_default().push(callee);
        self
    }
}

/// A contextual profile, which inlining through it keeps in step with the module.
///
/// ```
/// use ir_clone::inline::{CallContext, ContextProfile, InlineOptions};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "declare void @llvm.instrprof.increment(ptr, i64, i32, i32)
///      declare void @llvm.instrprof.callsite(ptr, i64, i32, i32, ptr)
///      define void @leaf() {
///        call void @llvm.instrprof.increment(ptr @leaf, i64 0, i32 1, i32 0)
///        ret void
///      }
///      define void @top() {
///        call void @llvm.instrprof.increment(ptr @top, i64 0, i32 1, i32 0)
///        call void @llvm.instrprof.callsite(ptr @top, i64 0, i32 1, i32 0, ptr @leaf)
///        call void @leaf()
///        ret void
///      }",
/// )?;
/// let [leaf, top] = ["leaf", "top"].map(|name| module.find_function(name).unwrap());
/// let call = module.function(top).insts().nth(2).unwrap();
/// let root = CallContext::new(top, vec![10]).with_callee(0, CallContext::new(leaf, vec![7]));
/// let mut profile = ContextProfile::new(vec![root]);
///
/// profile.inline_call(&mut module, top, call, &InlineOptions::new())?;
/// assert_eq!(profile.roots()[0].counters, [10, 7]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct ContextProfile {
    roots: Vec<CallContext>,
    /// For each function that has been inlined into.
    probes_by_function: HashMap<FunctionId, FunctionProbes>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Probe {
    Counter,
    CallSite,
}

/// What a function's probes share.
#[derive(Clone, Debug)]
struct FunctionProbes {
    /// Their first two arguments.
    name_and_hash: [Value; 2],
    /// The first free index of each kind of probe.
    free: [u32; 2],
}

/// The positions of a probe's count and index among the operands of its call.
const COUNT: usize = 3;
const INDEX: usize = 4;

/// The kind, count and index of an instruction that is a probe.
fn probe(function: FunctionRef<'_>, id: InstId) -> Option<(Probe, u32, u32)> {
    let (module, inst) = (function.module(), function.inst(id));
    let kind = match inst.intrinsic(module)? {
        Intrinsic::InstrprofIncrement | Intrinsic::InstrprofIncrementStep => Probe::Counter,
        Intrinsic::InstrprofCallsite => Probe::CallSite,
        _ => return None,
    };
    let number = |operand: usize| module.integer(*inst.call_site()?.args.get(operand - 1)?)?.to_u64()?.try_into().ok();
    Some((kind, number(COUNT)?, number(INDEX)?))
}

fn probes_of(function: FunctionRef<'_>) -> Option<FunctionProbes> {
    let mut probes = None;
    for (id, call) in function.calls() {
        let Some((kind, count, index)) = probe(function, id) else { continue };
        let probes = probes.get_or_insert(FunctionProbes { name_and_hash: [call.args[0], call.args[1]], free: [0; 2] });
        let free = &mut probes.free[kind as usize];
        *free = count.max(index.saturating_add(1)).max(*free);
    }
    probes
}

/// The `llvm.instrprof.callsite` of a call, which comes before it with no other call between, and its index.
fn site_probe(function: FunctionRef<'_>, call: InstId) -> Option<(InstId, u32)> {
    let earlier = std::iter::successors(function.prev_inst(call), |&inst| function.prev_inst(inst));
    let is_other_call = |&inst: &InstId| {
        function.inst(inst).call_site().is_some() && !function.inst(inst).is_intrinsic_call(function.module())
    };
    earlier.take_while(|inst| !is_other_call(inst)).find_map(|inst| match probe(function, inst)? {
        (Probe::CallSite, _, index) => Some((inst, index)),
        _ => None,
    })
}

impl ContextProfile {
    /// A profile with a tree for each function that profiling started at.
    pub fn new(roots: Vec<CallContext>) -> Self {
        Self { roots, probes_by_function: HashMap::new() }
    }

    /// The trees.
    pub fn roots(&self) -> &[CallContext] {
        &self.roots
    }

    /// Inlines a call as [`inline_call`] does. The copied probes get free indices of the caller's, the call's own
    /// probe is erased, and in every context of the caller, the callee's counters and calls move up to it.
    ///
    /// # Errors
    /// Where [`can_inline`](super::can_inline) fails. The module and the profile are then as they were.
    pub fn inline_call(
        &mut self,
        module: &mut Module,
        caller: FunctionId,
        call: InstId,
        options: &InlineOptions,
    ) -> Result<Inlined, InlineError> {
        super::can_inline(module, caller, call, options)?;
        let function = module.function(caller);
        let own = self.probes_by_function.get(&caller).cloned().or_else(|| probes_of(function));
        let site = site_probe(function, call);
        let callee = module.function(function.callee(call).expect("the call can be inlined"));
        let probes: Vec<_> = callee.insts().filter_map(|id| Some((id, probe(callee, id)?))).collect();
        let callee = callee.id();
        let inlined = inline_call(module, caller, call, options)?;
        let Some(mut own) = own else { return Ok(inlined) };

        let (mut function, mut renumbered) = (module.edit(caller), HashMap::new());
        let copy_of = |(old, (kind, _, index))| Some((inlined.map.inst(old)?, kind, index));
        let copies: Vec<_> = probes.into_iter().filter_map(copy_of).collect();
        for &(_, kind, index) in &copies {
            let free = &mut own.free[kind as usize];
            renumbered.entry((kind, index)).or_insert_with(|| std::mem::replace(free, free.saturating_add(1)));
        }
        for (copy, kind, index) in copies {
            function.set_operand(copy, 1, own.name_and_hash[0]);
            function.set_operand(copy, 2, own.name_and_hash[1]);
            function.set_operand(copy, COUNT, own.free[kind as usize]);
            function.set_operand(copy, INDEX, renumbered[&(kind, index)]);
        }
        if let Some((probe, _)) = site {
            function.erase(probe).expect("a probe has no result");
        }

        let mut pending: Vec<&mut CallContext> = self.roots.iter_mut().collect();
        while let Some(context) = pending.pop() {
            if context.function == caller {
                context.counters.resize(context.counters.len().max(own.free[Probe::Counter as usize] as usize), 0);
                let called = site.and_then(|(_, index)| context.call_sites.remove(&index));
                for called in called.into_iter().flatten().filter(|called| called.function == callee) {
                    absorb(context, called, &renumbered);
                }
            }
            pending.extend(context.call_sites.values_mut().flatten());
        }
        self.probes_by_function.insert(caller, own);
        Ok(inlined)
    }
}

/// Moves a callee's counters and calls to the caller's context, except those of probes that were pruned.
fn absorb(caller: &mut CallContext, callee: CallContext, renumbered: &HashMap<(Probe, u32), u32>) {
    for (old, count) in (0..).zip(callee.counters) {
        if let Some(&new) = renumbered.get(&(Probe::Counter, old)) {
            caller.counters[new as usize] = count;
        }
    }
    let renumber = |(old, called)| Some((*renumbered.get(&(Probe::CallSite, old))?, called));
    caller.call_sites.extend(callee.call_sites.into_iter().filter_map(renumber));
}
