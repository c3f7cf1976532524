//! The loop and edge cloners on random control flow: the result must verify, and compute what the original did.

use std::collections::HashMap;

use ir_clone::Budget;
use ir_clone::region::{PeelOptions, RegionError, peel_innermost_loops, peel_loop};
use ir_core::Edge;
use ir_core::prelude::*;
use ir_tests::graphs::{Graph, add_graph, any_graph, seeded};
use ir_tests::regions::{analyse, clone_loop, duplicate, edit_f};
use proptest::prelude::*;
use proptest::sample::Index;

/// `@f`, each of whose blocks mixes a phi with the results of a block that dominates it, shows the mixture to
/// `@see`, and branches on it.
pub(crate) fn program(graph: &Graph) -> Module {
    let mut module = Module::parse("declare void @see(i32)").unwrap();
    let see = module.find_function("see").unwrap();
    let (f, blocks) = add_graph(&mut module, "f", graph);
    let mut function = module.edit(f);
    let (tree, _) = analyse(&function);
    let seed = Value::from(function.params()[0]);
    let mut results: HashMap<BlockId, [Value; 2]> = HashMap::new();
    let dead = blocks.iter().copied().filter(|&block| !tree.is_reachable(block));
    for block in tree.preorder().chain(dead) {
        let above: Vec<BlockId> = std::iter::successors(tree.idom(block), |&above| tree.idom(above)).collect();
        let far =
            above.get(block.index() * 7 % above.len().max(1)).map_or(seed, |above| results[above][block.index() % 2]);
        let first_edge = function.edges_to(block).next();
        let near = match first_edge {
            Some(_) => function.insert(Position::Start(block), Phi::new(TypeId::I32, Default::default())).into(),
            None => seed,
        };
        let last = function.terminator(block).unwrap();
        let mut builder = function.at(Position::before(last));
        let scaled = builder.mul(near, 31 + 2 * block.index() as i32);
        let sum = builder.add(scaled, far);
        let mixed = builder.add(sum, 12345);
        builder.call_function(see, [Value::from(mixed)]);
        if builder.get::<Switch>(last).is_some() {
            let choice = builder.urem(mixed, 3);
            builder.set_operand(last, 0, choice);
        }
        results.insert(block, [near, mixed.into()]);
    }
    for &block in &blocks {
        let Some((phi, _)) = function.phis(block).next() else { continue };
        for from in function.predecessors(block).collect::<Vec<_>>() {
            function.add_incoming(phi, results[&from][usize::from(from.index() % 4 != 3)], from);
        }
    }
    module
}

/// The first values that `@f` shows to `@see`.
fn trace(module: &Module, seed: u32) -> Vec<u32> {
    let function = module.function(module.find_function("f").unwrap());
    let mut values = HashMap::from([(Value::from(function.params()[0]), seed)]);
    let read = |values: &HashMap<Value, u32>, value| {
        module.integer(value).map_or_else(|| values[&value], |known| known.to_u64().unwrap() as u32)
    };
    let (mut seen, mut from, mut block) = (Vec::new(), function.entry(), function.entry());
    while seen.len() < 60 {
        let phis: Vec<_> =
            function.phis(block).map(|(id, phi)| (id.into(), read(&values, phi.value_from(from).unwrap()))).collect();
        values.extend(phis);
        from = block;
        for id in function.block_insts(from).filter(|&id| function.get::<Phi>(id).is_none()) {
            let inst = function.inst(id);
            let operand = |index| read(&values, inst.operand(index).unwrap());
            match inst {
                Inst::Add(_) => _ = values.insert(id.into(), operand(0).wrapping_add(operand(1))),
                Inst::Mul(_) => _ = values.insert(id.into(), operand(0).wrapping_mul(operand(1))),
                Inst::URem(_) => _ = values.insert(id.into(), operand(0) % operand(1)),
                Inst::Call(_) => seen.push(operand(1)),
                Inst::Br(_) => {
                    block = inst.successors().nth(usize::from(inst.operand_count() == 1 && operand(0) == 0)).unwrap()
                }
                Inst::Switch(switch) => {
                    let case = switch.cases.iter().find(|case| read(&values, case.value) == operand(0));
                    block = case.map_or(switch.default, |case| case.target).0;
                }
                _ => return seen,
            }
        }
    }
    seen
}

#[track_caller]
fn assert_same(before: &Module, after: &Module) {
    ir_core::verify(after).unwrap_or_else(|errors| panic!("{errors}\n{before}\n{after}"));
    (0..6).for_each(|seed| assert_eq!(trace(before, seed), trace(after, seed), "{before}\n{after}"));
}

fn headers(module: &mut Module) -> Vec<BlockId> {
    let (_, loops) = analyse(&edit_f(module));
    loops.iter().map(|id| loops.header(id)).collect()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn every_innermost_loop_peels(graph in any_graph(24), count in 1..4usize) {
        let before = program(&graph);
        let mut after = before.clone();
        let (_, loops) = analyse(&edit_f(&mut after));
        let report = peel_innermost_loops(&mut edit_f(&mut after), &PeelOptions::new().count(count), &mut Budget::of_size(u64::MAX));
        let innermost: Vec<_> = loops.iter().filter(|&id| loops.children(id).next().is_none()).collect();
        prop_assert_eq!(report.peeled.len(), innermost.len());
        let calls = |module: &Module| module.to_string().matches("call void").count();
        prop_assert_eq!(calls(&after) - calls(&before), count * innermost.iter().flat_map(|&id| loops.blocks(id)).count());
        assert_same(&before, &after);
    }

    #[test]
    fn any_nest_peels(graph in any_graph(16)) {
        let mut before = program(&graph);
        for header in headers(&mut before) {
            let mut after = before.clone();
            peel_loop(&mut edit_f(&mut after), header, &PeelOptions::new().count(2), &mut Budget::of_size(u64::MAX)).unwrap();
            assert_same(&before, &after);
        }
    }

    #[test]
    fn any_nest_is_copied(graph in any_graph(16), takes_copy: bool) {
        let mut before = program(&graph);
        let condition = before.const_int(TypeId::I1, takes_copy);
        let mut after = before.clone();
        for header in headers(&mut before).into_iter().take(3) {
            clone_loop(&mut after, header, condition).unwrap();
            assert_same(&before, &after);
        }
    }

    #[test]
    fn any_edge_takes_a_copy(graph in any_graph(12), picks: [(Index, Index); 4]) {
        let before = program(&graph);
        let mut after = before.clone();
        for (edge, stop) in picks {
            let function = edit_f(&mut after);
            let edges: Vec<(Edge, BlockId)> = function.blocks().flat_map(|to| function.edges_to(to).map(move |edge| (edge, to))).collect();
            prop_assume!(!edges.is_empty());
            let &(edge, to) = edge.get(&edges);
            let stop = *stop.get(&function.block_insts(to).skip(function.phis(to).count()).collect::<Vec<_>>());
            match duplicate(&mut after, edge, stop) {
                Ok(_) => assert_same(&before, &after),
                Err(error) => prop_assert_eq!(error, RegionError::OnlyEdge(to)),
            }
        }
    }
}
