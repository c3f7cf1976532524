//! Inserting a run of instructions.

use std::ops::{Deref, DerefMut};

use super::FunctionMut;
use crate::inst::Inst;
use crate::ir::{BlockId, DebugRecord, InstId, Item, MdId, Position, RecordId};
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
pub struct Builder<'f> {
    function: FunctionMut<'f>,
    position: Position,
    location: Option<MdId>,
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
        Builder { function: self, position, location }
    }
}

impl Builder<'_> {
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
