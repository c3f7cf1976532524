//! The calls that may lead to a function: by its name, by an alias, or through a pointer.

use hashbrown::HashSet;

use crate::inst::CallSite;
use crate::ir::weakening::IndirectCalls;
use crate::ir::{
    BodyMark, Constant, FunctionId, GlobalKind, GlobalOperand, GlobalRef, GlobalUse, InstId, Module, TypeId, Value,
};
use crate::spec::intrinsics::is_reserved;

pub(super) struct Callers {
    /// The calls of the function, of its aliases, and of the ifuncs whose resolvers name it.
    pub calls: Vec<(FunctionId, InstId)>,
    /// Whether the module has its address, so that a call through a pointer may reach it.
    pub is_address_taken: bool,
}

impl Callers {
    pub fn of(module: &Module, callee: FunctionId) -> Self {
        let mut callers = Self { calls: Vec::new(), is_address_taken: false };
        let mut seen = HashSet::new();
        let mut names = vec![Value::from(callee)];
        while let Some(name) = names.pop() {
            for found in module.global_uses(name) {
                match found {
                    GlobalUse::Call { function, inst } => callers.calls.push((function, inst)),
                    GlobalUse::Global { user, .. } if module.aliasee(user).is_some_and(|to| name == to.id()) => {
                        names.push(user.into());
                    }
                    GlobalUse::Global { operand: GlobalOperand::Personality, .. } => {}
                    // Only the linker and the loader read `llvm.used`, `llvm.global_ctors` and the like.
                    GlobalUse::Global { user, .. } if is_reserved(&module.global(user).name()) => {}
                    _ if found.is_metadata() => {}
                    GlobalUse::Operand { function, .. } => {
                        callers.is_address_taken = true;
                        if module.function(function).signature().ret == module.type_of(name) && seen.insert(function) {
                            names.extend(ifuncs_resolved_by(module, function));
                        }
                    }
                    _ => callers.is_address_taken = true,
                }
            }
        }
        callers
    }
}

fn ifuncs_resolved_by(module: &Module, resolver: FunctionId) -> impl Iterator<Item = Value> {
    module.global_uses(resolver).into_iter().filter_map(|found| match found {
        GlobalUse::Global { user, .. } if module.global(user).kind() == GlobalKind::IFunc => Some(user.into()),
        _ => None,
    })
}

/// Whether an ifunc's resolver picks among functions that it names, as opposed to getting one from elsewhere.
fn names_its_targets(module: &Module, ifunc: GlobalRef<'_>) -> bool {
    let Some(resolver) = ifunc.operand(GlobalOperand::Target).and_then(|target| module.as_function(target)) else {
        return false;
    };
    let body = module.function(resolver);
    let is_found = |inst| body.result_type(inst) == body.signature().ret && !body.inst(inst).passes_pointer_on();
    !body.insts().any(is_found)
}

impl IndirectCalls {
    pub fn new(module: &Module) -> Self {
        Self { edited: module.definitions(), ..Self::default() }
    }

    pub fn of_type(&mut self, module: &Module, ty: TypeId) -> Vec<(FunctionId, InstId)> {
        for id in self.edited.drain(..).filter(|&id| module.has_global(id)) {
            let body = module.function(id).body();
            let scanned = self.scanned.insert(id, body.mark()).unwrap_or(BodyMark::START);
            for inst in body.insts_since(scanned) {
                if let Some(call) = body.inst(inst).call_site().filter(|call| is_indirect(module, call)) {
                    self.by_type.entry(call.function_type).or_default().insert((id, inst));
                }
            }
        }
        let is_current = |&(id, inst): &(FunctionId, InstId)| {
            if !module.has_global(id) || !module.function(id).has_inst(inst) {
                return false;
            }
            let call = module.function(id).body().inst(inst).call_site();
            call.is_some_and(|call| call.function_type == ty && is_indirect(module, &call))
        };
        self.by_type.get(&ty).into_iter().flatten().copied().filter(is_current).collect()
    }
}

fn is_indirect(module: &Module, call: &CallSite<'_>) -> bool {
    match call.callee.as_global() {
        Some(global) => module
            .aliasee_object(global)
            .is_some_and(|object| object.kind() == GlobalKind::IFunc && !names_its_targets(module, object)),
        None if call.callee.is_constant() => !matches!(module.constant(call.callee), Some(Constant::InlineAsm(_))),
        None => true,
    }
}
