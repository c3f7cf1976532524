//! Passing `byval` arguments as values.

use std::collections::BTreeMap;

use ir_core::analysis::{DataLayout, Subtarget};
use ir_core::inst::{Alloca, Load, Store};
use ir_core::{Align, AttrKind, AttrSlot, Builder, FunctionId, GlobalUse, Module, ParamId, Value};

use super::carrier::{Carriers, Floats};
use super::check::check_function;
use super::{Change, Plan, Reason, RebuiltCall, Rewriter, SignatureError};

/// A call is one node of instruction selection, which holds 65,535 operands, not all of them arguments.
const MAX_SCALARS: u64 = 65_000;

impl Rewriter {
    /// Plans to pass each `ptr byval(T)` parameter of these functions as a value. Callers load it, and the
    /// function stores it into a slot of its own. Its type is `T`, or one that fills its gaps, and has integers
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
        let mut target = layout.as_ref().map(|layout| (layout, Carriers::new(module, layout)));
        let attempt = |&function: &FunctionId| {
            let change = copies(module, function).and_then(|copies| {
                let (layout, carriers) = target.as_mut().map_err(|error| (*error).clone())?;
                by_value(module, function, &copies, layout, carriers)
            });
            change.map_err(|reason| SignatureError::new(module.function(function), reason))
        };
        let attempts: Vec<_> = functions.iter().map(attempt).collect();
        self.plan_attempts(module, attempts)
    }
}

/// The positions of the `byval` parameters.
fn copies(module: &Module, function: FunctionId) -> Result<Vec<usize>, Reason> {
    let function = module.function(function);
    let is_copy = |&position: &usize| function.attrs(AttrSlot::Param(position)).has(AttrKind::ByVal);
    let positions: Vec<_> = (0..function.params().len()).filter(is_copy).collect();
    if positions.is_empty() {
        return Err(Reason::NoByVal);
    }
    check_function(function).map(|()| positions)
}

fn floats_in_calls_of(module: &Module, callee: FunctionId) -> Floats {
    // One caller stands for all that have its attributes.
    let mut callers = BTreeMap::new();
    for site in module.global_uses(callee) {
        if let GlobalUse::Call { function, .. } = site {
            let caller = module.function(function);
            callers.insert(caller.attrs(AttrSlot::Function).id(), caller);
        }
    }
    let own = Subtarget::of(module.function(callee));
    let arrive = own.keeps_float_bits() && callers.into_values().all(|it| Subtarget::of(it).passes_floats_like(&own));
    if arrive { Floats::Arrive } else { Floats::MayChange }
}

fn by_value(
    module: &mut Module,
    id: FunctionId,
    positions: &[usize],
    layout: &DataLayout,
    carriers: &mut Carriers<'_>,
) -> Result<Change<'static>, Reason> {
    let mut change = Change::new(module.function(id));
    let floats = floats_in_calls_of(module, id);
    let mut scalars = module.function(id).params().len() as u64;
    for &position in positions {
        let function = module.function(id);
        let (param, attrs) = (function.params()[position], function.attrs(AttrSlot::Param(position)));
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
