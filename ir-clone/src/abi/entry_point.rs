//! What makes a function an entry point, and which of that a copy, a forwarder and the body behind it have.

use ir_core::analysis::DataLayout;
use ir_core::spec::attachments::About;
use ir_core::spec::attributes::{Owner, StringAttr};
use ir_core::spec::calling_conv::{Callers, Convention};
use ir_core::spec::targets::{NVVM_ANNOTATIONS, SectionRole};
use ir_core::{
    AttrSlot, CallingConv, Constant, FunctionId, FunctionRef, GlobalId, GlobalOperand, GlobalUse, MdField, MdId,
    MdKind, MdValue, Module, TypeId,
};

use crate::abi::params::{ParamMap, attributes, metadata};
use crate::abi::target::triple;

/// How a function was derived from its original.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Derivation {
    LocalCopy,
    ExternalCopy,
    Forwarder,
    Body,
}

impl Derivation {
    pub fn of_copy(copy: FunctionRef<'_>) -> Self {
        if copy.global().linkage.is_local() { Self::LocalCopy } else { Self::ExternalCopy }
    }

    fn has(self, owner: Owner) -> bool {
        match owner {
            Owner::All => true,
            Owner::Code => self != Self::Forwarder,
            Owner::Symbol => self != Self::Body,
            Owner::Kernel | Owner::Launch => matches!(self, Self::Forwarder | Self::ExternalCopy),
            Owner::Export => self == Self::Forwarder,
        }
    }
}

fn section_owner(function: FunctionRef<'_>) -> Owner {
    let module = function.module();
    match function.global().section.map(|section| triple(module).section_role(&module.symbol(section))) {
        None | Some(SectionRole::Plain) => Owner::All,
        Some(SectionRole::Program) => Owner::Kernel,
        Some(SectionRole::Export) => Owner::Export,
    }
}

/// The convention under which code can call the body of a function that has this one.
pub(crate) fn callable(conv: CallingConv) -> CallingConv {
    if let Callers::Host(callable) = Convention::of(conv.0).callers { CallingConv(callable) } else { conv }
}

/// Whether a host launches it with the arguments that its signature asks for.
pub(crate) fn is_kernel(function: FunctionRef<'_>) -> bool {
    let (module, conv) = (function.module(), function.global().calling_conv);
    let marks_kernel = |&entry: &MdId| {
        let entry = module.node(entry);
        (1..entry.fields().len()).step_by(2).any(|key| entry.operand_string(key).is_some_and(|key| key == "kernel"))
    };
    callable(conv) != conv || annotations(module, function.id().into()).iter().any(marks_kernel)
}

/// Whether an attribute or its section hands it to a loader or a runtime, which passes what it was compiled to take.
pub(crate) fn is_marked(function: FunctionRef<'_>) -> bool {
    let attributes = attributes::function_rules(function.module(), function.global().attrs).map(|rules| rules.owner);
    attributes.chain([section_owner(function)]).any(|owner| matches!(owner, Owner::Kernel | Owner::Export))
}

/// Whether it has prologue data that does more than x86's short jump over the rest of it, as a sanitizer's does.
#[inline]
pub(crate) fn has_prologue_code(function: FunctionRef<'_>) -> bool {
    let Some(prologue) = function.global().operand(GlobalOperand::Prologue) else { return false };
    let module = function.module();
    let size = DataLayout::of(module).ok().and_then(|layout| layout.type_layout(module, module.type_of(prologue)).ok());
    let bytes_of = |value| match module.constant(value) {
        Some(Constant::Bytes(bytes)) => Some(bytes.to_vec()),
        Some(Constant::Int(number)) => {
            Some(number.to_u64()?.to_le_bytes()[..(number.bits() as usize / 8).min(8)].to_vec())
        }
        _ => None,
    };
    let members =
        if let Some(Constant::Aggregate(members)) = module.constant(prologue) { &members[..] } else { &[prologue] };
    let start: Vec<u8> = members.iter().map_while(|&member| bytes_of(member)).flatten().take(2).collect();
    !matches!((&start[..], size), (&[0xeb, distance], Some(size)) if u64::from(distance) + 2 == size.alloc_size())
}

