//! Parsing on several threads.
//!
//! 1. The calling thread parses the header: all that comes before the first function definition or metadata node.
//! 2. The rest is cut into chunks at lines that look like the start of a function or a node. The calling thread parses
//!    the first chunk. A worker parses each other chunk into a *fork*, which is a clone of the module and its name
//!    tables.
//! 3. The module *absorbs* the forks in text order (see `ir::fork`), so every id is the one that a serial parse gives.
//!
//! This suits the order in which compilers write. It gives up on any other order, and on any error. The text is then
//! parsed again serially, so neither the module nor the message depends on the chunks.
//!
//! Beyond a serial parse, this costs a clone of the header per worker, and a renumbering copy of each body that a
//! worker parsed. Giving up costs at most a second parse.

use std::ops::Range;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::groups::Groups;
use super::locals::AddressedBlocks;
use super::names::{ForwardRef, Key, ModuleNames};
use super::{Failed, Parsed, Parser};
use crate::ir::fork::{ForkBodies, Renumbering};
use crate::ir::{AddrSpace, FunctionId, MdField, MdId, Module};
use crate::parallel;
use crate::release::Spellings;
use crate::traits::{Field, Mapper, RemapClone};

/// About as much work as `parallel::MIN_CHUNK_INSTS`.
pub(super) const MIN_CHUNK_BYTES: usize = 500_000;

/// The state that a worker's parser starts with, and ends with.
struct Fork {
    module: Module,
    names: ModuleNames,
    addressed: HashMap<FunctionId, AddressedBlocks>,
    groups: Groups,
    spellings: Spellings,
    /// By node index: what identifies the node across forks.
    node_keys: Vec<NodeKey>,
}

#[derive(Clone, Copy, PartialEq)]
enum NodeKey {
    None,
    /// The `N` of `!N`.
    Number(u32),
    /// A `DIExpression`, which its fields identify.
    Expression,
}

/// The start of the next line that looks like the start of a function or a node.
fn next_definition(text: &[u8], from: usize) -> usize {
    let starts = memchr::memchr_iter(b'\n', &text[from..]).map(|end| from + end + 1);
    let mut definitions =
        starts.filter(|&at| matches!(text[at..], [b'!', b'0'..=b'9', ..]) || text[at..].starts_with(b"define "));
    definitions.next().unwrap_or(text.len())
}

