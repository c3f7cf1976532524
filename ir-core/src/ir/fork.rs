//! Forks: how several threads read into one module.
//!
//! The interners have no locks, since with locks the ids, and so the output, would depend on timing. Instead:
//!
//! 1. Each worker gets a *fork*, a clone of the module, and reads its chunk of the file into that. The ids that a fork
//!    starts with mean the same in the module, and those that it adds are its own.
//! 2. The module *absorbs* the forks one at a time, in the order of the file. It interns what each fork added, table by
//!    table, which gives a [`Renumbering`] from the fork's ids to the module's. So everything gets the id that one
//!    thread would have given it.
//! 3. The forks' bodies are copied through their renumberings, again in parallel.
//!
//! Only the second phase is serial, and its cost follows what the forks interned, not the size of their bodies.

use std::sync::Arc;

use crate::ir::{
    AttachmentsId, AttrListId, AttrSetId, Body, Constant, FunctionId, GlobalId, MdId, Module, Symbol, Type, TypeId,
    Value, ValueKind,
};
use crate::parallel;
use crate::traits::{Field, Mapper, RemapClone};

/// From the ids of one table of a fork to the module's.
#[derive(Clone)]
struct TableMap<T> {
    /// The ids below this index mean the same in both.
    first_new: usize,
    new: Vec<T>,
}

impl<T: Copy> TableMap<T> {
    fn after(first_new: usize) -> Self {
        Self { first_new, new: Vec::new() }
    }

    #[inline(always)]
    fn get(&self, old: T, index: usize) -> T {
        self.new.get(index.wrapping_sub(self.first_new)).copied().unwrap_or(old)
    }
}

/// From the ids of a fork to the module's.
#[derive(Clone)]
pub(crate) struct Renumbering {
    symbols: TableMap<Symbol>,
    types: TableMap<TypeId>,
    globals: TableMap<GlobalId>,
    constants: TableMap<Value>,
    attr_sets: TableMap<AttrSetId>,
    attr_lists: TableMap<AttrListId>,
    nodes: TableMap<MdId>,
    attachments: TableMap<AttachmentsId>,
}

impl Renumbering {
    /// For a fork that is made now.
    pub fn new(module: &Module) -> Self {
        Self {
            symbols: TableMap::after(module.symbols.len()),
            types: TableMap::after(module.types.items().len()),
            globals: TableMap::after(module.globals.len()),
            constants: TableMap::after(module.constants.items().len()),
            attr_sets: TableMap::after(module.attr_sets.len()),
            attr_lists: TableMap::after(module.attr_lists.len()),
            nodes: TableMap::after(module.nodes.len()),
            attachments: TableMap::after(module.attachment_lists.len()),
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
    /// no identified struct. `node_for` finds or reserves the module's node for each new node, and may map symbols.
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
            debug_assert!(!matches!(ty, Type::Identified { .. }), "a fork has added an identified struct");
            let ty = module.intern_type(ty.remap_clone(&mut &*self));
            self.types.new.push(ty);
        }
        for row in &fork.globals[self.globals.first_new..] {
            let name = row.name?.remap(&mut &*self);
            let pointer = row.pointer_type.remap(&mut &*self);
            let known = module.global_names.get(&name).copied();
            let global = known.unwrap_or_else(|| module.reserve_global(Some(name), pointer));
            if module.type_of(global) != pointer {
                return None;
            }
            self.globals.new.push(global);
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
        let (renumberings, bodies): (Vec<_>, Vec<_>) =
            forks.into_iter().map(|fork| (fork.renumbering, fork.bodies)).unzip();
        // Dealing the bodies out in turn makes the tasks about even, with no need to weigh them.
        let mut tasks = vec![Vec::new(); renumberings.len() + 1];
        let mut turns = (0..tasks.len()).cycle();
        for (bodies, renumbering) in bodies.into_iter().zip(&renumberings) {
            bodies.into_iter().zip(&mut turns).for_each(|(body, turn)| tasks[turn].push((body, renumbering)));
        }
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
