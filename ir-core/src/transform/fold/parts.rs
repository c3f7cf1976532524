//! Taking constants apart and putting them together.

use crate::ir::{Constant, Integer, Module, Type, TypeId, Value, VectorLen};

/// The most members that a constant is expanded to, in order to change or move one. It keeps a chain of inserts linear.
pub(super) const MAX_MEMBERS: u64 = 1024;

/// What is known of a scalar, or of every lane of a vector.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known<'m> {
    Poison,
    Undef,
    /// No bit is set, whatever the type.
    Zero,
    /// An integer other than zero.
    Int(&'m Integer),
    /// The bits of a float other than +0.
    Float(u128),
    Unknown,
}

impl<'m> Known<'m> {
    #[inline]
    pub fn of(module: &'m Module, value: Value) -> Self {
        let lane = match module.constant(value) {
            Some(Constant::Splat(lane)) => module.constant(*lane),
            Some(Constant::Aggregate(lanes)) if module.ty(module.type_of(value)).vector_len().is_some() => {
                common(lanes).and_then(|lane| module.constant(lane))
            }
            whole => whole,
        };
        match lane {
            Some(Constant::Poison) => Self::Poison,
            Some(Constant::Undef) => Self::Undef,
            Some(Constant::Zero | Constant::Null | Constant::Float(0)) => Self::Zero,
            Some(Constant::Int(integer)) if integer.is_zero() => Self::Zero,
            Some(Constant::Int(integer)) => Self::Int(integer),
            Some(Constant::Float(bits)) => Self::Float(*bits),
            _ => Self::Unknown,
        }
    }

    pub fn is_one(self) -> bool {
        self.to_u64() == Some(1)
    }

    pub fn is_all_ones(self) -> bool {
        matches!(self, Self::Int(integer) if integer.is_all_ones())
    }

    pub fn to_u64(self) -> Option<u64> {
        match self {
            Self::Zero => Some(0),
            Self::Int(integer) => integer.to_u64(),
            _ => None,
        }
    }

    /// Whether it is an integer whose unsigned value is at least `bound`.
    pub fn is_at_least(self, bound: u32) -> bool {
        matches!(self, Self::Int(integer) if integer.to_u64().is_none_or(|number| number >= bound.into()))
    }

    pub fn float_bits(self) -> Option<u128> {
        match self {
            Self::Zero => Some(0),
            Self::Float(bits) => Some(bits),
            _ => None,
        }
    }
}

fn common(members: &[Value]) -> Option<Value> {
    members.first().copied().filter(|first| members.iter().all(|member| member == first))
}

/// All the members of a constant, unless they are too many.
pub(super) fn members(module: &mut Module, whole: Value) -> Option<Vec<Value>> {
    module.constant(whole)?;
    let len = match module.ty(module.type_of(whole)) {
        Type::Array { len, .. } => *len,
        Type::Vector { len: VectorLen::Fixed(len), .. } => (*len).into(),
        other => other.struct_body()?.fields.len() as u64,
    };
    (len <= MAX_MEMBERS).then(|| (0..len).map(|index| module.const_member(whole, index)).collect())?
}

/// The lane of a vector constant that is not an aggregate: a splat, `zeroinitializer`, `undef` or `poison`.
pub(super) fn repeated_lane(module: &mut Module, vector: Value) -> Option<Value> {
    match module.constant(vector)? {
        Constant::Aggregate(_) => None,
        _ => module.const_member(vector, 0),
    }
}

/// The constant of type `ty` with these members, in its shortest form. For a vector, a single member means a splat.
pub(super) fn assemble(module: &mut Module, ty: TypeId, members: &[Value]) -> Value {
    let all = |wanted| members.iter().all(|&member| Known::of(module, member) == wanted);
    let constant = match common(members) {
        _ if all(Known::Zero) => Constant::Zero,
        _ if all(Known::Poison) => Constant::Poison,
        _ if all(Known::Undef) => Constant::Undef,
        Some(lane) if module.ty(ty).vector_len().is_some() => Constant::Splat(lane),
        _ => Constant::Aggregate(members.into()),
    };
    module.intern_constant(ty, constant)
}

/// Applies `scalar` to each lane of constant vectors, for a result of type `ty`. Scalars, and vectors that cannot be
/// folded lane by lane, are passed whole. `scalar` gets the type that its result must have.
#[inline]
pub(super) fn per_lane<const N: usize>(
    module: &mut Module,
    ty: TypeId,
    operands: [Value; N],
    scalar: impl Fn(&mut Module, TypeId, [Value; N]) -> Option<Value>,
) -> Option<Value> {
    if operands.iter().all(|operand| operand.is_constant())
        && let Type::Vector { len, element } = *module.ty(ty)
    {
        let spelled_out = |&operand: &Value| matches!(module.constant(operand), Some(Constant::Aggregate(_)));
        let len = if operands.iter().any(spelled_out) { len.min() } else { 1 };
        let lanes = (0..len).map(|index| {
            let mut lanes = operands;
            for lane in &mut lanes {
                *lane = module.const_member(*lane, index.into())?;
            }
            scalar(module, element, lanes)
        });
        if let Some(lanes) = lanes.collect::<Option<Vec<_>>>() {
            return Some(assemble(module, ty, &lanes));
        }
    }
    scalar(module, ty, operands)
}
