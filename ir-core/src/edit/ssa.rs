//! Placing the phis that a value needs once it has several definitions.
//!
//! A query searches backwards from a use until each path meets a definition or an earlier answer. The dominator tree of
//! that part of the graph shows where different values meet. Those *joins* become phis only when an instruction needs
//! them. Answers are kept, so all queries together search each block once.

use hashbrown::HashMap;

use crate::analysis::graph::Graph;
use crate::edit::FunctionMut;
use crate::inst::Phi;
use crate::ir::{BlockId, Body, InstId, Item, Position, TypeId, Use, User, Value};
use crate::storage::list::List;
use crate::storage::order::Slot;

/// Finds which of several definitions of one variable reaches a use, and joins them with phis where needed.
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
#[doc(alias = "SSAUpdater")]
pub struct SsaUpdater {
    ty: TypeId,
    name: Vec<u8>,
    at_end: HashMap<BlockId, Value>,
    /// The blocks searched so far.
    at_start: HashMap<BlockId, Origin>,
    phi_of: HashMap<BlockId, InstId>,
    inserted: Vec<InstId>,
    /// For each item that was walked over, whether the definition in its block comes before it.
    follows_definition: HashMap<Item, bool>,
}

/// Where the value at some point comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Origin {
    Definition(Value),
    /// A phi at the start of this block, which is made only once an instruction needs it.
    Join(BlockId),
    /// The entry, along a path with no definition.
    Undefined,
    /// No path leads here from the entry or from a definition, so this agrees with any other origin.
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
        let origin = self.origin_at_start(function, block);
        self.materialize(function, origin)
    }

    /// The value on leaving a block. It panics as [`value_at_start`](Self::value_at_start) does.
    #[track_caller]
    pub fn value_at_end(&mut self, function: &mut FunctionMut<'_>, block: BlockId) -> Value {
        let origin = self.origin_at_end(function, block);
        self.materialize(function, origin)
    }

    /// Makes a use take the value that reaches it.
    ///
    /// A phi uses the value at the end of the incoming block. Another user sees the definition of its own block
    /// if it uses that already, or if that is an instruction before it. A debug use never causes a phi:
    /// where it would need one that is not there, it becomes `poison`.
    #[track_caller]
    pub fn rewrite_use(&mut self, function: &mut FunctionMut<'_>, site: Use) {
        let old = function.used_value(site);
        let origin = match site.user {
            User::Inst(user) => match function.get::<Phi>(user) {
                Some(phi) => self.origin_at_end(function, phi.incoming[site.index].block.0),
                None => self.origin_before(function, user.into(), old),
            },
            User::Record(record) => self.origin_before(function, record.into(), old),
            User::Metadata(operand) => {
                let mut origins = function.users(operand).map(|call| self.origin_before(function, call.into(), old));
                origins.next().filter(|&first| origins.all(|other| other == first)).unwrap_or(Origin::Undefined)
            }
        };
        let is_phi_missing = matches!(origin, Origin::Join(block) if !self.phi_of.contains_key(&block));
        let origin = if is_phi_missing && site.user.as_inst().is_none() { Origin::Undefined } else { origin };
        let new = self.materialize(function, origin);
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

    fn origin_before(&mut self, body: &Body, item: Item, old: Value) -> Origin {
        let block = body.block_of(item);
        let local = self.at_end.get(&block).and_then(|value| value.as_inst());
        match local.filter(|&local| body.block_of(local) == block && (old == local || self.precedes(body, local, item)))
        {
            Some(local) => Origin::Definition(local.into()),
            None => self.origin_at_start(body, block),
        }
    }

    /// Walks forward from the definition and from `item` in step, so the cost follows the distance between them. The
    /// items that the second walk passes have the same answer, which is cached, so that many uses in one long block
    /// cost no more than the block.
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

    fn known_at_end(&self, block: BlockId) -> Option<Origin> {
        self.at_end.get(&block).map(|&value| Origin::Definition(value)).or_else(|| self.at_start.get(&block).copied())
    }

    fn origin_at_end(&mut self, body: &Body, block: BlockId) -> Origin {
        self.known_at_end(block).unwrap_or_else(|| self.origin_at_start(body, block))
    }

    fn origin_at_start(&mut self, body: &Body, block: BlockId) -> Origin {
        if !self.at_start.contains_key(&block) {
            self.search(body, block);
        }
        self.at_start[&block]
    }

    /// Finds the origin at the start of a block, and of every block between it and the known origins.
    ///
    /// In the graph of those blocks, under a root that leads to each origin, different origins first meet in
    /// exactly the blocks that only the root dominates. Any other block has the origin of its dominator.
    fn search(&mut self, body: &Body, start: BlockId) {
        let root = Slot::new(0);
        // A block is listed as the join that it may turn out to be.
        let mut origins = vec![Origin::Unreached, Origin::Join(start)];
        let mut nodes: HashMap<Origin, Slot> = [(Origin::Join(start), Slot::new(1))].into();
        let mut blocks = vec![(start, Slot::new(1))];
        let mut edges = Vec::new();
        let mut searched = 0;
        while let Some(&(block, node)) = blocks.get(searched) {
            searched += 1;
            let from_entry = (block == body.entry()).then_some((block, Some(Origin::Undefined)));
            for (from, known) in body.predecessors(block).map(|from| (from, self.known_at_end(from))).chain(from_entry)
            {
                if known == Some(Origin::Unreached) {
                    continue;
                }
                let before = *nodes.entry(known.unwrap_or(Origin::Join(from))).or_insert_with_key(|&origin| {
                    let new = Slot::new(origins.len());
                    origins.push(origin);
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
        let mut found = vec![Origin::Unreached; origins.len()];
        for (node, idom) in Graph::new(origins.len(), &edges).immediate_dominators(root) {
            found[node.index()] = if idom == root { origins[node.index()] } else { found[idom.index()] };
        }
        self.at_start.extend(blocks.into_iter().map(|(block, node)| (block, found[node.index()])));
    }

    /// The value of an origin. It makes the phi of a join, and the phis that this needs in turn.
    #[track_caller]
    fn materialize(&mut self, function: &mut FunctionMut<'_>, origin: Origin) -> Value {
        let mut filled = self.inserted.len();
        let value = self.value_or_empty_phi(function, origin);
        while let Some(&phi) = self.inserted.get(filled) {
            filled += 1;
            for from in function.predecessors(function.block_of(phi)).collect::<Vec<_>>() {
                let origin = self.origin_at_end(function, from);
                let incoming = self.value_or_empty_phi(function, origin);
                function.add_incoming(phi, incoming, from);
            }
        }
        value
    }

    #[track_caller]
    fn value_or_empty_phi(&mut self, function: &mut FunctionMut<'_>, origin: Origin) -> Value {
        match origin {
            Origin::Definition(value) => value,
            Origin::Undefined | Origin::Unreached => function.module_mut().const_poison(self.ty),
            Origin::Join(block) => Value::from(*self.phi_of.entry(block).or_insert_with(|| {
                let phi = function.insert(Position::Start(block), Phi::new(self.ty, List::new()));
                function.set_name(phi, &self.name);
                self.inserted.push(phi);
                phi
            })),
        }
    }
}
