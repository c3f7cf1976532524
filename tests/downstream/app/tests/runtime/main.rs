//! Instructions that return, call, unwind and branch: the `rt` dialect.

mod expansion;
mod roles;
mod rules;
mod transforms;

use ir_core::prelude::*;

const PROGRAM: &str = include_str!("program.ll");

fn find(module: &Module, name: &str) -> FunctionId {
    module.find_function(name).unwrap()
}

fn text_of(module: &Module, name: &str) -> String {
    module.function(find(module, name)).to_string()
}

/// A module that may have faults, with the instructions of `rt` and these.
#[track_caller]
fn read(text: &str, opcodes: &[Opcode]) -> Module {
    let mut set = rt::inst_set();
    set.add_all(opcodes.iter().copied()).unwrap();
    Module::parse_with(text, &set).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn assert_fault(module: &Module, part: &str) {
    assert_holds(&ir_core::verify(module).unwrap_err().to_string(), &[part]);
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}
