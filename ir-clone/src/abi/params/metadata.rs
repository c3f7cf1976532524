//! The attachments of a function that refer to parameters by position.

use ir_core::spec::attachments::{About, AttachmentInfo, AttachmentKind};
use ir_core::spec::targets::Family;
use ir_core::{Attachment, FloatKind, FunctionId, FunctionMut, InstId, MdId, MdValue, Module, ParamId, Type, TypeId};

use super::ParamMap;

/// Makes a function's attachments follow its parameters. `origins` has each new parameter, and the old position of
/// the one that it stands for.
pub(crate) fn shift(
    module: &mut Module,
    function: FunctionId,
    param_map: &ParamMap,
    origins: &[(ParamId, Option<usize>)],
) {
    let attachments = module.attachments(module.global(function).attachments()).to_vec();
    for Attachment { kind, node: list } in attachments {
        let kind = AttachmentKind::from_keyword(module.symbol(kind));
        let Some(kind) = kind.filter(|kind| kind.info().about == About::Params) else { continue };
        let old = operands(module, list);
        if old.len() == param_map.positions.len() {
            let entry = |&(param, origin): &(ParamId, Option<usize>)| match origin {
                Some(position) => old[position],
                None => kernel_entry(module, function, kind, param),
            };
            let entries: Vec<_> = origins.iter().map(entry).collect();
            let list = module.intern_tuple(entries);
            module.set_global_attachment(function, kind.keyword(), Some(list));
        }
    }
    if let Some(callbacks) = module.global(function).attachment("callback") {
        let callbacks: Vec<_> = module.node(callbacks).children().collect();
        let kept: Vec<_> = callbacks.into_iter().filter_map(|old| shift_callback(module, param_map, old)).collect();
        let kept = (!kept.is_empty()).then(|| module.intern_tuple(kept));
        module.set_global_attachment(function, "callback", kept);
    }
}

/// Keeps the attachments of an instruction whose table rows `keep` accepts.
pub(crate) fn retain_on_inst(function: &mut FunctionMut<'_>, inst: InstId, keep: impl Fn(&AttachmentInfo) -> bool) {
    function.retain_attachments(inst, |module, attachment| keep(AttachmentInfo::of(module.symbol(attachment.kind))));
}

/// Removes one category of attachments from a function.
pub(crate) fn remove(module: &mut Module, function: FunctionId, about: About) {
    let mut kept = module.attachments(module.global(function).attachments()).to_vec();
    kept.retain(|attachment| AttachmentInfo::of(module.symbol(attachment.kind)).about != about);
    let kept = module.intern_attachments(&kept);
    module.set_global_attachments(function, kept);
}

fn operands(module: &Module, node: MdId) -> Vec<MdValue> {
    module.node(node).fields().map(|field| field.value).collect()
}

/// An encoding is the position of the callee, those of its arguments, where -1 is unknown, and a flag.
fn shift_callback(module: &mut Module, param_map: &ParamMap, encoding: MdId) -> Option<MdId> {
    let mut fields = operands(module, encoding);
    for index in 0..fields.len().checked_sub(1)? {
        let old = module.node(encoding).operand_u64(index)?;
        let new = usize::try_from(old).ok().and_then(|old| param_map.position_of(old));
        if index == 0 && new.is_none() {
            return None;
        }
        fields[index] = module.const_int(TypeId::I64, new.map_or(-1, |new| new as i128)).into();
    }
    Some(module.intern_tuple(fields))
}

/// What clang would write for such a parameter.
fn kernel_entry(module: &mut Module, function: FunctionId, kind: AttachmentKind, param: ParamId) -> MdValue {
    let function = module.function(function);
    let ty = function.param_type(param);
    let text = match kind {
        AttachmentKind::KernelArgAddrSpace => {
            let space = if let Type::Ptr(space) = module.ty(ty) { space.0 } else { 0 };
            // The list has SPIR's numbers, and AMD's and NVIDIA's constant memory is their space 4.
            let is_spir = crate::abi::target::triple(module).family() == Family::Spirv;
            return module.const_int(TypeId::I32, if space == 4 && !is_spir { 2 } else { space }).into();
        }
        AttachmentKind::KernelArgAccessQual => b"none".into(),
        AttachmentKind::KernelArgTypeQual => Vec::new(),
        AttachmentKind::KernelArgName => function.name_of(param).to_vec(),
        _ => opencl_type(module, ty).into_bytes(),
    };
    MdValue::String(module.intern_symbol(text))
}

fn opencl_type(module: &Module, ty: TypeId) -> String {
    let scalar = match module.ty(module.scalar_type(ty)) {
        Type::Int(1) => "bool",
        Type::Int(8) => "char",
        Type::Int(16) => "short",
        Type::Int(32) => "int",
        Type::Int(64) => "long",
        Type::Float(kind @ (FloatKind::Half | FloatKind::Float | FloatKind::Double)) => kind.keyword(),
        Type::Ptr(_) => "void*",
        _ => return module.display_type(ty).to_string(),
    };
    module.ty(ty).vector_len().map_or_else(|| scalar.to_owned(), |len| format!("{scalar}{}", len.min()))
}
