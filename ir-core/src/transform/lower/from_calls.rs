//! Lifting: turning the calls that `lower` made back into custom instructions.

use hashbrown::HashMap;

use super::arguments::{Nodes, Unpacker, listed_nodes};
use super::{MNEMONIC, NODES, TEMPORARY_NOINLINE};
use crate::inst::{Inst, InstSet, MnemonicClash, Opcode};
use crate::ir::{AttrKind, AttrSlot, Attribute, FunctionId, GlobalId, InstId, Module};

/// Why a module's calls cannot be lifted. The module is unchanged.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LiftError {
    /// A call stands for an instruction that is in neither the given set nor the module's.
    #[error("a call stands for `{mnemonic}`, which is not in the set of instructions; register it")]
    #[non_exhaustive]
    Unknown {
        /// The mnemonic of that instruction.
        mnemonic: String,
    },
    /// The set and the module have different instructions of one mnemonic.
    #[error(transparent)]
    Clash(#[from] MnemonicClash),
    /// A call was changed so that it no longer encodes its instruction.
    #[error("a call in @{function} cannot become `{opcode}` again: {reason}")]
    #[non_exhaustive]
    Altered {
        /// The name of the function that has the call.
        function: String,
        /// The instruction that it stands for.
        opcode: Opcode,
        /// What does not fit.
        reason: String,
    },
}

/// Replaces each call that [`lower`](super::lower) made by its instruction, and returns how many there were.
/// The declarations and metadata that lowering added are removed. Ids, names, locations and attachments stay.
///
/// # Errors
/// If a call stands for an unknown instruction or no longer fits it, or if `set` clashes with the module's own
/// instructions. The module is then unchanged.
pub fn lift(module: &mut Module, set: &InstSet) -> Result<usize, LiftError> {
    let module = &mut *module.keep_attrs();
    let mut known = module.inst_set.clone();
    known.add_all(set.opcodes())?;
    let marked = module.functions().filter_map(|function| {
        let mnemonic = function.attrs(AttrSlot::Function).string(MNEMONIC)?;
        let opcode = known.find(mnemonic).filter(|opcode| matches!(opcode, Opcode::Custom(_)));
        Some((function.id().global(), opcode.ok_or_else(|| LiftError::Unknown { mnemonic: mnemonic.to_string() })))
    });
    let marked: Vec<_> = marked.collect();
    let opcodes: HashMap<GlobalId, _> = marked.iter().cloned().collect();
    let mut calls = Vec::new();
    for function in module.functions() {
        for id in function.insts() {
            if let Some(opcode) = function.inst(id).call_site().and_then(|site| opcodes.get(&site.callee.as_global()?))
            {
                calls.push((function.id(), id, opcode.clone()?));
            }
        }
    }
    let nodes = listed_nodes(module);
    let lifted = calls.iter().map(|&(function, id, opcode)| {
        decode_call(module, &nodes, function, id, opcode).map_err(|reason| LiftError::Altered {
            function: module.function(function).name().to_string(),
            opcode,
            reason,
        })
    });
    let lifted: Vec<Inst> = lifted.collect::<Result<_, _>>()?;

    module.inst_set = known;
    for (&(function, id, _), inst) in calls.iter().zip(lifted) {
        module.edit(function).replace(id, inst);
    }
    let is_unused = |&id: &GlobalId| module.global(id).is_declaration() && module.global_uses(id).is_empty();
    let unused: Vec<GlobalId> = marked.iter().map(|(id, _)| *id).filter(is_unused).collect();
    module.erase_globals(&unused).expect("nothing uses them");
    module.remove_named_metadata(NODES);
    module.definitions().into_iter().for_each(|function| remove_temporary_noinline(module, function));
    Ok(calls.len())
}

/// Decodes a call. The attributes and the `tail` marker that LLVM may have inferred add no meaning, and are dropped.
fn decode_call(
    module: &mut Module,
    nodes: &Nodes,
    function: FunctionId,
    id: InstId,
    opcode: Opcode,
) -> Result<Inst, String> {
    let body = module.shared_body(function);
    let Inst::Call(call) = body.inst(id) else {
        let advice = "keep its function from being inlined, or declare that it never unwinds";
        return Err(format!("inlining made it an `invoke`; {advice}"));
    };
    if opcode.is_terminator() || opcode.is_pad() {
        return Err("no call stands for a terminator or a pad".into());
    }
    if let Some(bundle) = call.bundles.iter().find(|bundle| module.symbol(bundle.tag) != "funclet") {
        return Err(format!("it has the operand bundle \"{}\"", module.symbol(bundle.tag)));
    }
    let mut unpacker = Unpacker { module, nodes, args: call.args.iter() };
    let fields = unpacker
        .fields(opcode.info().fields)
        .map_err(|field| format!("its arguments do not fit the field `{field}`"))?;
    if unpacker.args.next().is_some() {
        return Err("it has more arguments than the instruction has fields".into());
    }
    let inst = (opcode.info().from_data)(fields).ok_or("an argument is out of its field's range")?;
    let view = module.function(function);
    let ty = inst.check(view).and_then(|()| inst.result_type(view)).map_err(|error| error.to_string())?;
    if ty.is(view.result_type(id), module) { Ok(inst) } else { Err("its result has another type".into()) }
}

fn remove_temporary_noinline(module: &mut Module, function: FunctionId) {
    if module.function(function).attrs(AttrSlot::Function).string(TEMPORARY_NOINLINE).is_some() {
        let added: [Attribute; 2] = [AttrKind::NoInline.into(), module.string_attr(TEMPORARY_NOINLINE, "")];
        let list = module.global(function).attrs;
        module.global_mut(function).attrs = module
            .with_edited_attrs(list, AttrSlot::Function, |set| set.retain(|attribute| !added.contains(attribute)));
    }
}
