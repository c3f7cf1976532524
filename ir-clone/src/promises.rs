//! Weakening the attributes that new code makes untrue, in its function and in all that call it.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use ir_core::inst::Effects;
use ir_core::{
    Access, AttrKind, AttrListId, AttrSlot, FunctionId, FunctionRef, GlobalKind, GlobalUse, Inst, InstId,
    MemoryEffects, MemoryLocation, Module, Operands, Type, Value, ValueKind,
};

use crate::params::attributes::{allowing, beyond_arguments};

/// Takes from attributes whatever these instructions, which a pass has added or changed, make untrue. LLVM would
/// otherwise be free to drop or reorder the calls that lead to them.
///
/// It weakens `memory(...)`, `nounwind`, `willreturn`, `mustprogress`, `nosync`, `nofree`, `norecurse`, `nocallback`
/// and `speculatable`, and `readnone`, `readonly`, `writeonly`, `initializes` and `captures` on parameters: in the
/// functions that hold the instructions, in their callers all the way up, and on the calls between. A new
/// call is taken to do all that its attributes and its callee's allow, and a new loop to end. Calls through
/// aliases are followed, and calls through pointers are not.
///
/// Give it all the instructions of a pass at once, so that each caller is visited once. It returns the functions
/// whose own attributes changed.
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "@seen = global i1 false
///      define void @leaf() nounwind memory(none) {
///        ret void
///      }
///      define void @top() nounwind memory(none) {
///        call void @leaf()
///        ret void
///      }",
/// )?;
/// let [leaf, top] = ["leaf", "top"].map(|name| module.find_function(name).unwrap());
/// let (seen, mut function) = (module.find_global("seen").unwrap(), module.edit(leaf));
/// let store = function.at(Position::Start(function.entry())).store(true, seen);
///
/// assert_eq!(ir_clone::weaken_attrs(&mut module, [(leaf, store)]), [leaf, top]);
/// let attrs = module.function(top).attrs(AttrSlot::Function);
/// assert!(attrs.memory().overall().writes() && attrs.has(AttrKind::NoUnwind));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn weaken_attrs(module: &mut Module, insts: impl IntoIterator<Item = (FunctionId, InstId)>) -> Vec<FunctionId> {
    let mut promises = Promises::new(module);
    insts.into_iter().for_each(|(function, inst)| promises.allow_inst(function, inst));
    promises.spread_to_callers()
}

/// What a function can promise never to do, in the order of the bits of [`Demand::broken`].
const PROMISES: [AttrKind; 8] = [
    AttrKind::Speculatable,
    AttrKind::NoSync,
    AttrKind::NoUnwind,
    AttrKind::WillReturn,
    AttrKind::MustProgress,
    AttrKind::NoFree,
    AttrKind::NoRecurse,
    AttrKind::NoCallback,
];

/// What some code does, which the attributes around it must allow.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Demand {
    /// [`MemoryLocation::Arg`] stands for the pointer that the demand is about.
    memory: MemoryEffects,
    captures: bool,
    broken: u8,
}

impl Demand {
    pub const NOTHING: Self = Self { memory: MemoryEffects::NONE, captures: false, broken: 0 };

    pub fn through_pointer(access: Access) -> Self {
        Self { memory: MemoryEffects::NONE.with(MemoryLocation::Arg, access), ..Self::NOTHING }
    }

    pub fn capturing(self) -> Self {
        Self { captures: true, ..self }
    }

    fn breaking(self, breaks: impl Fn(AttrKind) -> bool) -> Self {
        let bits = PROMISES.iter().enumerate().map(|(bit, &kind)| u8::from(breaks(kind)) << bit);
        Self { broken: bits.fold(self.broken, |all, bit| all | bit), ..self }
    }

    fn union(self, other: Self) -> Self {
        let (captures, broken) = (self.captures || other.captures, self.broken | other.broken);
        Self { memory: self.memory.union(other.memory), captures, broken }
    }

    fn access(self) -> Access {
        self.memory.get(MemoryLocation::Arg)
    }
}

/// A function as a whole, or what it does through the parameter at a position.
type Subject = (FunctionId, Option<usize>);

