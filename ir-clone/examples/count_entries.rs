//! A tool whose pass makes a program count how often its functions are entered, and print the count as it exits.

use ir_clone::cli::{Job, Pass, Tool};
use ir_core::prelude::*;

fn count(module: &mut Module, job: &mut Job) -> Result<(), Box<dyn std::error::Error>> {
    // Each module defines the counter, and the linker keeps one.
    let zero = module.const_int(TypeId::I64, 0);
    let counter = module.add_variable("entry_count", TypeId::I64, Some(zero))?;
    module.global_mut(counter).linkage = Linkage::WeakOdr;
    for id in job.functions() {
        // A naked function may hold only assembly.
        if module.function(id).attrs(AttrSlot::Function).has(AttrKind::Naked) {
            job.skip(module.global(id), "it is naked");
            continue;
        }
        let mut function = module.edit(id);
        let start = function.first_insertion_point(function.entry());
        function.at(start).atomicrmw(RmwOp::Add, counter, 1i64, AtomicOrdering::Monotonic);
        job.did(module.global(id), "counted");
    }

    let runtime = Module::parse(include_str!("../samples/print_count.ll"))?;
    let print = runtime.find_function("print_count").ok_or("the runtime has no `print_count`")?;
    let print = ir_clone::Cloner::importing(&runtime).import_function(module, print)?;
    module.add_destructor(print, 65535);
    Ok(())
}

fn main() -> std::process::ExitCode {
    Tool::new("count_entries").pass(Pass::new("count", "Count the entries of functions", count)).main()
}
