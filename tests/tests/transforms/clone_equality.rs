//! `clone_function`, with structural equality as the oracle. `EXTRA_MODULES` adds more files to the cases.

use ir_clone::clone_function;
use ir_core::analysis::compare_functions;
use ir_core::prelude::*;
use ir_tests::graphs::seeded;
use ir_tests::random_module::any_module;
use ir_tests::{case_names, case_text, extra_modules};
use proptest::prelude::*;

#[track_caller]
fn assert_equal(left: FunctionRef<'_>, right: FunctionRef<'_>) {
    if let Err(difference) = compare_functions(left, right) {
        panic!("{difference}");
    }
}

/// Copies each function that may be, and returns each original with its copy.
fn copy_all(module: &mut Module) -> Vec<(FunctionId, FunctionId)> {
    let mut pairs = Vec::new();
    for original in module.definitions() {
        let name = module.unused_name("copy");
        let Ok(copy) = clone_function(module, original, name) else { continue };
        assert_equal(module.function(original), module.function(copy.function));
        pairs.push((original, copy.function));
    }
    ir_core::verify(module).unwrap();
    pairs
}

#[test]
fn a_copy_of_each_case_equals_its_original() {
    for name in case_names() {
        assert!(!copy_all(&mut Module::parse(case_text(&name)).unwrap()).is_empty(), "{name}");
    }
    for path in extra_modules() {
        let count = copy_all(&mut Module::parse(std::fs::read(&path).unwrap()).unwrap()).len();
        println!("{}: {count} copies equal their originals", path.display());
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_copy_equals_its_original_until_it_is_edited(mut module in any_module(), pick in any::<prop::sample::Index>()) {
        let before = module.clone();
        let pairs = copy_all(&mut module);
        prop_assert_eq!(pairs.len(), before.definitions().len());
        // Reading the text gives every part another id.
        let reread = Module::parse(module.to_string()).unwrap();
        for (original, copy) in pairs {
            assert_equal(module.function(copy), reread.function(reread.find_function(module.function(copy).name()).unwrap()));

            let mut edited = module.edit(copy);
            let inst = *pick.get(&edited.insts().collect::<Vec<_>>());
            let operand = edited.inst(inst).operand(0).unwrap_or(copy.into());
            let ty = edited.type_of(operand);
            let poison = edited.module_mut().const_poison(ty);
            if edited.inst(inst).operand_count() > 0 && operand != poison {
                edited.set_operand(inst, 0, poison);
                let difference = compare_functions(module.function(original), module.function(copy)).unwrap_err();
                prop_assert_eq!(difference.right, ir_core::analysis::DifferenceSite::Item(inst.into()));
            }
            assert_equal(before.function(original), module.function(original));
        }
    }
}
