//! Placing the phis that a value needs once it has several definitions.

use hashbrown::HashMap;

use crate::analysis::graph::Graph;
use crate::edit::FunctionMut;
use crate::inst::Phi;
use crate::ir::{BlockId, Body, InstId, Item, Position, TypeId, Use, User, Value};
use crate::storage::list::List;
use crate::storage::order::Slot;

/// Finds which of several definitions of one variable reaches a place, and joins them with phis where needed.
///
/// Finish the edges first, then [`define`](Self::define) every definition, then ask, and move no instruction
/// between questions. A phi is placed only where two different values meet and a use needs the result. A path from
/// the entry that passes no definition gives `poison`. The cost follows the blocks between the uses and the
/// definitions, not the size of the function.
///
/// ```
/// use ir_core::{analysis::SsaUpdater, prelude::*};
///
/// # let mut module = Module::new();
/// # let signature = module.function_type(TypeId::I32, &[TypeId::I1]);
/// # let id = module.add_function("pick", signature)?;
/// let mut function = module.edit(id);
/// let [entry, left, right, join] = ["entry", "left", "right", "join"].map(|name| function.append_block(name));
/// let condition = function.params()[0];
/// function.at(Position::End(entry)).br((condition, left, right));
/// function.at(Position::End(left)).br(join);
/// function.at(Position::End(right)).br(join);
///
/// let mut variable = SsaUpdater::new(TypeId::I32, "picked");
/// variable.define(left, function.module_mut().const_int(TypeId::I32, 1));
/// variable.define(right, function.module_mut().const_int(TypeId::I32, 2));
/// let picked = variable.value_at_start(&mut function, join);
/// function.at(Position::End(join)).ret(picked);
/// assert_eq!(picked, variable.inserted_phis()[0]);
/// # Ok::<(), ir_core::EditError>(())
/// ```
#[derive(Clone, Debug)]
pub struct SsaUpdater {
    ty: TypeId,
    name: Vec<u8>,
    at_end: HashMap<BlockId, Value>,
    /// The blocks searched so far.
    at_start: HashMap<BlockId, Source>,
    phi_of: HashMap<BlockId, InstId>,
    inserted: Vec<InstId>,
    /// For each item that was walked over, whether the definition in its block comes before it.
    follows_definition: HashMap<Item, bool>,
}

/// Where the value at some place comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Source {
    Definition(Value),
    /// A phi at the start of this block, which is made only once an instruction needs it.
    Join(BlockId),
    /// The entry, past no definition.
    Undefined,
    /// No path leads here from the entry or from a definition, so this agrees with any other source.
    Unreached,
}

impl SsaUpdater {
    /// An updater for a variable of type `ty`, whose phis get this name.
    pub fn new(ty: TypeId, name: impl AsRef<[u8]>) -> Self {
        let (at_end, at_start, phi_of, inserted, follows_definition) = Default::default();
        Self { ty, name: name.as_ref().to_vec(), at_end, at_start, phi_of, inserted, follows_definition }
    }

    /// Says that the variable has this value at the end of a block.
    ///
    /// # Panics
    /// If a search has run already, as its answer may be wrong now.
    #[track_caller]
    pub fn define(&mut self, block: BlockId, value: impl Into<Value>) {
        assert!(self.at_start.is_empty(), "give the SSA updater every definition before asking it for a value");
        self.at_end.insert(block, value.into());
        self.follows_definition = HashMap::new();
    }

    /// The phis that it has made, oldest first.
    pub fn inserted_phis(&self) -> &[InstId] {
        &self.inserted
    }

    /// The value on entering a block, before any definition in it.
    ///
    /// # Panics
    /// If that takes a phi, and the type is `token` or a definition has another type.
    #[track_caller]
    pub fn value_at_start(&mut self, function: &mut FunctionMut<'_>, block: BlockId) -> Value {
        let source = self.source_at_start(function, block);
        self.materialize(function, source)
    }

    /// The value on leaving a block. It panics as [`value_at_start`](Self::value_at_start) does.
    #[track_caller]
    pub fn value_at_end(&mut self, function: &mut FunctionMut<'_>, block: BlockId) -> Value {
        let source = self.source_at_end(function, block);
        self.materialize(function, source)
    }

    /// Makes a use take the value that reaches it.
    ///
    /// A phi uses the value at the end of the incoming block. Another user sees the definition of its own block
    /// if it uses that already, or if that is an instruction before it. A debug use never causes a phi:
    /// where it would need one that is not there, it becomes `poison`.
    #[track_caller]
    pub fn rewrite_use(&mut self, function: &mut FunctionMut<'_>, site: Use) {
        let old = function.used_value(site);
        let source = match site.user {
            User::Inst(user) => match function.get::<Phi>(user) {
                Some(phi) => self.source_at_end(function, phi.incoming[site.index].block.0),
                None => self.source_before(function, user.into(), old),
            },
            User::Record(record) => self.source_before(function, record.into(), old),
            User::Metadata(operand) => {
                let mut sources = function.users(operand).map(|call| self.source_before(function, call.into(), old));
                sources.next().filter(|&first| sources.all(|other| other == first)).unwrap_or(Source::Undefined)
            }
        };
        let is_phi_missing = matches!(source, Source::Join(block) if !self.phi_of.contains_key(&block));
        let source = if is_phi_missing && site.user.as_inst().is_none() { Source::Undefined } else { source };
        let new = self.materialize(function, source);
        if new != old {
            function.set_use(site, new);
        }
    }

