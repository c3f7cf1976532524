//! A check before each access to memory, and hooks at the entry and the exits of functions that balance under exceptions.
//!
//! ```sh
//! cargo run --example memory_checks -- check-memory in.ll -o out.ll
//! clang out.ll ir-clone/samples/hooks.c -o program
//! ```
//!
//! The program then stops at an access through a null pointer and says where that is. At its end, it prints to standard
//! error how many functions were entered and left.

use std::collections::HashMap;
use std::error::Error;

use ir_clone::cli::{Job, Pass, Tool};
use ir_core::analysis::DataLayout;
use ir_core::attachments::{BranchWeights, NoSanitize};
use ir_core::prelude::*;

/// No object is at a lower address than this.
const FIRST_PAGE_END: u64 = 4096;

fn check_accesses(cursor: &mut Builder<'_>, layout: &DataLayout, report: FunctionId) {
    let mut places = HashMap::new();
    while let Some(inst) = cursor.advance() {
        if cursor.attached::<NoSanitize>(inst).is_some() {
            continue;
        }
        for access in cursor.memory_accesses(inst, layout) {
            // A slot or a variable is never null.
            let (base, _) = cursor.base_and_offset(layout, access.address);
            if base.as_global().is_some() || base.as_inst().is_some_and(|base| cursor.get::<Alloca>(base).is_some()) {
                continue;
            }
            let text = cursor.location_text(inst).unwrap_or_else(|| cursor.name().to_string());
            let place = *places.entry(text).or_insert_with_key(|text| cursor.module_mut().add_c_string(text));
            cursor.for_each_range(&access, |builder, start, size| {
                let address = builder.pointer_cast(start, TypeId::I64);
                let is_low = builder.icmp(IntPredicate::Ult, address, FIRST_PAGE_END);
                builder.if_then(is_low, BranchWeights::unlikely(), |builder| {
                    builder.call_function(report, (address, size, u32::from(access.kind.writes()), place));
                });
            });
        }
    }
}

fn check_memory(module: &mut Module, job: &mut Job) -> Result<(), Box<dyn Error>> {
    let layout = DataLayout::of(module)?;
    let mut declare = |name: &str, params: &[TypeId]| {
        let signature = module.function_type(TypeId::VOID, params);
        let hook = module.get_or_declare_function(name, signature)?;
        module.edit(hook).add_attr(AttrSlot::Function, AttrKind::NoUnwind);
        Ok::<_, EditError>(hook)
    };
    let report = declare("__report_null_access", &[TypeId::I64, TypeId::I64, TypeId::I32, TypeId::PTR])?;
    let enter = declare("__enter_function", &[])?;
    let leave = declare("__leave_function", &[])?;

    for id in job.functions() {
        let mut function = module.edit(id);
        let exits = match function.exit_points() {
            Ok(exits) => exits,
            Err(reason) => {
                job.skip(function.global(), reason);
                continue;
            }
        };
        function.cursor().call_function(enter, ());
        for exit in exits {
            function.at(exit.position).call_function(leave, ());
        }
        check_accesses(&mut function.cursor(), &layout, report);
        job.did(function.global(), "checked");
    }
    Ok(())
}

/// The pass, for a tool or a test.
pub fn pass() -> Pass {
    Pass::new("check-memory", "Check each access to memory, and count the entries and exits of functions", check_memory)
}

fn main() -> std::process::ExitCode {
    Tool::new("memory_checks").pass(pass()).main()
}
