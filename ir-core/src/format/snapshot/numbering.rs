//! Dense numbers for the entities in a snapshot, assigned in order of first use. Erased and unused entities get none.

use hashbrown::HashMap;

use crate::ir::{
    AttrListId, BlockId, FunctionId, GlobalId, InstId, MdId, MdOperandId, Module, ParamId, TypeId, Value, ValueKind,
};
use crate::traits::Mapper;

/// Ids in the order of their numbers.
pub(super) struct Numbered<Id> {
    pub order: Vec<Id>,
    /// By the index of the id.
    numbers: Vec<Option<u32>>,
}

impl<Id> Default for Numbered<Id> {
    fn default() -> Self {
        Self { order: Vec::new(), numbers: Vec::new() }
    }
}

pub(super) trait Indexed: Copy {
    fn dense_index(self) -> usize;
}

macro_rules! indexed {
    ($($id:ty),*) => {$(
        impl Indexed for $id {
            fn dense_index(self) -> usize {
                self.index()
            }
        }
    )*};
}

indexed!(TypeId, Value, AttrListId, MdId, GlobalId, ParamId, BlockId, InstId, MdOperandId);

impl<Id: Indexed> Numbered<Id> {
    fn get(&self, id: Id) -> Option<usize> {
        self.numbers.get(id.dense_index()).copied().flatten().map(|number| number as usize)
    }

    fn add(&mut self, id: Id) -> usize {
        self.get(id).unwrap_or_else(|| {
            self.numbers.resize(self.numbers.len().max(id.dense_index() + 1), None);
            self.numbers[id.dense_index()] = Some(self.order.len() as u32);
            self.order.push(id);
            self.order.len() - 1
        })
    }

    /// Numbers an entity in post-order, after its parts, so that the loader meets no forward reference.
    fn add_after_parts(&mut self, root: Id, for_each_part: impl Fn(Id, &mut dyn FnMut(Id))) -> usize {
        self.get(root).unwrap_or_else(|| {
            let mut pending = vec![(root, false)];
            while let Some((id, parts_are_pushed)) = pending.pop() {
                if parts_are_pushed {
                    self.add(id);
                } else if self.get(id).is_none() {
                    pending.push((id, true));
                    for_each_part(id, &mut |part| pending.push((part, false)));
                }
            }
            self.add(root)
        })
    }
}

impl<Id: Indexed> FromIterator<Id> for Numbered<Id> {
    fn from_iter<I: IntoIterator<Item = Id>>(ids: I) -> Self {
        let mut numbered = Self::default();
        ids.into_iter().for_each(|id| _ = numbered.add(id));
        numbered
    }
}

/// The numbers within the current function.
#[derive(Default)]
pub(super) struct Locals {
    pub params: Numbered<ParamId>,
    pub blocks: Numbered<BlockId>,
    pub insts: Numbered<InstId>,
    pub md_operands: Numbered<MdOperandId>,
}

/// Maps a module's ids to those of its snapshot.
pub(super) struct Numbering<'m> {
    pub module: &'m Module,
    pub globals: Numbered<GlobalId>,
    pub nodes: Numbered<MdId>,
    pub attributes: Numbered<AttrListId>,
    pub constants: Numbered<Value>,
    pub types: Numbered<TypeId>,
    pub locals: Locals,
    /// The blocks of the functions that have their addresses taken.
    addressed: HashMap<FunctionId, Numbered<BlockId>>,
    /// The error for the first dangling id.
    pub fault: Option<String>,
}

impl<'m> Numbering<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self {
            module,
            globals: module.globals().map(|global| global.id()).collect(),
            nodes: Numbered::default(),
            attributes: Numbered::default(),
            constants: Numbered::default(),
            types: module.identified_structs().iter().copied().collect(),
            locals: Locals::default(),
            addressed: HashMap::new(),
            fault: None,
        }
    }

    fn require_number(&mut self, number: Option<usize>, id: impl std::fmt::Debug) -> usize {
        number.unwrap_or_else(|| {
            self.fault.get_or_insert_with(|| format!("the module uses {id:?}, which was erased or is not defined yet"));
            0
        })
    }

    /// The number of a block of any function.
    pub fn block_in(&mut self, function: FunctionId, block: BlockId) -> u32 {
        let module = self.module;
        let blocks = || module.has_global(function).then(|| module.function(function).blocks().collect());
        let number = self.addressed.entry(function).or_insert_with(|| blocks().unwrap_or_default()).get(block);
        self.require_number(number, block) as u32
    }
}

impl Mapper for Numbering<'_> {
    fn value(&mut self, value: Value) -> Value {
        let module = self.module;
        match value.kind() {
            ValueKind::Inst(id) => InstId::new(self.require_number(self.locals.insts.get(id), id)).into(),
            ValueKind::Param(id) => ParamId::new(self.require_number(self.locals.params.get(id), id)).into(),
            ValueKind::Global(id) => GlobalId::new(self.require_number(self.globals.get(id), id)).into(),
            ValueKind::Metadata(id) => MdOperandId::new(self.locals.md_operands.add(id)).into(),
            ValueKind::Constant => {
                let number = self.constants.add_after_parts(value, |whole, add| {
                    module.constants.items()[whole.index()].1.for_each_operand(|part| {
                        if part.kind() == ValueKind::Constant {
                            add(part);
                        }
                    });
                });
                Value::constant(number, false)
            }
        }
    }

    fn block(&mut self, block: BlockId) -> BlockId {
        BlockId::new(self.require_number(self.locals.blocks.get(block), block))
    }

    fn ty(&mut self, ty: TypeId) -> TypeId {
        let module = self.module;
        TypeId::new(self.types.add_after_parts(ty, |whole, add| module.ty(whole).children().for_each(add)))
    }

    fn attrs(&mut self, attrs: AttrListId) -> AttrListId {
        if attrs == AttrListId::EMPTY { attrs } else { AttrListId::new(self.attributes.add(attrs) + 1) }
    }

    fn node(&mut self, node: MdId) -> MdId {
        MdId::new(self.nodes.add(node))
    }
}
