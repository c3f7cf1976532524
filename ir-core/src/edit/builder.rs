//! Inserting a run of instructions.

use std::ops::{Deref, DerefMut};

use super::{FunctionMut, Walk};
use crate::inst::Inst;
use crate::ir::body::leads_block;
use crate::ir::{BlockId, DebugRecord, FunctionId, InstId, Item, MdId, Module, Position, RecordId, Value};
use crate::traits::TypeError;

/// Inserts instructions one after another, each with the current debug location.
///
/// It has a method per instruction, which takes the required fields (see [`IntoField`](crate::IntoField)), works out the result
/// type, and panics if the instruction breaks a rule of its own. For the optional fields, build the struct
/// and [`insert`](Self::insert) it. It dereferences to the function that it builds in.
///
/// LLVM wants a location on a call between two functions that have debug info, so where the builder has none, such a
/// call gets line 0 of the caller. A call in a funclet gets its `"funclet"` bundle, at once or when its block is connected.
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::new();
/// let signature = module.function_type(TypeId::I32, &[TypeId::I32]);
/// let id = module.add_function("next", signature)?;
/// let mut function = module.edit(id);
/// let (x, entry) = (function.params()[0], function.append_block("entry"));
///
/// let mut builder = function.at(Position::End(entry));
/// let sum = builder.add(x, 1);
/// builder.ret(sum);
/// assert!(module.to_string().contains("%1 = add i32 %0, 1\n  ret i32 %1"));
/// # Ok::<(), EditError>(())
/// ```
#[derive(Debug)]
#[doc(alias = "IRBuilder")]
pub struct Builder<'f> {
    function: FunctionMut<'f>,
    position: Position,
    location: Option<MdId>,
    /// What a cursor has yet to visit.
    walk: Walk,
    /// The block whose phis a cursor was last among, and its first ordinary instruction then. The code for each phi goes
    /// before that, and so keeps the order of the phis.
    after_phis: Option<(BlockId, InstId)>,
}

impl Module {
    /// Like [`FunctionMut::cursor`], with no editor to keep in a variable.
    #[track_caller]
    pub fn cursor(&mut self, id: FunctionId) -> Builder<'_> {
        self.edit(id).into_cursor()
    }
}

impl<'m> FunctionMut<'m> {
    /// A builder at a position. Before or after an instruction, it starts with that instruction's location.
    #[track_caller]
    pub fn at(&mut self, position: Position) -> Builder<'_> {
        FunctionMut { module: self.module, id: self.id }.into_builder(position)
    }

    /// Like [`at`](Self::at), for an editor that is not kept in a variable.
    #[track_caller]
    pub fn into_builder(self, position: Position) -> Builder<'m> {
        self.resolve(position);
        let location = match position {
            Position::Before(item) | Position::After(item) => self.location(item),
            Position::Start(_) | Position::End(_) => None,
        };
        Builder { function: self, position, location, walk: Walk::default(), after_phis: None }
    }

    /// A builder that also walks: [`advance`](Builder::advance) takes it to each instruction that the function has
    /// now. It starts [after the `alloca`s](Self::position_after_allocas) of the entry.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse("define i8 @f(i8 %x) { %y = mul i8 %x, 8  ret i8 %y }")?;
    /// let mut cursor = module.cursor(module.definitions()[0]);
    /// while let Some(inst) = cursor.advance() {
    ///     let Some(&Mul { lhs, rhs, .. }) = cursor.get(inst) else { continue };
    ///     let Some(shift) = cursor.module().integer(rhs).and_then(|factor| factor.exact_log2()) else { continue };
    ///     let shifted = cursor.shl(lhs, (cursor.type_of(lhs), shift));
    ///     cursor.replace_and_erase(inst, shifted);
    /// }
    /// assert!(module.to_string().contains("shl i8 %x, 3"));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    ///
    /// # Panics
    /// If this is a declaration.
    #[track_caller]
    pub fn cursor(&mut self) -> Builder<'_> {
        FunctionMut { module: self.module, id: self.id }.into_cursor()
    }

    #[track_caller]
    fn into_cursor(self) -> Builder<'m> {
        assert_in!(self, !self.is_declaration(), "a declaration has no instructions to walk");
        let (walk, start) = (self.walk(), self.position_after_allocas());
        Builder { walk, location: None, ..self.into_builder(start) }
    }
}

