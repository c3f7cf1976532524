//! Reading a fixture and checking a result, as far as the tools at hand allow.

use ir_core::{FunctionId, Module};

/// A module that must be valid.
#[track_caller]
pub fn read(text: &str) -> Module {
    let module = Module::parse(text).unwrap_or_else(|error| panic!("{error}"));
    ir_core::verify(&module).unwrap_or_else(|errors| panic!("{errors}"));
    module
}

/// The function with this name.
#[track_caller]
pub fn named(module: &Module, name: &str) -> FunctionId {
    module.find_function(name).unwrap_or_else(|| panic!("there is no @{name}"))
}

/// The text of one function.
#[track_caller]
pub fn text_of(module: &Module, name: &str) -> String {
    module.function(named(module, name)).to_string()
}

/// The text of a module that must be valid. With the `llvm` feature LLVM must accept it too, and if it has a
/// `@main`, that must exit with 0 when built.
#[track_caller]
pub fn checked(module: &Module) -> String {
    let text = module.to_string();
    ir_core::verify(module).unwrap_or_else(|errors| panic!("{errors}\n{text}"));
    if cfg!(feature = "llvm") {
        match module.find_function("main") {
            Some(_) => crate::llvm::build_and_run(&[&text], "-O2"),
            None => crate::llvm::normalize(&text),
        };
    }
    text
}

/// Asserts that the text has these parts, in this order.
#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("`{part}` is not where it should be in:\n{text}")).1
    });
}

/// Asserts that each part is somewhere in the text.
#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "`{part}` is not in:\n{text}");
    }
}

/// Asserts that no part is in the text.
#[track_caller]
pub fn assert_lacks(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(!text.contains(part), "`{part}` is in:\n{text}");
    }
}
