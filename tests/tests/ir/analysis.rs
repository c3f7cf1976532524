//! Graphs, dominators and loops against their definitions, worked out by brute force.

use std::collections::BTreeSet;

use ir_core::Edge;
use ir_core::analysis::{Cfg, DomTree, Loops};
use ir_core::prelude::*;
use ir_tests::graphs::{Graph, add_graph, any_graph, seeded};
use proptest::prelude::*;

struct Analysed {
    module: Module,
    id: FunctionId,
    blocks: Vec<BlockId>,
    cfg: Cfg,
    tree: DomTree,
    loops: Loops,
}

fn analyse(graph: &Graph) -> Analysed {
    let mut module = Module::new();
    let (id, blocks) = add_graph(&mut module, "f", graph);
    let cfg = Cfg::new(&module.function(id));
    let tree = DomTree::new(&cfg);
    Analysed { loops: Loops::new(&cfg, &tree), module, id, blocks, cfg, tree }
}

/// What can be reached from `start` without entering `avoided`.
fn reached(graph: &Graph, start: usize, avoided: Option<usize>) -> BTreeSet<usize> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(node) = pending.pop() {
        if Some(node) != avoided && seen.insert(node) {
            pending.extend(&graph[node]);
        }
    }
    seen
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn edges_and_order_are_the_graphs(graph in any_graph(24)) {
        let Analysed { blocks, cfg, .. } = analyse(&graph);
        let live = reached(&graph, 0, None);
        prop_assert_eq!(cfg.reverse_post_order().len(), live.len());
        for (node, &block) in blocks.iter().enumerate() {
            prop_assert!(cfg.successors(block).iter().map(|to| to.index()).eq(graph[node].iter().copied()));
            let sources = (0..graph.len()).flat_map(|from| graph[from].iter().filter(|&&to| to == node).map(move |_| from));
            prop_assert!(cfg.predecessors(block).iter().map(|from| from.index()).eq(sources));
            prop_assert_eq!(cfg.rpo_index(block).map(|index| cfg.reverse_post_order()[index]), live.contains(&node).then_some(block));
            for &to in graph[node].iter().filter(|_| live.contains(&node)) {
                prop_assert!(cfg.rpo_index(block) < cfg.rpo_index(blocks[to]) || reached(&graph, to, None).contains(&node));
            }
        }
    }

    #[test]
    fn a_block_dominates_what_cannot_be_reached_without_it(graph in any_graph(32)) {
        let Analysed { blocks, tree, .. } = analyse(&graph);
        for (node, &above) in blocks.iter().enumerate() {
            let around = reached(&graph, 0, Some(node));
            for (other, &below) in blocks.iter().enumerate() {
                prop_assert_eq!(tree.dominates(above, below), !around.contains(&other));
                let both = |&block: &BlockId| tree.dominates(block, above) && tree.dominates(block, below);
                let nearest = tree.preorder().filter(both).last().filter(|_| tree.is_reachable(above) && tree.is_reachable(below));
                prop_assert_eq!(tree.common_dominator(above, below), nearest);
            }
            prop_assert!(tree.children(above).all(|child| tree.idom(child) == Some(above)));
        }
    }

    #[test]
    fn a_loop_is_what_reaches_a_latch_without_passing_the_header(graph in any_graph(24)) {
        let Analysed { module, id, blocks, cfg, tree, loops } = analyse(&graph);
        let (function, live) = (module.function(id), reached(&graph, 0, None));
        let numbers = |blocks: Vec<BlockId>| blocks.into_iter().map(BlockId::index).collect::<BTreeSet<_>>();
        for &header in &live {
            let is_latch = |&from: &usize| graph[from].contains(&header) && tree.dominates(blocks[header], blocks[from]);
            let latches: BTreeSet<usize> = live.iter().copied().filter(is_latch).collect();
            let found = loops.iter().find(|&found| loops.header(found) == blocks[header]);
            prop_assert_eq!(found.is_some(), !latches.is_empty());
            let Some(found) = found else { continue };
            let inside = |&node: &usize| node == header || !reached(&graph, node, Some(header)).is_disjoint(&latches);
            let members: BTreeSet<usize> = live.iter().copied().filter(inside).collect();
            prop_assert_eq!(loops.blocks(found).count(), members.len());
            prop_assert_eq!(&numbers(loops.blocks(found).collect()), &members);
            prop_assert!(blocks.iter().all(|&block| loops.contains(found, block) == members.contains(&block.index())));
            prop_assert_eq!(numbers(loops.latches(&function, found)), latches);
            let exits: Vec<usize> = members.iter().flat_map(|&from| &graph[from]).copied().filter(|to| !members.contains(to)).collect();
            prop_assert_eq!(loops.exit_edges(&function, found).len(), exits.len());
            prop_assert_eq!(numbers(loops.exit_blocks(&function, found)), exits.into_iter().collect());
            let entries: Vec<BlockId> = cfg.predecessors(blocks[header]).iter().copied().filter(|from| !members.contains(&from.index())).collect();
            prop_assert_eq!(loops.preheader(&function, found), Some(entries[0]).filter(|from| entries.len() == 1 && graph[from.index()].len() == 1));
            prop_assert_eq!(loops.depth(found), loops.iter().filter(|&around| loops.contains(around, blocks[header])).count());
            prop_assert!(loops.children(found).all(|child| loops.parent(child) == Some(found)));
        }
    }

    #[test]
    fn updates_for_split_edges_equal_a_fresh_analysis(graph in any_graph(16)) {
        let Analysed { mut module, id, cfg, mut tree, mut loops, .. } = analyse(&graph);
        let mut function = module.edit(id);
        for &from in cfg.reverse_post_order() {
            let Some(&to) = cfg.successors(from).first() else { continue };
            let edge = Edge { terminator: function.terminator(from).unwrap(), index: 0 };
            let (middle, stale) = (function.split_edge(edge, "").unwrap(), tree.clone());
            tree.add_block(middle, from);
            if function.predecessors(to).all(|other| other == middle || tree.dominates(to, other)) && !tree.dominates(to, from) {
                tree.set_idom(to, middle);
            }
            if let Some(around) = std::iter::successors(loops.loop_of(from), |&inner| loops.parent(inner)).find(|&around| loops.contains(around, to)) {
                let stale = loops.clone();
                loops.add_block(middle, around);
                prop_assert_ne!(&loops, &stale);
            }
            let cfg = Cfg::new(&function);
            let fresh = DomTree::new(&cfg);
            prop_assert_eq!(&tree, &fresh);
            prop_assert_ne!(&stale, &fresh);
            prop_assert_eq!(&loops, &Loops::new(&cfg, &fresh));
            prop_assert!(function.blocks().all(|other| tree.dominates(other, to) == fresh.dominates(other, to)));
        }
    }
}

