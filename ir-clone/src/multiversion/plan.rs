//! Which functions get versions, which are copied along with them, and which dispatchers can be ifuncs.

use hashbrown::{HashMap, HashSet};
use ir_core::__private::spec::attachments::{About, AttachmentInfo};
use ir_core::__private::spec::attributes::{Abi, KeywordInfo};
use ir_core::__private::spec::targets::Family;
use ir_core::inst::CallSite;
use ir_core::{
    AttrKind, AttrSlot, Constant, FunctionId, FunctionRef, GlobalOperand, GlobalUse, Intrinsic, Linkage, Module, TypeId,
};

use super::{MultiversionError, Obstacle, Refusal, cpuid};
use crate::signature::external_uses::ExternalUses;
use crate::signature::vectors::Widths;
use crate::target::{Subtarget, triple};
use crate::{check, entry_point, params};

pub(super) struct Root {
    pub function: FunctionId,
    pub is_ifunc: bool,
}

pub(super) struct Plan {
    pub roots: Vec<Root>,
    pub helpers: Vec<FunctionId>,
    pub refusals: Vec<Refusal>,
}

impl Plan {
    pub fn new(
        module: &Module,
        chosen: &[FunctionId],
        sets: &[Vec<String>],
        has_own_test: bool,
    ) -> Result<Self, MultiversionError> {
        let has_test = has_own_test || triple(module).is_x86_64();
        if has_test && !has_own_test {
            cpuid::check(sets)?;
        }
        // A resolver runs while the program is loaded, when a user's test may not work yet.
        let (has_ifuncs, outside) = (!has_own_test && triple(module).has_ifuncs(), ExternalUses::of(module));
        let mut registers = Registers { sets, widths: Widths::default(), moved: HashMap::new() };
        let (mut plan, mut seen) =
            (Self { roots: Vec::new(), helpers: Vec::new(), refusals: Vec::new() }, HashSet::new());
        for function in chosen.iter().filter(|&&id| seen.insert(id)).map(|&id| module.function(id)) {
            let is_ifunc = has_ifuncs && !outside.is_entry_point(function) && can_be_ifunc(function);
            match check_root(function) {
                _ if !has_test => plan.refuse(function, Obstacle::NoTest),
                Err(obstacle) => plan.refuse(function, obstacle),
                Ok(()) if function.signature().variadic && !is_ifunc => plan.refuse(function, Obstacle::Variadic),
                Ok(()) if registers.move_for(function, function.global().value_type()) => {
                    plan.refuse(function, Obstacle::Registers)
                }
                Ok(()) => plan.roots.push(Root { function: function.id(), is_ifunc }),
            }
        }

        let stuck = registers.stuck(module, &plan.copies(module, &HashSet::new()));
        for Root { function, .. } in
            plan.roots.extract_if(.., |root| stuck.contains(&root.function)).collect::<Vec<_>>()
        {
            plan.refuse(module.function(function), Obstacle::Registers);
        }
        plan.helpers = plan.copies(module, &stuck).split_off(plan.roots.len());
        Ok(plan)
    }

    fn refuse(&mut self, function: FunctionRef<'_>, obstacle: Obstacle) {
        self.refusals.push(Refusal { function: function.id(), name: function.name().to_string(), obstacle });
    }

    /// The roots, and then the local functions that they lead to by direct calls and that can be copied.
    fn copies(&self, module: &Module, stuck: &HashSet<FunctionId>) -> Vec<FunctionId> {
        let mut copies: Vec<_> = self.roots.iter().map(|root| root.function).collect();
        let (mut seen, mut next): (HashSet<_>, _) = (copies.iter().chain(stuck).copied().collect(), 0);
        while let Some(caller) = copies.get(next).map(|&id| module.function(id)) {
            next += 1;
            let callees = caller.calls().filter_map(|(call, _)| caller.callee(call)).filter(|&id| seen.insert(id));
            let is_helper = |callee: FunctionRef<'_>| {
                callee.global().linkage.is_local()
                    && !entry_point::is_kernel(callee)
                    && check::can_duplicate(callee).is_ok()
            };
            copies.extend(callees.filter(|&callee| is_helper(module.function(callee))));
        }
        copies
    }
}

