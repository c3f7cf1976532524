//! Parameters that a body can use before its signature has them.

use std::cell::RefCell;
use std::rc::Rc;

use ir_core::{Builder, EditError, FunctionId, FunctionMut, FunctionRef, IntoValue, Module, ParamId, TypeId, Value};

use super::change::new_named_param;
use super::{Change, RebuiltCall, Rewriter, Rewritten, SignatureError};

/// The parameters that a pass has asked of one function so far. [`commit`](Self::commit) or
/// [`abandon`](Self::abandon) them before the module is verified or printed.
///
/// ```
/// use ir_clone::signature::{PendingParams, Rewriter};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "define internal i32 @f() {
///        ret i32 0
///      }",
/// )?;
/// let f = module.find_function("f").unwrap();
/// let mut function = module.edit(f);
/// let mut pending = PendingParams::new(function.view());
/// let lane = pending.request(&mut function, "lane", TypeId::I32);
/// let ret = function.terminator(function.entry()).unwrap();
/// function.set_operand(ret, 0, lane);
///
/// let rewriter = Rewriter::new(&module);
/// let done = pending.commit(&mut module, &rewriter, |_, _, _| 0i32)?;
/// assert_eq!((done.added[0].param, done.added[0].position), (lane, 0));
/// assert!(module.to_string().contains("@f(i32 %lane)"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct PendingParams {
    function: FunctionId,
    params: Vec<PendingParam>,
}

/// One parameter that was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PendingParam {
    /// Its value in the body, now and once it is real.
    pub param: ParamId,
    /// The name that it was asked for by.
    pub name: Vec<u8>,
    /// Its type.
    pub ty: TypeId,
}

impl PendingParams {
    /// An empty list for a function.
    pub fn new(function: FunctionRef<'_>) -> Self {
        Self { function: function.id(), params: Vec::new() }
    }

    /// A new parameter, which the body can use at once. Asking again for one name and type gives the same
    /// parameter, unless the name is empty.
    ///
    /// # Panics
    /// If `function` is another function.
    #[track_caller]
    pub fn request(&mut self, function: &mut FunctionMut<'_>, name: impl AsRef<[u8]>, ty: TypeId) -> ParamId {
        self.assert_is_for(function);
        let name = name.as_ref();
        let is_same = |pending: &&PendingParam| !name.is_empty() && pending.name == name && pending.ty == ty;
        if let Some(known) = self.params.iter().find(is_same) {
            return known.param;
        }
        let param = new_named_param(function, name, ty);
        self.params.push(PendingParam { param, name: name.into(), ty });
        param
    }

    /// The pending parameters, in the order in which they were asked for.
    pub fn list(&self) -> &[PendingParam] {
        &self.params
    }

    /// Whether a value of this function is a pending parameter.
    pub fn contains(&self, value: impl Into<Value>) -> bool {
        let value = value.into();
        self.params.iter().any(|pending| value == pending.param)
    }

    /// Discards all the pending parameters. Debug uses become `poison`.
    ///
    /// # Errors
    /// If an instruction still uses one. They are then all still pending.
    ///
    /// # Panics
    /// If `function` is another function.
    #[track_caller]
    pub fn abandon(&mut self, function: &mut FunctionMut<'_>) -> Result<(), EditError> {
        self.assert_is_for(function);
        for value in self.params.iter().map(|pending| Value::from(pending.param)) {
            if let Some(user) = function.users(value).next() {
                return Err(EditError::value_in_use(function.view(), value, user));
            }
        }
        for pending in self.params.drain(..) {
            if function.uses(pending.param).next().is_some() {
                let poison = function.module_mut().const_poison(pending.ty);
                function.replace_all_uses(pending.param, poison);
            }
        }
        Ok(())
    }

    /// Appends the pending parameters to the signature, in order. `argument` gives what each call passes for each.
    ///
    /// # Errors
    /// If the change is refused. They are then still pending.
    pub fn commit<V: IntoValue>(
        &mut self,
        module: &mut Module,
        rewriter: &Rewriter,
        argument: impl FnMut(&mut Builder<'_>, &RebuiltCall, &PendingParam) -> V,
    ) -> Result<Rewritten, SignatureError> {
        let change = self.to_change(module, argument);
        let done = rewriter.apply(module, change)?;
        self.params.clear();
        Ok(done)
    }

    /// The change that [`commit`](Self::commit) makes, to add to or to [plan](Rewriter::plan) along with others.
    pub fn to_change<'h, V: IntoValue>(
        &self,
        module: &Module,
        argument: impl FnMut(&mut Builder<'_>, &RebuiltCall, &PendingParam) -> V + 'h,
    ) -> Change<'h> {
        let shared = Rc::new(RefCell::new(argument));
        let mut change = Change::new(module.function(self.function));
        for pending in self.params.iter().cloned() {
            let argument = Rc::clone(&shared);
            change.adopt(pending.param, move |caller, call| argument.borrow_mut()(caller, call, &pending));
        }
        change
    }

    #[track_caller]
    fn assert_is_for(&self, function: &FunctionMut<'_>) {
        assert!(function.id() == self.function, "these are the pending parameters of another function");
    }
}
