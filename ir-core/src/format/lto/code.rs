//! The references and call edges of one function or initialiser. The lists are in the order that LLVM gives them.
//!
//! One pass over the instructions follows each operand back to globals, and visits each value once. For ThinLTO, the
//! addresses of loads and stores are followed last: a global that is first found then is read-only or write-only.

use hashbrown::{HashMap, HashSet};

use super::Refusal;
use super::profile::{Hotness, Profile, ValueProfile};
use super::summary::Target;
use super::type_tests::{TypeUses, without_casts};
use crate::analysis::DataLayout;
use crate::inst::{Inst, TailKind};
use crate::ir::{
    Access, AttrKind, AttrSlot, Constant, FunctionRef, GlobalKind, GlobalOperand, GlobalRef, GlobalUse, InstId, Module,
    Value,
};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::Intrinsic;
use crate::storage::intern::Interner;
use crate::traits::Operands;

#[derive(Default)]
pub(super) struct References {
    pub targets: Vec<Target>,
    /// Whether the definition uses something that only its own module can name, so that it cannot be imported.
    pub binds_to_module: bool,
}

#[derive(Default)]
pub struct FunctionFacts {
    pub inst_count: u64,
    /// Each with its name in text. The first is the lowest bit in bitcode.
    pub flags: [(&'static str, bool); 10],
    /// The references end with `read_only` globals that are only loaded from, and then `write_only` that are only
    /// stored to.
    pub read_only: usize,
    pub write_only: usize,
    pub calls: Vec<CallEdge>,
    pub type_uses: TypeUses,
}

pub struct CallEdge {
    pub callee: Target,
    pub hotness: Hotness,
    pub has_tail_call: bool,
}

impl FunctionFacts {
    /// The facts of a declaration that module assembly defines.
    pub(super) fn of_label(function: FunctionRef<'_>) -> Self {
        Self { flags: flags(function, true, true), ..Self::default() }
    }
}

/// `may_throw` is whether an instruction that is no call unwinds to the caller.
fn flags(function: FunctionRef<'_>, may_throw: bool, has_unknown_call: bool) -> [(&'static str, bool); 10] {
    let attrs = function.attrs(AttrSlot::Function);
    let is_defined = !function.is_declaration();
    let first_exit = function.blocks().next().and_then(|entry| function.terminator(entry));
    [
        ("readNone", is_defined && attrs.memory().overall() == Access::None),
        ("readOnly", is_defined && attrs.memory().overall() == Access::Read),
        ("noRecurse", attrs.has(AttrKind::NoRecurse)),
        ("returnDoesNotAlias", function.attrs(AttrSlot::Return).has(AttrKind::NoAlias)),
        ("noInline", is_defined && attrs.has(AttrKind::NoInline)),
        ("alwaysInline", attrs.has(AttrKind::AlwaysInline)),
        ("noUnwind", attrs.has(AttrKind::NoUnwind)),
        ("mayThrow", may_throw),
        ("hasUnknownCall", has_unknown_call),
        ("mustBeUnreachable", first_exit.is_some_and(|last| matches!(function.inst(last), Inst::Unreachable(_)))),
    ]
}

/// The module-wide context for scanning definitions.
pub(super) struct Scanner<'m> {
    pub module: &'m Module,
    pub profile: &'m Profile<'m>,
    pub layout: Option<DataLayout>,
    pub is_thin: bool,
    pub asm_may_name_local: bool,
}

impl<'m> Scanner<'m> {
    pub fn variable(&self, variable: GlobalRef<'_>) -> References {
        let mut walk = OperandWalk::new(self, None);
        variable.operands().for_each(|(_, initializer)| walk.follow(initializer));
        References { targets: walk.take_found(), binds_to_module: walk.has_block_address || walk.has_local_ifunc }
    }

