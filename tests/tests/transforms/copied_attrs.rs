//! Attributes stay true where copies meet other code, and are kept where a copy is only a copy.

use ir_clone::{Cloner, SpecializeOptions, ValueMap, clone_function, redirect_calls, specialize};
use ir_core::prelude::*;
use ir_tests::checked::{checked, named, read};

const SOURCE: &str = "
declare void @trace()
declare void @empty() memory(none)
define void @writes() { fence seq_cst  ret void }
define void @pure() memory(none) { ret void }
define void @silent(i32 %x) { ret void }
define void @top() memory(none) { call void @silent(i32 1) memory(none)  ret void }
define void @other() memory(none) { call void @empty()  ret void }";

fn is_pure(module: &Module, name: &str) -> bool {
    checked(module);
    !module.function(named(module, name)).attrs(AttrSlot::Function).memory().overall().writes()
}

fn trace(module: &mut Module, id: FunctionId) {
    let (trace, mut function) = (named(module, "trace"), module.edit(id));
    function.at(Position::Start(function.entry())).call_function(trace, ());
}

#[test]
fn redirecting_to_a_copy_weakens_only_if_the_copy_has_changed() {
    for is_traced in [false, true] {
        let mut module = read(SOURCE);
        let silent = named(&module, "silent");
        let copy = clone_function(&mut module, silent, "copy").unwrap().function;
        if is_traced {
            trace(&mut module, copy);
        }
        assert_eq!(redirect_calls(&mut module, silent, copy), Ok(1));
        assert_eq!(is_pure(&module, "top"), !is_traced);

        let mut module = read(SOURCE);
        let binding = (module.function(silent).params()[0], module.const_int(TypeId::I32, 1));
        let copy = specialize(&mut module, silent, &[binding], "copy", &SpecializeOptions::new()).unwrap();
        if is_traced {
            trace(&mut module, copy.function);
        }
        assert_eq!(copy.redirect_calls(&mut module), 1);
        assert_eq!(is_pure(&module, "top"), !is_traced);
    }
}

#[test]
fn a_body_that_fills_a_pure_declaration_weakens_it_and_its_callers() {
    for with_attributes in [false, true] {
        let mut module = read(SOURCE);
        let mut map = ValueMap::new(named(&module, "writes"), named(&module, "empty"));
        let copy = if with_attributes { Cloner::clone_function_into } else { Cloner::clone_body_into };
        copy(&mut Cloner::new(), &mut module, &mut map).unwrap();
        assert!(!is_pure(&module, "empty") && !is_pure(&module, "other"));
    }
}

#[test]
fn copied_attributes_allow_the_code_that_the_destination_had() {
    let mut module = read(SOURCE);
    let [pure, writes] = ["pure", "writes"].map(|name| named(&module, name));
    Cloner::new().clone_function_into(&mut module, &mut ValueMap::new(pure, writes)).unwrap();
    assert!(!is_pure(&module, "writes"));
}
