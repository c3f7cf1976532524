//! Passing `byval` arguments as values.

use std::collections::BTreeMap;

use ir_core::analysis::{DataLayout, Subtarget};
use ir_core::inst::{Alloca, Load, Store};
use ir_core::{Align, AttrKind, AttrSlot, Builder, FunctionId, Module, ParamId, Value};

use super::carrier::{CarrierTypes, FloatBits};
use super::check::check_function;
use super::{Change, Plan, Reason, RebuiltCall, Rewriter, SignatureError};
use crate::abi::params;

/// A call is one node of instruction selection, which holds 65,535 operands, not all of them arguments.
const MAX_SCALARS: u64 = 65_000;

impl Rewriter {
    /// Plans to pass each `ptr byval(T)` parameter of these functions as a value. Callers load it, and the
    /// function stores it into a slot of its own. Its type is `T`, or a type with bytes for `T`'s padding and integers
    /// for the floats whose bits the target could change on the way.
    ///
    /// ```
    /// use ir_clone::signature::Rewriter;
    /// use ir_core::Module;
    ///
    /// let mut module = Module::parse(
    ///     "define internal i8 @first(ptr byval({ i8, i32 }) %pair) {
    ///        %byte = load i8, ptr %pair
    ///        ret i8 %byte
    ///      }",
    /// )?;
    /// let functions = module.definitions();
    /// Rewriter::new(&module).plan_undo_byval(&mut module, &functions).apply()?;
    /// assert!(module.to_string().contains("@first({ i8, [3 x i8], i32 } %pair.value)"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn plan_undo_byval<'m>(&self, module: &'m mut Module, functions: &[FunctionId]) -> Plan<'m, 'static> {
        let layout = DataLayout::of(module);
        let mut target = layout.as_ref().map(|layout| (layout, CarrierTypes::new(module, layout)));
        let attempt = |&function: &FunctionId| {
            let has_byval = params::has_byval(module.function(function));
            let checked = if has_byval { check_function(module.function(function)) } else { Err(Reason::NoByVal) };
            let change = checked.and_then(|()| {
                let (layout, carriers) = target.as_mut().map_err(|error| (*error).clone())?;
                by_value(module, function, layout, carriers)
            });
            change.map_err(|reason| SignatureError::new(module.function(function), reason))
        };
        let attempts: Vec<_> = functions.iter().map(attempt).collect();
        self.plan_attempts(module, attempts)
    }
}

fn floats_in_calls_of(module: &Module, callee: FunctionId) -> FloatBits {
    // One caller stands for all that have its attributes.
    let mut callers = BTreeMap::new();
    for (caller, _) in module.direct_calls(callee) {
        let caller = module.function(caller);
        callers.insert(caller.attrs(AttrSlot::Function).id(), caller);
    }
    let own = Subtarget::of(module.function(callee));
    let are_preserved =
        own.keeps_float_bits() && callers.into_values().all(|it| Subtarget::of(it).passes_floats_like(&own));
    if are_preserved { FloatBits::Preserved } else { FloatBits::MayChange }
}

fn by_value(
    module: &mut Module,
    id: FunctionId,
    layout: &DataLayout,
    carriers: &mut CarrierTypes<'_>,
) -> Result<Change<'static>, Reason> {
    let mut change = Change::new(module.function(id));
    let floats = floats_in_calls_of(module, id);
    let mut scalars = module.function(id).params().len() as u64;
    for position in params::byval_positions(module.function(id)).collect::<Vec<_>>() {
        let function = module.function(id);
        let param = function.params()[position];
        let attrs = function.attrs(AttrSlot::Param(position));
        let (pointer_type, stated) = (function.param_type(param), attrs.align());
        let ty = attrs.ty(AttrKind::ByVal).ok_or(ir_core::analysis::LayoutError::Unsized)?;
        let carrier = carriers.of(module, ty, floats)?;
        scalars = scalars.saturating_add(carrier.scalars);
        if scalars > MAX_SCALARS {
            return Err(Reason::TooManyScalars);
        }
        let natural = layout.type_layout(module, ty)?;
        let align = stated.map_or(natural.preferred_align(), |stated| stated.max(natural.abi_align()));
        let slot = Alloca::new(ty).with_align(Some(align)).with_addr_space(layout.alloca_addr_space());

        let load = move |caller: &mut Builder<'_>, call: &RebuiltCall| {
            // Only the call says anything about the source. The function's `align` is that of the copy.
            let attrs = caller.inst(call.inst()).call_site().expect("it is a call").attrs;
            let known = caller.module().attrs(attrs, AttrSlot::Param(position)).align().unwrap_or(Align::ONE);
            caller.insert(Load::new(carrier.ty, call.arg(param)).with_align(Some(known)))
        };
        let store = move |entry: &mut Builder<'_>, value: ParamId| -> Value {
            let slot = entry.insert(slot);
            entry.insert(Store::new(value.into(), slot.into()).with_align(Some(align)));
            if entry.type_of(slot) == pointer_type { slot } else { entry.addrspacecast(slot, pointer_type) }.into()
        };
        change.retype(module, param, carrier.ty, load, store);
    }
    Ok(change)
}
