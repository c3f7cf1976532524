//! The new function's type, name, convention and attributes.

use ir_core::inst::Effects;
use ir_core::spec::attributes::{Outline, StringAttr};
use ir_core::spec::calling_conv::{Callers, Convention};
use ir_core::spec::libcalls::is_libcall;
use ir_core::spec::targets::{Family, SectionRole};
use ir_core::{
    AddrSpace, AttrKind, AttrSlot, Attribute, CallingConv, FunctionId, FunctionRef, GlobalKind, GlobalOperand, Module,
    StructBody, Symbol, TypeId,
};

use super::plan::Plan;
use super::survey::Survey;
use super::{OutlineError, OutlineOptions};
use crate::abi::target::triple;
use crate::abi::{counters, entry_point};

/// What every function that is outlined from one takes from it.
pub(super) struct Inherited {
    pub family: Family,
    /// Whether a fault in any instruction may unwind, as under MSVC's `/EHa`.
    pub has_asynchronous_exceptions: bool,
    attributes: Vec<Attribute>,
    is_libcall: bool,
    calling_conv: CallingConv,
    section: Option<Symbol>,
    comdat: Option<Symbol>,
    /// Whether its profile counters must be in a comdat.
    needs_comdat: bool,
}

impl Inherited {
    pub fn of(function: FunctionRef<'_>) -> Result<Self, OutlineError> {
        let (module, global) = (function.module(), function.global());
        // The family takes a search of a table, which the commonest target can do without.
        let family = if triple(module).is_x86_64() { Family::X86 } else { triple(module).family() };
        // A GPU's functions can only call those of their own kind. Elsewhere, any function can call one of C's.
        let calling_conv = if family.is_gpu() { entry_point::callable(global.calling_conv) } else { CallingConv(0) };
        if Convention::of(calling_conv.0).callers != Callers::Code || triple(module).arch() == "r600" {
            return Err(OutlineError::NoCalls);
        }
        let is_inherited = |attribute: &&Attribute| module.attr_rules(attribute).outline == Outline::Both;
        let is_plain = |&section: &Symbol| triple(module).section_role(&module.symbol(section)) == SectionRole::Plain;
        let has_personality = global.operand(GlobalOperand::Personality).is_some();
        Ok(Self {
            family,
            has_asynchronous_exceptions: has_personality && module.module_flag("eh-asynch").is_some(),
            attributes: function.attrs(AttrSlot::Function).as_slice().iter().filter(is_inherited).cloned().collect(),
            is_libcall: is_libcall(&global.name()),
            calling_conv,
            section: global.section.filter(is_plain),
            // LLVM may inline the caller into code outside its comdat, which must not name a local member of that.
            // A block's address is local too.
            comdat: global
                .comdat
                .filter(|_| function.uses_comdat_local() || !function.address_taken_blocks().is_empty()),
            needs_comdat: counters::needs_comdat(function),
        })
    }
}

/// A function that has no body yet, and the types that it shares with its caller.
pub(super) struct Declared {
    pub function: FunctionId,
    pub result_type: TypeId,
    /// `void` if there is no struct.
    pub struct_type: TypeId,
    pub stack_space: AddrSpace,
}

pub(super) fn declare(module: &mut Module, plan: &Plan<'_>, survey: &Survey<'_>, options: &OutlineOptions) -> Declared {
    let (interface, inherited) = (&plan.interface, &survey.inherited);
    let stack_space = survey.layout.as_ref().map_or(AddrSpace::DEFAULT, |layout| layout.alloca_addr_space());
    let name = options.name.clone().unwrap_or_else(|| module.global(survey.function).name().with_suffix(".outlined"));
    let name = module.unused_name(name);
    let mut params = interface.params.clone();
    let mut struct_type = TypeId::VOID;
    if interface.has_struct {
        // A literal struct would be spelt out in the text at each use of a field.
        struct_type = module.declare_struct([&name[..], b".fields"].concat());
        module.define_struct(struct_type, StructBody { fields: interface.fields[..].into(), packed: false });
        params.push(module.ptr_type(stack_space));
    }
    let result_type = match interface.results[..] {
        [] => TypeId::VOID,
        [only] => only,
        _ => module.struct_type(&interface.results),
    };
    let ty = module.function_type(result_type, &params);

    let caller = module.global(survey.function);
    let (space, partition) = (caller.addr_space(), caller.partition);
    let has_pads = !plan.landing_pads.is_empty() || plan.exits.iter().any(|exit| exit.landing.is_some());
    let personality = caller.operand(GlobalOperand::Personality).filter(|_| has_pads);
    let global = module.add_global(name, GlobalKind::Function, ty, space).expect("the name is unused");
    let function = module.as_function(global).expect("it was added as a function");
    module.set_global_operand(global, GlobalOperand::Personality, personality);

    let attributes = attributes(module, plan, inherited);
    let mut attrs = module.intern_attr_list([(AttrSlot::Function, attributes)]);
    if interface.has_struct {
        attrs = module.with_attr(attrs, AttrSlot::Param(params.len() - 1), AttrKind::NoAlias);
    }
    let props = module.global_mut(global);
    props.make_internal();
    props.attrs = attrs;
    props.calling_conv = inherited.calling_conv;
    props.section = inherited.section;
    props.comdat = inherited.comdat;
    props.partition = partition;
    if inherited.needs_comdat {
        counters::give_comdat(module, function);
    }
    Declared { function, result_type, struct_type, stack_space }
}

fn attributes(module: &mut Module, plan: &Plan<'_>, inherited: &Inherited) -> ir_core::AttrSetId {
    let mut attributes = inherited.attributes.clone();
    if plan.is_invoked() {
        attributes.retain(|attribute| attribute.kind() != Some(AttrKind::NoUnwind));
    }
    let mut add_if = |holds: bool, kind| attributes.extend(holds.then_some(Attribute::Flag(kind)));
    add_if(plan.effects.contains(Effects::CONVERGENT), AttrKind::Convergent);
    add_if(plan.effects.contains(Effects::NO_DUPLICATE), AttrKind::NoDuplicate);
    add_if(plan.exits.is_empty(), AttrKind::NoReturn);
    // LLVM does not turn the loop in `memcpy` into a call of `memcpy`, but only because of the function's name.
    if inherited.is_libcall {
        attributes.push(module.string_attr(StringAttr::NoBuiltins, ""));
    }
    module.intern_attr_set(&attributes)
}
