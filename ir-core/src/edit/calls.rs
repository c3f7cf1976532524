//! Making direct calls.

use super::{Builder, FunctionMut};
use crate::inst::Call;
use crate::ir::{AttrSlot, FunctionId, InstId, Module, TypeId, Value};
use crate::storage::list::List;
use crate::traits::IntoField;

impl Module {
    /// A call of a function, with that function's type and calling convention, and with `byval`, `signext` and
    /// the other attributes that say how its arguments and result are passed.
    #[track_caller]
    pub fn direct_call(&mut self, callee: FunctionId, args: impl IntoField<List<Value>>) -> Call {
        let args = args.into_field(self);
        let target = self.global(callee);
        let call = Call::new(target.value_type(), callee.into(), args).with_calling_conv(target.calling_conv);
        let abi = |set| self.attr_set(set).abi_attributes().map(|(attribute, _)| attribute.clone()).collect::<Vec<_>>();
        let slots = self.attr_slots(target.attrs).filter(|&(slot, _)| slot != AttrSlot::Function);
        let slots: Vec<_> = slots.map(|(slot, set)| (slot, abi(set))).collect();
        let slots: Vec<_> = slots.into_iter().map(|(slot, set)| (slot, self.intern_attr_set(&set))).collect();
        call.with_attrs(self.intern_attr_list(slots))
    }
}

impl FunctionMut<'_> {
    /// Makes a call of any kind call another function of the type that it assumes. If both
    /// functions have debug info, a call with no location gets line 0.
    ///
    /// # Panics
    /// If it is no call, or the function has another type, calling convention or address space.
    #[track_caller]
    pub fn set_callee(&mut self, call: InstId, callee: FunctionId) {
        let Some(site) = self.inst(call).call_site() else { panic_in!(self, "{call:?} is not a call") };
        let target = self.module.global(callee);
        assert_in!(
            self,
            (site.function_type, site.calling_conv) == (target.value_type(), target.calling_conv),
            "@{} has another type or calling convention than the call assumes",
            target.name()
        );
        self.set_operand(call, 0, callee);
    }
}

impl Builder<'_> {
    /// Inserts a [`direct_call`](Module::direct_call).
    ///
    /// # Panics
    /// If the arguments do not fit the function's parameters.
    #[track_caller]
    pub fn call_function(&mut self, callee: FunctionId, args: impl IntoField<List<Value>>) -> InstId {
        let call = self.module_mut().direct_call(callee, args);
        self.insert(call)
    }

    /// Ends the block by calling a function with this function's parameters, and returning its result. Gives the call.
    ///
    /// # Panics
    /// If the two have different types, or are variadic.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse("declare i8 @new(i8 signext)  define i8 @old(i8 %x) { ret i8 %x }")?;
    /// let [old, new] = ["old", "new"].map(|name| module.find_function(name).unwrap());
    /// let mut function = module.edit(old);
    /// function.clear_body();
    /// let entry = function.append_block("entry");
    ///
    /// function.at(Position::End(entry)).forward_to(new);
    /// assert!(module.to_string().contains("%0 = call i8 @new(i8 signext %x)\n  ret i8 %0"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[track_caller]
    pub fn forward_to(&mut self, callee: FunctionId) -> InstId {
        let own = self.signature();
        let target = self.module().function(callee);
        assert_in!(
            self,
            own == target.signature(),
            "@{} has another type than the function that forwards to it",
            target.name()
        );
        assert_in!(self, !own.variadic, "variadic arguments cannot be forwarded");
        let params = self.params().to_vec();
        let call = self.call_function(callee, params);
        let result = (self.type_of(call) != TypeId::VOID).then_some(Value::from(call));
        self.ret(result);
        call
    }
}
