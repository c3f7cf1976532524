//! Which types may be inside which.

use super::Verifier;
use crate::inst::rules::{Checked, require};
use crate::ir::{Module, Type, TypeId};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum TypeState {
    New,
    /// The types inside it are being checked.
    Open,
    Fixed,
    /// It is or holds a scalable vector.
    Scalable,
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn reach_type(&mut self, ty: TypeId) {
        if !matches!(self.reached.types.get(ty.index()), Some(TypeState::Fixed | TypeState::Scalable)) {
            self.walk_type(ty);
        }
    }

    pub(super) fn is_scalable(&self, ty: TypeId) -> bool {
        self.reached.types[ty.index()] == TypeState::Scalable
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
                        self.sound = false;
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
        let scalable = match ty {
            Type::Vector { len, .. } => matches!(len, crate::ir::VectorLen::Scalable(_)),
            _ => self.sound && ty.is_aggregate() && ty.children().any(|child| self.is_scalable(child)),
        };
        self.reached.types[id.index()] = if scalable { TypeState::Scalable } else { TypeState::Fixed };
        match ty {
            Type::Identified { name, .. } => self.reach_name(*name),
            Type::TargetExt(target) => self.reach_symbol(target.name),
            _ => {}
        }
        if self.sound {
            self.report(check_type(self.module, ty));
            let is_opaque = |&param: &TypeId| matches!(self.module.ty(param), Type::Identified { body: None, .. });
            let takes_opaque = ty.as_function().is_some_and(|signature| signature.params.iter().any(is_opaque));
            self.expect(!takes_opaque, "no parameter can have an opaque struct type");
        }
    }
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
