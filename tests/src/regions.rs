//! Uses of the block, edge and loop cloners, which tests then read, verify or run.

use ir_clone::region::{ClonedLoop, DuplicatedEdge, RegionError, RenewedScopes, Span, declared_scopes};
use ir_clone::{Cloner, Unmapped, ValueMap};
use ir_core::Edge;
use ir_core::analysis::{Cfg, DomTree, Loops};
use ir_core::prelude::*;

/// Fresh analyses of a function.
pub fn analyse(function: &ir_core::Body) -> (DomTree, Loops) {
    let cfg = Cfg::new(function);
    let tree = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &tree);
    (tree, loops)
}

/// An editor of `@f`.
pub fn edit_f(module: &mut Module) -> FunctionMut<'_> {
    module.edit(module.find_function("f").unwrap())
}

/// The block of `@f` with this name.
pub fn block(module: &Module, name: &str) -> BlockId {
    module.function(module.find_function("f").unwrap()).find_block(name).unwrap_or_else(|| panic!("no %{name}"))
}

/// Copies the loop of `@f` that has this header, and holds the updated analyses against fresh ones.
pub fn clone_loop(module: &mut Module, header: BlockId, condition: Value) -> Result<ClonedLoop, RegionError> {
    let mut function = edit_f(module);
    let (mut tree, mut loops) = analyse(&function);
    let id = loops.loop_of(header).unwrap();
    let copy =
        ir_clone::region::clone_loop_with_preheader(&mut function, id, condition, ".copy", &mut tree, &mut loops)?;
    assert_eq!(Some(loops.header(copy.id)), copy.map.block(header));
    assert_eq!((tree, loops), analyse(&function));
    Ok(copy)
}

/// Copies the start of a block of `@f` onto an edge, and holds the updated tree against a fresh one.
pub fn duplicate(module: &mut Module, edge: Edge, stop: InstId) -> Result<DuplicatedEdge, RegionError> {
    let mut function = edit_f(module);
    let (mut tree, _) = analyse(&function);
    let copy = ir_clone::region::duplicate_onto_edge(&mut function, edge, stop, &mut tree)?;
    assert_eq!(tree, analyse(&function).0);
    Ok(copy)
}

/// [`duplicate`] for all of the block `to` but its terminator.
pub fn duplicate_block(module: &mut Module, from: &str, to: &str) -> Result<DuplicatedEdge, RegionError> {
    let (from, to, function) = (block(module, from), block(module, to), edit_f(module));
    let edge = function.edges_to(to).find(|edge| function.block_of(edge.terminator) == from).unwrap();
    let stop = function.terminator(to).unwrap();
    duplicate(module, edge, stop)
}

/// Unrolls the one-block loop `%loop` of `@f` once, remapping as it copies or afterwards. No result of the loop
/// may be used after it but by a phi.
pub fn unroll(module: &mut Module, remaps_later: bool) -> BlockId {
    let (body, f) = (block(module, "loop"), module.find_function("f").unwrap());
    let (mut cloner, mut map) = (Cloner::new().unmapped(Unmapped::Keep).name_suffix(".odd"), ValueMap::new(f, f));
    let copy = if remaps_later {
        let copies = cloner.clone_blocks_verbatim(module, &mut map, &[body]).unwrap().blocks;
        cloner.remap_blocks(module, &mut map, &copies).unwrap();
        copies[0]
    } else {
        cloner.clone_blocks(module, &mut map, &[body]).unwrap().blocks[0]
    };
    let mut function = module.edit(f);
    ir_clone::region::extend_exit_phis(&mut function, &map, &[body]);
    for (from, to) in [(body, copy), (copy, body)] {
        let edge = function.edges_to(from).find(|edge| function.block_of(edge.terminator) == from).unwrap();
        function.set_successor(edge, to);
    }
    for (phi, next) in function.phis(body).map(|(id, phi)| (id, phi.value_from(body).unwrap())).collect::<Vec<_>>() {
        let twin = map.inst(phi).unwrap();
        function.retain_incoming(twin, |_| false);
        function.add_incoming(twin, next, body);
        function.retain_incoming(phi, |entry| entry.block.0 != body);
        function.add_incoming(phi, map.get(next).unwrap_or(next), copy);
    }
    copy
}

/// Gives the code of `%loop` in `@f`, from its first instruction that is no phi, new alias scopes.
pub fn renew_loop_scopes(module: &mut Module) -> RenewedScopes {
    let (body, mut function) = (block(module, "loop"), edit_f(module));
    let range = Span::Range(function.first_non_phi(body).unwrap(), function.terminator(body).unwrap());
    let scopes = declared_scopes(function.view(), range);
    let mut renewed = RenewedScopes::new(function.module_mut(), &scopes, ".new");
    renewed.adapt(&mut function, range);
    renewed
}
