//! Arguments that a body can use before its signature has them.

use std::cell::RefCell;
use std::rc::Rc;

use ir_core::{Builder, EditError, FunctionId, FunctionMut, IntoValue, Module, ParamId, TypeId, Value};

use super::{CallInfo, Change, Refusal, Rewriter, Rewritten};

/// The arguments that a pass has asked of one function so far. [`commit`](Self::commit) or
/// [`abandon`](Self::abandon) them before the module is verified or printed.
///
/// ```
/// use ir_clone::signature::{PendingArgs, Rewriter};
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse(
///     "define internal i32 @f() {
///        ret i32 0
///      }",
/// )?;
/// let f = module.find_function("f").unwrap();
/// let mut pending = PendingArgs::new(f);
/// let mut function = module.edit(f);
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
pub struct PendingArgs {
    function: FunctionId,
    args: Vec<PendingArg>,
}

/// One argument that was asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PendingArg {
    /// Its value in the body, now and once it is real.
    pub param: ParamId,
    /// The name that it was asked for by.
    pub name: Vec<u8>,
    /// Its type.
    pub ty: TypeId,
}

impl PendingArgs {
    /// None so far.
    pub fn new(function: FunctionId) -> Self {
        Self { function, args: Vec::new() }
    }

    /// A new argument, which the body can use at once. Asking again for one name and type gives the same
    /// argument, unless the name is empty.
    ///
    /// # Panics
    /// If `function` is another function.
    #[track_caller]
    pub fn request(&mut self, function: &mut FunctionMut<'_>, name: impl AsRef<[u8]>, ty: TypeId) -> ParamId {
        assert!(function.id() == self.function, "these are the pending arguments of another function");
        let name = name.as_ref();
        if let Some(known) = self.args.iter().find(|arg| !name.is_empty() && arg.name == name && arg.ty == ty) {
            return known.param;
        }
        let param = function.new_param(ty);
        function.set_name(param, name);
        self.args.push(PendingArg { param, name: name.into(), ty });
        param
    }

    /// The pending arguments, in the order in which they were asked for.
    pub fn list(&self) -> &[PendingArg] {
        &self.args
    }

    /// Whether a value of this function is one of them.
    pub fn contains(&self, value: impl Into<Value>) -> bool {
        let value = value.into();
        self.args.iter().any(|arg| value == arg.param)
    }

    /// Gives them all up. Debug uses become `poison`.
    ///
    /// # Errors
    /// If an instruction still uses one. They are then all still pending.
    pub fn abandon(&mut self, module: &mut Module) -> Result<(), EditError> {
        let mut function = module.edit(self.function);
        for value in self.args.iter().map(|arg| Value::from(arg.param)) {
            if let Some(user) = function.users(value).next() {
                return Err(EditError::ValueInUse { value, user });
            }
        }
        for arg in self.args.drain(..) {
            if function.uses(arg.param).next().is_some() {
                let poison = function.module_mut().const_poison(arg.ty);
                function.replace_all_uses(arg.param, poison);
            }
        }
        Ok(())
    }

    /// Makes them the last parameters, in order. `argument` gives what each call passes for each.
    ///
    /// # Errors
    /// If the change is refused. They are then still pending.
    pub fn commit<V: IntoValue>(
        &mut self,
        module: &mut Module,
        rewriter: &Rewriter,
        argument: impl FnMut(&mut Builder<'_>, &CallInfo, &PendingArg) -> V,
    ) -> Result<Rewritten, Refusal> {
        let change = self.to_change(module, argument);
        let done = rewriter.apply(module, change)?;
        self.args.clear();
        Ok(done)
    }

    /// The change that [`commit`](Self::commit) makes, to add to or to [plan](Rewriter::plan) along with others.
    pub fn to_change<'h, V: IntoValue>(
        &self,
        module: &Module,
        argument: impl FnMut(&mut Builder<'_>, &CallInfo, &PendingArg) -> V + 'h,
    ) -> Change<'h> {
        let shared = Rc::new(RefCell::new(argument));
        let mut change = Change::new(module.function(self.function));
        for arg in self.args.iter().cloned() {
            let argument = Rc::clone(&shared);
            change.adopt(arg.param, move |caller, call| argument.borrow_mut()(caller, call, &arg));
        }
        change
    }
}
