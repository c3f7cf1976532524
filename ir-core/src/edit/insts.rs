//! Inserting, changing, moving and erasing instructions.

use hashbrown::HashSet;

use super::FunctionMut;
use super::funclets::{has_funclet_bundle, keep_last_funclet_bundle};
use super::weaken::is_pointer;
use crate::inst::{Inst, Opcode};
use crate::ir::body::{Row, leads_block};
use crate::ir::global_uses::GlobalUser;
use crate::ir::{
    BlockId, Body, Constant, EditError, InstDetails, InstId, Item, MdId, Position, TypeId, Use, User, Value, ValueKind,
};
use crate::storage::order::Slot;
use crate::traits::{IntoValue, OpCode, Operands, Reference, TypeError};

impl FunctionMut<'_> {
    /// Tells the module of the opcode and the globals in a row that is about to be stored.
    #[inline(always)]
    #[track_caller]
    pub(super) fn note_new_row(&mut self, row: &Row) {
        debug_assert!(self.may_own_all(row), "an operand or a successor belongs to another function");
        if let Row::Inst(Inst::Custom(custom)) = row {
            self.module.inst_set.register(custom.opcode());
        }
        if let Some(index) = self.module.global_users.get_mut() {
            index.note_row(row, self.id);
        }
    }

    fn may_own_all(&self, row: &Row) -> bool {
        let owner = self.owner;
        let mut all = true;
        row.visit(&mut |reference| match reference {
            Reference::Value(value) => all &= owner.may_own(value),
            Reference::Successor(block) | Reference::Incoming(block) => all &= owner.may_own(block),
            _ => {}
        });
        all
    }

    #[inline]
    pub(super) fn set_row(&mut self, slot: Slot, row: Row) -> Row {
        self.note_new_row(&row);
        self.body_mut().set_row(slot, row)
    }

    #[inline]
    pub(super) fn is_live(&self, value: Value) -> bool {
        match value.kind() {
            ValueKind::Constant => true,
            ValueKind::Global(global) => self.module.has_global(global),
            _ => {
                let body: &Body = self;
                body.has_local(value) && body.owner.may_own(value)
            }
        }
    }

    #[inline]
    fn is_live_block(&self, block: BlockId) -> bool {
        let body: &Body = self;
        body.owner.may_own(block) && body.has_block(block)
    }

    #[inline]
    #[track_caller]
    pub(super) fn assert_live(&self, value: Value) {
        assert_in!(self, self.is_live(value), "{value:?} was erased, or belongs to another function");
    }

    /// The result type of an instruction that passes its own checks.
    #[track_caller]
    fn checked_type(&mut self, inst: &Inst) -> Result<TypeId, TypeError> {
        // A panic in a closure would name this file, and not the caller's.
        let mut has_void_operand = false;
        let mut stale_value = None;
        let mut stale_block = None;
        inst.visit(&mut |reference| match reference {
            Reference::Value(value) if self.is_live(value) => has_void_operand |= self.type_of(value) == TypeId::VOID,
            Reference::Value(value) => stale_value = Some(value),
            Reference::Successor(block) | Reference::Incoming(block) if !self.is_live_block(block) => {
                stale_block = Some(block)
            }
            _ => {}
        });
        if let Some(value) = stale_value {
            self.assert_live(value);
        }
        if let Some(block) = stale_block {
            panic_in!(self, "{block:?} was erased, or belongs to another function");
        }
        if let Inst::Custom(custom) = inst {
            self.module.inst_set.knows(custom.opcode()).map_err(|clash| TypeError::new(clash.to_string()))?;
        }
        if has_void_operand {
            return Err(self.explain(inst, "an instruction that has no result cannot be an operand"));
        }
        let result = inst.check(self.view()).and_then(|()| inst.result_type(self.view()));
        result.map(|ty| ty.intern(self.module)).map_err(|error| self.explain(inst, error))
    }

    /// `Start` and `End` are easily mistaken for the ends of a block's ordinary code, so they are checked. Any other
    /// position is trusted, since a pass may put a new terminator or phi beside the old one before it erases that.
    #[track_caller]
    fn check_position(&self, position: Position, opcode: Opcode) -> Result<(), TypeError> {
        self.resolve(position);
        let mistake = match position {
            Position::End(block) if !opcode.is_terminator() && self.terminator(block).is_some() => {
                "after the terminator of its block; use `Position::before`"
            }
            Position::Start(block)
                if !leads_block(opcode)
                    && self.block_insts(block).next().is_some_and(|first| leads_block(self.inst(first).opcode())) =>
            {
                "before the phis or the pad of its block; use `first_insertion_point`"
            }
            Position::After(Item::Inst(last))
                if self.has_funclets && !opcode.is_terminator() && matches!(self.inst(last), Inst::CatchSwitch(_)) =>
            {
                "after a `catchswitch`, whose block has room for nothing but phis; use `position_after_def`"
            }
            _ => return Ok(()),
        };
        Err(TypeError::new(format!("`{opcode}`: it would come {mistake}")))
    }

    /// Inserts an instruction.
    ///
    /// # Errors
    /// If it breaks a rule of its own, has the mnemonic of another that the module knows, or is ordinary code at the
    /// [`End`](Position::End) of a finished block or at the [`Start`](Position::Start) of one with phis or a pad.
    ///
    /// # Panics
    /// If it names a value or a block that was erased.
    #[track_caller]
    pub fn try_insert(&mut self, position: Position, inst: impl Into<Inst>) -> Result<InstId, TypeError> {
        self.try_insert_located(position, inst.into(), None)
    }

    #[track_caller]
    pub(super) fn try_insert_located(
        &mut self,
        position: Position,
        inst: Inst,
        location: Option<MdId>,
    ) -> Result<InstId, TypeError> {
        let ty = self.checked_type(&inst)?;
        let opcode = inst.opcode();
        self.check_position(position, opcode)?;
        let is_call = inst.call_site().is_some();
        let (id, _) = self.insert_row(position, inst, ty, InstDetails { location, ..InstDetails::default() });
        self.weaken_for_new_inst(id);
        if is_call {
            self.fix_up_call(id);
        } else if opcode.is_pad() {
            self.note_new_pad(id);
        }
        // This comes after weakening, since the attributes of a new function also cover the terminator that finishes it.
        if opcode.is_terminator() || opcode.is_pad() {
            self.body_mut().note_placed(id);
            self.update_colors();
        }
        Ok(id)
    }

    /// Gives a call the location and the bundle that LLVM requires of it where it is.
    pub(super) fn fix_up_call(&mut self, id: InstId) {
        self.locate_call(id);
        self.fix_up_funclet(id);
    }

    /// Inserts an instruction.
    ///
    /// # Panics
    /// Where [`try_insert`](Self::try_insert) fails.
    #[track_caller]
    pub fn insert(&mut self, position: Position, inst: impl Into<Inst>) -> InstId {
        match self.try_insert(position, inst) {
            Ok(id) => id,
            Err(error) => panic_in!(self, "cannot insert {error}"),
        }
    }

    /// Inserts `inst`, which you have copied from a valid instruction and remapped, with the result type `ty` and the
    /// name, location and attachments in `details`. Unlike [`insert`](Self::insert), which is for new code, it does not
    /// check the operands, give a call a location or a funclet bundle, or [weaken](crate::weaken) attributes.
    ///
    /// # Panics
    /// If it has a name and `ty` is `void`.
    #[inline(always)]
    #[track_caller]
    pub fn insert_copy(
        &mut self,
        position: Position,
        inst: impl Into<Inst>,
        ty: TypeId,
        details: InstDetails,
    ) -> InstId {
        assert_in!(self, details.name.is_none() || ty != TypeId::VOID, "the instruction has no result to name");
        let (id, body) = self.insert_row(position, inst.into(), ty, details);
        body.note_placed(id);
        self.module.weakening.note_unchecked(self.id, id);
        id
    }

    #[inline(always)]
    #[track_caller]
    fn insert_row(&mut self, position: Position, inst: Inst, ty: TypeId, details: InstDetails) -> (InstId, &mut Body) {
        let row = Row::Inst(inst);
        self.note_new_row(&row);
        let body = self.body_mut();
        let slot = body.insert_row(position, ty, row);
        let id = body.inst_id(slot);
        body.set_details(id, details);
        (id, body)
    }

    /// An id for a result of type `ty`, which can be used before [`define`](Self::define) gives it its instruction.
    #[inline]
    pub fn reserve(&mut self, ty: TypeId) -> InstId {
        let body = self.body_mut();
        let slot = body.reserve_row(ty);
        body.inst_id(slot)
    }

    /// Places the instruction of a reserved id. Like [`insert_copy`](Self::insert_copy), it checks and weakens nothing.
    ///
    /// # Panics
    /// If the id is not a reserved one.
    #[inline]
    #[track_caller]
    pub fn define(&mut self, id: InstId, position: Position, inst: impl Into<Inst>) {
        let body: &Body = self;
        let slot = body.owner.slot(id);
        assert_in!(self, matches!(body.row(slot), Row::Reserved), "{id:?} is not reserved");
        let point = body.resolve(position);
        let row = Row::Inst(inst.into());
        self.note_new_row(&row);
        let body = self.body_mut();
        body.set_row(slot, row);
        body.link_row(slot, point);
        body.note_placed(id);
        self.module.weakening.note_unchecked(self.id, id);
    }

    /// Puts another instruction in the place of one, and returns the old. The id, the name, the location,
    /// the attachments and the uses stay.
    ///
    /// # Panics
    /// If it breaks a rule of its own, or changes the type of a result that instructions use.
    #[track_caller]
    #[doc(alias = "ReplaceInstWithInst")]
    pub fn replace(&mut self, id: InstId, inst: impl Into<Inst>) -> Inst {
        let mut inst = inst.into();
        self.inst(id);
        if self.has_funclets {
            keep_last_funclet_bundle(self.module, &mut inst);
        }
        let ty = match self.checked_type(&inst) {
            Ok(ty) => ty,
            Err(error) => panic_in!(self, "cannot make {id:?} into {error}"),
        };
        if ty != self.result_type(id) {
            if let Err(error) = self.detach_uses(&[id.into()], |_, user| user == id) {
                panic_in!(self, "cannot change the type of a result: {error}");
            }
            self.body_mut().set_result_type(id, ty);
            if ty == TypeId::VOID {
                self.body_mut().set_value_symbol(id.into(), None);
            }
        }
        let Row::Inst(old) = self.set_row(Item::Inst(id).slot(), Row::Inst(inst)) else {
            unreachable!("it was an instruction above")
        };
        self.weaken_for_replaced_inst(id, &old);
        self.fix_up_replaced_inst(id, &old);
        old
    }

    fn fix_up_replaced_inst(&mut self, id: InstId, old: &Inst) {
        let new = self.inst(id);
        let opcode = new.opcode();
        if let Some(call) = new.call_site() {
            let has_new_callee = old.call_site().is_none_or(|old| old.callee != call.callee);
            // A bundle that the pass wrote itself is trusted.
            let lacks_bundle = self.has_funclets && !has_funclet_bundle(self.module, new);
            if lacks_bundle
                && (has_new_callee || has_funclet_bundle(self.module, old) || !old.needs_funclet(self.module))
            {
                self.fix_up_funclet(id);
            }
            if has_new_callee {
                self.locate_call(id);
            }
        }
        self.note_edited(id, Some(old));
        if opcode.is_pad() && opcode != old.opcode() {
            self.note_new_pad(id);
        }
        if opcode.is_terminator() {
            self.body_mut().note_placed(id);
        }
        self.update_colors();
    }

    /// Changes an instruction through its struct. Gives `None`, and does nothing, if it is not a `T`.
    ///
    /// # Panics
    /// As [`replace`](Self::replace) does.
    #[track_caller]
    pub fn edit<T: OpCode, R>(&mut self, id: InstId, change: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.get::<T>(id)?;
        self.edit_any(id, |inst| inst.get_mut().map(change))
    }

    /// Changes an instruction of any kind.
    ///
    /// # Panics
    /// As [`replace`](Self::replace) does.
    #[track_caller]
    pub fn edit_any<R>(&mut self, id: InstId, change: impl FnOnce(&mut Inst) -> R) -> R {
        let mut inst = self.inst(id).clone();
        let result = change(&mut inst);
        self.replace(id, inst);
        result
    }

    /// Sets one operand of an instruction, in constant time.
    ///
    /// # Panics
    /// If there is no such operand, or the value has another type than the old one.
    #[track_caller]
    pub fn set_operand(&mut self, inst: InstId, index: usize, value: impl IntoValue) {
        self.set_use(Use { user: User::Inst(inst), index }, value);
    }

    /// Like [`set_operand`](Self::set_operand), for any user.
    #[track_caller]
    pub fn set_use(&mut self, site: Use, value: impl IntoValue) {
        let old = self.used_value(site);
        let value = value.into_field(self.module);
        self.assert_same_type(old, value);
        self.module.note_global_user(value, GlobalUser::Body(self.id));
        self.body_mut().set_use(site, value);
        if self.may_need_fix_up(old, value) {
            self.fix_up_use(site, old, value);
            self.update_colors();
        }
    }

    /// Whether attributes, a location or a funclet bundle may have to change when `new` replaces `old` as an operand.
    #[inline]
    fn may_need_fix_up(&self, old: Value, new: Value) -> bool {
        let is_undefined = || matches!(self.module.constant(new), Some(Constant::Poison | Constant::Undef));
        old != new && (self.type_of(new) == TypeId::TOKEN || is_pointer(self.view(), new) && !is_undefined())
    }

    fn fix_up_use(&mut self, site: Use, old: Value, new: Value) {
        let User::Inst(user) = site.user else { return };
        if site.index == 0 && self.inst(user).call_site().is_some() {
            self.weaken_for_new_callee(user, true);
            self.locate_call(user);
            if self.has_funclets && !has_funclet_bundle(self.module, self.inst(user)) {
                self.fix_up_funclet(user);
            }
        } else if self.type_of(new) == TypeId::TOKEN {
            self.note_edited(user, None);
        } else {
            self.weaken_for_new_operand(user, Some(old), new);
        }
    }

    #[track_caller]
    fn assert_same_type(&self, old: Value, new: Value) {
        self.assert_live(new);
        let [wanted, given] = [old, new].map(|value| self.type_of(value));
        assert_in!(
            self,
            wanted == given,
            "a value of type {} cannot be replaced by one of type {}{}",
            self.module.display_type(wanted),
            self.module.display_type(given),
            self.literal_advice(new, wanted)
        );
    }

    /// Makes every use of `old` in this function use `new`, debug uses too, in time proportional to their number.
    ///
    /// # Panics
    /// If their types differ.
    #[track_caller]
    #[doc(alias = "replaceAllUsesWith")]
    pub fn replace_all_uses(&mut self, old: impl Into<Value>, new: impl IntoValue) {
        self.replace_uses_where(old, new, |_, _| true);
    }

    /// Like [`replace_all_uses`](Self::replace_all_uses), for the uses that `pick` accepts.
    #[track_caller]
    pub fn replace_uses_where(
        &mut self,
        old: impl Into<Value>,
        new: impl IntoValue,
        mut pick: impl FnMut(&Body, Use) -> bool,
    ) {
        let old = old.into();
        let new = new.into_field(self.module);
        self.assert_live(old);
        self.assert_same_type(old, new);
        let mut sites = smallvec::SmallVec::<[Use; 8]>::new();
        self.uses(old).filter(|&site| pick(self, site)).for_each(|site| sites.push(site));
        self.module.note_global_user(new, GlobalUser::Body(self.id));
        let body = self.body_mut();
        sites.iter().for_each(|&site| body.set_use(site, new));
        if self.may_need_fix_up(old, new) {
            sites.into_iter().for_each(|site| self.fix_up_use(site, old, new));
            self.update_colors();
        }
    }

    /// Moves an instruction or a record. An instruction's debug records stay where they were.
    #[track_caller]
    pub fn move_to(&mut self, item: impl Into<Item>, position: Position) {
        let item = item.into();
        let (block, prev) = self.resolve(position);
        let changes_block = self.block_of(item) != block;
        if prev != Some(item.slot()) {
            let body = self.body_mut();
            body.unlink_row(item);
            body.link_row(item.slot(), (block, prev));
            if let (Item::Inst(inst), true) = (item, changes_block) {
                body.note_placed(inst);
                self.fix_up_funclet(inst);
                self.update_colors();
            }
        }
    }

    /// Readies values for removal: fails if an instruction that stays uses one, else poisons their debug uses.
    pub(super) fn detach_uses(
        &mut self,
        values: &[Value],
        leaves_too: impl Fn(&Body, InstId) -> bool,
    ) -> Result<(), EditError> {
        let mut in_debug_use = Vec::new();
        for &value in values.iter().filter(|&&value| self.type_of(value) != TypeId::VOID) {
            for site in self.uses(value) {
                match site.user {
                    User::Inst(user) if leaves_too(self, user) => {}
                    User::Inst(user) => return Err(EditError::value_in_use(self.view(), value, user)),
                    _ => in_debug_use.push((site, self.type_of(value))),
                }
            }
        }
        for (site, ty) in in_debug_use {
            let poison = self.module.const_poison(ty);
            self.body_mut().set_use(site, poison);
        }
        Ok(())
    }

    /// Erases an instruction that no other uses, and returns it. Debug uses become `poison`.
    /// Erasing a terminator leaves the phis of its successors as they are.
    ///
    /// # Errors
    /// If another instruction uses it.
    #[track_caller]
    #[doc(alias = "eraseFromParent")]
    pub fn erase(&mut self, id: InstId) -> Result<Inst, EditError> {
        self.inst(id);
        self.detach_uses(&[id.into()], |_, user| user == id)?;
        match self.body_mut().erase_row(id.into()) {
            Row::Inst(inst) => Ok(inst),
            _ => unreachable!("it was an instruction above"),
        }
    }

    /// Erases instructions that nothing uses but each other.
    ///
    /// # Errors
    /// If an instruction that stays uses one. None is erased then.
    #[track_caller]
    pub fn erase_all(&mut self, ids: &[InstId]) -> Result<(), EditError> {
        for &id in ids {
            self.inst(id);
        }
        let mut doomed: HashSet<InstId> = ids.iter().copied().collect();
        self.detach_uses(&ids.iter().map(|&id| id.into()).collect::<Vec<_>>(), |_, user| doomed.contains(&user))?;
        let body = self.body_mut();
        ids.iter().filter(|id| doomed.remove(*id)).for_each(|&id| _ = body.erase_row(id.into()));
        Ok(())
    }

    /// Makes the users of an instruction use `new`, and erases it.
    ///
    /// # Panics
    /// If the types differ, or `new` is the instruction itself.
    #[track_caller]
    #[doc(alias = "ReplaceInstWithValue")]
    pub fn replace_and_erase(&mut self, id: InstId, new: impl IntoValue) {
        let new = new.into_field(self.module);
        assert_in!(self, new != id, "{id:?} cannot be replaced by itself");
        self.replace_all_uses(id, new);
        self.body_mut().erase_row(id.into());
    }
}