pub(crate) struct Promises<'m> {
    module: &'m mut Module,
    known: HashMap<Subject, Demand>,
    /// What callers have yet to hear of.
    news: Vec<(Subject, Demand)>,
    changed: BTreeSet<FunctionId>,
}

impl<'m> Promises<'m> {
    pub fn new(module: &'m mut Module) -> Self {
        Self { module, known: HashMap::new(), news: Vec::new(), changed: BTreeSet::new() }
    }

    /// Makes a function's attributes allow what one of its instructions does.
    pub fn allow_inst(&mut self, id: FunctionId, inst: InstId) {
        let function = self.module.function(id);
        if !function.has_inst(inst) {
            return;
        }
        let (inst, module) = (function.body().inst(inst), function.module());
        let effects = inst.effects(module);
        let demand = match inst {
            Inst::Load(load) if effects == Effects::READS => {
                return self.allow_pointer(id, load.ptr, Demand::through_pointer(Access::Read));
            }
            Inst::Store(store) if effects == Effects::WRITES => {
                let (ptr, value) = (store.ptr, store.value);
                self.allow_pointer(id, ptr, Demand::through_pointer(Access::Write));
                return self.allow_pointer(id, value, Demand::NOTHING.capturing());
            }
            _ if passes_pointer_on(inst) => return,
            _ => match inst.call_site() {
                Some(call) => Demand { memory: call.memory(module), ..Demand::NOTHING }.breaking(|kind| match kind {
                    AttrKind::MustProgress => !call.has_attr(module, AttrKind::WillReturn),
                    AttrKind::NoRecurse if call.has_attr(module, AttrKind::NoCallback) => false,
                    _ => !call.has_attr(module, kind),
                }),
                None if (effects - Effects::PINNED).is_empty() => Demand::NOTHING,
                None => Demand { memory: MemoryEffects::ANY, ..Demand::NOTHING }.breaking(|kind| match kind {
                    AttrKind::NoUnwind => effects.contains(Effects::UNWINDS),
                    AttrKind::WillReturn => effects.contains(Effects::DIVERGES),
                    _ => matches!(kind, AttrKind::Speculatable | AttrKind::NoSync),
                }),
            },
        };
        let operands: Vec<_> = inst.operands().skip(usize::from(inst.call_site().is_some())).collect();
        self.allow((id, None), Demand { memory: demand.memory.with(MemoryLocation::Arg, Access::None), ..demand });
        for operand in operands {
            self.allow_pointer(id, operand, Demand::through_pointer(demand.access()).capturing());
        }
    }

    /// Makes a function's attributes allow what it does through a value, if that is a pointer.
    pub fn allow_pointer(&mut self, id: FunctionId, pointer: Value, demand: Demand) {
        let function = self.module.function(id);
        if !matches!(self.module.ty(function.type_of(pointer)), Type::Ptr(_)) {
            return;
        }
        let (positions, elsewhere) = origins(function, pointer);
        let touches = demand.access() != Access::None;
        let demand = demand.breaking(|kind| touches && kind == AttrKind::Speculatable);
        positions.into_iter().for_each(|position| self.allow((id, Some(position)), demand));
        if elsewhere {
            self.allow((id, None), Demand { memory: beyond_arguments(demand.access()), captures: false, ..demand });
        }
    }

    fn allow(&mut self, subject: Subject, demand: Demand) {
        let known = self.known.entry(subject).or_insert(Demand::NOTHING);
        if std::mem::replace(known, known.union(demand)) == *known {
            return;
        }
        let (function, position) = subject;
        let old = self.module.global(function).attrs;
        let new = weakened(self.module, old, position, demand);
        self.module.global_mut(function).attrs = new;
        self.changed.extend((new != old).then_some(function));
        // Even if this function promised nothing: the source may have declared a call of it, or a caller, pure.
        self.news.push((subject, demand));
    }

