//! An attribute list with no ids of sets, for carrying out of a module.

use crate::ir::{AttrListId, AttrSlot, Attribute, Module};
use crate::traits::Field;

/// Snapshots store these fields under these names.
#[derive(Default, Field)]
pub(crate) struct UnpackedAttrs {
    function: Vec<Attribute>,
    result: Vec<Attribute>,
    params: Vec<Vec<Attribute>>,
}

impl UnpackedAttrs {
    pub fn of(module: &Module, list: AttrListId) -> Self {
        let mut unpacked = Self::default();
        for (slot, set) in module.attr_slots(list) {
            let attributes = module.attr_set(set).as_slice().to_vec();
            match slot {
                AttrSlot::Function => unpacked.function = attributes,
                AttrSlot::Return => unpacked.result = attributes,
                AttrSlot::Param(index) => {
                    unpacked.params.resize(index, Vec::new());
                    unpacked.params.push(attributes);
                }
            }
        }
        unpacked
    }

    /// Every set, empty ones too, in the order of their slots.
    pub fn sets(&self) -> impl Iterator<Item = &Vec<Attribute>> {
        [&self.function, &self.result].into_iter().chain(&self.params)
    }

    pub fn intern(&self, module: &mut Module) -> AttrListId {
        let slots =
            self.sets().enumerate().map(|(position, set)| (AttrSlot::at(position), module.intern_attr_set(set)));
        let slots: Vec<_> = slots.collect();
        module.intern_attr_list(slots)
    }
}
