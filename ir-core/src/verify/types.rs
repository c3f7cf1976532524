//! Which types may be inside which.

use super::{Verifier, may_predate_23};
use crate::inst::rules::{Checked, require};
use crate::ir::{Module, Type, TypeId, VectorLen};
use crate::spec::targets::can_hold_target_type;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TypeState {
    New,
    /// The types inside it are being checked.
    Open,
    Checked(TypeLimits),
}

/// What a type cannot be used for, because of what it is or holds.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct TypeLimits {
    /// A scalable vector.
    pub is_scalable: bool,
    /// A target's type that no variable can hold.
    pub is_not_global: bool,
    /// A target's type that the stack cannot hold.
    pub is_not_local: bool,
    /// A vector whose alignment, which is its size, is above the largest. No call can pass or return it.
    pub is_overaligned: bool,
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn reach_type(&mut self, ty: TypeId) {
        if !matches!(self.reached.types.get(ty.index()), Some(TypeState::Checked(_))) {
            self.walk_type(ty);
        }
    }

    /// For a type that has been reached.
    #[inline]
    pub(super) fn limits(&self, ty: TypeId) -> TypeLimits {
        if let TypeState::Checked(limits) = self.reached.types[ty.index()] { limits } else { TypeLimits::default() }
    }

    /// The types inside it have been checked.
    fn find_limits(&self, ty: &Type) -> TypeLimits {
        let mut limits = TypeLimits::default();
        for inner in ty.children().map(|child| self.limits(child)) {
            limits.is_scalable |= inner.is_scalable && ty.is_aggregate();
            limits.is_not_global |= inner.is_not_global;
            limits.is_not_local |= inner.is_not_local;
            limits.is_overaligned |= inner.is_overaligned && ty.struct_body().is_none_or(|body| !body.packed);
        }
        match ty {
            Type::Vector { len, .. } => {
                limits.is_scalable = matches!(len, VectorLen::Scalable(_));
                limits.is_overaligned = vector_bits(self.module, ty) > Some(8 << 32);
            }
            Type::TargetExt(target) => {
                // A later release may know more names.
                let is_newer = !may_predate_23(self.module);
                let (global, local) =
                    can_hold_target_type(&self.module.symbol(target.name)).unwrap_or((is_newer, is_newer));
                limits = TypeLimits { is_not_global: !global, is_not_local: !local, ..TypeLimits::default() };
            }
            _ => {}
        }
        limits
    }

    fn walk_type(&mut self, root: TypeId) {
        enum Step {
            Enter(TypeId),
            Leave(TypeId),
        }
        let mut steps = vec![Step::Enter(root)];
        while let Some(step) = steps.pop() {
            match step {
                Step::Enter(id) => match self.reached.types.get(id.index()) {
                    None => self.dangles(id),
                    Some(TypeState::New) => {
                        self.reached.types[id.index()] = TypeState::Open;
                        steps.push(Step::Leave(id));
                        steps.extend(self.module.ty(id).children().map(Step::Enter));
                    }
                    Some(TypeState::Open) => {
                        self.ids_valid = false;
                        self.fault("a type holds itself");
                    }
                    Some(_) => {}
                },
                Step::Leave(id) => self.leave_type(id),
            }
        }
    }

    fn leave_type(&mut self, id: TypeId) {
        let ty = self.module.ty(id);
        match ty {
            Type::Identified { name, .. } => self.reach_name(*name),
            Type::TargetExt(target) => self.reach_symbol(target.name),
            _ => {}
        }
        let limits = if self.ids_valid { self.find_limits(ty) } else { TypeLimits::default() };
        self.reached.types[id.index()] = TypeState::Checked(limits);
        if self.ids_valid {
            self.report(check_type(self.module, ty));
            let is_opaque = |&param: &TypeId| matches!(self.module.ty(param), Type::Identified { body: None, .. });
            let takes_opaque = ty.as_function().is_some_and(|signature| signature.params.iter().any(is_opaque));
            self.expect(!takes_opaque, "no parameter can have an opaque struct type");
        }
    }
}

/// The width of a vector of numbers. For a scalable one, it is the least.
pub(super) fn vector_bits(module: &Module, ty: &Type) -> Option<u64> {
    let Type::Vector { len, element } = *ty else { return None };
    Some(u64::from(module.ty(element).scalar_bits()?) * u64::from(len.min()))
}

/// Whether memory could hold the type, were it sized.
pub(super) fn is_member(ty: &Type) -> bool {
    !matches!(ty, Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_))
}

pub(crate) fn check_type(module: &Module, ty: &Type) -> Checked {
    let mut children = ty.children().map(|child| module.ty(child));
    match ty {
        Type::Int(bits) => require((1..=Type::MAX_INT_BITS).contains(bits), "an integer type has 1 to 2^23 bits"),
        Type::Byte(bits) => require((1..=Type::MAX_INT_BITS).contains(bits), "a byte type has 1 to 2^23 bits"),
        Type::Ptr(space) => require(space.0 < 1 << 24, "an address space is a number below 2^24"),
        Type::Array { .. } => require(
            children.all(|element| is_member(element) && *element != Type::X86Amx),
            "no array can hold this type",
        ),
        Type::Vector { len, .. } => {
            require(len.min() > 0, "a vector has at least one element")?;
            let is_lane = |lane: &Type| {
                matches!(lane, Type::Int(_) | Type::Byte(_) | Type::Float(_) | Type::Ptr(_) | Type::TargetExt(_))
            };
            require(children.all(is_lane), "a vector holds integers, floats or pointers")
        }
        Type::Struct(_) | Type::Identified { .. } => require(children.all(is_member), "no struct can hold this type"),
        Type::Function(signature) => {
            let ret = module.ty(signature.ret);
            require(
                !matches!(ret, Type::Label | Type::Metadata | Type::Function(_)),
                "no function can return this type",
            )?;
            let is_param = |param: &Type| !matches!(param, Type::Void | Type::Label | Type::Function(_));
            require(children.skip(1).all(is_param), "no parameter can have this type")
        }
        _ => Ok(()),
    }
}
