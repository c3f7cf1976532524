//! What the block, edge and loop cloners make, built and run. Each case checks its own result.
#![cfg(feature = "llvm")]

use ir_clone::Budget;
use ir_clone::region::{PeelOptions, peel_loop};
use ir_clone::{Cloner, ValueMap};
use ir_core::prelude::*;
use ir_tests::case_text;
use ir_tests::llvm::build_and_run;
use ir_tests::regions::*;

fn case(name: &str) -> Module {
    Module::parse(case_text(name)).unwrap()
}

#[track_caller]
fn assert_runs(module: &Module) {
    assert_eq!(build_and_run(&[&module.to_string()], "-O2"), "");
}

#[test]
fn a_copied_block_unrolls_a_loop() {
    for remaps_later in [false, true] {
        let mut module = case("noalias_scope_loop");
        unroll(&mut module, remaps_later);
        assert_runs(&module);
    }
}

#[test]
fn blocks_copied_to_another_function_do_the_same() {
    let mut module = case("loop_nested");
    let f = module.find_function("f").unwrap();
    let g = module.add_function("g", module.global(f).value_type()).unwrap();
    let mut map = ValueMap::new(f, g);
    module.function(f).params().iter().zip(module.function(g).params()).for_each(|(&old, &new)| map.insert(old, new));
    let blocks: Vec<BlockId> = module.function(f).blocks().collect();
    Cloner::new().clone_blocks(&mut module, &mut map, &blocks).unwrap();
    module.replace_global_uses(f, g);
    assert_runs(&module);
}

#[test]
fn a_loop_and_its_copy_do_the_same() {
    for (name, header) in [("loop_live_out", "loop"), ("loop_nested", "outer"), ("loop_nested", "inner")] {
        for takes_copy in [false, true] {
            let mut module = case(name);
            let (header, condition) = (block(&module, header), module.const_int(TypeId::I1, takes_copy));
            clone_loop(&mut module, header, condition).unwrap();
            assert_runs(&module);
        }
    }
}

#[test]
fn a_block_runs_on_its_edges() {
    for (name, from) in
        [("split_edge_phi_swap", "loop"), ("split_edge_phi_swap", "entry"), ("noalias_scope_loop", "entry")]
    {
        let mut module = case(name);
        duplicate_block(&mut module, from, "loop").unwrap();
        assert_runs(&module);
    }
}

#[test]
fn renewed_scopes_keep_their_meaning() {
    let mut module = case("noalias_scope_loop");
    renew_loop_scopes(&mut module);
    assert_runs(&module);
}

#[test]
fn peeled_loops_do_the_same() {
    for (name, header, count) in [
        ("loop_live_out", "loop", 3),
        ("loop_nested", "outer", 2),
        ("loop_nested", "inner", 1),
        ("noalias_scope_loop", "loop", 3),
        ("split_edge_phi_swap", "loop", 2),
    ] {
        let mut module = case(name);
        let header = block(&module, header);
        peel_loop(&mut edit_f(&mut module), header, &PeelOptions::new().count(count), &mut Budget::of_size(u64::MAX))
            .unwrap();
        assert_runs(&module);
    }
}
