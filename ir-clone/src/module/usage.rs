//! What each global does with the globals that it refers to, in both directions.
//!
//! The edges are those of `ir_core::analysis::references`. One backward pass over a function labels them: the use of a
//! pointer is also a use of each pointer that it is derived from. An edge that the pass does not explain is an escape.

use hashbrown::{HashMap, HashSet};
use ir_core::analysis::references::{DependencyKind, Extent, ReferenceWalk};
use ir_core::inst::{CallSite, IntPredicate};
use ir_core::spec::startup::{self, Phase};
use ir_core::{
    AttrKind, AttrSlot, Attribute, CaptureComponents, Constant, FunctionRef, GlobalId, GlobalKind, GlobalRef, Inst,
    InstId, Intrinsic, Linkage, MemoryLocation, Module, Operands, Type, TypeId, Value,
};

use super::lists;
use super::resolution::is_symbol;

/// Each may also do what those before it do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Usage {
    Call,
    Read,
    /// What is read may be a pointer, and be written through.
    ReadPointer,
    Write,
    /// Other code may come to reach the global, or memory that it points to.
    Escape,
}

/// Something that a function does beyond the globals of its module.
#[derive(Clone, Copy, Debug)]
pub(super) enum OutsideEffect {
    Call(GlobalId),
    IndirectCall,
    Assembly,
    Volatile,
}

/// A reference to an alias counts as one to its aliasee. Appending lists use nothing.
#[derive(Default)]
pub(super) struct UsageGraph {
    uses: HashMap<GlobalId, Vec<(GlobalId, Usage)>>,
    users: HashMap<GlobalId, Vec<(GlobalId, Usage)>>,
    /// The first of each function.
    effects: HashMap<GlobalId, OutsideEffect>,
    written: HashSet<GlobalId>,
    /// The globals whose own address is tested for equality.
    compared: HashSet<GlobalId>,
    /// The globals in `llvm.used` and `llvm.compiler.used`.
    pub marked_used: HashSet<GlobalId>,
    pub named_by_assembly: HashSet<GlobalId>,
}

fn object(module: &Module, global: GlobalId) -> GlobalId {
    module.aliasee_object(global).map_or(global, GlobalRef::id)
}

/// Whether it is a variable whose section has the function that it points to run at start-up or at exit.
pub(super) fn is_structor_pointer(module: &Module, global: GlobalRef<'_>) -> bool {
    let is_data = global.kind() == GlobalKind::Variable && !global.is_declaration();
    is_data && global.section.is_some_and(|section| Phase::of_section(&module.symbol(section)).is_some())
}

impl UsageGraph {
    pub fn of(module: &Module) -> Self {
        let mut graph = Self::default();
        for global in module.globals().filter(|it| !it.is_declaration() && it.linkage != Linkage::Appending) {
            if global.kind() != GlobalKind::Alias || is_symbol(global) {
                graph.add_definition(module, global);
            }
            if let Some(section) = global.section.filter(|_| global.kind() == GlobalKind::Variable) {
                for bound in
                    startup::section_bounds(&module.symbol(section)).iter().flat_map(|it| module.find_global(it))
                {
                    graph.add_edge(bound, global.id(), Usage::Escape);
                }
            }
        }
        graph.marked_used.extend(lists::keyed_entries(module, &lists::USED).map(|(_, _, key)| object(module, key)));
        let named = ReferenceWalk::new().module_assembly(module);
        graph.named_by_assembly.extend(named.iter().map(|edge| object(module, edge.global)));
        graph
    }

    pub fn uses(&self, user: GlobalId) -> &[(GlobalId, Usage)] {
        self.uses.get(&user).map_or(&[], Vec::as_slice)
    }

    pub fn users(&self, used: GlobalId) -> &[(GlobalId, Usage)] {
        self.users.get(&used).map_or(&[], Vec::as_slice)
    }