impl Builder<'_> {
    /// Takes a [cursor](FunctionMut::cursor) to its next instruction, and returns that. New code then goes just before
    /// it, or for a phi or a pad, before the ordinary code of its block. It gets the instruction's
    /// debug location.
    ///
    /// It skips what was erased, and does not visit new code. A builder that is no cursor has nothing to visit.
    #[doc(alias = "make_early_inc_range")]
    pub fn advance(&mut self) -> Option<InstId> {
        let inst = self.walk.next(&self.function)?;
        self.location = self.function.location(inst);
        if !leads_block(self.inst(inst).opcode()) {
            self.position = Position::before(inst);
            return Some(inst);
        }
        let block = self.block_of(inst);
        let known = self.after_phis.filter(|&(of, first)| of == block && self.has_inst(first));
        let find = || Some((block, self.block_insts(block).find(|&it| !leads_block(self.inst(it).opcode()))?));
        self.after_phis = known.or_else(find);
        self.position =
            self.after_phis.map_or_else(|| self.first_insertion_point(block), |(_, first)| Position::before(first));
        Some(inst)
    }

    /// Goes on just [after a value's definition](FunctionMut::position_after_def), with the same debug location.
    /// Returns `false`, and stays, if there is no such position.
    #[must_use]
    #[track_caller]
    pub fn position_after(&mut self, value: impl Into<Value>) -> bool {
        let position = self.position_after_def(value);
        self.position = position.unwrap_or(self.position);
        position.is_some()
    }

    /// Where the next instruction goes.
    pub fn position(&self) -> Position {
        self.position
    }

    /// The block that the next instruction goes in.
    #[track_caller]
    pub fn block(&self) -> BlockId {
        self.resolve(self.position).0
    }

    /// Goes on at another position, with the same debug location.
    #[track_caller]
    pub fn set_position(&mut self, position: Position) {
        self.resolve(position);
        self.position = position;
    }

    /// Goes on at the end of a block.
    #[track_caller]
    pub fn position_at_end(&mut self, block: BlockId) {
        self.set_position(Position::End(block));
    }

    /// The `DILocation` that new instructions get.
    pub fn current_location(&self) -> Option<MdId> {
        self.location
    }

    /// Sets the `DILocation` that new instructions get.
    pub fn set_current_location(&mut self, location: Option<MdId>) {
        self.location = location;
    }

    /// Inserts an instruction.
    ///
    /// # Errors
    /// Where [`FunctionMut::try_insert`] fails.
    #[track_caller]
    pub fn try_insert(&mut self, inst: impl Into<Inst>) -> Result<InstId, TypeError> {
        let id = self.function.try_insert_located(self.position, inst.into(), self.location)?;
        self.move_past(id.into());
        Ok(id)
    }

    /// Inserts a debug record with its `DILocation`, after all that this builder has inserted and before all that it will.
    #[track_caller]
    pub fn debug_record(&mut self, record: DebugRecord, location: MdId) -> RecordId {
        let id = self.function.insert_record(self.position, record, location);
        self.move_past(id.into());
        id
    }

    #[inline]
    fn move_past(&mut self, inserted: Item) {
        if let Position::Start(_) | Position::After(_) = self.position {
            self.position = Position::After(inserted);
        }
    }

    /// Inserts an instruction.
    ///
    /// # Panics
    /// If it breaks a rule of its own.
    #[track_caller]
    pub fn insert(&mut self, inst: impl Into<Inst>) -> InstId {
        match self.try_insert(inst) {
            Ok(id) => id,
            Err(error) => panic_in!(self, "cannot insert {error}"),
        }
    }
}

impl<'f> Deref for Builder<'f> {
    type Target = FunctionMut<'f>;

    fn deref(&self) -> &FunctionMut<'f> {
        &self.function
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.function
    }
}
