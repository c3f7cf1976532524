//! Weakening the attributes that new code makes untrue, in its function and in all that call it.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use ir_core::__private::spec::attributes::{Change, KeywordInfo};
use ir_core::inst::Effects;
use ir_core::{
    Access, AttrKind, AttrListId, AttrSlot, FunctionId, FunctionRef, GlobalUse, Inst, InstId, MemoryEffects,
    MemoryLocation, Module, Operands, Type, Value, ValueKind,
};

use crate::params::attributes::{allowing, beyond_arguments, without_strings};

/// Takes from attributes whatever these instructions, which a pass has added or changed, make untrue. LLVM would
/// otherwise be free to drop or reorder the calls that lead to them.
///
/// It weakens `memory(...)`, `nounwind`, `willreturn`, `mustprogress`, `nosync`, `nofree`, `norecurse`, `nocallback`
/// and `speculatable`, and `readnone`, `readonly`, `writeonly`, `initializes` and `captures` on parameters: in the
/// functions that hold the instructions, in their callers all the way up, and on the calls between. A new
/// call is taken to do all that its attributes and its callee's allow, and a new loop is assumed to terminate. Calls through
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
#[doc(alias = "dropUBImplyingAttrs")]
pub fn weaken_attrs(module: &mut Module, insts: impl IntoIterator<Item = (FunctionId, InstId)>) -> Vec<FunctionId> {
    let mut weakener = Weakener::new(module);
    insts.into_iter().for_each(|(function, inst)| weakener.allow_inst(function, inst));
    weakener.spread_to_callers()
}

/// What some code does, which the attributes around it must allow.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct RequiredEffects {
    /// [`MemoryLocation::Arg`] stands for the pointer that this is about.
    memory: MemoryEffects,
    captures: bool,
    /// A bit for each keyword attribute that it makes untrue.
    broken: u128,
    /// Whether it has a call, which may make any string attribute that promises something untrue.
    calls: bool,
}

impl RequiredEffects {
    pub const NOTHING: Self = Self { memory: MemoryEffects::NONE, captures: false, broken: 0, calls: false };

    pub fn through_pointer(access: Access) -> Self {
        Self { memory: MemoryEffects::NONE.with(MemoryLocation::Arg, access), ..Self::NOTHING }
    }

    pub fn capturing(self) -> Self {
        Self { captures: true, ..self }
    }

    fn breaking(self, breaks: impl Fn(AttrKind) -> bool) -> Self {
        let promises = KeywordInfo::all().filter(|(kind, row)| row.rules.change == Change::Promise && breaks(*kind));
        Self { broken: promises.fold(self.broken, |all, (kind, _)| all | 1 << kind as u32), ..self }
    }

    /// Of the call that an instruction makes, if it makes one.
    fn of_call(module: &Module, inst: &Inst) -> Self {
        let Some(call) = inst.call_site() else { return Self::NOTHING };
        Self { memory: call.memory(module), calls: true, ..Self::NOTHING }.breaking(|kind| match kind {
            AttrKind::MustProgress => !call.has_attr(module, AttrKind::WillReturn),
            AttrKind::NoRecurse if call.has_attr(module, AttrKind::NoCallback) => false,
            _ => !call.has_attr(module, kind),
        })
    }

    /// Of an instruction with these effects besides those of any call.
    fn of_own(effects: Effects) -> Self {
        if (effects - Effects::PINNED).is_empty() {
            return Self::NOTHING;
        }
        Self { memory: MemoryEffects::ANY, ..Self::NOTHING }.breaking(|kind| match kind {
            AttrKind::NoUnwind => effects.contains(Effects::UNWINDS),
            AttrKind::WillReturn => effects.contains(Effects::DIVERGES),
            _ => matches!(kind, AttrKind::Speculatable | AttrKind::NoSync),
        })
    }

    fn union(self, other: Self) -> Self {
        let (captures, broken) = (self.captures || other.captures, self.broken | other.broken);
        Self { memory: self.memory.union(other.memory), captures, broken, calls: self.calls || other.calls }
    }

    fn access(self) -> Access {
        self.memory.get(MemoryLocation::Arg)
    }
}

/// A function as a whole, or what it does through the parameter at a position.
type Subject = (FunctionId, Option<usize>);

pub(crate) struct Weakener<'m> {
    module: &'m mut Module,
    known: HashMap<Subject, RequiredEffects>,
    /// What has yet to be passed on to callers.
    worklist: Vec<(Subject, RequiredEffects)>,
    changed: BTreeSet<FunctionId>,
}

impl<'m> Weakener<'m> {
    pub fn new(module: &'m mut Module) -> Self {
        Self { module, known: HashMap::new(), worklist: Vec::new(), changed: BTreeSet::new() }
    }

