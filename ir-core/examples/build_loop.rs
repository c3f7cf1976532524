//! Builds a program from nothing, which sums 1 to 10 in a loop, and prints its IR.
//!
//! `cargo run -p ir-core --example build_loop | lli-22`

use ir_core::prelude::*;

/// `@sum_to`, and a `@main` that prints what it gives for 10.
pub fn build() -> Result<Module, Box<dyn std::error::Error>> {
    let mut module = Module::new();

    let signature = module.function_type(TypeId::I32, &[TypeId::I32]);
    let sum_to = module.add_function("sum_to", signature)?;
    let mut function = module.edit(sum_to);
    let [entry, body, exit] = ["entry", "loop", "exit"].map(|name| function.append_block(name));
    let limit = function.params()[0];

    let mut builder = function.at(Position::End(entry));
    builder.br(body);

    builder.position_at_end(body);
    let counter = builder.phi(TypeId::I32, [(1, entry)]);
    let sum = builder.phi(TypeId::I32, [(0, entry)]);
    let next_sum = builder.add(sum, counter);
    let next_counter = builder.add(counter, 1);
    builder.add_incoming(counter, next_counter, body);
    builder.add_incoming(sum, next_sum, body);
    let goes_on = builder.icmp(IntPredicate::Slt, counter, limit);
    builder.br((goes_on, body, exit));

    builder.position_at_end(exit);
    builder.ret(next_sum);
    builder.set_name(counter, "i");
    builder.set_name(sum, "sum");

    let signature = module.variadic_function_type(TypeId::I32, &[TypeId::PTR]);
    let printf = module.get_or_declare_function("printf", signature)?;
    let format = module.add_c_string("%d\n");
    let signature = module.function_type(TypeId::I32, &[]);
    let main = module.add_function("main", signature)?;
    let mut function = module.edit(main);
    let entry = function.append_block("entry");
    let mut builder = function.at(Position::End(entry));
    let total = builder.call_function(sum_to, [10]);
    builder.call_function(printf, (format, total));
    builder.ret(0);

    ir_core::verify(&module)?;
    Ok(module)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    print!("{}", build()?);
    Ok(())
}
