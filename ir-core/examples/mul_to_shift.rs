//! Replaces each multiplication by a power of two with a shift.
//!
//! `cargo run -p ir-core --example mul_to_shift < program.ll`

use ir_core::passes::{RewriteError, rewrite};
use ir_core::pattern::{Var, mul, power_of_two};
use ir_core::prelude::*;

/// The pass, for scalars and vectors of any width.
pub fn mul_to_shift(function: &mut FunctionMut<'_>) -> Result<usize, RewriteError> {
    rewrite(function, |builder, inst| {
        let (x, exponent, flags) = (&Var::new(), &Var::new(), &Var::new());
        builder.matches(inst, mul(x, power_of_two(exponent)).with(|mul| mul.flags, flags)).then(|| {
            let (ty, mut flags) = (builder.type_of(inst), flags.get());
            // The top bit alone is a negative factor, so there `nsw` promises something else of a shift.
            if *builder.module().ty(builder.module().scalar_type(ty)) == Type::Int(exponent.get() + 1) {
                flags.remove(WrapFlags::NSW);
            }
            let amount = builder.module_mut().const_int(ty, exponent.get());
            builder.insert(Shl::new(x.get(), amount).with_flags(flags)).into()
        })
    })
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::parse(std::io::read_to_string(std::io::stdin())?)?;
    for id in module.definitions() {
        mul_to_shift(&mut module.edit(id))?;
    }
    Ok(module.write_to(std::io::stdout().lock())?)
}