    /// [`rewrite_use`](Self::rewrite_use) for every use of a value; debug uses last, so that they find the phis.
    #[track_caller]
    pub fn rewrite_uses(&mut self, function: &mut FunctionMut<'_>, value: impl Into<Value>) {
        let (real, debug): (Vec<Use>, Vec<Use>) = function.uses(value).partition(|site| site.user.as_inst().is_some());
        real.into_iter().chain(debug).for_each(|site| self.rewrite_use(function, site));
    }

    fn source_before(&mut self, body: &Body, item: Item, old: Value) -> Source {
        let block = body.block_of(item);
        let local = self.at_end.get(&block).and_then(|value| value.as_inst());
        match local.filter(|&local| body.block_of(local) == block && (old == local || self.precedes(body, local, item)))
        {
            Some(local) => Source::Definition(local.into()),
            None => self.source_at_start(body, block),
        }
    }

    /// Walks on from both by turns, so the cost follows the distance between them. What the walk from `item` passes is
    /// on the same side, and is noted, so that many uses in one long block cost no more than the block.
    fn precedes(&mut self, body: &Body, definition: InstId, item: Item) -> bool {
        let mut after_definition = body.items_from(Item::Inst(definition)).skip(1);
        let mut passed = 0;
        let side = body.items_from(item).find_map(|next| {
            if next == Item::Inst(definition) {
                return Some(false);
            }
            passed += 1;
            let reached = after_definition.next().map_or(Some(false), |reached| (reached == item).then_some(true));
            self.follows_definition.get(&next).copied().or(reached)
        });
        let follows = side.unwrap_or(true);
        self.follows_definition.extend(body.items_from(item).take(passed).map(|item| (item, follows)));
        follows
    }

    fn known_at_end(&self, block: BlockId) -> Option<Source> {
        self.at_end.get(&block).map(|&value| Source::Definition(value)).or_else(|| self.at_start.get(&block).copied())
    }

    fn source_at_end(&mut self, body: &Body, block: BlockId) -> Source {
        self.known_at_end(block).unwrap_or_else(|| self.source_at_start(body, block))
    }

    fn source_at_start(&mut self, body: &Body, block: BlockId) -> Source {
        if !self.at_start.contains_key(&block) {
            self.search(body, block);
        }
        self.at_start[&block]
    }

    /// Settles a block and all between it and the known sources.
    ///
    /// In the graph of those blocks, under a root that leads to each source, different sources first meet in
    /// exactly the blocks that only the root dominates. Any other block has the source of its dominator.
    fn search(&mut self, body: &Body, start: BlockId) {
        let root = Slot::new(0);
        // A block is listed as the join that it may turn out to be.
        let mut sources = vec![Source::Unreached, Source::Join(start)];
        let mut nodes: HashMap<Source, Slot> = [(Source::Join(start), Slot::new(1))].into();
        let (mut blocks, mut edges) = (vec![(start, Slot::new(1))], Vec::new());
        let mut searched = 0;
        while let Some(&(block, node)) = blocks.get(searched) {
            searched += 1;
            let from_entry = (block == body.entry()).then_some((block, Some(Source::Undefined)));
            for (from, known) in body.predecessors(block).map(|from| (from, self.known_at_end(from))).chain(from_entry)
            {
                if known == Some(Source::Unreached) {
                    continue;
                }
                let before = *nodes.entry(known.unwrap_or(Source::Join(from))).or_insert_with_key(|&source| {
                    let new = Slot::new(sources.len());
                    sources.push(source);
                    if known.is_some() {
                        edges.push((root, new))
                    } else {
                        blocks.push((from, new))
                    }
                    new
                });
                edges.push((before, node));
            }
        }
        let mut found = vec![Source::Unreached; sources.len()];
        for (node, idom) in Graph::new(sources.len(), &edges).immediate_dominators(root) {
            found[node.index()] = if idom == root { sources[node.index()] } else { found[idom.index()] };
        }
        self.at_start.extend(blocks.into_iter().map(|(block, node)| (block, found[node.index()])));
    }

    /// The value of a source, with its phi and all that this needs in turn.
    #[track_caller]
    fn materialize(&mut self, function: &mut FunctionMut<'_>, source: Source) -> Value {
        let mut filled = self.inserted.len();
        let value = self.value_or_empty_phi(function, source);
        while let Some(&phi) = self.inserted.get(filled) {
            filled += 1;
            for from in function.predecessors(function.block_of(phi)).collect::<Vec<_>>() {
                let source = self.source_at_end(function, from);
                let incoming = self.value_or_empty_phi(function, source);
                function.add_incoming(phi, incoming, from);
            }
        }
        value
    }

    #[track_caller]
    fn value_or_empty_phi(&mut self, function: &mut FunctionMut<'_>, source: Source) -> Value {
        match source {
            Source::Definition(value) => value,
            Source::Undefined | Source::Unreached => function.module_mut().const_poison(self.ty),
            Source::Join(block) => Value::from(*self.phi_of.entry(block).or_insert_with(|| {
                let phi = function.insert(Position::Start(block), Phi::new(self.ty, List::new()));
                function.set_name(phi, &self.name);
                self.inserted.push(phi);
                phi
            })),
        }
    }
}
