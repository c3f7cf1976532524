//! One view of every instruction that calls.

use super::rules::{Checked, require, value_type};
use super::{Bundle, Effects};
use crate::ir::{
    AsmFlags, AttrKind, AttrListId, AttrSet, AttrSlot, Attribute, CallingConv, Constant, FunctionId, FunctionRef,
    FunctionType, MemoryEffects, Module, Type, TypeId, Value,
};
use crate::storage::list::{List, ThinList};
use crate::traits::TypeError;

/// What every kind of call has. As operands, the callee comes first, then the arguments, then the bundles',
/// and then any others that a user's instruction has.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CallSite<'a> {
    /// The calling convention.
    pub calling_conv: CallingConv,
    /// The signature that the call assumes.
    pub function_type: TypeId,
    /// What is called.
    pub callee: Value,
    /// The arguments.
    pub args: &'a [Value],
    /// The call's own attributes.
    pub attrs: AttrListId,
    /// The operand bundles.
    pub bundles: &'a [Bundle],
}

/// A [`CallSite`], for changing.
#[derive(Debug)]
#[non_exhaustive]
pub struct CallSiteMut<'a> {
    /// The calling convention.
    pub calling_conv: &'a mut CallingConv,
    /// The signature that the call assumes.
    pub function_type: &'a mut TypeId,
    /// What is called.
    pub callee: &'a mut Value,
    /// The arguments.
    pub args: &'a mut List<Value>,
    /// The call's own attributes.
    pub attrs: &'a mut AttrListId,
    /// The operand bundles.
    pub bundles: &'a mut ThinList<Bundle>,
}

impl<'a> CallSite<'a> {
    /// The function that it calls, if the call is direct and assumes that function's own signature.
    #[inline]
    pub fn called_function(&self, module: &Module) -> Option<FunctionId> {
        module.as_function(self.callee).filter(|&callee| module.global(callee).value_type() == self.function_type)
    }

    /// The call's own attributes in a slot, then those of the function that it calls.
    #[inline]
    fn attr_sets<'m>(&self, module: &'m Module, slot: AttrSlot) -> [AttrSet<'m>; 2] {
        let declared =
            self.called_function(module).map_or(AttrListId::EMPTY, |callee| module.global(callee).effective_attrs());
        [self.attrs, declared].map(|list| module.attrs(list, slot))
    }

    /// An attribute of the call, or else of the function that it calls. An intrinsic has those that LLVM gives it,
    /// whatever its declaration says.
    #[inline]
    pub fn attr<'m>(&self, module: &'m Module, slot: AttrSlot, kind: AttrKind) -> Option<&'m Attribute> {
        self.attr_sets(module, slot).into_iter().find_map(|set| set.get(kind))
    }

    /// Whether the call as a whole, or the function that it calls, has an attribute.
    #[inline]
    pub fn has_attr(&self, module: &Module, kind: AttrKind) -> bool {
        self.attr_sets(module, AttrSlot::Function).iter().any(|set| set.has(kind))
    }

    /// The bundle with this tag.
    pub fn bundle(&self, module: &Module, tag: &str) -> Option<&'a Bundle> {
        self.bundles.iter().find(|bundle| module.symbol(bundle.tag) == tag)
    }

    /// What the call may do to memory. Bundles may hide any access, so only the call's own attributes count then.
    pub fn memory(&self, module: &Module) -> MemoryEffects {
        let [own, declared] = self.attr_sets(module, AttrSlot::Function).map(AttrSet::memory);
        if self.bundles.is_empty() { own.intersection(declared) } else { own }
    }

    #[inline]
    pub(crate) fn signature<'m>(&self, module: &'m Module) -> Result<&'m FunctionType, TypeError> {
        module
            .ty(self.function_type)
            .as_function()
            .ok_or_else(|| TypeError::new("the type of a call must be a function type"))
    }

    pub(crate) fn check(&self, function: FunctionRef<'_>) -> Checked {
        let FunctionType { params, variadic, .. } = self.signature(function.module())?;
        require(matches!(value_type(function, self.callee), Type::Ptr(_)), "the callee must be a pointer")?;
        if self.args.len() < params.len() || self.args.len() > params.len() && !variadic {
            return Err(TypeError::new(format!(
                "the signature has {} parameters, and the call {} arguments",
                params.len(),
                self.args.len()
            )));
        }
        match self.args.iter().zip(params).position(|(&arg, &ty)| function.type_of(arg) != ty) {
            Some(index) => Err(TypeError::new(format!("argument {index} does not have the type of its parameter"))),
            None => Ok(()),
        }
    }

    pub(crate) fn effects(&self, module: &Module) -> Effects {
        let has = |kind| self.has_attr(module, kind);
        let asm =
            if let Some(Constant::InlineAsm(asm)) = module.constant(self.callee) { Some(asm.flags) } else { None };
        let has_side_effect = asm.is_some_and(|flags| flags.contains(AsmFlags::SIDE_EFFECT));
        let access = self.memory(module).overall();
        // A token's identity matters, and a `byval` argument is read where the call is.
        let makes_token = self.signature(module).is_ok_and(|signature| signature.ret == TypeId::TOKEN);
        let copies =
            (0..self.args.len()).any(|index| self.attr(module, AttrSlot::Param(index), AttrKind::ByVal).is_some());
        let mut effects = Effects::empty();
        effects.set(Effects::READS, access.reads() || has_side_effect || copies);
        effects.set(Effects::WRITES, access.writes() || has_side_effect);
        effects.set(
            Effects::UNWINDS,
            !has(AttrKind::NoUnwind) && asm.is_none_or(|flags| flags.contains(AsmFlags::UNWIND)),
        );
        effects.set(Effects::DIVERGES, !has(AttrKind::WillReturn));
        effects.set(
            Effects::PINNED,
            makes_token || has(AttrKind::NoMerge) || has(AttrKind::StrictFp) || has(AttrKind::ReturnsTwice),
        );
        let may_converge = self.callee.as_global().is_some_and(|callee| module.global(callee).may_hide_convergence());
        effects.set(Effects::CONVERGENT, may_converge || has(AttrKind::Convergent));
        effects.set(Effects::NO_DUPLICATE, has(AttrKind::NoDuplicate));
        effects
    }
}
