//! What a function or an initialiser refers to, and what a function calls.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::refuse;
use crate::bitcode::error::Written;
use crate::inst::{Inst, TailKind};
use crate::ir::{Constant, FunctionRef, GlobalId, GlobalKind, GlobalRef, GlobalUse, InstId, Module, Value};
use crate::spec::attachments::AttachmentKind;
use crate::spec::intrinsics::Intrinsic;
use crate::traits::Operands;

#[derive(Default)]
pub(super) struct References {
    pub globals: Vec<GlobalId>,
    /// Whether it holds something that only its own module can name.
    pub binds_to_module: bool,
}

#[derive(Default)]
pub struct FunctionFacts {
    pub inst_count: u64,
    /// The references end with so many that are only loaded from, and then so many that are only stored to.
    pub read_only: usize,
    pub write_only: usize,
    pub calls: Vec<CallEdge>,
    /// Whether an instruction that is no call unwinds to the caller.
    pub may_throw: bool,
    pub has_unknown_call: bool,
}

pub struct CallEdge {
    pub callee: GlobalId,
    pub has_tail_call: bool,
}

/// Follows operands to the globals behind them: through constants, and through the instructions that give them.
struct Walk<'m> {
    module: &'m Module,
    function: Option<FunctionRef<'m>>,
    seen: HashSet<Value>,
    pending: Vec<Value>,
    found: BTreeSet<GlobalId>,
    has_block_address: bool,
    has_local_ifunc: bool,
}

impl<'m> Walk<'m> {
    fn new(module: &'m Module, function: Option<FunctionRef<'m>>) -> Self {
        let (seen, pending, found) = Default::default();
        Self { module, function, seen, pending, found, has_block_address: false, has_local_ifunc: false }
    }

    fn follow(&mut self, root: Value) {
        self.pending.push(root);
        while let Some(value) = self.pending.pop() {
            if let Some(global) = value.as_global() {
                if is_local_ifunc(self.module.global(global)) {
                    self.has_local_ifunc = true;
                } else {
                    self.found.insert(global);
                }
            } else if let Some((function, inst)) = self.function.zip(value.as_inst()) {
                if self.seen.insert(value) {
                    let inst = function.body().inst(inst);
                    let is_direct = inst.call_site().is_some_and(|call| call.callee.as_global().is_some());
                    self.pending.extend(inst.operands().skip(is_direct.into()));
                }
            } else if value.names_global() && self.seen.insert(value) {
                let constant = self.module.constant(value).expect("it names a global and is none");
                self.has_block_address |= matches!(constant, Constant::BlockAddress { .. });
                constant.for_each_operand(|part| self.pending.push(part));
            }
        }
    }

    /// The globals behind instructions that were put off.
    fn behind(&mut self, insts: Vec<InstId>) -> BTreeSet<GlobalId> {
        for inst in insts.into_iter().map(Value::from) {
            self.seen.remove(&inst);
            self.follow(inst);
        }
        std::mem::take(&mut self.found)
    }
}

/// It has no entry, so the linker cannot give it a name that other modules see.
fn is_local_ifunc(global: GlobalRef<'_>) -> bool {
    global.kind() == GlobalKind::IFunc && global.linkage.is_local()
}

pub(super) fn of_variable(module: &Module, variable: GlobalRef<'_>) -> References {
    let mut walk = Walk::new(module, None);
    variable.operands().for_each(|(_, initializer)| walk.follow(initializer));
    References { binds_to_module: walk.has_block_address || walk.has_local_ifunc, globals: Vec::from_iter(walk.found) }
}

