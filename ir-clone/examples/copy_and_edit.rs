//! Copies a function, then renames the copy's blocks and swaps the operands of its `add`s.

use ir_core::prelude::*;

fn copy_and_edit(module: &mut Module, f: FunctionId) -> Result<FunctionId, ir_clone::CloneError> {
    let copy = ir_clone::clone_function(module, f, "g")?;
    let mut g = module.edit(copy.function);

    for (number, block) in g.blocks().enumerate().collect::<Vec<_>>() {
        g.set_block_name(block, format!("g{number}"));
    }
    let mut walk = g.walk();
    while let Some(inst) = walk.next(&g) {
        g.edit(inst, |add: &mut Add| std::mem::swap(&mut add.lhs, &mut add.rhs));
    }
    Ok(copy.function)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::parse(include_str!("../samples/sum.ll").replace("@sum", "@f"))?;
    let f = module.find_function("f").ok_or("there is no @f")?;
    copy_and_edit(&mut module, f)?;
    print!("{module}");
    Ok(())
}

#[test]
fn only_the_copy_changes() {
    let mut module = Module::parse(include_str!("../samples/sum.ll")).unwrap();
    let f = module.find_function("sum").unwrap();
    let before = module.function(f).to_string();
    let g = copy_and_edit(&mut module, f).unwrap();

    assert_eq!(module.function(f).to_string(), before);
    let g = module.function(g).to_string();
    assert!(g.contains("%grown = add nsw i32 %i, %total") && g.contains("%next = add nuw i32 1, %i"), "{g}");
    assert!(g.contains("%i = phi i32 [ 0, %g0 ], [ %next, %g1 ]"), "{g}");
}