/// Removes from a derived function the entry-point marks that it inherited and must not have.
#[inline]
pub(crate) fn restrict(module: &mut Module, id: FunctionId, derivation: Derivation) {
    let function = module.function(id);
    let mut attrs = function.global().attrs;
    let conv = function.global().calling_conv;
    let keeps_section = derivation.has(section_owner(function));
    let new_conv = if derivation.has(Owner::Kernel) { conv } else { callable(conv) };
    if module.may_have_owned_attr() {
        attrs = attributes::without(module, attrs, |rules| !derivation.has(rules.owner));
    }
    if Convention::of(conv.0).names_its_vector() && derivation != Derivation::Forwarder {
        attrs = module.without_attr(attrs, AttrSlot::Function, &StringAttr::Interrupt);
    }
    if new_conv != conv {
        metadata::remove(module, id, About::Launch);
    }
    if (attrs, new_conv, keeps_section) != (module.global(id).attrs, conv, true) {
        let props = module.global_mut(id);
        (props.attrs, props.calling_conv) = (attrs, new_conv);
        props.section.take_if(|_| !keeps_section);
    }
}

/// The entries of `!nvvm.annotations` for a global. They are found from the global, and known by their shape.
pub(crate) fn annotations(module: &Module, global: GlobalId) -> Vec<MdId> {
    if module.named_metadata(NVVM_ANNOTATIONS).is_empty() {
        return Vec::new();
    }
    let entry = |found| match found {
        GlobalUse::Node { node, index: 0, .. } => module.node(node).operand_string(1).map(|_| node),
        _ => None,
    };
    module.global_uses(global).into_iter().filter_map(entry).collect()
}

/// Lists an external copy wherever its original is listed.
#[inline]
pub(crate) fn annotate_copy(module: &mut Module, original: FunctionId, copy: FunctionId, param_map: Option<&ParamMap>) {
    for entry in annotations(module, original.into()) {
        if Derivation::of_copy(module.function(copy)) == Derivation::ExternalCopy {
            let fields = annotation_for(module, entry, copy, param_map);
            let entry = module.intern_node(MdKind::Tuple, &fields);
            module.named_metadata_mut(NVVM_ANNOTATIONS).push(entry);
        }
    }
}

/// Makes the entries of a function follow its parameters.
pub(crate) fn shift_annotations(module: &mut Module, function: FunctionId, param_map: &ParamMap) {
    for entry in annotations(module, function.into()) {
        let shifted = annotation_for(module, entry, function, Some(param_map));
        module.edit_node(entry, |fields| *fields = shifted);
    }
}

fn annotation_for(
    module: &mut Module,
    entry: MdId,
    function: FunctionId,
    param_map: Option<&ParamMap>,
) -> Vec<MdField> {
    let mut fields = vec![MdField::from(MdValue::from(ir_core::Value::from(function)))];
    let len = module.node(entry).fields().len();
    for index in (1..len).step_by(2) {
        let node = module.node(entry);
        let (Some(key), Some(mut value)) = (node.operand(index), node.operand(index + 1)) else { break };
        // Positions count from 1, after the result.
        let moved = |old: u64| Some(param_map?.position_of(usize::try_from(old).ok()?.checked_sub(1)?)? as u64 + 1);
        let is_key = |name: &str| param_map.is_some() && node.operand_string(index).is_some_and(|key| key == name);
        if is_key("align")
            && let Some(packed @ 0x10000..) = node.operand_u64(index + 1)
        {
            // The position is above the low 16 bits, which hold the alignment.
            let Some(position) = moved(packed >> 16) else { continue };
            value = module.const_int(TypeId::I32, position << 16 | packed & 0xffff).into();
        } else if is_key("grid_constant")
            && let Some(list) = value.as_node()
        {
            let list = module.node(list);
            let kept: Vec<_> = (0..list.fields().len()).filter_map(|at| moved(list.operand_u64(at)?)).collect();
            let kept: Vec<MdValue> = kept.into_iter().map(|at| module.const_int(TypeId::I32, at).into()).collect();
            value = module.intern_tuple(kept).into();
        }
        fields.extend([key, value].map(MdField::from));
    }
    fields
}
