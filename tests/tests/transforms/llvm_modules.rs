//! Real programs, split and imported. `IR_CORPUS` names the folder that `cargo xtask corpus` filled.
#![cfg(feature = "llvm")]

use ir_clone::{Cloner, GlobalPolicy, ModuleSplit};
use ir_core::Module;
use ir_tests::checked::read;
use ir_tests::llvm::build_and_run;

/// A program, and what it prints.
fn program(name: &str) -> (Module, String) {
    let [text, output] = ["ll", "out"].map(|extension| {
        let path = ir_tests::corpus().join(name).with_extension(extension);
        std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    });
    (read(&text), output)
}

fn assert_random_halves_run(name: &str, mut seed: u64) {
    let (whole, output) = program(name);
    let split = ModuleSplit::new(&whole, |_| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        seed >> 63 == 1
    });
    let halves = [split.picked(), split.rest()].map(|half| {
        assert!(half.module.definitions().len() > whole.definitions().len() / 3);
        assert!(!half.module.named_metadata("llvm.dbg.cu").is_empty());
        ir_core::verify(&half.module).unwrap();
        half.module.to_string()
    });
    assert_eq!(build_and_run(&[&halves[0], &halves[1]], "-O0"), output);
}

#[test]
fn lua_runs_in_random_halves() {
    assert_random_halves_run("lua-O2-g", 1);
}

#[test]
fn the_cpp_program_runs_in_random_halves() {
    assert_random_halves_run("json-O2-g", 2);
}

#[test]
fn lua_runs_once_every_function_is_imported_into_an_empty_module() {
    let (source, output) = program("lua-O2-g");
    let (mut module, mut cloner) = (Module::new(), Cloner::importing(&source).globals(GlobalPolicy::CopyAll));
    let functions: Vec<_> = source.definitions().into_iter().map(Into::into).collect();
    cloner.import_globals(&mut module, &functions).unwrap();
    assert_eq!(module.definitions().len(), source.definitions().len());
    ir_core::verify(&module).unwrap();
    assert_eq!(build_and_run(&[&module.to_string()], "-O0"), output);
}
