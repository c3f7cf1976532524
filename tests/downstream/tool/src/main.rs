//! A user's own program: every command of `ir-clone`, on the `rt` dialect, and three passes.

use ir_clone::cli::{Job, Pass, Tool};
use ir_core::passes::rewrite;
use ir_core::pattern::vars;
use ir_core::prelude::*;
use rt::{Reduction, matchers::rt_reduce};

type Outcome = Result<(), Box<dyn std::error::Error>>;

/// Writes each sum of three with `add`.
fn split_sums(module: &mut Module, job: &mut Job) -> Outcome {
    for id in job.functions() {
        let changes = rewrite(&mut module.edit(id), |builder, inst| {
            let [x, y, z] = &vars();
            builder.matches(inst, rt_reduce(Reduction::Sum, x, [y, z])).then(|| {
                let first = builder.add(x, y);
                builder.add(first, z).into()
            })
        })?;
        if changes > 0 {
            job.did(module.global(id), "rewritten");
        }
    }
    Ok(())
}

fn expand(module: &mut Module, _: &mut Job) -> Outcome {
    ir_core::lower::expand(module).require_all()?;
    Ok(())
}

/// Puts a fence at the start of each function, as a copy, which weakens nothing by itself.
fn fence(module: &mut Module, job: &mut Job) -> Outcome {
    for id in job.functions() {
        let mut function = module.edit(id);
        let start = Position::Start(function.entry());
        function.insert_copy(start, Fence::new(AtomicOrdering::SeqCst), TypeId::VOID, Default::default());
    }
    Ok(())
}

fn main() -> std::process::ExitCode {
    Tool::new("tool")
        .instructions(rt::inst_set())
        .pass(Pass::new("split-sums", "Write short sums with `add`", split_sums))
        .pass(Pass::new("expand", "Write every instruction with LLVM's", expand))
        .pass(Pass::new("fence", "Start each function with a fence", fence))
        .main()
}
