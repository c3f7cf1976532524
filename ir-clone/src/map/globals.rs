//! Globals: shared within a module, and declared in another.

use ir_core::{
    BlockId, Constant, FunctionId, GlobalId, GlobalKind, Linkage, Mapper, Module, RemapClone, TypeId, Value,
};

use super::Translator;

impl Translator<'_, '_> {
    pub(super) fn translate_global(&mut self, global: GlobalId) -> Value {
        let supplied = self.cloner.hooks.as_mut().and_then(|hooks| hooks.materialize(self.module, global.into()));
        supplied.unwrap_or_else(|| self.cloner.foreign.map_or(global, |foreign| self.declare(foreign, global)).into())
    }

    /// The destination's global of the same name, or else a new declaration.
    fn declare(&mut self, foreign: &Module, global: GlobalId) -> GlobalId {
        let old = foreign.global(global);
        if let Some(known) = self.module.find_global(old.name()) {
            return known;
        }
        let is_function = foreign.ty(old.value_type()).as_function().is_some();
        let kind = if is_function { GlobalKind::Function } else { GlobalKind::Variable };
        let (ty, mut props) = (self.ty(old.value_type()), old.props().remap_clone(self));
        props.comdat = None;
        if props.linkage != Linkage::ExternWeak {
            props.linkage = Linkage::External;
        }
        let new = self.module.add_global(old.name(), kind, ty, old.addr_space()).expect("the name is free");
        *self.module.global_mut(new) = props;
        new
    }

    /// The address of a block of a foreign function that is copied whole, and so keeps its ids.
    pub(super) fn import_block_address(&mut self, ty: TypeId, function: FunctionId, block: BlockId) -> Value {
        let function = self.value(function.into());
        let function = self.module.as_function(function).expect("a function stands for a function");
        self.module.intern_constant(ty, Constant::BlockAddress { function, block })
    }
}