fn check_root(function: FunctionRef<'_>) -> Result<(), Obstacle> {
    check::can_duplicate(function)?;
    let attrs = function.attrs(AttrSlot::Function);
    if function.global().linkage == Linkage::AvailableExternally {
        Err(Obstacle::DefinedElsewhere)
    } else if attrs.has(AttrKind::Naked)
        || attrs.has(AttrKind::ReturnsTwice)
        || function.is_presplit_coroutine()
        || function.uses_intrinsic(Intrinsic::ExperimentalConvergenceEntry)
        || entry_point::is_kernel(function)
        || params::has_fixed_signature(function)
        || (0..function.params().len()).any(|position| params::is_in_argument_area(function, position))
    {
        Err(Obstacle::SpecialEntry)
    } else {
        Ok(())
    }
}

/// An ifunc has no attributes, comdat, section or metadata, and linkers do not agree on what its address is.
fn can_be_ifunc(function: FunctionRef<'_>) -> bool {
    let (module, global) = (function.module(), function.global());
    let states_abi = |call: CallSite<'_>| {
        module.attr_slots(global.attrs).filter(|&(slot, _)| slot != AttrSlot::Function).all(|(slot, set)| {
            let is_abi = |kind| KeywordInfo::of(kind).abi != Abi::No;
            let mut abi = module.attr_set(set).as_slice().iter().filter(|it| it.kind().is_some_and(is_abi));
            abi.all(|attribute| module.attrs(call.attrs, slot).as_slice().contains(attribute))
        })
    };
    let is_plain_call = |found: GlobalUse| match found {
        GlobalUse::Call { function, inst } => {
            module.function(function).body().inst(inst).call_site().is_some_and(states_abi)
        }
        _ => false,
    };
    let attachments = module.attachments(global.attachments());
    matches!(global.linkage, Linkage::External | Linkage::Internal)
        && !global.name().is_empty()
        && global.addr_space() == Default::default()
        && (global.comdat, global.section, global.partition) == (None, None, None)
        && global.operands().all(|(which, _)| which == GlobalOperand::Personality)
        && !attachments.iter().any(|it| AttachmentInfo::of(module.symbol(it.kind)).about == About::Address)
        && !function.attrs(AttrSlot::Function).has(AttrKind::Convergent)
        && module.global_uses(function.id()).into_iter().all(is_plain_call)
}

/// What the new features do to the way that values are passed.
struct Registers<'s> {
    sets: &'s [Vec<String>],
    widths: Widths,
    /// For a function, whether any set moves its scalar floats, and whether any moves its vectors.
    moved: HashMap<FunctionId, [bool; 2]>,
}

impl Registers<'_> {
    /// Whether a copy of the function would pass something of this type otherwise than the original.
    fn move_for(&mut self, function: FunctionRef<'_>, ty: TypeId) -> bool {
        let (module, held) = (function.module(), self.widths.of(function.module(), ty));
        if held.vector_bits == 0 && !held.has_floats {
            return false;
        }
        let Some(back_end) = triple(module).back_end() else { return held.vector_bits > 0 };
        let [floats, vectors] = *self.moved.entry(function.id()).or_insert_with(|| {
            let subtarget = Subtarget::of(module, function.attrs(AttrSlot::Function));
            let kept: Vec<_> = self.sets.iter().map(|set| subtarget.keeps_registers_with(set, back_end)).collect();
            [0, 1].map(|kind| kept.iter().any(|kept| !kept[kind]))
        });
        // On x86 a vector of up to 128 bits goes where a float does.
        let narrow = if back_end.family() == Family::X86 { 128 } else { 0 };
        floats || vectors && held.vector_bits > narrow
    }

    /// Those of `copies` that must keep their features, since they pass such a value to a function that does.
    fn stuck(&mut self, module: &Module, copies: &[FunctionId]) -> HashSet<FunctionId> {
        let mut callers: HashMap<_, Vec<_>> = copies.iter().map(|&id| (id, Vec::new())).collect();
        let mut pending = Vec::new();
        for caller in copies.iter().map(|&id| module.function(id)) {
            for (inst, call) in caller.body().calls() {
                let is_inline = caller.inst(inst).is_intrinsic_call(module)
                    || matches!(module.constant(call.callee), Some(Constant::InlineAsm(_)));
                let mut types = call.args.iter().map(|&arg| caller.type_of(arg)).chain([caller.result_type(inst)]);
                if !is_inline && types.any(|ty| self.move_for(caller, ty)) {
                    caller
                        .callee(inst)
                        .and_then(|callee| callers.get_mut(&callee))
                        .unwrap_or(&mut pending)
                        .push(caller.id());
                }
            }
        }
        let mut stuck = HashSet::new();
        while let Some(function) = pending.pop() {
            stuck.insert(function);
            pending.extend(callers.remove(&function).unwrap_or_default());
        }
        stuck
    }
}
