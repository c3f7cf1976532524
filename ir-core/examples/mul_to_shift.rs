//! Replaces each multiplication by a power of two with a shift.
//!
//! `cargo run -p ir-core --example mul_to_shift < program.ll`

use std::io::Read;

use ir_core::prelude::*;

/// The pass, for scalars and vectors of any width.
pub fn mul_to_shift(function: &mut FunctionMut<'_>) {
    let mut walk = function.walk();
    while let Some(inst) = walk.next(function) {
        let Some(&Mul { lhs, rhs, mut flags, .. }) = function.get(inst) else { continue };
        let power_of_two = [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(value, factor)| {
            let factor = function.module().uniform_integer(factor)?;
            Some((value, factor.exact_log2()?, factor.bits()))
        });
        let Some((value, exponent, bits)) = power_of_two else { continue };

        // The top bit alone is a negative factor, so there `nsw` promises something else of a shift.
        if exponent == bits - 1 {
            flags.remove(WrapFlags::NSW);
        }
        let ty = function.type_of(inst);
        let amount = function.module_mut().const_int(ty, exponent);
        // The shift takes over the name, the location, the metadata and the users.
        function.replace(inst, Shl::new(value, amount).with_flags(flags));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut text = Vec::new();
    std::io::stdin().read_to_end(&mut text)?;
    let mut module = Module::parse(text)?;
    for id in module.definitions() {
        mul_to_shift(&mut module.edit(id));
    }
    Ok(module.write_to(std::io::stdout().lock())?)
}
