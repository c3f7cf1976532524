//! Passes a context pointer down through every function that can take one, and logs each call through it.
//!
//! ```sh
//! cargo run --example log_calls -- in.ll > out.ll
//! ```
//!
//! The program then prints its first 20 calls, and at exit their total, to standard error.

use std::error::Error;

use ir_clone::Cloner;
use ir_clone::signature::{Report, Rewriter};
use ir_core::prelude::*;

const SAMPLE: &str = include_str!("../samples/sum.ll");

/// A context holds the number of calls so far.
const RUNTIME: &str = r#"
@log.root = internal global i64 0, align 8
@log.line = private constant [14 x i8] c"call %lu: %s\0A\00"
@log.total = private constant [11 x i8] c"%lu calls\0A\00"
@llvm.global_dtors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @log.exit, ptr null }]

declare i32 @dprintf(i32, ptr, ...) nounwind

define internal void @log.call(ptr %context, ptr %name) nounwind {
  %number = atomicrmw add ptr %context, i64 1 monotonic
  %wanted = icmp ult i64 %number, 20
  br i1 %wanted, label %print, label %done
print:
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @log.line, i64 %number, ptr %name)
  br label %done
done:
  ret void
}

define internal void @log.exit() nounwind {
  %calls = load atomic i64, ptr @log.root monotonic, align 8
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @log.total, i64 %calls)
  ret void
}
"#;

fn log_calls(module: &mut Module) -> Result<Report, Box<dyn Error>> {
    // Listed before the runtime comes in, which must not log itself.
    let functions = module.definitions();

    let runtime = Module::parse(RUNTIME)?;
    let mut cloner = Cloner::importing(&runtime);
    let log = cloner.import_function(module, runtime.find_function("log.call").expect("the runtime has it"))?;
    let wanted = ["log.root", "llvm.global_dtors"].map(|name| runtime.find_global(name).expect("the runtime has it"));
    let root = cloner.import_globals(module, &wanted)?[0];

    // A caller that has no context of its own, such as a forwarder, passes the root.
    let plan = Rewriter::new(module).plan_thread_param(module, &functions, "context", TypeId::PTR, |_, _| root);
    // The rewriter weakens `memory(...)` and the like to allow what its hooks write.
    let plan = plan.at_entry(|entry, done| {
        let name = entry.module_mut().add_c_string(&done.name);
        entry.call_function(log, (done.added[0].param, name));
    });
    Ok(plan.apply_accepted())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut module = match std::env::args_os().nth(1) {
        Some(path) => Module::parse(std::fs::read(path)?)?,
        None => Module::parse(SAMPLE)?,
    };
    let report = log_calls(&mut module)?;
    report.refusals.iter().for_each(|refusal| eprintln!("{refusal}"));
    eprintln!("{} functions log their calls", report.rewritten.len());
    Ok(module.write_to(&mut std::io::stdout().lock())?)
}

#[test]
fn each_function_logs_its_name_and_passes_the_context_on() {
    let mut module = Module::parse(SAMPLE).unwrap();
    log_calls(&mut module).unwrap();
    ir_core::verify(&module).unwrap();
    let text = module.to_string();
    let wanted = [
        "@.str.1 = private unnamed_addr constant [5 x i8] c\"main\\00\"",
        "@main.body(ptr %context) {\n  call void @log.call(ptr %context, ptr @.str.1)\n",
        "call i32 @sum.body(i32 10, ptr %context)",
        "call i32 @main.body(ptr @log.root)",
        "{ i32 65535, ptr @log.exit, ptr null }",
    ];
    for part in wanted {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
