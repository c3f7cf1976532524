//! Control-flow graphs for Graphviz.

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};

use hashbrown::HashMap;

use super::Printer;
use crate::analysis::{Cfg, DomTree};
use crate::inst::Inst;
use crate::ir::{BlockId, FunctionId, Module};
use crate::traits::{Data, Role, Shape};

/// Writes the control-flow graphs of some functions as one Graphviz graph, with a cluster for each.
///
/// A node has a block's instructions. An edge is labelled with the terminator's field that holds it, or with its
/// case, so users' terminators get labels too. Edges back to a loop's header are blue, and unreachable blocks grey.
///
/// # Errors
/// If `out` fails.
///
/// ```
/// let module = ir_core::Module::parse("define void @f() {\n  ret void\n}")?;
/// let mut picture = Vec::new();
/// ir_core::write_dot(&module, &module.definitions(), &mut picture)?;
/// assert!(String::from_utf8(picture)?.contains("ret void"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_dot(module: &Module, functions: &[FunctionId], out: impl io::Write) -> io::Result<()> {
    let mut out = io::BufWriter::new(out);
    let mut printer = Printer::new(module);
    out.write_all(PREAMBLE.as_bytes())?;
    for (number, &id) in functions.iter().enumerate() {
        let function = module.function(id);
        let cfg = Cfg::new(&function);
        let tree = DomTree::new(&cfg);
        let indices: HashMap<BlockId, usize> = function.blocks().zip(0..).collect();
        let node = |block: BlockId| format!("f{number}b{}", indices[&block]);
        printer.enter(function);
        let name = printer.text(|printer| printer.global_name(id.into()));
        writeln!(out, "  subgraph cluster{number} {{\n    label={};", Label(&name))?;
        for block in function.blocks() {
            let text = printer.text(|printer| {
                printer.block(block);
                printer.put(":");
                for inst in function.block_insts(block) {
                    printer.put("\n  ");
                    printer.inst(inst);
                }
            });
            let style = if cfg.is_reachable(block) { "" } else { " style=dashed color=gray50 fontcolor=gray50" };
            writeln!(out, "    {} [label={}{style}];", node(block), Label(&text))?;
            let Some(terminator) = function.terminator(block) else { continue };
            let edges = labelled_edges(module, function.inst(terminator));
            for (to, label) in edges.into_iter().filter(|&(to, _)| function.has_block(to)) {
                let is_back = cfg.is_reachable(block) && tree.dominates(to, block);
                let style = if is_back { " color=blue fontcolor=blue" } else { "" };
                writeln!(out, "    {} -> {} [label={}{style}];", node(block), node(to), Label(&label))?;
            }
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")?;
    out.flush()
}

const PREAMBLE: &str = "digraph {
  graph [fontname=monospace color=gray70];
  node [fontname=monospace fontsize=10 shape=box];
  edge [fontname=monospace fontsize=10];
";

/// Each distinct successor of a terminator, with the labels of all the edges to it. A lone edge gets no label.
fn labelled_edges(module: &Module, terminator: &Inst) -> Vec<(BlockId, String)> {
    let mut edges = Vec::new();
    for (&(field, shape), data) in terminator.opcode().info().fields.iter().zip(terminator.erased().data_erased()) {
        collect_edges(module, field, &shape, &data, &mut edges);
    }
    if let [(to, _)] = edges[..] {
        return vec![(to, String::new())];
    }
    let mut merged = Vec::<(BlockId, String)>::new();
    let mut indices = HashMap::new();
    for (to, name) in edges {
        match indices.try_insert(to, merged.len()) {
            Ok(_) => merged.push((to, name)),
            Err(known) => merged[*known.entry.get()].1.extend([", ", &name]),
        }
    }
    merged
}

/// The recursion is only as deep as the Rust types of the fields are nested.
fn collect_edges(module: &Module, name: &str, shape: &Shape, data: &Data, edges: &mut Vec<(BlockId, String)>) {
    let (fields, contents) = match (shape, data) {
        (Shape::Successor, Data::Block(to)) => return edges.push((*to, name.trim_start_matches("if_").to_owned())),
        (Shape::Option(shape), Data::Option(Some(item))) => return collect_edges(module, name, shape, item, edges),
        (Shape::List(shape), Data::List(items)) if shape.may_hold(Role::Successor) => {
            return items.iter().for_each(|item| collect_edges(module, name, shape, item, edges));
        }
        (Shape::Struct(fields), Data::Struct(contents)) => (*fields, contents),
        (Shape::Enum(variants), Data::Variant(index, contents)) => (variants[*index].1, contents),
        _ => return,
    };
    // A struct of one constant and one block is a `switch` case.
    let case = match contents[..] {
        [Data::Value(value), Data::Block(_)] => module.integer(value).map(ToString::to_string),
        _ => None,
    };
    for ((field, shape), data) in fields.iter().zip(contents) {
        collect_edges(module, case.as_deref().unwrap_or(field), shape, data, edges);
    }
}

/// Text as a quoted label, whose lines are set flush left. Nothing in it is taken as markup.
struct Label<'a>(&'a str);

/// Longer lines are broken: Graphviz fails on very wide nodes, and on long runs in a string.
const COLUMNS: usize = 100;

impl fmt::Display for Label<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_char('"')?;
        for line in self.0.lines() {
            let mut column = 0;
            for character in line.chars() {
                if column >= COLUMNS || column >= COLUMNS - 20 && character == ' ' {
                    formatter.write_str("\\l      ")?;
                    column = 6;
                }
                column += 1;
                match character {
                    '"' | '\\' => write!(formatter, "\\{character}"),
                    '&' => formatter.write_str("&amp;"),
                    _ if character.is_control() => write!(formatter, "\\\\{:02X}", character as u32),
                    _ => formatter.write_char(character),
                }?;
            }
            formatter.write_str("\\l")?;
        }
        formatter.write_char('"')
    }
}
