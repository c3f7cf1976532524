//! What LLVM's back end and debug tools make of inlined code.
#![cfg(feature = "llvm")]

use ir_clone::inline::{InlineOptions, Policy, inline_call};
use ir_core::Module;
use ir_tests::checked::*;
use ir_tests::llvm::{normalize, tool};

const HANDLERS: &str = include_str!("../../fixtures/inline/handlers.cpp");

/// The program as clang writes it before any pass, with these flags.
fn compile(flags: &[&str]) -> Module {
    let args = ["-x", "c++", "-S", "-emit-llvm", "-O1", "-Xclang", "-disable-llvm-passes", "-", "-o", "-"];
    read(&tool("clang-22", &[&args, flags].concat(), HANDLERS))
}

/// Inlines every call that can be, and those that come with them, and returns how many.
fn flatten(module: &mut Module) -> usize {
    let (options, mut count) = (InlineOptions::new().ignore(Policy::NoInline), 0);
    for caller in module.definitions() {
        let mut calls: Vec<_> = module.function(caller).insts().collect();
        while let Some(call) = calls.pop() {
            if let Ok(inlined) = inline_call(module, caller, call, &options) {
                calls.extend(inlined.call_sites);
                count += 1;
            }
        }
    }
    count
}

#[test]
fn nested_handlers_run_as_before() {
    let mut module = compile(&["-g"]);
    assert!(flatten(&mut module) > 20);
    checked(&module);
}

#[test]
fn windows_funclets_are_accepted_by_opt_and_llc() {
    for target in ["--target=x86_64-pc-windows-msvc", "--target=i686-pc-windows-msvc"] {
        let mut module = compile(&[target]);
        assert!(flatten(&mut module) > 20);
        ir_core::verify(&module).unwrap();
        assert_in_order(&text_of(&module, "main"), &["cleanuppad within %"]);
        for level in ["-O0", "-O2"] {
            assert_in_order(&tool("llc-22", &[level], &normalize(&module.to_string())), &["main:", "CxxFrameHandler3"]);
        }
    }
}

#[test]
fn the_debug_info_verifies_and_shows_the_inlined_frames() {
    let mut module = compile(&["-g"]);
    flatten(&mut module);
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("inlined.o").to_str().unwrap().to_owned();
    tool("llc-22", &["-O2", "-filetype=obj", "-o", &object], &module.to_string());
    assert!(tool("llvm-dwarfdump-22", &["--verify", &object], "").contains("No errors."));

    let symbols = tool("llvm-nm-22", &["--print-size", "--format=posix", &object], "");
    let main: Vec<_> = symbols.lines().find(|line| line.starts_with("main ")).unwrap().split(' ').collect();
    let [start, size] = [main[2], main[3]].map(|hex| u64::from_str_radix(hex, 16).unwrap());
    let addresses: String = (start..start + size).map(|address| format!("{address:#x}\n")).collect();
    let frames = tool("llvm-symbolizer-22", &["--functions=short", "--obj", &object], &addresses);
    let names = |frames: &str| frames.lines().step_by(2).collect::<Vec<_>>().join(" < ");
    assert!(frames.split("\n\n").map(names).any(|stack| stack == "raise < inner < run < main"), "{frames}");
}
