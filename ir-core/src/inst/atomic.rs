//! Atomic operations.

use super::rules::{Checked, atomic_width, lane_type, pointer, require, same_type, value_type};
use crate::ir::{Align, FunctionRef, StructBody, Symbol, Type, TypeId, Value, VectorLen};
use crate::traits::{Field, OpCode, Operands, RemapClone, ResultType, TypeError};

keyword_enum! {
    /// How an atomic operation orders other accesses.
    pub enum AtomicOrdering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

keyword_enum! {
    /// What `atomicrmw` does.
    pub enum RmwOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
        FMaximumNum = "fmaximumnum",
        FMinimumNum = "fminimumnum",
    }
}

/// What makes a `load` or a `store` atomic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub struct Atomicity {
    /// `syncscope`; where there is none, the whole system.
    pub scope: Option<Symbol>,
    /// The ordering.
    pub ordering: AtomicOrdering,
}

impl Atomicity {
    /// This ordering, across the whole system.
    pub fn new(ordering: AtomicOrdering) -> Self {
        Self { scope: None, ordering }
    }

    /// Sets [`scope`](Self::scope).
    #[must_use]
    pub fn with_scope(mut self, scope: impl Into<Option<Symbol>>) -> Self {
        self.scope = scope.into();
        self
    }
}

/// Orders the accesses around it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "fence", class = memory, effects(reads, writes), check = Self::rules, syntax = custom)]
#[non_exhaustive]
pub struct Fence {
    /// `syncscope`; where there is none, the whole system.
    #[inst(default)]
    pub scope: Option<Symbol>,
    /// The ordering.
    pub ordering: AtomicOrdering,
}

impl Fence {
    fn rules(&self, _: FunctionRef<'_>) -> Checked {
        require(
            self.ordering > AtomicOrdering::Monotonic,
            "a fence must be `acquire`, `release`, `acq_rel` or `seq_cst`",
        )
    }
}

/// Writes memory if it holds what is expected. Gives the old value, and whether it wrote.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "cmpxchg", class = memory, effects(reads, writes, diverges), result = computed_by(Self::result), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct CmpXchg {
    /// It may fail though the values are equal.
    #[inst(default)]
    pub weak: bool,
    /// `volatile`
    #[inst(default)]
    pub volatile: bool,
    /// The address.
    #[inst(access(read, write, type_of = new, align = align, volatile = volatile, atomic = success))]
    pub ptr: Value,
    /// What memory must hold.
    pub expected: Value,
    /// What is written.
    pub new: Value,
    /// `syncscope`; where there is none, the whole system.
    #[inst(default)]
    pub scope: Option<Symbol>,
    /// The ordering when it writes.
    pub success: AtomicOrdering,
    /// The ordering when it does not.
    pub failure: AtomicOrdering,
    /// The alignment; where there is none, that of the data layout.
    #[inst(default)]
    pub align: Option<Align>,
}

impl CmpXchg {
    fn result(&self, function: FunctionRef<'_>) -> Result<ResultType, TypeError> {
        Ok(Type::Struct(StructBody { fields: [function.type_of(self.new), TypeId::I1].into(), packed: false }).into())
    }

    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        use AtomicOrdering::*;
        pointer(function, self.ptr)?;
        same_type(function, self.expected, self.new)?;
        atomic_width(function.module(), function.type_of(self.new))?;
        require(
            matches!(value_type(function, self.new), Type::Int(_) | Type::Ptr(_)),
            "the values must be integers or pointers",
        )?;
        require(
            self.success != Unordered && matches!(self.failure, Monotonic | Acquire | SeqCst),
            "it cannot have these orderings",
        )
    }
}

/// Changes memory in one step, and gives the old value.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Operands, OpCode, RemapClone)]
#[inst(builtin, name = "atomicrmw", class = memory, effects(reads, writes, diverges), result = type_of(value), check = Self::rules)]
#[inst(syntax = custom)]
#[non_exhaustive]
pub struct AtomicRmw {
    /// `volatile`
    #[inst(default)]
    pub volatile: bool,
    /// Each lane of a vector changes in one step, and the whole need not.
    #[inst(default)]
    pub elementwise: bool,
    /// The change.
    pub op: RmwOp,
    /// The address.
    #[inst(access(read, write, type_of = value, align = align, volatile = volatile, atomic = ordering))]
    pub ptr: Value,
    /// Its other operand.
    pub value: Value,
    /// `syncscope`; where there is none, the whole system.
    #[inst(default)]
    pub scope: Option<Symbol>,
    /// The ordering.
    pub ordering: AtomicOrdering,
    /// The alignment; where there is none, that of the data layout.
    #[inst(default)]
    pub align: Option<Align>,
}

impl AtomicRmw {
    fn rules(&self, function: FunctionRef<'_>) -> Checked {
        use RmwOp::*;
        pointer(function, self.ptr)?;
        require(self.ordering != AtomicOrdering::Unordered, "it cannot be `unordered`")?;
        atomic_width(function.module(), function.type_of(self.value))?;
        let len = value_type(function, self.value).vector_len();
        let lane = lane_type(function, self.value);
        require(!self.elementwise || len.is_some(), "`elementwise` needs a vector")?;
        require(!self.elementwise || self.ordering != AtomicOrdering::SeqCst, "`elementwise` cannot be `seq_cst`")?;
        let fits = match self.op {
            _ if matches!(len, Some(VectorLen::Scalable(_))) => false,
            Xchg => (len.is_none() || self.elementwise) && matches!(lane, Type::Int(_) | Type::Float(_) | Type::Ptr(_)),
            FAdd | FSub | FMax | FMin | FMaximum | FMinimum | FMaximumNum | FMinimumNum => {
                matches!(lane, Type::Float(_))
            }
            Add | Sub | And | Nand | Or | Xor | Max | Min | UMax | UMin | UIncWrap | UDecWrap | USubCond | USubSat => {
                matches!(lane, Type::Int(_))
            }
        };
        require(fits, "the operation does not take a value of this type")
    }
}