    /// Makes a function's attributes allow what one of its instructions does.
    pub fn allow_inst(&mut self, id: FunctionId, inst: InstId) {
        let function = self.module.function(id);
        if !function.has_inst(inst) {
            return;
        }
        let (inst, module) = (function.body().inst(inst), function.module());
        let effects = inst.effects(module);
        let required = match inst {
            Inst::Load(load) if effects == Effects::READS => {
                return self.allow_pointer(id, load.ptr, RequiredEffects::through_pointer(Access::Read));
            }
            Inst::Store(store) if effects == Effects::WRITES => {
                let (ptr, value) = (store.ptr, store.value);
                self.allow_pointer(id, ptr, RequiredEffects::through_pointer(Access::Write));
                return self.allow_pointer(id, value, RequiredEffects::NOTHING.capturing());
            }
            _ if passes_pointer_on(inst) => return,
            _ => RequiredEffects::of_own(inst.own_effects(module)).union(RequiredEffects::of_call(module, inst)),
        };
        let operands: Vec<_> = inst.operands().skip(usize::from(inst.call_site().is_some())).collect();
        self.allow(
            (id, None),
            RequiredEffects { memory: required.memory.with(MemoryLocation::Arg, Access::None), ..required },
        );
        for operand in operands {
            self.allow_pointer(id, operand, RequiredEffects::through_pointer(required.access()).capturing());
        }
    }

    /// Makes a function's attributes allow what it does through a value, if that is a pointer.
    pub fn allow_pointer(&mut self, id: FunctionId, pointer: Value, required: RequiredEffects) {
        let function = self.module.function(id);
        if !matches!(self.module.ty(function.type_of(pointer)), Type::Ptr(_)) {
            return;
        }
        let (positions, elsewhere) = origins(function, pointer);
        let touches = required.access() != Access::None;
        let required = required.breaking(|kind| touches && kind == AttrKind::Speculatable);
        positions.into_iter().for_each(|position| self.allow((id, Some(position)), required));
        if elsewhere {
            self.allow(
                (id, None),
                RequiredEffects { memory: beyond_arguments(required.access()), captures: false, ..required },
            );
        }
    }

    fn allow(&mut self, subject: Subject, required: RequiredEffects) {
        let known = self.known.entry(subject).or_insert(RequiredEffects::NOTHING);
        if std::mem::replace(known, known.union(required)) == *known {
            return;
        }
        let (function, position) = subject;
        let old = self.module.global(function).attrs;
        let new = weakened(self.module, old, position, required);
        self.module.global_mut(function).attrs = new;
        self.changed.extend((new != old).then_some(function));
        // Even if this function promised nothing: the source may have declared a call of it, or a caller, pure.
        self.worklist.push((subject, required));
    }

    /// Returns every function whose attributes have changed.
    pub fn spread_to_callers(mut self) -> Vec<FunctionId> {
        while let Some(((callee, position), required)) = self.worklist.pop() {
            for (function, inst) in calls_by_any_name(self.module, callee) {
                let call = self.module.function(function).body().inst(inst).call_site().expect("it is a call");
                let (old, arg) = (call.attrs, position.and_then(|position| call.args.get(position).copied()));
                let new = weakened(self.module, old, position, required);
                if new != old {
                    self.module
                        .edit(function)
                        .edit_any(inst, |inst| inst.call_site_mut().map(|call| *call.attrs = new));
                }
                match (position, arg) {
                    (None, _) => self.allow((function, None), required),
                    (_, Some(arg)) => self.allow_pointer(function, arg, required),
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
                GlobalUse::Global { user, .. } if module.aliasee(user).is_some_and(|aliasee| name == aliasee.id()) => {
                    names.push(user.into());
                }
                _ => {}
            }
        }
    }
    calls
}

/// The attributes of a function or a call, less those that forbid these effects.
fn weakened(
    module: &mut Module,
    mut list: AttrListId,
    position: Option<usize>,
    required: RequiredEffects,
) -> AttrListId {
    list = allowing(module, list, required.memory);
    for (kind, _) in KeywordInfo::all().filter(|&(kind, _)| required.broken >> kind as u32 & 1 == 1) {
        list = module.without_attr(list, AttrSlot::Function, kind);
    }
    if required.calls {
        list = without_strings(module, list, Change::Promise);
    }
    let Some(position) = position else { return list };
    let access = required.access();
    let forbidding = [
        (AttrKind::ReadNone, access != Access::None),
        (AttrKind::ReadOnly, access.writes()),
        (AttrKind::WriteOnly, access.reads()),
        (AttrKind::Initializes, access.reads()),
        (AttrKind::Captures, required.captures),
        (AttrKind::NoCapture, required.captures),
    ];
    let stale = forbidding.into_iter().filter(|&(_, forbids)| forbids);
    stale.fold(list, |list, (kind, _)| module.without_attr(list, AttrSlot::Param(position), kind))
}

/// Whether a result points into whatever one of the operands does.
pub(crate) fn passes_pointer_on(inst: &Inst) -> bool {
    inst.pointer_base().is_some() || matches!(inst, Inst::Phi(_) | Inst::Select(_))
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