    pub fn function(&self, function: FunctionRef<'m>) -> Result<(References, FunctionFacts), Refusal> {
        let module = self.module;
        let mut walk = OperandWalk::new(self, Some(function));
        let mut calls = CallEdges::default();
        let call_counts = self.profile.call_counts(function);
        let (mut inst_count, mut may_throw) = (0, false);
        let (mut loads, mut stores) = (Vec::new(), Vec::new());

        for which in [GlobalOperand::Personality, GlobalOperand::Prefix, GlobalOperand::Prologue] {
            function.global().operand(which).into_iter().for_each(|value| walk.follow(value));
        }
        let attachments = module.attachments(function.global().attachments()).iter();
        for implicit in attachments.filter(|it| module.symbol(it.kind) == AttachmentKind::ImplicitRef.keyword()) {
            let held = module.node(implicit.node).fields().filter_map(|field| field.value.as_constant());
            held.for_each(|value| walk.follow(value));
        }
        for id in function.insts() {
            let inst = function.body().inst(id);
            if inst.intrinsic(module).is_some_and(|it| it.is_debug_info() || it == Intrinsic::Pseudoprobe) {
                continue;
            }
            inst_count += 1;
            match inst {
                Inst::Load(load) if self.is_thin && !load.volatile => {
                    walk.seen.insert(id.into());
                    loads.push(id);
                }
                Inst::Store(store) if self.is_thin && !store.volatile => {
                    walk.follow(store.value);
                    stores.push(id);
                }
                _ => walk.follow_inst(id),
            }
            if inst.call_site().is_some() {
                self.refuse_memory_profile(function, id)?;
                calls.add(self.profile, function, id, call_counts.hotness(id));
            }
            may_throw |= matches!(inst, Inst::Resume(_) | Inst::CleanupRet(_) | Inst::CatchSwitch(_))
                && inst.unwind_successor().is_none();
        }
        for callee in self.profile.inlined_when_profiled(function) {
            calls.edge(callee).hotness = Hotness::Critical;
        }

        let mut references = std::mem::take(&mut walk.found);
        let loaded = walk.follow_deferred(loads);
        // A constant that was seen as the address of a load may be the address of a store too.
        walk.seen.clear();
        let stored = walk.follow_deferred(stores);
        let is_loaded: HashSet<Target> = loaded.iter().copied().collect();
        let mut append = |targets: &mut dyn Iterator<Item = &Target>| {
            let before = references.items().len();
            targets.for_each(|&target| _ = references.intern(target));
            references.items().len() - before
        };
        append(&mut stored.iter().filter(|&target| is_loaded.contains(target)));
        let facts = FunctionFacts {
            inst_count,
            flags: flags(function, may_throw, calls.has_unknown),
            read_only: append(&mut loaded.iter()),
            write_only: append(&mut stored.iter()),
            calls: calls.edges,
            type_uses: TypeUses::of(function, self.layout.as_ref())?,
        };
        let binds_to_module = walk.has_local_ifunc
            || calls.has_local_ifunc
            || calls.has_assembly && self.asm_may_name_local
            || has_block_address(function);
        Ok((References { targets: references.items().to_vec(), binds_to_module }, facts))
    }

    /// ThinLTO's back end expects a summary record for each call that has a memory profile, and none is written.
    fn refuse_memory_profile(&self, function: FunctionRef<'_>, call: InstId) -> Result<(), Refusal> {
        let kinds = [AttachmentKind::Memprof, AttachmentKind::Callsite];
        if self.is_thin && kinds.iter().any(|kind| function.attachment(call, kind.keyword()).is_some()) {
            return Err(Refusal("the module has a memory profile"));
        }
        Ok(())
    }
}

/// Follows operands to the globals that they derive from, through constants and through defining instructions.
struct OperandWalk<'m> {
    module: &'m Module,
    profile: &'m Profile<'m>,
    function: Option<FunctionRef<'m>>,
    seen: HashSet<Value>,
    pending: Vec<Value>,
    found: Interner<Target>,
    has_block_address: bool,
    has_local_ifunc: bool,
}

impl<'m> OperandWalk<'m> {
    fn new(scanner: &Scanner<'m>, function: Option<FunctionRef<'m>>) -> Self {
        Self {
            module: scanner.module,
            profile: scanner.profile,
            function,
            seen: HashSet::new(),
            pending: Vec::new(),
            found: Interner::default(),
            has_block_address: false,
            has_local_ifunc: false,
        }
    }

    fn follow(&mut self, root: Value) {
        self.discover(root);
        while let Some(value) = self.pending.pop() {
            if let Some((function, inst)) = self.function.zip(value.as_inst()) {
                let inst = function.body().inst(inst);
                let callee = inst.call_site().map(|call| call.callee);
                inst.operands().skip(callee.is_some().into()).for_each(|operand| self.discover(operand));
                if let Some(callee) = callee.filter(|callee| callee.as_global().is_none()) {
                    self.discover(callee);
                }
            } else if let Some(constant) = self.module.constant(value) {
                self.has_block_address |= matches!(constant, Constant::BlockAddress { .. });
                constant.for_each_operand(|part| self.discover(part));
            }
        }
    }

