//! The copy of a module that the optimiser puts in it under `-ffat-lto-objects`.

use anyhow::{Context, Result, bail};
use ir_core::{Constant, GlobalId, GlobalOperand, Module};

const NAME: &str = "llvm.embedded.object";

fn variable(module: &Module) -> Result<GlobalId> {
    module.find_global(NAME).context("a fat LTO object has no bitcode")
}

pub fn bitcode(module: &Module) -> Result<&[u8]> {
    let initializer = module.global(variable(module)?).operand(GlobalOperand::Target);
    match initializer.and_then(|value| module.constant(value)) {
        Some(Constant::Bytes(bitcode)) => Ok(bitcode),
        _ => bail!("@{NAME} is not bitcode"),
    }
}

/// Replaces the variable, whose type has the length.
pub fn set_bitcode(module: &mut Module, bitcode: &[u8]) -> Result<()> {
    let old = variable(module)?;
    let contents = module.const_bytes(bitcode);
    let new = module.add_variable("", module.type_of(contents), Some(contents))?;
    *module.global_mut(new) = module.global(old).props().clone();
    module.set_global_attachments(new, module.global(old).attachments());
    module.replace_global_uses(old, new);
    module.move_global_after(new, Some(old));
    module.erase_globals(&[old])?;
    Ok(module.rename_global(new, NAME)?)
}
