//! Lowering: turning custom instructions into calls.

use hashbrown::HashMap;

use super::arguments::{Packer, has_constants};
use super::{MNEMONIC, NODES, TEMPORARY_NOINLINE};
use crate::inst::{Call, Effects, Inst, Opcode};
use crate::ir::{
    Access, AddrSpace, AttrKind, AttrListId, AttrSlot, Attribute, Constant, FunctionId, FunctionRef, GlobalId,
    GlobalKind, InstId, MemoryEffects, MemoryLocation, Module, Type, TypeId, Value,
};
use crate::spec::attachments::{AttachmentKind, Carriers};
use crate::traits::{Operands, Shape};

/// Why a module cannot be lowered. The module is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LowerError {
    /// A terminator or an exception pad, which no call can stand for.
    #[error(
        "`{opcode}` in @{function} ends or starts a block, which a call cannot; rewrite it with LLVM's instructions first, as `expand` does"
    )]
    #[non_exhaustive]
    ControlFlow {
        /// The name of the function that it is in.
        function: String,
        /// The instruction.
        opcode: Opcode,
    },
    /// An operand or a result that only LLVM's intrinsics may have.
    #[error(
        "`{opcode}` in @{function} takes or gives a `token`, `metadata` or `x86_amx` value, which only an intrinsic may"
    )]
    #[non_exhaustive]
    IntrinsicType {
        /// The name of the function that it is in.
        function: String,
        /// The instruction.
        opcode: Opcode,
    },
    /// A call of something that cannot be passed as an argument.
    #[error("`{opcode}` in @{function} calls an intrinsic or inline assembly, which has no address; expand it first")]
    #[non_exhaustive]
    Callee {
        /// The name of the function that it is in.
        function: String,
        /// The instruction.
        opcode: Opcode,
    },
    /// Metadata that LLVM allows on loads, and not on calls.
    #[error("`{opcode}` in @{function} has `!{kind}`, which a call cannot; remove it first")]
    #[non_exhaustive]
    Attachment {
        /// The name of the function that it is in.
        function: String,
        /// The instruction.
        opcode: Opcode,
        /// The kind of the attachment.
        kind: &'static str,
    },
    /// A hand-written `Field` gives data that is not of its `SHAPE`.
    #[error("a field of `{opcode}` gives data that is not of its `SHAPE`; mend its impl of `Field`")]
    #[non_exhaustive]
    Shape {
        /// The instruction.
        opcode: Opcode,
    },
}

/// A custom instruction, and the call that will replace it.
struct PlannedCall {
    function: FunctionId,
    inst: InstId,
    callee: Callee,
    args: Vec<Value>,
}

/// What calls must agree on to use the same declaration.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Callee {
    opcode: Opcode,
    signature: TypeId,
    effects: Effects,
    addr_space: AddrSpace,
}

/// Replaces each custom instruction with a call, and returns how many there were. Ids, names, locations and
/// attachments stay. The [module](crate::lower) has an example.
///
/// # Errors
/// If no call can stand for one of them. The module is then unchanged.
pub fn lower(module: &mut Module) -> Result<usize, LowerError> {
    let module = &mut *module.keep_attrs();
    let (mut found, mut has_invokes) = (Vec::new(), false);
    for function in module.functions() {
        for id in function.insts() {
            match function.inst(id) {
                Inst::Custom(_) => found.push(check(function, id).map(|()| (function.id(), id))?),
                inst => has_invokes |= inst.opcode() == Opcode::Invoke,
            }
        }
    }
    let mut packer = Packer::new(module);
    let plans = found.into_iter().map(|(function, inst)| plan(module, &mut packer, function, inst));
    let plans: Vec<PlannedCall> = plans.collect::<Result<_, _>>()?;

    let (count, mut declared) = (plans.len(), HashMap::new());
    for PlannedCall { function, inst, callee, args } in plans {
        let declaration = *declared.entry(callee).or_insert_with(|| declare(module, callee));
        module.edit(function).replace(inst, Call::new(callee.signature, declaration.into(), args.into()));
        if has_invokes && callee.effects.contains(Effects::UNWINDS) {
            add_temporary_noinline(module, function);
        }
    }
    if !packer.entries.is_empty() {
        module.named_metadata_mut(NODES).extend(packer.entries);
    }
    Ok(count)
}

