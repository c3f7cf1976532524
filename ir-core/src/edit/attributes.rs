//! Changing the attributes of a function and of its calls.

use super::FunctionMut;
use crate::ir::{AttrKey, AttrListId, AttrSlot, Attribute, InstId};
use crate::traits::IntoField;

#[track_caller]
fn assert_has_slot(slot: AttrSlot, count: usize) {
    if let AttrSlot::Param(index) = slot {
        assert!(index < count, "there is no parameter {index} for an attribute, as there are only {count}");
    }
}

impl FunctionMut<'_> {
    /// Gives the function, its result or a parameter an attribute, in the place of any with its keyword or key.
    /// It is an [`Attribute`], an [`AttrKind`](crate::AttrKind) that takes no argument, or `(key, value)`.
    ///
    /// # Panics
    /// If there is no such parameter.
    #[track_caller]
    pub fn add_attr(&mut self, slot: AttrSlot, attribute: impl IntoField<Attribute>) {
        assert_has_slot(slot, self.params().len());
        let old = self.global().attrs;
        let attribute = attribute.into_field(self.module);
        if let Some(stated) = self.draft.as_ref().map(|draft| draft.stated) {
            self.body_mut().draft.get_or_insert_default().stated =
                self.module.with_attr(stated, slot, attribute.clone());
        }
        self.module.global_mut(self.id).attrs = self.module.with_attr(old, slot, attribute);
    }

    /// Takes an attribute off the function, its result or a parameter, by its keyword or its key, if it is there.
    pub fn remove_attr<'k>(&mut self, slot: AttrSlot, key: impl Into<AttrKey<'k>>) {
        let old = self.global().attrs;
        let key = key.into();
        if let Some(stated) = self.draft.as_ref().map(|draft| draft.stated) {
            self.body_mut().draft.get_or_insert_default().stated = self.module.without_attr(stated, slot, key);
        }
        self.module.global_mut(self.id).attrs = self.module.without_attr(old, slot, key);
    }

    /// Like [`add_attr`](Self::add_attr), for a call of any kind.
    ///
    /// # Panics
    /// If it is no call, or has no such argument.
    #[track_caller]
    pub fn add_call_attr(&mut self, call: InstId, slot: AttrSlot, attribute: impl IntoField<Attribute>) {
        let (old, arg_count) = self.call_attrs(call);
        assert_has_slot(slot, arg_count);
        *self.body_mut().call_attrs_mut(call) = self.module.with_attr(old, slot, attribute);
        self.note_call_attrs(call);
    }

    /// Like [`remove_attr`](Self::remove_attr), for a call. What the callee declares still holds.
    ///
    /// # Panics
    /// If it is no call.
    #[track_caller]
    pub fn remove_call_attr<'k>(&mut self, call: InstId, slot: AttrSlot, key: impl Into<AttrKey<'k>>) {
        let (old, _) = self.call_attrs(call);
        *self.body_mut().call_attrs_mut(call) = self.module.without_attr(old, slot, key);
    }

    #[track_caller]
    fn call_attrs(&self, call: InstId) -> (AttrListId, usize) {
        let Some(site) = self.inst(call).call_site() else { panic_in!(self, "{call:?} is not a call") };
        (site.attrs, site.args.len())
    }
}
