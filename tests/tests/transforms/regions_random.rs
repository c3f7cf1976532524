//! The loop and edge cloners on random control flow: the result must verify, and compute what the original did.

use std::collections::HashMap;

use ir_clone::Budget;
use ir_clone::region::{
    PeelOptions, RegionError, UnrollOptions, peel_innermost_loops, peel_loop, unroll_loop, unroll_loops, version_loops,
};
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

/// A [`program`] in which each loop counts its iterations, and two in three `switch`es of a loop test that counter.
fn counting_program(graph: &Graph) -> Module {
    let mut module = program(graph);
    let mut function = edit_f(&mut module);
    let (_, loops) = analyse(&function);
    for id in loops.iter() {
        let header = loops.header(id);
        let counter = function.insert(Position::Start(header), Phi::new(TypeId::I32, Default::default()));
        let next = function.at(function.first_insertion_point(header)).add(counter, 1);
        let zero = function.module_mut().const_int(TypeId::I32, 0);
        for from in function.predecessors(header).collect::<Vec<_>>() {
            function.add_incoming(counter, if loops.contains(id, from) { next.into() } else { zero }, from);
        }
        for &block in loops.own_blocks(id).iter().filter(|block| block.index() % 3 != 0) {
            let last = function.terminator(block).unwrap();
            let targets: Vec<BlockId> = function.successors(block).collect();
            if let [first, second] = targets[..] {
                let predicate = if loops.contains(id, first) { IntPredicate::Ult } else { IntPredicate::Uge };
                let condition = function.at(Position::before(last)).icmp(predicate, counter, block.index() as i32 % 5);
                function.erase(last).unwrap();
                function.at(Position::End(block)).br((condition, first, second));
            } else if targets.len() > 2 {
                function.set_operand(last, 0, counter);
            }
        }
    }
    module
}

/// The first values that `@f` shows to `@see`.
fn trace(module: &Module, seed: u32) -> Vec<u32> {
    const SEEN: usize = 60;
    let function = module.function(module.find_function("f").unwrap());
    let mut values = HashMap::from([(Value::from(function.params()[0]), seed)]);
    let read = |values: &HashMap<Value, u32>, value| {
        module.integer(value).map_or_else(|| values[&value], |known| known.to_u64().unwrap() as u32)
    };
    let (mut seen, mut from, mut block) = (Vec::new(), function.entry(), function.entry());
    while seen.len() < SEEN {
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
                Inst::ICmp(test) => {
                    let holds = (operand(0) < operand(1)) == (test.predicate == IntPredicate::Ult);
                    values.insert(id.into(), holds.into());
                }
                Inst::Call(_) if seen.len() == SEEN => return seen,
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
    fn every_loop_unrolls(graph in any_graph(20), count in 2..5usize) {
        let before = counting_program(&graph);
        for options in [UnrollOptions::count(count), UnrollOptions::full()] {
            let mut after = before.clone();
            let report = unroll_loops(&mut edit_f(&mut after), &options, &mut Budget::of_size(u64::MAX));
            prop_assert!(report.refusals.iter().all(|(_, reason)| *reason == RegionError::NoTripCount));
            assert_same(&before, &after);
            if options == UnrollOptions::full() {
                prop_assert_eq!(headers(&mut after).len(), report.refusals.len());
            }
        }
    }

    #[test]
    fn any_nest_unrolls(graph in any_graph(12)) {
        let mut before = counting_program(&graph);
        for header in headers(&mut before) {
            let mut after = before.clone();
            unroll_loop(&mut edit_f(&mut after), header, &UnrollOptions::count(3), &mut Budget::of_size(u64::MAX)).unwrap();
            assert_same(&before, &after);
        }
    }

    #[test]
    fn every_nest_is_versioned(graph in any_graph(20)) {
        let before = program(&graph);
        let mut after = before.clone();
        let headers = headers(&mut after);
        let report = version_loops(&mut edit_f(&mut after), &headers, ".v", &mut Budget::of_size(u64::MAX), |builder, _| {
            let seed = builder.params()[0];
            let is_small = builder.icmp(IntPredicate::Ult, seed, 4);
            let is_middling = |builder: &mut Builder<'_>| builder.icmp(IntPredicate::Uge, seed, 2);
            builder.if_then_else(is_small, None, is_middling, |_| is_small).ok_or(RegionError::BadCondition)
        });
        prop_assert_eq!(report.unwrap().versioned.len(), analyse(&edit_f(&mut before.clone())).1.outermost().count());
        assert_same(&before, &after);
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
