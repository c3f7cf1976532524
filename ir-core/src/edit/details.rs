//! Names, locations, attachments and debug records.

use super::FunctionMut;
use crate::ir::body::Row;
use crate::ir::owner::Owner;
use crate::ir::{
    Attachment, AttachmentsId, BlockId, DebugRecord, InstDetails, InstId, Item, MdId, MdOperand, MdOperandId, Module,
    Position, RecordId, Symbol, TypeId, Value,
};
use crate::traits::{Field, Reference};

impl FunctionMut<'_> {
    /// Names a result or a parameter; an empty name makes it numbered. Clashes are settled on output.
    ///
    /// # Panics
    /// If the value is neither, as an instruction of type `void` is not.
    #[track_caller]
    pub fn set_name(&mut self, value: impl Into<Value>, name: impl AsRef<[u8]>) {
        let name = self.module.intern_name(name.as_ref());
        self.set_value_symbol(value, name);
    }

    /// Like [`set_name`](Self::set_name), with a name that is interned already.
    ///
    /// # Panics
    /// If the value is neither a result nor a parameter.
    #[inline]
    #[track_caller]
    pub fn set_value_symbol(&mut self, value: impl Into<Value>, name: Option<Symbol>) {
        let value = value.into();
        self.assert_live(value);
        assert_in!(self, name.is_none() || self.type_of(value) != TypeId::VOID, "{value:?} has no result to name");
        self.body_mut().set_value_symbol(value, name);
    }

    /// Names a block; an empty name makes it numbered.
    #[track_caller]
    pub fn set_block_name(&mut self, block: BlockId, name: impl AsRef<[u8]>) {
        let name = self.module.intern_name(name.as_ref());
        self.set_block_symbol(block, name);
    }

    /// Like [`set_block_name`](Self::set_block_name), with a name that is interned already.
    #[track_caller]
    pub fn set_block_symbol(&mut self, block: BlockId, name: Option<Symbol>) {
        self.resolve(Position::End(block));
        self.body_mut().set_block_symbol(block, name);
    }

    /// Sets or removes the `DILocation` of an instruction or a record.
    #[inline]
    #[track_caller]
    pub fn set_location(&mut self, item: impl Into<Item>, location: Option<MdId>) {
        let item = item.into();
        self.block_of(item);
        self.body_mut().set_location(item, location);
    }

    /// Replaces all of an instruction's metadata but its location.
    #[inline]
    #[track_caller]
    pub fn set_attachments(&mut self, inst: InstId, attachments: AttachmentsId) {
        self.inst(inst);
        self.body_mut().set_attachments(inst, attachments);
    }

    /// Replaces an instruction's name, location and attachments.
    ///
    /// # Panics
    /// If that names an instruction of type `void`.
    #[inline]
    #[track_caller]
    pub fn set_details(&mut self, inst: InstId, details: InstDetails) {
        self.inst(inst);
        assert_in!(
            self,
            details.name.is_none() || self.result_type(inst) != TypeId::VOID,
            "{inst:?} has no result to name"
        );
        self.body_mut().set_details(inst, details);
    }

    /// Sets or removes an instruction's attachment of one kind, which is a name or an
    /// [`AttachmentKind`](crate::spec::attachments::AttachmentKind). `dbg` is its location. See also [`attach`](Self::attach).
    #[track_caller]
    pub fn set_attachment(&mut self, inst: InstId, kind: impl AsRef<str>, node: Option<MdId>) {
        if kind.as_ref() == "dbg" {
            return self.set_location(inst, node);
        }
        let attachments = self.attachments(inst);
        let attachments = self.module.with_attachment(attachments, kind, node);
        self.set_attachments(inst, attachments);
    }

    /// Removes the attachments of an instruction that `keep` refuses. Its location stays.
    #[track_caller]
    pub fn retain_attachments(&mut self, inst: InstId, keep: impl Fn(&Module, &Attachment) -> bool) {
        let mut kept = self.module.attachments(self.attachments(inst)).to_vec();
        kept.retain(|attachment| keep(self.module, attachment));
        let kept = self.module.intern_attachments(&kept);
        self.set_attachments(inst, kept);
    }

    #[inline]
    #[track_caller]
    fn assert_operands_live(&self, metadata: &impl Field) {
        let mut stale = None;
        metadata.visit(&mut |reference| match reference {
            Reference::Value(value) if !self.is_live(value) => stale = Some(value),
            _ => {}
        });
        if let Some(value) = stale {
            self.assert_live(value);
        }
    }

    /// Inserts a debug record with its `DILocation`.
    #[inline]
    #[track_caller]
    pub fn insert_record(&mut self, position: Position, record: DebugRecord, location: MdId) -> RecordId {
        self.assert_operands_live(&record);
        let row = Row::Record(record);
        self.note_new_row(&row);
        let body = self.body_mut();
        let slot = body.insert_row(position, TypeId::VOID, row);
        let id = body.record_id(slot);
        body.set_location(id.into(), Some(location));
        id
    }

    /// Changes a debug record.
    #[track_caller]
    pub fn edit_record<R>(&mut self, id: RecordId, change: impl FnOnce(&mut DebugRecord) -> R) -> R {
        let mut record = self.record(id).clone();
        let result = change(&mut record);
        self.assert_operands_live(&record);
        self.set_row(Item::Record(id).slot(), Row::Record(record));
        result
    }

    /// Erases a debug record.
    #[track_caller]
    pub fn erase_record(&mut self, id: RecordId) {
        self.record(id);
        self.body_mut().erase_row(id.into());
    }

    /// A value of type `metadata`, for an argument of a call in this function.
    #[inline]
    #[track_caller]
    pub fn add_md_operand(&mut self, operand: MdOperand) -> MdOperandId {
        self.assert_operands_live(&operand);
        let slot = self.body_mut().reserve_row(TypeId::METADATA);
        self.set_row(slot, Row::Operand(operand));
        MdOperandId::new(slot.index()).owned_by(Owner::of(self.id))
    }
}