pub(super) fn of_function(function: FunctionRef<'_>, asm_may_name_local: bool) -> Written<(References, FunctionFacts)> {
    let module = function.module();
    let (mut walk, mut calls) = (Walk::new(module, Some(function)), Calls::default());
    let (mut facts, mut loads, mut stores) = (FunctionFacts::default(), Vec::new(), Vec::new());
    function.global().operands().for_each(|(_, value)| walk.follow(value));
    for id in function.insts() {
        let inst = function.body().inst(id);
        if inst.intrinsic(module).is_some_and(|it| it.is_debug_info() || it == Intrinsic::Pseudoprobe) {
            continue;
        }
        facts.inst_count += 1;
        match inst {
            Inst::Load(load) if !load.volatile => {
                walk.seen.insert(id.into());
                loads.push(id);
            }
            Inst::Store(store) if !store.volatile => {
                walk.follow(store.value);
                stores.push(id);
            }
            _ => walk.follow(id.into()),
        }
        calls.add(function, id)?;
        facts.may_throw |= matches!(inst, Inst::Resume(_) | Inst::CleanupRet(_) | Inst::CatchSwitch(_))
            && inst.unwind_successor().is_none();
    }

    let mut plain = std::mem::take(&mut walk.found);
    let loaded = walk.behind(loads);
    // A constant that a load has led to may be the address of a store too.
    walk.seen.clear();
    let stored = walk.behind(stores);
    plain.extend(&loaded & &stored);
    let [read_only, write_only] = [loaded, stored].map(|globals| &globals - &plain);
    (facts.read_only, facts.write_only) = (read_only.len(), write_only.len());
    (facts.calls, facts.has_unknown_call) = (calls.edges, calls.has_unknown);
    let binds_to_module = walk.has_local_ifunc
        || calls.has_local_ifunc
        || calls.has_assembly && asm_may_name_local
        || has_block_address(function);
    Ok((References { globals: plain.into_iter().chain(read_only).chain(write_only).collect(), binds_to_module }, facts))
}

/// Whether the address of a block is more than the label of a `callbr`.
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
struct Calls {
    edges: Vec<CallEdge>,
    places: HashMap<GlobalId, usize>,
    has_unknown: bool,
    has_assembly: bool,
    has_local_ifunc: bool,
}

impl Calls {
    fn add(&mut self, function: FunctionRef<'_>, id: InstId) -> Written {
        let (module, inst) = (function.module(), function.body().inst(id));
        let Some(call) = inst.call_site() else { return Ok(()) };
        let attached = |kind: AttachmentKind| function.attachment(id, kind.keyword());
        if attached(AttachmentKind::Memprof).or(attached(AttachmentKind::Callsite)).is_some() {
            return refuse("the module has a memory profile");
        }
        let tail = if let Inst::Call(call) = inst { Some(call.tail) } else { None };
        let callee = without_casts(function, call.callee).as_global();
        match callee.zip(callee.and_then(|callee| module.aliasee_object(callee)?.as_function())) {
            Some((_, target)) if tail.is_some() && module.function(target).is_intrinsic() => {}
            Some((callee, _)) => {
                self.edge(callee).has_tail_call |= matches!(tail, Some(Some(TailKind::Tail | TailKind::MustTail)));
            }
            None => {
                self.has_unknown = true;
                self.has_assembly |= matches!(module.constant(call.callee), Some(Constant::InlineAsm(_)));
                self.has_local_ifunc |= callee.is_some_and(|callee| is_local_ifunc(module.global(callee)));
                let listed = attached(AttachmentKind::Callees).filter(|_| !call.callee.is_constant());
                for field in listed.into_iter().flat_map(|list| module.node(list).fields()) {
                    if let Some(callee) = field.value.as_constant().and_then(|callee| module.as_function(callee)) {
                        self.edge(callee.global());
                    }
                }
            }
        }
        Ok(())
    }

    fn edge(&mut self, callee: GlobalId) -> &mut CallEdge {
        let place = *self.places.entry(callee).or_insert(self.edges.len());
        if place == self.edges.len() {
            self.edges.push(CallEdge { callee, has_tail_call: false });
        }
        &mut self.edges[place]
    }
}

fn without_casts(function: FunctionRef<'_>, pointer: Value) -> Value {
    // Unreachable code may cast its own result.
    const MAX_STEPS: usize = 256;
    let operand = |&value: &Value| {
        let inst = match function.module().constant(value) {
            Some(Constant::Expr(expr)) => &expr.inst,
            _ => function.body().inst(value.as_inst()?),
        };
        matches!(inst, Inst::BitCast(_) | Inst::AddrSpaceCast(_)).then(|| inst.operand(0))?
    };
    std::iter::successors(Some(pointer), operand).take(MAX_STEPS).last().unwrap_or(pointer)
}
