//! Inserts a call at the entry of every function, which prints that function's name.

use ir_core::prelude::*;

fn trace_entries(module: &mut Module) -> Result<(), ir_core::EditError> {
    let puts_type = module.function_type(TypeId::I32, &[TypeId::PTR]);
    let puts = module.get_or_declare_function("puts", puts_type)?;

    for id in module.definitions() {
        // A traced `puts` would call itself, and a naked function may hold only assembly.
        if id == puts || module.function(id).attrs(AttrSlot::Function).has(AttrKind::Naked) {
            continue;
        }
        let name = module.function(id).name().to_vec();
        let name = module.add_c_string(name);
        let mut function = module.edit(id);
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
    assert!(text.contains("@.str.1 = private unnamed_addr constant [5 x i8] c\"main\\00\""), "{text}");
    assert!(text.contains("entry:\n  %0 = call i32 @puts(ptr @.str)\n"), "{text}");
    assert!(text.contains("@main() {\n  %1 = call i32 @puts(ptr @.str.1)\n"), "{text}");
}

#[test]
fn a_traced_function_is_no_longer_pure() {
    let mut module = Module::parse("declare i32 @puts(ptr)  define void @f() memory(none) { ret void }").unwrap();
    trace_entries(&mut module).unwrap();
    let f = module.function(module.find_function("f").unwrap());
    assert!(f.attrs(AttrSlot::Function).memory().overall().writes());
}