    fn discover(&mut self, value: Value) {
        match value.as_global() {
            Some(global) if is_local_ifunc(self.module.global(global)) => self.has_local_ifunc = true,
            Some(global) => _ = self.found.intern(Target::Global(global)),
            None if value.as_inst().is_none() && !value.names_global() => {}
            None => self.pending.extend(self.seen.insert(value).then_some(value)),
        }
    }

    /// Follows an instruction, and adds the vtables that a value profile saw it load.
    fn follow_inst(&mut self, inst: InstId) {
        self.follow(inst.into());
        let function = self.function.expect("only a function has instructions");
        for (vtable, _) in self.profile.values(function, inst, ValueProfile::Vtables) {
            self.found.intern(vtable);
        }
    }

    /// Follows the loads or the stores that were deferred, and returns the globals that they reach.
    fn follow_deferred(&mut self, insts: Vec<InstId>) -> Vec<Target> {
        for inst in insts {
            self.seen.remove(&Value::from(inst));
            self.follow_inst(inst);
        }
        self.take_found()
    }

    fn take_found(&mut self) -> Vec<Target> {
        std::mem::take(&mut self.found).items().to_vec()
    }
}

/// A local ifunc has no summary entry, so the linker cannot promote it to a name that other modules see.
fn is_local_ifunc(global: GlobalRef<'_>) -> bool {
    global.kind() == GlobalKind::IFunc && global.linkage.is_local()
}

/// Whether the address of one of the function's blocks is used other than as a label of a `callbr`.
fn has_block_address(function: FunctionRef<'_>) -> bool {
    let module = function.module();
    let is_label = |found: &GlobalUse| match *found {
        GlobalUse::Operand { function, site, .. } => {
            site.user.as_inst().is_some_and(|user| matches!(module.function(function).inst(user), Inst::CallBr(_)))
        }
        _ => false,
    };
    let mut uses = module.block_addresses(function.id()).flat_map(|(address, _)| module.global_uses(address));
    uses.any(|found| !found.is_metadata() && !is_label(&found))
}

#[derive(Default)]
struct CallEdges {
    edges: Vec<CallEdge>,
    positions: HashMap<Target, usize>,
    has_unknown: bool,
    has_assembly: bool,
    has_local_ifunc: bool,
}

impl CallEdges {
    fn add(&mut self, profile: &Profile<'_>, function: FunctionRef<'_>, id: InstId, hotness: Hotness) {
        let module = function.module();
        let inst = function.body().inst(id);
        let called = inst.call_site().expect("it is a call").callee;
        let tail = if let Inst::Call(call) = inst { Some(call.tail) } else { None };
        let callee = without_casts(function, called).as_global();
        match callee.zip(callee.and_then(|callee| module.aliasee_object(callee)?.as_function())) {
            Some((_, target)) if tail.is_some() && module.function(target).is_intrinsic() => {}
            Some((callee, _)) => {
                let edge = self.edge(Target::Global(callee));
                edge.hotness = edge.hotness.max(hotness);
                edge.has_tail_call |= matches!(tail, Some(Some(TailKind::Tail | TailKind::MustTail)));
            }
            None => {
                self.has_unknown = true;
                self.has_assembly |= matches!(module.constant(called), Some(Constant::InlineAsm(_)));
                self.has_local_ifunc |= callee.is_some_and(|callee| is_local_ifunc(module.global(callee)));
                if !called.is_constant() {
                    self.add_likely_callees(profile, function, id);
                }
            }
        }
    }

    /// Adds the callees of an indirect call that `!callees` lists or a value profile saw. The linker may import them.
    fn add_likely_callees(&mut self, profile: &Profile<'_>, function: FunctionRef<'_>, call: InstId) {
        let module = function.module();
        let listed = function.attachment(call, AttachmentKind::Callees);
        for field in listed.into_iter().flat_map(|list| module.node(list).fields()) {
            if let Some(callee) = field.value.as_constant().and_then(|callee| module.as_function(callee)) {
                self.edge(Target::Global(callee.global()));
            }
        }
        for (callee, count) in profile.values(function, call, ValueProfile::Callees) {
            let edge = self.edge(callee);
            edge.hotness = edge.hotness.max(profile.hotness(count));
        }
    }

    fn edge(&mut self, callee: Target) -> &mut CallEdge {
        let position = *self.positions.entry(callee).or_insert(self.edges.len());
        if position == self.edges.len() {
            self.edges.push(CallEdge { callee, hotness: Hotness::Unknown, has_tail_call: false });
        }
        &mut self.edges[position]
    }
}
