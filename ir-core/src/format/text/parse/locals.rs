//! The symbol table of one function: its values and blocks, and the forward references to them.

use bumpalo::Bump;
use bumpalo::collections::Vec as Stack;
use hashbrown::HashMap;

use super::names::{Key, KeyTable};
use super::{Failed, Parsed, Parser};
use crate::ir::{BlockId, FunctionId, InstId, TypeId, Value};
use crate::storage::order::Slot;

#[derive(Clone, Copy)]
struct Local {
    /// Entries of other functions count as absent, so the table is never cleared.
    owner: FunctionId,
    /// `label` for a block, and for nothing else.
    ty: TypeId,
    /// The bits of a value, or the index of a block.
    id: u32,
}

/// The blocks of a function that `blockaddress` constants outside it can name.
#[derive(Clone, Default)]
pub(super) struct AddressedBlocks {
    ids: HashMap<Key, BlockId>,
    /// The blocks that were named before the function was read, with the offset of each first use. They get its first
    /// block ids, in this order.
    forward_refs: Vec<(u32, Key)>,
    /// Whether `ids` has all the named blocks of the finished function.
    complete: bool,
}

pub(super) struct Locals<'a> {
    table: KeyTable<Local>,
    next_number: u64,
    /// Each local that was used before its definition, with the offset of the use.
    forward_refs: Stack<'a, (u32, Local)>,
    in_body: bool,
    pub addressed: HashMap<FunctionId, AddressedBlocks>,
}

impl<'a> Locals<'a> {
    pub fn new(text_len: usize, scratch: &'a Bump) -> Self {
        let table = KeyTable::new(text_len);
        let forward_refs = Stack::new_in(scratch);
        Self { table, next_number: 0, forward_refs, in_body: false, addressed: HashMap::new() }
    }
}

