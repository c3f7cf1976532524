//! Parsing on several threads, which share what follows the first function.
//!
//! This suits the order in which compilers write. It gives up on any other, and on any error: the text is then parsed
//! again on one thread, so the result and the message never depend on it.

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

/// About as much work as `parallel::LEAST_INSTS`.
pub(super) const LEAST_BYTES: usize = 500_000;

/// What a parser starts with and leaves behind.
struct Fork {
    module: Module,
    names: ModuleNames,
    addressed: HashMap<FunctionId, AddressedBlocks>,
    groups: Groups,
    spellings: Spellings,
    /// By index: what makes a node the same in every fork.
    node_keys: Vec<NodeKey>,
}

#[derive(Clone, Copy, PartialEq)]
enum NodeKey {
    None,
    Number(u32),
    /// Its fields.
    Expression,
}

/// The start of the next line that looks like that of a function or a node.
fn next_definition(text: &[u8], from: usize) -> usize {
    let starts = memchr::memchr_iter(b'\n', &text[from..]).map(|end| from + end + 1);
    let mut definitions =
        starts.filter(|&at| matches!(text[at..], [b'!', b'0'..=b'9', ..]) || text[at..].starts_with(b"define "));
    definitions.next().unwrap_or(text.len())
}

impl Parser<'_> {
    pub(super) fn definitions_in_shares(&mut self, count: usize) -> Parsed<()> {
        let text = self.text;
        while self.at < text.len() && self.peek() != b'!' && !self.looking_at("define ") {
            self.definition()?;
        }
        let (start, space) = (self.at, self.program_space);
        let cuts = (1..count).map(|share| next_definition(text, start + (text.len() - start) / count * share));
        let cuts: Vec<usize> = cuts.chain([text.len()]).collect();
        let (ids, placed) = (Renumbering::new(self.module), self.module.globals().count());
        let forks = cuts.windows(2).map(|ends| (self.fork(), ends[0]..ends[1])).collect();
        let read_fork = |(fork, range): (Fork, _)| fork.read(text, range, space);
        let (own, forks) = parallel::beside(forks, read_fork, || self.share(cuts[0]));
        own?;
        let absorbed = forks.into_iter().map(|fork| self.absorb(fork?, ids.clone(), placed));
        let absorbed = absorbed.collect::<Option<_>>().ok_or(Failed)?;
        self.module.absorb_bodies(absorbed);
        self.finish_definitions()
    }

    /// Reads the definitions up to `end`. They must be of the kinds that do not change how later ones are read.
    fn share(&mut self, end: usize) -> Parsed<()> {
        // Neither the number of a global nor the blocks of another function can be known here.
        (self.names.next_global_number, self.names.is_share) = (u64::MAX, true);
        while self.at < end {
            let is_plain =
                matches!(self.peek(), b'!' | b'@' | b'^') || self.looking_at("de") || self.looking_at("attr");
            if is_plain { self.definition() } else { Err(Failed) }?;
        }
        // Else the cut was in a string or a comment.
        if self.at == end { Ok(()) } else { Err(Failed) }
    }

    fn fork(&self) -> Fork {
        let (module, names, addressed) = (self.module.clone(), self.names.fork(), self.locals.addressed.clone());
        let (groups, spellings, node_keys) = Default::default();
        Fork { module, names, addressed, groups, spellings, node_keys }
    }

    /// `placed` globals were there before the fork.
    fn absorb(&mut self, fork: Fork, mut renumbering: Renumbering, placed: usize) -> Option<ForkBodies> {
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
            let (new, number) = (ids.node(old), fork.nodes.number(old));
            if let Some(number) = number {
                self.module.nodes.number(new).is_none().then(|| self.module.nodes.set_number(new, number))?;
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
        for old in Vec::from_iter(fork.globals().skip(placed).map(|global| global.id())) {
            let (row, new) = (&mut fork.globals[old.index()], ids.global(old));
            (!self.module.has_global(new))
                .then(|| self.module.place_global(new, row.kind, ids.ty(row.value_type), None))?;
            let own = self.module.global_row_mut(new);
            (own.props, own.attachments) = (row.props.remap_clone(ids), ids.attachments(row.attachments));
            own.operands = row.operands.map(|operand| operand.remap(ids));
            bodies.extend(row.body.take().map(|body| (new, body)));
        }
        for (at, reference) in names.forward_refs {
            match reference {
                ForwardRef::Global(global) => {
                    self.expect_definition(at as usize, ForwardRef::Global(ids.global(global)))
                }
                ForwardRef::Node(node) => self.expect_definition(at as usize, ForwardRef::Node(ids.node(node))),
                ForwardRef::Type(_) | ForwardRef::Comdat(_) => return None,
            }
        }
        self.locals.addressed.retain(|function, _| addressed.contains_key(function));
        self.groups.absorb(groups, &renumbering);
        self.spellings.add_all(spellings);
        self.module.has_lto_summary |= fork.has_lto_summary;
        Some(ForkBodies { renumbering, bodies })
    }
}

impl Fork {
    fn read(self, text: &[u8], range: Range<usize>, program_space: AddrSpace) -> Option<Self> {
        let (Self { mut module, names, addressed, .. }, scratch) = (self, Bump::new());
        let mut parser = Parser::new(text, &mut module, &scratch);
        (parser.names, parser.locals.addressed, parser.program_space) = (names, addressed, program_space);
        parser.advance_to(range.start);
        parser.share(range.end).ok()?;

        let mut node_keys = vec![NodeKey::None; parser.module.nodes.len()];
        parser.names.nodes.numbered().for_each(|(number, node)| node_keys[node.index()] = NodeKey::Number(number));
        parser.expressions.nodes().for_each(|node| node_keys[node.index()] = NodeKey::Expression);
        let (addressed, groups) = (std::mem::take(&mut parser.locals.addressed), std::mem::take(&mut parser.groups));
        let (names, spellings) = (std::mem::replace(&mut parser.names, ModuleNames::new(0)), parser.spellings);
        drop(parser);
        names.forward_refs.iter().all(|(_, it)| !matches!(it, ForwardRef::Type(_))).then_some(())?;
        Some(Self { module, names, addressed, groups, spellings, node_keys })
    }
}
