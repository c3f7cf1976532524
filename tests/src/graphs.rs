//! Functions with a given control-flow graph and nothing else.

use ir_core::prelude::*;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// For each block, the numbers of its successors. Block 0 is the entry.
pub type Graph = Vec<Vec<usize>>;

/// The same cases on every run.
pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Any graph with no edge to its entry. Most edges are short, which makes nests; unreachable blocks, parallel
/// edges and cycles with several entries all occur.
pub fn any_graph(max_blocks: usize) -> impl Strategy<Value = Graph> {
    let step = prop_oneof![4 => Just(1isize), 4 => -3..4isize, 1 => -40..40isize];
    vec(prop_oneof![1 => Just(Vec::new()), 20 => vec(step, 1..4)], 2..max_blocks).prop_map(|steps| {
        let others = steps.len() as isize - 1;
        let target = |from: usize, step: isize| (from as isize + step - 1).rem_euclid(others) as usize + 1;
        steps.iter().enumerate().map(|(from, steps)| steps.iter().map(|&step| target(from, step)).collect()).collect()
    })
}

/// Adds `void NAME(i32)`, whose blocks `b0`, `b1`... end in `ret`, `br` or `switch`.
pub fn add_graph(module: &mut Module, name: &str, graph: &Graph) -> (FunctionId, Vec<BlockId>) {
    let signature = module.function_type(TypeId::VOID, &[TypeId::I32]);
    let id = module.add_function(name, signature).unwrap();
    let mut function = module.edit(id);
    let blocks: Vec<BlockId> = (0..graph.len()).map(|number| function.append_block(format!("b{number}"))).collect();
    let selector = function.params()[0];
    for (&block, targets) in blocks.iter().zip(graph) {
        let mut builder = function.at(Position::End(block));
        match targets[..] {
            [] => builder.ret(None),
            [only] => builder.br(blocks[only]),
            [default, ref cases @ ..] => {
                let cases: Vec<(i32, BlockId)> = (0..).zip(cases.iter().map(|&case| blocks[case])).collect();
                builder.switch(selector, blocks[default], cases)
            }
        };
    }
    (id, blocks)
}
