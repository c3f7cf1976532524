//! Adding one parameter to many functions.

use std::cell::RefCell;
use std::rc::Rc;

use hashbrown::HashMap;
use ir_core::{Builder, FunctionId, IntoValue, Module, ParamId, TypeId, Value};

use super::change::new_named_param;
use super::{Change, Plan, RebuiltCall, Rewriter};
use crate::function::reached_by_calls;

impl Rewriter {
    /// Plans to add a last parameter to each of these functions. `argument` gives what each call passes.
    pub fn plan_add_param<'m, 'h, V: IntoValue>(
        &self,
        module: &'m mut Module,
        functions: &[FunctionId],
        name: impl AsRef<[u8]>,
        ty: TypeId,
        argument: impl FnMut(&mut Builder<'_>, &RebuiltCall) -> V + 'h,
    ) -> Plan<'m, 'h> {
        let params = new_params(module, functions, name.as_ref(), ty);
        self.plan_params(module, params, argument)
    }

    /// Plans to add a last parameter to the roots and to every definition that they reach by direct calls.
    /// A caller that has the parameter passes it on. Elsewhere `argument` gives the value: in the roots' callers, in
    /// forwarders, and in functions that are refused.
    ///
    /// ```
    /// use ir_clone::signature::Rewriter;
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse(
    ///     "define internal void @leaf() {
    ///        ret void
    ///      }
    ///      define void @root() {
    ///        call void @leaf()
    ///        ret void
    ///      }",
    /// )?;
    /// let root = module.find_function("root").unwrap();
    /// let rewriter = Rewriter::new(&module);
    /// rewriter.plan_thread_param(&mut module, &[root], "ctx", TypeId::I64, |_, _| 7i64).apply()?;
    /// let text = module.to_string();
    /// assert!(text.contains("call void @root.body(i64 7)") && text.contains("call void @leaf(i64 %ctx)"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn plan_thread_param<'m, 'h, V: IntoValue>(
        &self,
        module: &'m mut Module,
        roots: &[FunctionId],
        name: impl AsRef<[u8]>,
        ty: TypeId,
        mut argument: impl FnMut(&mut Builder<'_>, &RebuiltCall) -> V + 'h,
    ) -> Plan<'m, 'h> {
        let functions = reached_by_calls(module, roots.iter().copied(), |callee| !callee.is_declaration());
        let params = new_params(module, &functions, name.as_ref(), ty);
        let own: HashMap<FunctionId, ParamId> = params.iter().copied().collect();
        self.plan_params(module, params, move |caller: &mut Builder<'_>, call: &RebuiltCall| -> Value {
            match own.get(&caller.id()) {
                Some(&param) if caller.params().last() == Some(&param) => param.into(),
                _ => argument(caller, call).into_field(caller.module_mut()),
            }
        })
    }

    fn plan_params<'m, 'h, V: IntoValue>(
        &self,
        module: &'m mut Module,
        params: Vec<(FunctionId, ParamId)>,
        argument: impl FnMut(&mut Builder<'_>, &RebuiltCall) -> V + 'h,
    ) -> Plan<'m, 'h> {
        let shared = Rc::new(RefCell::new(argument));
        let change = |(function, param)| {
            let mut change = Change::new(module.function(function));
            let argument = Rc::clone(&shared);
            change.adopt(param, move |caller, call| argument.borrow_mut()(caller, call));
            change
        };
        let changes: Vec<_> = params.into_iter().map(change).collect();
        self.plan(module, changes)
    }
}

fn new_params(module: &mut Module, functions: &[FunctionId], name: &[u8], ty: TypeId) -> Vec<(FunctionId, ParamId)> {
    functions.iter().map(|&id| (id, new_named_param(&mut module.edit(id), name, ty))).collect()
}