impl Parser<'_> {
    #[inline(always)]
    fn find_local(&self, key: Key) -> Option<Local> {
        self.locals.table.get(key).filter(|local| local.owner == self.function)
    }

    #[inline(always)]
    fn set_local(&mut self, key: Key, ty: TypeId, id: u32) -> Local {
        let local = Local { owner: self.function, ty, id };
        self.locals.table.set(key, local);
        local
    }

    /// Reads the name of a value or a block of type `ty`, and gives its `Local::id`.
    #[inline(always)]
    fn local_use(&mut self, ty: TypeId) -> Parsed<u32> {
        let at = self.at;
        let key = self.sigil_key()?;
        match self.find_local(key) {
            Some(local) if local.ty == ty => Ok(local.id),
            Some(local) => self.wrong_type(at, local.ty, ty),
            None => Ok(self.add_forward_ref(at, key, ty)),
        }
    }

    #[inline(never)]
    fn add_forward_ref(&mut self, at: usize, key: Key, ty: TypeId) -> u32 {
        let id = match ty {
            TypeId::LABEL => self.body.reserve_block(key.name()).index() as u32,
            _ => Value::from(InstId::new(self.body.reserve_row(ty).index())).to_bits(),
        };
        let local = self.set_local(key, ty, id);
        self.locals.forward_refs.push((at as u32, local));
        id
    }

    /// Reads `%name`, a value of type `ty`.
    #[inline(always)]
    pub(super) fn local_value(&mut self, ty: TypeId) -> Parsed<Value> {
        if matches!(ty, TypeId::LABEL | TypeId::VOID) {
            return self.fail("an operand cannot have type `label` or `void`");
        }
        self.local_use(ty).map(Value::from_bits)
    }

    /// Reads `%name`, a block.
    pub(crate) fn block(&mut self) -> Parsed<BlockId> {
        if self.peek() != b'%' {
            return self.expected("the name of a block");
        }
        self.local_use(TypeId::LABEL).map(|index| BlockId::new(index as usize))
    }

    /// The key of a definition, and the id that a forward reference has already reserved for it.
    #[inline(always)]
    fn local_definition(&mut self, at: usize, key: Option<Key>, ty: TypeId) -> Parsed<(Key, Option<u32>)> {
        let (key, next) = self.defined_key(at, key, self.locals.next_number)?;
        self.locals.next_number = next;
        match self.find_local(key) {
            None => Ok((key, None)),
            Some(local) if self.is_defined(local) => self.fail_token(at, "is defined twice"),
            Some(local) if local.ty == ty => Ok((key, Some(local.id))),
            Some(local) => self.used_as_other_type(at, ty, local.ty),
        }
    }

    #[cold]
    pub(super) fn used_as_other_type<T>(&mut self, at: usize, defined: TypeId, used: TypeId) -> Parsed<T> {
        let [defined, used] = [defined, used].map(|ty| self.type_in_message(ty));
        self.fail_at(at, format_args!("this has type {defined}, but it was used above with type {used}"))
    }

    #[inline]
    fn is_defined(&self, local: Local) -> bool {
        match local.ty {
            TypeId::LABEL => self.body.has_block(BlockId::new(local.id as usize)),
            _ => Value::from_bits(local.id).as_inst().is_none_or(|inst| self.body.has_inst(inst)),
        }
    }

    pub(super) fn define_parameter(&mut self, at: usize, key: Option<Key>, value: Value, ty: TypeId) -> Parsed<()> {
        let (key, _) = self.local_definition(at, key, ty)?;
        // In the table, type `label` marks a block. No instruction can use a parameter of that type anyway.
        if ty != TypeId::LABEL {
            self.set_local(key, ty, value.to_bits());
        }
        self.body.set_value_symbol(value, key.name());
        Ok(())
    }

    /// Names the result of the next instruction. Returns the row that a forward reference has reserved for it, if any.
    #[inline(always)]
    pub(super) fn define_result(&mut self, at: usize, key: Option<Key>, ty: TypeId) -> Parsed<Option<Slot>> {
        if ty == TypeId::LABEL {
            return self.fail_at(at, "a result cannot have type `label`");
        }
        let (key, reserved) = self.local_definition(at, key, ty)?;
        let value = reserved.map_or_else(|| InstId::new(self.body.inst_capacity()).into(), Value::from_bits);
        self.set_local(key, ty, value.to_bits());
        if let Key::Named(name) = key {
            self.body.set_value_symbol(value, Some(name));
        }
        Ok(reserved.map(|_| Slot::new(value.index())))
    }

    /// Starts the next block.
    pub(super) fn define_block(&mut self, at: usize, key: Option<Key>) -> Parsed<BlockId> {
        let (key, reserved) = self.local_definition(at, key, TypeId::LABEL)?;
        let block = reserved.map_or_else(|| self.body.reserve_block(key.name()), |index| BlockId::new(index as usize));
        self.set_local(key, TypeId::LABEL, block.index() as u32);
        self.body.place_block(block, self.body.last_block());
        Ok(block)
    }

    pub(super) fn enter_function(&mut self, function: FunctionId) {
        (self.function, self.locals.next_number) = (function, 0);
    }

    pub(super) fn enter_body(&mut self) -> Parsed<()> {
        self.locals.in_body = true;
        for (at, key) in self.locals.addressed.remove(&self.function).unwrap_or_default().forward_refs {
            if self.find_local(key).is_some() {
                return self.fail_token(at as usize, "is a parameter, not a block");
            }
            self.add_forward_ref(at as usize, key, TypeId::LABEL);
        }
        Ok(())
    }

    pub(super) fn leave_body(&mut self) -> Parsed<()> {
        if let Some(&(at, _)) = self.locals.forward_refs.iter().find(|(_, local)| !self.is_defined(*local)) {
            return self.fail_token(at as usize, "is never defined");
        }
        self.locals.forward_refs.clear();
        self.locals.in_body = false;
        Ok(())
    }

    /// Reads the block of a `blockaddress`. Its function may be this one, an earlier one or a later one.
    pub(super) fn addressed_block(&mut self, function: FunctionId) -> Parsed<BlockId> {
        if self.peek() != b'%' || self.locals.in_body && function == self.function {
            return self.block();
        } else if self.names.in_chunk {
            return Err(Failed);
        }
        let at = self.at;
        let key = self.sigil_key()?;
        let blocks = self.locals.addressed.entry(function).or_default();
        if !self.module.has_global(function) {
            return Ok(*blocks.ids.entry(key).or_insert_with(|| {
                blocks.forward_refs.push((at as u32, key));
                BlockId::new(blocks.forward_refs.len() - 1)
            }));
        }
        if !blocks.complete
            && let Some(body) = &self.module.globals[function.global().index()].body
        {
            blocks.ids =
                body.blocks().filter_map(|block| Some((Key::Named(body.block_symbol(block)?), block))).collect();
            blocks.complete = true;
        }
        match (blocks.ids.get(&key), key) {
            (Some(&block), _) => Ok(block),
            (None, Key::Named(_)) => self.fail_token(at, "is no block of that function"),
            (None, Key::Numbered(_)) => {
                self.fail_token(at, "must have a name, for its address to be taken after its function")
            }
        }
    }

    /// Fails if a `blockaddress` named a global that never got a body.
    pub(super) fn check_block_addresses(&mut self) -> Parsed<()> {
        match self.locals.addressed.values().filter_map(|blocks| blocks.forward_refs.first()).map(|&(at, _)| at).min() {
            Some(at) => self.fail_token(
                at as usize,
                "is no block, since the global in this `blockaddress` is not a defined function",
            ),
            None => Ok(()),
        }
    }
}