    pub fn outside_effect(&self, function: GlobalId) -> Option<OutsideEffect> {
        self.effects.get(&function).copied()
    }

    /// Whether it is a variable whose value may come to differ from its initialiser.
    pub fn is_written(&self, global: GlobalRef<'_>) -> bool {
        let is_exposed =
            is_symbol(global) || global.externally_initialized || self.named_by_assembly.contains(&global.id());
        global.kind() == GlobalKind::Variable && !global.constant && (is_exposed || self.written.contains(&global.id()))
    }

    /// Whether it is a sentinel: its address is handed on, and recognised.
    pub fn is_sentinel(&self, global: GlobalRef<'_>) -> bool {
        global.unnamed_addr.is_none() && self.compared.contains(&global.id()) && self.written.contains(&global.id())
    }

    fn add_edge(&mut self, user: GlobalId, used: GlobalId, usage: Usage) {
        self.uses.entry(user).or_default().push((used, usage));
        self.users.entry(used).or_default().push((user, usage));
        if usage >= Usage::Write {
            self.written.insert(used);
        }
    }

    fn add_definition(&mut self, module: &Module, global: GlobalRef<'_>) {
        let labels = global.as_function().map(|function| self.label(module.function(function))).unwrap_or_default();
        let unexplained = if is_structor_pointer(module, global) { Usage::Call } else { Usage::Escape };
        for edge in ReferenceWalk::new().global(module, global.id(), Extent::Whole) {
            let label = labels.get(&edge.global).filter(|_| edge.kind == DependencyKind::Address);
            self.add_edge(global.id(), object(module, edge.global), label.copied().unwrap_or(unexplained));
        }
    }

    /// The strongest usage of each global in a body.
    fn label(&mut self, function: FunctionRef<'_>) -> HashMap<GlobalId, Usage> {
        let module = function.module();
        let is_derived = |inst: InstId| passes_pointer_on(module, function.inst(inst));
        let is_followed = |value: Value| value.names_global() || value.as_inst().is_some_and(is_derived);
        let mut pending = Vec::new();
        for inst in function.insts().filter(|&inst| !is_derived(inst)).map(|inst| function.body().inst(inst)) {
            for (index, operand) in inst.operands().enumerate().filter(|&(_, operand)| is_followed(operand)) {
                pending.push((operand, operand_usage(function, inst, index)));
            }
            if let Inst::ICmp(test) = inst
                && matches!(test.predicate, IntPredicate::Eq | IntPredicate::Ne)
            {
                self.compared.extend([test.lhs, test.rhs].iter().filter_map(|side| side.as_global()));
            }
            if !self.effects.contains_key(&function.id().global()) {
                self.effects.extend(outside_effect(module, inst).map(|effect| (function.id().global(), effect)));
            }
        }

        let mut of_values = HashMap::new();
        let mut labels = HashMap::<GlobalId, Usage>::new();
        let mut raise = |global, usage: Usage| {
            let label = labels.entry(global).or_insert(usage);
            *label = usage.max(*label);
        };
        while let Some((value, usage)) = pending.pop() {
            if of_values.get(&value).is_some_and(|&known| known >= usage) {
                continue;
            }
            of_values.insert(value, usage);
            if let Some(inst) = value.as_inst().map(|inst| function.body().inst(inst)) {
                let callee = usize::from(inst.call_site().is_some());
                pending.extend(inst.operands().skip(callee).filter(|&it| is_followed(it)).map(|it| (it, usage)));
            } else if let Some(constant) = module.constant(value) {
                let usage = if matches!(constant, Constant::Expr(_)) { usage } else { Usage::Escape };
                constant.for_each_operand(|part| pending.extend(part.names_global().then_some((part, usage))));
            } else if let Some(global) = value.as_global() {
                raise(global, usage);
            }
        }
        labels
    }
}