fn check(function: FunctionRef<'_>, id: InstId) -> Result<(), LowerError> {
    let (inst, name) = (function.inst(id), || function.name().to_string());
    let opcode = inst.opcode();
    let mut needs_intrinsic = false;
    // `for_each` is linear, while `any` would look up each operand by index in a list whose items differ in size.
    inst.operands().chain([id.into()]).for_each(|value| {
        let ty = function.module().ty(function.type_of(value));
        needs_intrinsic |= matches!(ty, Type::Token | Type::Metadata | Type::X86Amx);
    });
    let attachments = function.module().attachments(function.attachments(id)).iter();
    let mut kinds = attachments.filter_map(|found| AttachmentKind::from_keyword(function.module().symbol(found.kind)));
    if opcode.is_terminator() || opcode.is_pad() {
        Err(LowerError::ControlFlow { function: name(), opcode })
    } else if inst.call_site().is_some_and(|call| has_no_address(function.module(), call.callee)) {
        Err(LowerError::Callee { function: name(), opcode })
    } else if needs_intrinsic {
        Err(LowerError::IntrinsicType { function: name(), opcode })
    } else if let Some(kind) = kinds.find(|kind| !kind.info().on.contains(Carriers::CALL)).map(AttachmentKind::keyword)
    {
        Err(LowerError::Attachment { function: name(), opcode, kind })
    } else {
        Ok(())
    }
}

fn has_no_address(module: &Module, callee: Value) -> bool {
    matches!(module.constant(callee), Some(Constant::InlineAsm(_)))
        || module.as_function(callee).is_some_and(|callee| module.function(callee).is_intrinsic())
}

fn plan(
    module: &mut Module,
    packer: &mut Packer,
    function: FunctionId,
    inst: InstId,
) -> Result<PlannedCall, LowerError> {
    let custom = module.function(function).body().inst(inst);
    let opcode = custom.opcode();
    let effects = custom.effects(module);
    let data = custom.erased().data_erased();
    let mut args = Vec::new();
    packer.fields(module, opcode.info().fields, &data, &mut args).ok_or(LowerError::Shape { opcode })?;
    let view = module.function(function);
    let addr_space = view.global().addr_space();
    let params: Vec<_> = args.iter().map(|&arg| view.type_of(arg)).collect();
    let signature = module.function_type(view.result_type(inst), &params);
    Ok(PlannedCall { function, inst, callee: Callee { opcode, signature, effects, addr_space }, args })
}

fn declare(module: &mut Module, callee: Callee) -> GlobalId {
    let name = module.unused_name(format!("ir.inst.{}", callee.opcode));
    let id =
        module.add_global(name, GlobalKind::Function, callee.signature, callee.addr_space).expect("the name is unused");
    module.global_mut(id).attrs = attributes(module, callee);
    id
}

fn attributes(module: &mut Module, Callee { opcode, effects, .. }: Callee) -> AttrListId {
    let has = |effect| effects.contains(effect);
    // LLVM merges calls that differ in a constant into one that takes a `phi`, unless they are `nomerge`.
    let keywords = [
        (AttrKind::Convergent, has(Effects::CONVERGENT)),
        (AttrKind::NoDuplicate, has(Effects::NO_DUPLICATE)),
        (AttrKind::NoMerge, has(Effects::PINNED) || has_constants(&Shape::Struct(opcode.info().fields))),
        (AttrKind::NoUnwind, !has(Effects::UNWINDS)),
        (AttrKind::WillReturn, !has(Effects::DIVERGES)),
    ];
    let mut memory = MemoryEffects::everywhere(match (has(Effects::READS), has(Effects::WRITES)) {
        (false, false) => Access::None,
        (true, false) => Access::Read,
        (false, true) => Access::Write,
        (true, true) => Access::ReadWrite,
    });
    // LLVM has no attribute for `pinned`. Writing inaccessible memory keeps such calls distinct and in order.
    if has(Effects::PINNED) {
        memory = memory.with(MemoryLocation::Inaccessible, Access::ReadWrite);
    }
    let mut set: Vec<Attribute> =
        keywords.into_iter().filter_map(|(kind, holds)| holds.then_some(kind.into())).collect();
    set.extend(module.spell_memory(memory));
    set.push(module.string_attr(MNEMONIC, opcode.mnemonic()));
    let set = module.intern_attr_set(&set);
    module.intern_attr_list([(AttrSlot::Function, set)])
}

/// Inlining through an `invoke` would turn a call that may throw into an `invoke`, which cannot be lifted.
fn add_temporary_noinline(module: &mut Module, function: FunctionId) {
    let own = module.function(function).attrs(AttrSlot::Function);
    if !own.has(AttrKind::NoInline) && !own.has(AttrKind::AlwaysInline) {
        let list = module.global(function).attrs;
        let mark = module.string_attr(TEMPORARY_NOINLINE, "");
        module.global_mut(function).attrs =
            module.with_edited_attrs(list, AttrSlot::Function, |set| set.extend([AttrKind::NoInline.into(), mark]));
    }
}