impl Parser<'_> {
    pub(super) fn definitions_in_chunks(&mut self, count: usize) -> Parsed<()> {
        let text = self.text;
        while self.at < text.len() && self.peek() != b'!' && !self.looking_at("define ") {
            self.definition()?;
        }
        let start = self.at;
        let chunk_len = (text.len() - start) / count;
        let mut ends: Vec<usize> = (1..count).map(|index| next_definition(text, start + chunk_len * index)).collect();
        ends.push(text.len());
        ends.dedup();

        let program_space = self.program_space;
        let at_fork = Renumbering::new(self.module);
        let header_globals = self.module.globals().count();
        let tasks = ends.windows(2).map(|ends| (self.fork(), ends[0]..ends[1])).collect();
        let parse_chunk = |(fork, range): (Fork, _)| fork.parse(text, range, program_space);
        let (first_chunk, forks) = parallel::join(tasks, parse_chunk, || self.chunk(ends[0]));
        first_chunk?;

        let absorbed = forks.into_iter().map(|fork| self.absorb(fork?, at_fork.clone(), header_globals));
        let absorbed = absorbed.collect::<Option<_>>().ok_or(Failed)?;
        self.module.absorb_bodies(absorbed);
        self.finish_definitions()
    }

    /// Parses the definitions up to `end`. They must be of the kinds that do not change how later ones are parsed.
    fn chunk(&mut self, end: usize) -> Parsed<()> {
        // Neither the slot of an unnamed global nor the blocks of another function can be known in a chunk.
        self.names.next_global_number = u64::MAX;
        self.names.in_chunk = true;
        while self.at < end {
            // `define`, `declare` and `attributes`.
            if !(matches!(self.peek(), b'!' | b'@' | b'^') || self.looking_at("de") || self.looking_at("attr")) {
                return Err(Failed);
            }
            self.definition()?;
        }
        // Passing `end` means that the cut was in a string or a comment.
        if self.at == end { Ok(()) } else { Err(Failed) }
    }

    fn fork(&self) -> Fork {
        Fork {
            module: self.module.clone(),
            names: self.names.fork(),
            addressed: self.locals.addressed.clone(),
            groups: Groups::default(),
            spellings: Spellings::default(),
            node_keys: Vec::new(),
        }
    }

    /// Takes over all that a fork parsed. `None` if it conflicts with an earlier chunk, as a second definition does.
    fn absorb(&mut self, fork: Fork, mut renumbering: Renumbering, header_globals: usize) -> Option<ForkBodies> {
        let Fork { module: mut fork, names, addressed, groups, spellings, node_keys } = fork;
        renumbering.absorb(self.module, &fork, |module, mut ids, old| match node_keys[old.index()] {
            NodeKey::None => module.reserve_node(),
            NodeKey::Number(number) => self.names.nodes.get(Key::Numbered(number)).unwrap_or_else(|| {
                let node = module.reserve_node();
                self.names.nodes.set(Key::Numbered(number), node);
                node
            }),
            NodeKey::Expression => {
                let field = |field: MdField| MdField { value: field.value.remap(&mut ids), ..field };
                self.expressions.node_for(module, fork.nodes.fields(old).map(field).collect())
            }
        })?;
        let ids = &mut &renumbering;

        for (old, key) in (0..).map(MdId::new).zip(node_keys) {
            let new = ids.node(old);
            let number = fork.nodes.number(old);
            if let Some(number) = number {
                if self.module.nodes.number(new).is_some() {
                    return None;
                }
                self.module.nodes.set_number(new, number);
            }
            if number.is_some() || key == NodeKey::None && old.index() >= ids.first_new_node() {
                self.module.nodes.fill_from(new, (&fork.nodes, old), ids);
            }
        }
        for named in fork.all_named_metadata() {
            self.module
                .named_metadata_mut(fork.symbol(named.name))
                .extend(named.nodes.iter().map(|&node| ids.node(node)));
        }
        let mut bodies = Vec::new();
        for old in Vec::from_iter(fork.globals().skip(header_globals).map(|global| global.id())) {
            let row = &mut fork.globals[old.index()];
            let new = ids.global(old);
            if self.module.has_global(new) {
                return None;
            }
            self.module.place_global(new, row.kind, ids.ty(row.value_type), None);
            let new_row = self.module.global_row_mut(new);
            new_row.props = row.props.remap_clone(ids);
            new_row.attachments = ids.attachments(row.attachments);
            new_row.operands = row.operands.map(|operand| operand.remap(ids));
            bodies.extend(row.body.take().map(|body| (new, body)));
        }
        for (at, reference) in names.forward_refs {
            let reference = match reference {
                ForwardRef::Global(global) => ForwardRef::Global(ids.global(global)),
                ForwardRef::Node(node) => ForwardRef::Node(ids.node(node)),
                ForwardRef::Type(_) | ForwardRef::Comdat(_) => return None,
            };
            self.expect_definition(at as usize, reference);
        }
        self.locals.addressed.retain(|function, _| addressed.contains_key(function));
        self.groups.absorb(groups, &renumbering);
        self.spellings.add_all(spellings);
        self.module.has_lto_summary |= fork.has_lto_summary;
        Some(ForkBodies { renumbering, bodies })
    }
}

impl Fork {
    fn parse(self, text: &[u8], range: Range<usize>, program_space: AddrSpace) -> Option<Self> {
        let Self { mut module, names, addressed, .. } = self;
        let scratch = Bump::new();
        let mut parser = Parser::new(text, &mut module, &scratch);
        parser.names = names;
        parser.locals.addressed = addressed;
        parser.program_space = program_space;
        parser.advance_to(range.start);
        parser.chunk(range.end).ok()?;
        // `Renumbering::absorb` cannot take a new identified struct.
        if parser.names.forward_refs.iter().any(|(_, reference)| matches!(reference, ForwardRef::Type(_))) {
            return None;
        }

        let mut node_keys = vec![NodeKey::None; parser.module.nodes.len()];
        parser.names.nodes.numbered().for_each(|(number, node)| node_keys[node.index()] = NodeKey::Number(number));
        parser.expressions.nodes().for_each(|node| node_keys[node.index()] = NodeKey::Expression);
        let addressed = std::mem::take(&mut parser.locals.addressed);
        let groups = std::mem::take(&mut parser.groups);
        let names = std::mem::replace(&mut parser.names, ModuleNames::new(0));
        let spellings = parser.spellings;
        drop(parser);
        Some(Self { module, names, addressed, groups, spellings, node_keys })
    }
}
