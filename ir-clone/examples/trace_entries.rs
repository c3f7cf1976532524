//! Inserts a call at the entry of every function, which prints that function's name.

use ir_core::prelude::*;

fn trace_entries(module: &mut Module) -> Result<(), ir_core::EditError> {
    let puts_type = module.function_type(TypeId::I32, &[TypeId::PTR]);
    let puts = module.add_function("puts", puts_type)?;

    for function in module.definitions() {
        let text = module.const_bytes(module.function(function).name().with_suffix("\0"));
        let name = module.add_variable("", module.type_of(text), Some(text))?;
        module.global_mut(name).linkage = Linkage::Private;

        let mut function = module.edit(function);
        let start = function.first_insertion_point(function.entry());
        function.at(start).call_function(puts, [name]);
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::parse(include_str!("../samples/sum.ll"))?;
    trace_entries(&mut module)?;
    print!("{module}");
    Ok(())
}

#[test]
fn every_function_starts_with_the_call() {
    let mut module = Module::parse(include_str!("../samples/sum.ll")).unwrap();
    trace_entries(&mut module).unwrap();
    let text = module.to_string();
    assert!(text.contains("@1 = private global [5 x i8] c\"main\\00\""), "{text}");
    assert!(text.contains("entry:\n  %0 = call i32 @puts(ptr @0)\n"), "{text}");
    assert!(text.contains("@main() {\n  %1 = call i32 @puts(ptr @1)\n"), "{text}");
}