const BIG: usize = 100_000;

#[test]
fn a_deep_nest_needs_no_stack_and_no_square() {
    // Headers 1..=BIG go in, and latches go out, each back to its header.
    let mut graph: Graph = (0..=BIG).map(|node| vec![node + 1]).collect();
    graph.extend((1..=BIG).map(|step| vec![BIG + step + 1, BIG + 1 - step]));
    graph.push(Vec::new());
    let Analysed { blocks, tree, loops, .. } = analyse(&graph);
    assert_eq!(tree.idom(blocks[2 * BIG + 1]), Some(blocks[2 * BIG]));
    assert_eq!((loops.len(), loops.depth(loops.loop_of(blocks[BIG]).unwrap())), (BIG, BIG));
    assert_eq!(loops.blocks(loops.outermost().next().unwrap()).count(), 2 * BIG);
}

#[test]
fn a_comb_under_a_chain_needs_no_square() {
    // Both ends of a chain go to each tooth: Semi-NCA and the iterative method climb the chain once per tooth.
    let teeth = BIG + 1..=2 * BIG;
    let mut graph: Graph = (0..BIG).map(|node| vec![node + 1]).collect();
    graph[0].extend(teeth.clone());
    graph.push(teeth.clone().collect());
    graph.extend(teeth.clone().map(|_| Vec::new()));
    let Analysed { blocks, tree, .. } = analyse(&graph);
    assert!(blocks[teeth].iter().all(|&tooth| tree.idom(tooth) == Some(blocks[0])));
}

#[test]
fn declarations_and_unfinished_blocks_are_survived() {
    let Analysed { cfg, tree, loops, .. } = analyse(&Graph::new());
    assert!(cfg.reverse_post_order().is_empty() && tree.root().is_none() && loops.is_empty());

    let Analysed { mut module, id, blocks, .. } = analyse(&vec![vec![1], vec![2, 1], vec![]]);
    let mut function = module.edit(id);
    function.erase(function.terminator(blocks[1]).unwrap()).unwrap();
    let cfg = Cfg::new(&function);
    assert_eq!(cfg.reverse_post_order(), &blocks[..2]);
    assert!(Loops::new(&cfg, &DomTree::new(&cfg)).is_empty());
}

#[test]
fn a_loop_added_by_hand_equals_a_found_one_only_in_its_right_place() {
    let outer_only = analyse(&vec![vec![1], vec![1, 4], vec![], vec![], vec![]]).loops;
    let Analysed { blocks, loops: found, .. } = analyse(&vec![vec![1], vec![2, 4], vec![3], vec![2, 1], vec![]]);
    let outer = outer_only.loop_of(blocks[1]).unwrap();
    for parent in [Some(outer), None] {
        let mut loops = outer_only.clone();
        let inner = loops.add_loop(blocks[2], parent);
        loops.add_block(blocks[3], inner);
        let is_nested = parent.is_some();
        assert_eq!(
            (loops == found, loops.contains(outer, blocks[3]), loops.depth(inner) == 2),
            (is_nested, is_nested, is_nested)
        );
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_block_moves_under_any_that_it_does_not_dominate(graph in any_graph(8)) {
        let Analysed { cfg, tree, .. } = analyse(&graph);
        for &block in cfg.reverse_post_order().iter().skip(1) {
            for &idom in cfg.reverse_post_order() {
                let mut moved = tree.clone();
                let refusal = std::panic::catch_unwind(move || moved.set_idom(block, idom));
                prop_assert_eq!(refusal.is_err(), tree.dominates(block, idom));
            }
        }
    }
}