fn passes_pointer_on(module: &Module, inst: &Inst) -> bool {
    inst.passes_pointer_on() || inst.intrinsic(module) == Some(Intrinsic::ThreadlocalAddress)
}

fn is_number(module: &Module, ty: TypeId) -> bool {
    matches!(module.ty(ty), Type::Int(_) | Type::Float(_))
}

fn operand_usage(function: FunctionRef<'_>, inst: &Inst, index: usize) -> Usage {
    let module = function.module();
    let operand = inst.operand(index);
    let is_pointer = |value: Value| matches!(module.ty(function.type_of(value)), Type::Ptr(_));
    let base = |value: Value| module.base_global(function.underlying_object(value));
    match inst {
        Inst::Load(load) if load.volatile => Usage::Write,
        // Clang makes an integer of the pointer that it loads atomically.
        Inst::Load(load) if load.atomic.is_none() && is_number(module, load.ty) => Usage::Read,
        Inst::Load(_) => Usage::ReadPointer,
        Inst::ICmp(_) => Usage::Read,
        // An object that points into itself, as a short string does.
        Inst::Store(store) if base(store.ptr).is_some() && base(store.ptr) == base(store.value) => Usage::Write,
        Inst::Store(store) if operand == Some(store.value) => Usage::Escape,
        Inst::Store(store) if store.value.as_inst().is_some() && is_pointer(store.value) => Usage::Escape,
        Inst::Store(_) => Usage::Write,
        Inst::AtomicRmw(update) if operand != Some(update.value) => Usage::Write,
        _ => match inst.call_site() {
            Some(_) if index == 0 => Usage::Call,
            Some(call) if index <= call.args.len() => argument_usage(module, call, index - 1),
            _ => Usage::Escape,
        },
    }
}

fn argument_usage(module: &Module, call: CallSite<'_>, position: usize) -> Usage {
    let attr = |kind| call.attr(module, AttrSlot::Param(position), kind);
    let gives_write_access = match attr(AttrKind::Captures) {
        Some(Attribute::Captures(info)) => (info.other | info.ret).contains(CaptureComponents::PROVENANCE),
        _ => attr(AttrKind::NoCapture).is_none(),
    };
    let is_bookkeeping = call.callee.as_global().is_some_and(|it| startup::is_bookkeeping(&module.global(it).name()));
    let only_reads = attr(AttrKind::ReadOnly).or(attr(AttrKind::ReadNone)).is_some()
        || !call.memory(module).get(MemoryLocation::Arg).writes();
    if is_bookkeeping {
        Usage::Write
    } else if attr(AttrKind::ByVal).is_some() {
        Usage::ReadPointer
    } else if gives_write_access {
        Usage::Escape
    } else if only_reads {
        Usage::ReadPointer
    } else {
        Usage::Write
    }
}

fn outside_effect(module: &Module, inst: &Inst) -> Option<OutsideEffect> {
    if matches!(inst, Inst::Store(store) if store.volatile && module.base_global(store.ptr).is_none()) {
        return Some(OutsideEffect::Volatile);
    }
    let call = inst.call_site().filter(|_| !inst.is_intrinsic_call(module))?;
    if matches!(module.constant(call.callee), Some(Constant::InlineAsm(_))) {
        return inst.effects(module).contains(ir_core::inst::Effects::WRITES).then_some(OutsideEffect::Assembly);
    }
    let memory = call.memory(module);
    let writes_beyond_arguments =
        [MemoryLocation::Other, MemoryLocation::Inaccessible].map(|it| memory.get(it).writes());
    if writes_beyond_arguments == [false; 2] || call.has_attr(module, AttrKind::NoReturn) {
        return None;
    }
    let Some(callee) = module.base_global(call.callee) else { return Some(OutsideEffect::IndirectCall) };
    let callee = module.global(object(module, callee));
    (callee.is_declaration() && !startup::is_self_contained(&callee.name())).then_some(OutsideEffect::Call(callee.id()))
}