    /// Returns every function whose attributes have changed.
    pub fn spread_to_callers(mut self) -> Vec<FunctionId> {
        while let Some(((callee, position), demand)) = self.news.pop() {
            for (function, inst) in calls_by_any_name(self.module, callee) {
                let call = self.module.function(function).body().inst(inst).call_site().expect("it is a call");
                let (old, arg) = (call.attrs, position.and_then(|position| call.args.get(position).copied()));
                let new = weakened(self.module, old, position, demand);
                if new != old {
                    self.module
                        .edit(function)
                        .edit_any(inst, |inst| inst.call_site_mut().map(|call| *call.attrs = new));
                }
                match (position, arg) {
                    (None, _) => self.allow((function, None), demand),
                    (_, Some(arg)) => self.allow_pointer(function, arg, demand),
                    (_, None) => {}
                }
            }
        }
        self.changed.into_iter().collect()
    }
}

/// The calls of a function and of its aliases.
fn calls_by_any_name(module: &Module, callee: FunctionId) -> Vec<(FunctionId, InstId)> {
    // An alias has one aliasee, so the names form a tree.
    let (mut calls, mut names) = (Vec::new(), vec![Value::from(callee)]);
    while let Some(name) = names.pop() {
        for found in module.global_uses(name) {
            match found {
                GlobalUse::Call { function, inst } => calls.push((function, inst)),
                GlobalUse::Global { user, holds, .. } if holds == name => {
                    names.extend((module.global(user).kind() == GlobalKind::Alias).then_some(Value::from(user)));
                }
                _ => {}
            }
        }
    }
    calls
}

/// The attributes of a function or a call, less those that forbid the demand.
fn weakened(module: &mut Module, mut list: AttrListId, position: Option<usize>, demand: Demand) -> AttrListId {
    list = allowing(module, list, demand.memory);
    for (_, &kind) in PROMISES.iter().enumerate().filter(|(bit, _)| demand.broken >> bit & 1 == 1) {
        list = module.without_attr(list, AttrSlot::Function, kind);
    }
    let Some(position) = position else { return list };
    let access = demand.access();
    let forbidding = [
        (AttrKind::ReadNone, access != Access::None),
        (AttrKind::ReadOnly, access.writes()),
        (AttrKind::WriteOnly, access.reads()),
        (AttrKind::Initializes, access.reads()),
        (AttrKind::Captures, demand.captures),
        (AttrKind::NoCapture, demand.captures),
    ];
    let stale = forbidding.into_iter().filter(|&(_, forbids)| forbids);
    stale.fold(list, |list, (kind, _)| module.without_attr(list, AttrSlot::Param(position), kind))
}

/// Whether a result points into whatever one of the operands does.
pub(crate) fn passes_pointer_on(inst: &Inst) -> bool {
    matches!(inst, Inst::GetElementPtr(_) | Inst::AddrSpaceCast(_) | Inst::BitCast(_) | Inst::Phi(_) | Inst::Select(_))
}

/// The positions of the parameters that a pointer may come from, and whether it may lead anywhere else but
/// into the function's own frame.
fn origins(function: FunctionRef<'_>, pointer: Value) -> (Vec<usize>, bool) {
    // A bound keeps each question cheap. Past it, the pointer may come from anywhere.
    const MAX_VALUES: usize = 64;
    let is_pointer = |&value: &Value| matches!(function.module().ty(function.type_of(value)), Type::Ptr(_));
    let (mut values, mut next, mut elsewhere) = (vec![pointer], 0, false);
    while let Some(&value) = values.get(next) {
        next += 1;
        match value.kind() {
            ValueKind::Param(_) => {}
            ValueKind::Inst(inst) if matches!(function.inst(inst), Inst::Alloca(_)) => {}
            ValueKind::Inst(inst) if passes_pointer_on(function.inst(inst)) => {
                for (count, operand) in function.inst(inst).operands().enumerate() {
                    if values.len().max(count) >= MAX_VALUES {
                        let all = (0..function.params().len()).filter(|&at| is_pointer(&function.params()[at].into()));
                        return (all.collect(), true);
                    }
                    values.extend(Some(operand).filter(|operand| is_pointer(operand) && !values.contains(operand)));
                }
            }
            _ => elsewhere = true,
        }
    }
    let position = |value: &Value| function.params().iter().position(|&param| *value == param);
    (values.iter().filter(|value| value.as_param().is_some()).filter_map(position).collect(), elsewhere)
}
