//! Reading on several threads. Each reads into a fork, which is a clone of the module, and the module then absorbs
//! what the forks added, in the order of the file. So everything gets the id that one thread would have given it.

use std::sync::Arc;

use crate::ir::{
    AttachmentsId, AttrListId, AttrSetId, Body, Constant, FunctionId, GlobalId, MdId, Module, Symbol, TypeId, Value,
    ValueKind,
};
use crate::parallel;
use crate::traits::{Field, Mapper, RemapClone};

/// The module's ids for those of one table of a fork.
#[derive(Clone)]
struct Ids<T> {
    /// Those before this mean the same in both.
    first_new: usize,
    new: Vec<T>,
}

impl<T: Copy> Ids<T> {
    fn after(first_new: usize) -> Self {
        Self { first_new, new: Vec::new() }
    }

    #[inline(always)]
    fn get(&self, old: T, index: usize) -> T {
        self.new.get(index.wrapping_sub(self.first_new)).copied().unwrap_or(old)
    }
}

/// The module's ids for those of a fork.
#[derive(Clone)]
pub(crate) struct Renumbering {
    symbols: Ids<Symbol>,
    types: Ids<TypeId>,
    globals: Ids<GlobalId>,
    constants: Ids<Value>,
    attr_sets: Ids<AttrSetId>,
    attr_lists: Ids<AttrListId>,
    nodes: Ids<MdId>,
    attachments: Ids<AttachmentsId>,
}

impl Renumbering {
    /// For a fork that is made now.
    pub fn new(module: &Module) -> Self {
        Self {
            symbols: Ids::after(module.symbols.len()),
            types: Ids::after(module.types.items().len()),
            globals: Ids::after(module.globals.len()),
            constants: Ids::after(module.constants.items().len()),
            attr_sets: Ids::after(module.attr_sets.len()),
            attr_lists: Ids::after(module.attr_lists.len()),
            nodes: Ids::after(module.nodes.len()),
            attachments: Ids::after(module.attachment_lists.len()),
        }
    }

    #[inline]
    pub fn global(&self, old: GlobalId) -> GlobalId {
        self.globals.get(old, old.index())
    }

    pub fn first_new_node(&self) -> usize {
        self.nodes.first_new
    }

    /// Gives the module all that is new in the fork, but for the contents of nodes and globals. The fork must have added
    /// no identified struct. `node_for` finds or reserves the node for a new one, and may use the symbols.
    ///
    /// `None` if the two do not agree on the address space of a global, or the fork added one with no name.
    pub fn absorb(
        &mut self,
        module: &mut Module,
        fork: &Module,
        mut node_for: impl FnMut(&mut Module, &Self, MdId) -> MdId,
    ) -> Option<()> {
        let symbols = self.symbols.first_new..fork.symbols.len();
        self.symbols.new = symbols.map(|index| module.intern_symbol(fork.symbols.get(index))).collect();
        for ty in &fork.types.items()[self.types.first_new..] {
            let ty = module.intern_type(ty.remap_clone(&mut &*self));
            self.types.new.push(ty);
        }
        for row in &fork.globals[self.globals.first_new..] {
            let (name, pointer) = (row.name?.remap(&mut &*self), row.pointer_type.remap(&mut &*self));
            let known = module.global_names.get(&name).copied();
            let global = known.unwrap_or_else(|| module.reserve_global(Some(name), pointer));
            self.globals.new.push((module.type_of(global) == pointer).then_some(global)?);
        }
        for (ty, constant) in &fork.constants.items()[self.constants.first_new..] {
            let constant = match *constant {
                Constant::BlockAddress { function, block } => {
                    Constant::BlockAddress { function: FunctionId(self.global(function.global())), block }
                }
                _ => constant.remap_clone(&mut &*self),
            };
            let constant = module.intern_constant(ty.remap(&mut &*self), constant);
            self.constants.new.push(constant);
        }
        for index in self.attr_sets.first_new..fork.attr_sets.len() {
            let set: Vec<_> = fork.attr_sets.get(index).iter().map(|attribute| attribute.remap(&mut &*self)).collect();
            self.attr_sets.new.push(module.intern_attr_set(&set));
        }
        for index in self.attr_lists.first_new..fork.attr_lists.len() {
            let sets: Vec<_> =
                fork.attr_lists.get(index).iter().map(|&set| self.attr_sets.get(set, set.index())).collect();
            self.attr_lists.new.push(module.intern_attr_sets(&sets));
        }
        let nodes = (self.nodes.first_new..fork.nodes.len()).map(|index| node_for(module, self, MdId::new(index)));
        self.nodes.new = nodes.collect();
        let mut list = Vec::new();
        for index in self.attachments.first_new..fork.attachment_lists.len() {
            list.clear();
            list.extend(fork.attachment_lists.get(index).iter().map(|attachment| attachment.remap(&mut &*self)));
            self.attachments.new.push(module.intern_attachments(&list));
        }
        Some(())
    }
}

impl Mapper for &Renumbering {
    #[inline]
    fn value(&mut self, value: Value) -> Value {
        match value.kind() {
            ValueKind::Constant => self.constants.get(value, value.index()),
            ValueKind::Global(global) => self.global(global).into(),
            ValueKind::Inst(_) | ValueKind::Param(_) | ValueKind::Metadata(_) => value,
        }
    }

    #[inline]
    fn ty(&mut self, ty: TypeId) -> TypeId {
        self.types.get(ty, ty.index())
    }

    #[inline]
    fn attrs(&mut self, attrs: AttrListId) -> AttrListId {
        self.attr_lists.get(attrs, attrs.index())
    }

    #[inline]
    fn node(&mut self, node: MdId) -> MdId {
        self.nodes.get(node, node.index())
    }

    #[inline]
    fn attachments(&mut self, attachments: AttachmentsId) -> AttachmentsId {
        self.attachments.get(attachments, attachments.index())
    }

    #[inline]
    fn symbol(&mut self, symbol: Symbol) -> Symbol {
        self.symbols.get(symbol, symbol.index())
    }
}

/// The bodies that a fork read, each with the module's id for its function. They still have the fork's ids.
pub(crate) struct ForkBodies {
    pub renumbering: Renumbering,
    pub bodies: Vec<(GlobalId, Arc<Body>)>,
}

impl Module {
    pub(crate) fn absorb_bodies(&mut self, forks: Vec<ForkBodies>) {
        let (renumberings, bodies): (Vec<_>, Vec<_>) = forks.into_iter().map(|it| (it.renumbering, it.bodies)).unzip();
        // In turns, which needs no weights to be even.
        let mut tasks = vec![Vec::new(); renumberings.len() + 1];
        let all =
            bodies.into_iter().zip(&renumberings).flat_map(|(bodies, ids)| bodies.into_iter().map(move |it| (it, ids)));
        all.zip((0..tasks.len()).cycle()).for_each(|(body, turn)| tasks[turn].push(body));
        let renumber = |((function, body), mut ids): ((GlobalId, Arc<Body>), &Renumbering)| {
            (function, Arc::new(body.remap_clone(&mut ids).owned_by(FunctionId(function))))
        };
        for (function, body) in
            parallel::map(tasks, |task| Vec::from_iter(task.into_iter().map(renumber))).into_iter().flatten()
        {
            self.globals[function.index()].body = Some(body);
        }
    }
}
