//! Allocating, reading, writing and addressing memory.

use super::rules::{Checked, atomic_width, lane_type, pointer, require, value_type, with_lanes_of};
use super::{AtomicOrdering, Atomicity, Effects, GepFlags};
use crate::ir::{AddrSpace, Align, FunctionRef, Module, Type, TypeId, Value};
use crate::storage::list::List;
use crate::traits::{OpCode, Operands, RemapClone, ResultType, TypeError};

/// Reserves stack memory until the function returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "alloca", class = memory, effects(pinned), result = computed_by(Self::result), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct Alloca {
    /// It holds the arguments of a call.
    #[inst(default)]
    pub inalloca: bool,
    /// It holds a Swift error.
    #[inst(default)]
    pub swifterror: bool,
    /// The type of an element.
    pub ty: TypeId,
    /// How many elements; one, where there is none.
    #[inst(default)]
    pub count: Option<Value>,
    /// The alignment; where there is none, that of the data layout.
    #[inst(default)]
    pub align: Option<Align>,
    /// The address space of the result.
    #[inst(default)]
    pub addr_space: AddrSpace,
}

impl Alloca {
    fn result(&self, _: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        Ok(if self.addr_space == AddrSpace::DEFAULT { TypeId::PTR.into() } else { Type::Ptr(self.addr_space).into() })
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        sized(function, self.ty)?;
        require(
            self.count.is_none_or(|count| matches!(value_type(function, count), Type::Int(_))),
            "the count must be an integer",
        )
    }
}

/// Reads memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "load", class = memory, effects_by = Self::access, result = type_of(ty), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct Load {
    /// `volatile`
    #[inst(default)]
    pub volatile: bool,
    /// The type that is read.
    pub ty: TypeId,
    /// The address.
    #[inst(access(read, type_of = ty, align = align, volatile = volatile, atomic = atomic))]
    pub ptr: Value,
    /// Set for an atomic access.
    #[inst(default)]
    pub atomic: Option<Atomicity>,
    /// The alignment; where there is none, that of the data layout.
    #[inst(default)]
    pub align: Option<Align>,
}

impl Load {
    fn access(&self, _: &Module) -> Effects {
        Effects::READS | ordering_effects(self.volatile, self.atomic)
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        pointer(function, self.ptr)?;
        sized(function, self.ty)?;
        check_atomic(function, self.ty, self.atomic, self.align, AtomicOrdering::Release)
    }
}

/// Writes memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "store", class = memory, effects_by = Self::access, check = Self::rules, syntax = custom)]
#[non_exhaustive]
pub struct Store {
    /// `volatile`
    #[inst(default)]
    pub volatile: bool,
    /// What is written.
    pub value: Value,
    /// The address.
    #[inst(access(write, type_of = value, align = align, volatile = volatile, atomic = atomic))]
    pub ptr: Value,
    /// Set for an atomic access.
    #[inst(default)]
    pub atomic: Option<Atomicity>,
    /// The alignment; where there is none, that of the data layout.
    #[inst(default)]
    pub align: Option<Align>,
}

impl Store {
    fn access(&self, _: &Module) -> Effects {
        Effects::WRITES | ordering_effects(self.volatile, self.atomic)
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        let ty = function.type_of(self.value);
        pointer(function, self.ptr)?;
        sized(function, ty)?;
        check_atomic(function, ty, self.atomic, self.align, AtomicOrdering::Acquire)
    }
}

/// Computes the address of an element or a field.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "getelementptr", class = memory, pure, result = computed_by(Self::result), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct GetElementPtr {
    /// `inbounds`, `nusw` and `nuw`.
    #[inst(flags)]
    pub flags: GepFlags,
    /// The type that the first index steps over.
    pub source_type: TypeId,
    /// The pointer, or a vector of them.
    pub base: Value,
    /// The steps from the base.
    pub indices: List<Value>,
}

impl GetElementPtr {
    #[inline]
    fn result(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        let base = function.type_of(self.base);
        let widest = self.indices.iter().map(|&index| value_type(function, index)).find(|ty| ty.vector_len().is_some());
        Ok(match (function.module().ty(base), widest) {
            (Type::Ptr(_), Some(vector)) => with_lanes_of(vector, base),
            _ => base.into(),
        })
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        let module = function.module();
        require(
            matches!(lane_type(function, self.base), Type::Ptr(_)),
            "the base must be a pointer, or a vector of them",
        )?;
        require(
            self.indices.iter().all(|&index| matches!(lane_type(function, index), Type::Int(_))),
            "the indices must be integers",
        )?;
        let mut lens = self.operands().filter_map(|value| value_type(function, value).vector_len());
        let first = lens.next();
        require(lens.all(|len| Some(len) == first), "all vector operands must have the same number of lanes")?;
        if !self.indices.is_empty() {
            sized(function, self.source_type)?;
        }
        let step = |ty, index: &Value| match module.ty(ty) {
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(*element),
            other if *lane_type(function, *index) == Type::Int(32) => {
                other.member(module.uniform_integer(*index)?.to_u64()?)
            }
            _ => None,
        };
        require(
            self.indices.iter().skip(1).try_fold(self.source_type, step).is_some(),
            "the indices name no member of the source type",
        )
    }
}

fn sized(function: FunctionRef<'_>, ty: TypeId) -> Checked {
    require(function.module().is_sized(ty), "the type must have a size")
}

fn ordering_effects(volatile: bool, atomic: Option<Atomicity>) -> Effects {
    match (volatile, atomic) {
        (true, _) => Effects::READS | Effects::WRITES | Effects::DIVERGES,
        (_, Some(atomic)) if atomic.ordering != AtomicOrdering::Unordered => Effects::READS | Effects::WRITES,
        _ => Effects::empty(),
    }
}

fn check_atomic(
    function: FunctionRef<'_>,
    ty: TypeId,
    atomic: Option<Atomicity>,
    align: Option<Align>,
    forbidden: AtomicOrdering,
) -> Checked {
    let Some(Atomicity { ordering, .. }) = atomic else { return Ok(()) };
    require(ordering != forbidden && ordering != AtomicOrdering::AcqRel, "this access cannot have that ordering")?;
    require(align.is_some(), "an atomic access needs an alignment")?;
    atomic_width(function.module(), ty)?;
    let lane = function.module().ty(function.module().scalar_type(ty));
    require(
        matches!(lane, Type::Int(_) | Type::Byte(_) | Type::Ptr(_) | Type::Float(_)),
        "an atomic access needs an integer, a pointer or a float",
    )
}
