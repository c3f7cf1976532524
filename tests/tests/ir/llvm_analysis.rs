//! Dominators, post-dominators and loops against those that `opt-22` prints.
//!
//! `EXTRA_MODULES`, a list of paths like `PATH`, adds more modules to the cases.
#![cfg(feature = "llvm")]

use std::collections::BTreeSet;

use ir_core::analysis::{Cfg, DomTree, Loops, PostDomTree};
use ir_core::prelude::*;
use ir_tests::graphs::{add_graph, any_graph, seeded};
use ir_tests::{case_names, case_text, extra_modules, llvm};
use proptest::collection::vec;
use proptest::prelude::*;

/// One line per fact about one function, such as `%b3 under %b1`.
type Facts = BTreeSet<String>;

/// The blocks of a loop are marked as LLVM marks them.
fn loop_fact(depth: usize, blocks: impl Iterator<Item = String>) -> String {
    format!("loop at depth {depth}: {:?}", blocks.collect::<BTreeSet<_>>())
}

fn our_facts(function: FunctionRef<'_>) -> Facts {
    let cfg = Cfg::new(&function);
    let tree = DomTree::new(&cfg);
    let loops = Loops::new(&cfg, &tree);
    let name = |block| format!("%{}", function.block_name(block));
    let idoms = tree
        .preorder()
        .map(|block| format!("{} under {}", name(block), tree.idom(block).map(name).unwrap_or_default()));
    let loop_facts = loops.iter().map(|id| {
        let latches = loops.latches(&function, id);
        let exiting: BTreeSet<_> =
            loops.exit_edges(&function, id).iter().map(|edge| function.block_of(edge.terminator)).collect();
        let marked = loops.blocks(id).map(|block| {
            let marks = [
                (block == loops.header(id), "<header>"),
                (latches.contains(&block), "<latch>"),
                (exiting.contains(&block), "<exiting>"),
            ];
            marks.iter().filter(|(applies, _)| *applies).fold(name(block), |text, (_, mark)| text + mark)
        });
        loop_fact(loops.depth(id), marked)
    });
    let post = PostDomTree::new(&cfg);
    let ipdoms = post
        .preorder()
        .map(|block| format!("{} before {}", name(block), post.ipdom(block).map_or("<<exit".into(), name)));
    idoms.chain(ipdoms).chain(loop_facts).collect()
}

fn llvm_facts(module: &Module) -> Vec<Facts> {
    let output = llvm::try_tool(
        "opt-22",
        &["-disable-output", "-passes=print<domtree>,print<loops>,print<postdomtree>"],
        module.to_string(),
    );
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{report}");
    let of_function = |text: &str| {
        let (mut facts, mut path) = (Facts::new(), vec![""]);
        let mut relation = "under";
        for line in text.lines().map(str::trim) {
            if line.starts_with("PostDominatorTree") {
                relation = "before";
            } else if let Some((level, rest)) = line.strip_prefix('[').and_then(|line| line.split_once("] ")) {
                let block = rest.split_whitespace().next().unwrap();
                path.truncate(level.parse().unwrap());
                facts.extend(block.starts_with('%').then(|| format!("{block} {relation} {}", path.last().unwrap())));
                path.push(block);
            } else if let Some((_, rest)) = line.split_once("Loop at depth ") {
                let (depth, blocks) = rest.split_once(" containing: ").unwrap();
                facts.insert(loop_fact(depth.parse().unwrap(), blocks.split(',').map(str::to_owned)));
            }
        }
        facts
    };
    format!("\n{report}").split("\nDominatorTree for function: ").skip(1).map(of_function).collect()
}

/// Returns how many blocks and loops agreed.
fn assert_agreement(mut module: Module) -> (usize, usize) {
    let definitions = module.definitions();
    for &id in &definitions {
        let mut function = module.edit(id);
        for block in function.blocks().collect::<Vec<_>>() {
            function.set_block_name(block, format!("block.number.{}", block.index()));
        }
    }
    let expected = llvm_facts(&module);
    assert_eq!(expected.len(), definitions.len());
    for (function, expected) in definitions.iter().map(|&id| module.function(id)).zip(&expected) {
        assert_eq!(our_facts(function), *expected, "@{}", function.name());
    }
    let (loops, blocks): (Vec<_>, Vec<_>) = expected.iter().flatten().partition(|fact| fact.starts_with("loop"));
    (blocks.len(), loops.len())
}

#[test]
fn the_cases_and_extra_files_agree() {
    let loops: usize =
        case_names().iter().map(|name| assert_agreement(Module::parse(case_text(name)).unwrap()).1).sum();
    assert!(loops > 0);
    for path in extra_modules() {
        let (blocks, loops) = assert_agreement(Module::parse(std::fs::read(&path).unwrap()).unwrap());
        println!("{}: {blocks} blocks and {loops} loops agree", path.display());
    }
}

proptest! {
    #![proptest_config(seeded(4))]

    #[test]
    fn generated_graphs_agree(graphs in vec(any_graph(80), 150)) {
        let mut module = Module::new();
        graphs.iter().for_each(|graph| _ = add_graph(&mut module, "", graph));
        prop_assert!(assert_agreement(module).1 > 100);
    }
}
