//! Transforms keep a module readable by the release that wrote it, and respect what LLVM 23 added.

use ir_clone::inline::{InlineError, InlineOptions, Policy, inline_call};
use ir_clone::{ModuleSplit, clone_function, weaken_attrs};
use ir_core::prelude::*;
use ir_core::{MdKey, MdKind, verify};

const LLVM_23: &str = include_str!("../../fixtures/llvm23/language.ll");

#[test]
fn a_copy_keeps_the_new_properties_and_retains_only_its_own_nodes() {
    let mut module = Module::parse(LLVM_23).unwrap();
    let [casts, atomics] = ["casts", "atomics"].map(|name| module.find_function(name).unwrap());
    let [casts_copy, copy] = [(casts, "casts.1"), (atomics, "atomics.1")]
        .map(|(id, name)| clone_function(&mut module, id, name).unwrap().function);
    verify(&module).unwrap();
    assert_eq!(module.global(casts_copy).preferred_align, Align::new(16));
    let retained = |id| {
        let list = module.node(module.function(id).subprogram().unwrap()).child(MdKey::RetainedNodes).unwrap();
        list.children().map(|node| module.node(node).kind()).collect::<Vec<_>>()
    };
    assert_eq!((retained(atomics).len(), retained(copy)), (3, vec![MdKind::LocalVariable]));
}

#[test]
fn the_halves_of_a_module_are_for_its_releases() {
    let module = Module::parse(LLVM_23).unwrap();
    let split = ModuleSplit::new(&module, |global| global.name() == "casts");
    let halves = [split.picked().module, split.rest().module];
    assert!(halves.iter().all(|half| half.llvm_releases() == module.llvm_releases()));
    assert!(halves.iter().any(|half| half.to_string().contains("module asm(target_cpu: \"znver1\")\n    \"pause\"")));
}

#[test]
fn inlining_respects_noipa_and_denormal_fpenv() {
    let (flush, differ) = ("denormal_fpenv(preservesign)", Some(Policy::FloatEnvironment));
    for (caller, callee, refusal) in [
        ("", "noipa", Some(Policy::NoIpa)),
        ("", flush, differ),
        (flush, "", differ),
        (flush, "denormal_fpenv(preservesign, float: ieee)", differ),
        (flush, "denormal_fpenv(dynamic)", None),
        (flush, "\"denormal-fp-math\"=\"preserve-sign\"", None),
    ] {
        let text = format!(
            "define void @g() {callee} {{ ret void }}\ndefine void @f() {caller} {{ call void @g()\nret void }}"
        );
        let mut module = Module::parse(text).unwrap();
        let f = module.find_function("f").unwrap();
        let call = module.function(f).insts().next().unwrap();
        let error = inline_call(&mut module, f, call, &InlineOptions::new()).err();
        assert_eq!(error, refusal.map(InlineError::Policy), "{caller} / {callee}");
    }
}

#[test]
fn weakened_memory_is_spelled_as_the_release_can() {
    for (attributes, wanted) in [
        ("readnone", "{ readonly }"),
        ("memory(none)", "{ memory(read, argmem: none, inaccessiblemem: none) }"),
        ("memory(target_mem0: write)", "inaccessiblemem: none, target_mem0: write, target_mem1: none) }"),
    ] {
        let text = format!("@g = global i8 0\ndefine void @f() {attributes} {{ %x = load i8, ptr @g\nret void }}");
        let mut module = Module::parse(text).unwrap();
        let f = module.find_function("f").unwrap();
        let load = module.function(f).insts().next().unwrap();
        weaken_attrs(&mut module, [(f, load)]);
        assert!(module.to_string().contains(wanted), "{module}");
    }
}
