//! Changing a function, with its use indexes kept current.

/// `panic!`, with the name of the function that is being edited.
macro_rules! panic_in {
    ($function:expr, $($message:tt)+) => { $function.fail(format_args!($($message)+)) };
}

/// `assert!`, with the name of the function that is being edited.
macro_rules! assert_in {
    ($function:expr, $holds:expr, $($message:tt)+) => {
        match $holds {
            true => {}
            false => panic_in!($function, $($message)+),
        }
    };
}

pub mod attachments;
mod attributes;
mod blocks;
mod branches;
mod builder;
pub(crate) mod call_locations;
mod calls;
mod constants;
pub(crate) mod debug;
mod details;
mod edges;
mod entry;
mod expand;
mod explain;
pub(crate) mod funclets;
#[rustfmt::skip]
mod generated;
mod globals;
mod insts;
mod intrinsics;
mod lcssa;
mod lists;
mod loops;
mod phis;
mod positions;
mod queries;
mod ssa;
mod subtarget;
mod sweep;
mod unwinding;
pub mod weaken;

use std::ops::Deref;
use std::sync::Arc;

pub use builder::Builder;
pub use constants::Const;
pub(crate) use constants::float_bits;
pub use intrinsics::IntrinsicError;
pub use ssa::SsaUpdater;
pub use unwinding::ExitPoint;

use crate::ir::{Body, EditError, FunctionId, FunctionRef, InstId, Module, ParamId, TypeId, Value};

/// A function, for changing. It dereferences to its [`Body`], and can reach the rest of the module.
///
/// Its methods panic when given an id that was erased, and a panic names the function. A call that they place or change gets the location and the
/// `"funclet"` bundle that LLVM requires of it. What new code may make untrue, such as `memory(none)` or `nounwind`, is
/// taken from the function and from all that call it, except under [`keep_attrs`](Self::keep_attrs).
///
/// ```
/// use ir_core::prelude::*;
///
/// let mut module = Module::parse("define i32 @f(i32 %x) {\n  %y = mul i32 %x, 1\n  ret i32 %y\n}")?;
/// let mut function = module.edit(module.find_function("f").unwrap());
/// let (product, &Mul { lhs, .. }) = function.insts_of().next().unwrap();
/// function.replace_and_erase(product, lhs);
/// assert!(module.to_string().contains("{\n  ret i32 %x\n}"));
/// # Ok::<(), ir_core::ParseError>(())
/// ```
#[derive(Debug)]
pub struct FunctionMut<'m> {
    module: &'m mut Module,
    id: FunctionId,
}

impl Module {
    /// Starts changing a function. This costs nothing, so call it as often as is handy.
    #[inline]
    #[track_caller]
    pub fn edit(&mut self, id: FunctionId) -> FunctionMut<'_> {
        self.function(id);
        self.last_edited = Some(id);
        FunctionMut { module: self, id }
    }

    /// The function that [`edit`](Self::edit) was last called for since the last call of this, unless it was erased. A
    /// tool that catches a pass's panic can name it.
    pub fn take_last_edited(&mut self) -> Option<FunctionId> {
        self.last_edited.take().filter(|&id| self.has_global(id))
    }
}

impl Deref for FunctionMut<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.view().body()
    }
}

impl FunctionMut<'_> {
    /// Its id.
    #[inline]
    pub fn id(&self) -> FunctionId {
        self.id
    }

    /// The function, for code that takes a [`FunctionRef`]. The editor has the same queries itself.
    #[inline]
    pub fn view(&self) -> FunctionRef<'_> {
        self.module.function(self.id)
    }

    /// Its module.
    #[inline]
    pub fn module(&self) -> &Module {
        self.module
    }

    /// Its module, for making types, constants and metadata.
    #[inline]
    pub fn module_mut(&mut self) -> &mut Module {
        self.module
    }

    #[cold]
    #[track_caller]
    pub(crate) fn fail(&self, mistake: std::fmt::Arguments<'_>) -> ! {
        panic!("{mistake} (in @{})", self.name())
    }

    #[inline]
    fn body_mut(&mut self) -> &mut Body {
        Arc::make_mut(self.module.body_handle_mut(self.id))
    }

    /// A walk over the instructions that are here now, in layout order, which borrows nothing. To insert on the way,
    /// a [`cursor`](Self::cursor) is shorter.
    pub fn walk(&self) -> Walk {
        Walk(self.insts().collect::<Vec<_>>().into_iter())
    }

    /// A parameter that the body can use at once, and that [`set_signature`](Self::set_signature) must place
    /// before the function is verified or printed.
    pub fn new_param(&mut self, ty: TypeId) -> ParamId {
        self.body_mut().new_param(ty)
    }

    /// Sets the return type and the parameters. Calls, `ret`s and attributes are left for the caller to mend.
    /// Debug uses of a parameter that is left out become `poison`.
    ///
    /// # Errors
    /// If an instruction uses a parameter that is left out.
    ///
    /// # Panics
    /// If a parameter is listed twice.
    #[track_caller]
    pub fn set_signature(&mut self, ret: TypeId, params: &[ParamId], variadic: bool) -> Result<(), EditError> {
        let mut kept = vec![false; self.param_capacity()];
        for param in params {
            self.param_type(*param);
            assert_in!(self, !std::mem::replace(&mut kept[param.index()], true), "{param:?} is listed twice");
        }
        let dropped: Vec<Value> =
            self.params().iter().filter(|param| !kept[param.index()]).map(|&param| param.into()).collect();
        self.detach_uses(&dropped, |_, _| false)?;
        self.body_mut().set_params(params);
        self.module.sync_signature(self.id, ret, variadic);
        Ok(())
    }
}

/// A walk over instructions that lets the function change on the way.
///
/// It skips those erased since it began, and does not visit new ones.
#[derive(Clone, Debug, Default)]
pub struct Walk(std::vec::IntoIter<InstId>);

impl Walk {
    /// The next instruction that `body` still has.
    pub fn next(&mut self, body: &Body) -> Option<InstId> {
        self.0.find(|&inst| body.has_inst(inst))
    }
}
