//! Edits that leave attributes alone.

use std::ops::{Deref, DerefMut};

use crate::edit::FunctionMut;
use crate::ir::Module;

/// A module or a function, whose edits leave attributes alone until this is dropped.
struct KeepAttrs<'t, T> {
    target: &'t mut T,
    module_of: fn(&mut T) -> &mut Module,
    kept_before: bool,
}

impl<'t, T> KeepAttrs<'t, T> {
    #[inline]
    fn new(target: &'t mut T, module_of: fn(&mut T) -> &mut Module) -> Self {
        let kept_before = std::mem::replace(&mut module_of(target).weakening.keeps_attrs, true);
        Self { target, module_of, kept_before }
    }
}

impl<T> Drop for KeepAttrs<'_, T> {
    #[inline]
    fn drop(&mut self) {
        (self.module_of)(self.target).weakening.keeps_attrs = self.kept_before;
    }
}

impl<T> Deref for KeepAttrs<'_, T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.target
    }
}

impl<T> DerefMut for KeepAttrs<'_, T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.target
    }
}

impl Module {
    /// The module, for edits that leave all attributes as they are. Other edits weaken the attributes that new code
    /// may make untrue, such as `memory(none)`. Use this when the new code has no effects that the old code lacked.
    ///
    /// ```
    /// use ir_core::prelude::*;
    ///
    /// let mut module = Module::parse("declare void @hint()  define void @f() memory(none) { ret void }")?;
    /// let [hint, f] = ["hint", "f"].map(|name| module.find_function(name).unwrap());
    /// let start = Position::Start(module.function(f).entry());
    ///
    /// module.keep_attrs().edit(f).at(start).call_function(hint, ());
    /// assert!(module.to_string().contains("memory(none)"));
    /// module.edit(f).at(start).call_function(hint, ());
    /// assert!(!module.to_string().contains("memory(none)"));
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    #[inline]
    #[must_use = "attributes are kept only by the edits that go through the result"]
    pub fn keep_attrs(&mut self) -> impl DerefMut<Target = Self> {
        KeepAttrs::new(self, |module| module)
    }

    /// Whether this module was reached through [`keep_attrs`](Self::keep_attrs).
    pub fn keeps_attrs(&self) -> bool {
        self.weakening.keeps_attrs
    }
}

impl FunctionMut<'_> {
    /// Like [`Module::keep_attrs`].
    #[inline]
    #[must_use = "attributes are kept only by the edits that go through the result"]
    pub fn keep_attrs(&mut self) -> impl DerefMut<Target = Self> {
        KeepAttrs::new(self, |function| function.module_mut())
    }
}
