//! Constants, interned per module.

use super::owner::Owner;
use crate::inst::Inst;
use crate::ir::{BlockId, FunctionId, GlobalId, Integer, Module, Type, TypeId, Value, ValueKind};
use crate::traits::{Field, Mapper, Operands, RemapClone};

/// A constant other than a global. Its type is kept beside it, and the values inside it are constants.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Constant {
    /// An integer.
    Int(Integer),
    /// A floating-point number, by its bits.
    Float(u128),
    /// `null`
    Null,
    /// `none`, the empty token.
    None,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// `zeroinitializer`. For a scalar type, interning gives that type's own zero.
    Zero,
    /// The members of a struct, an array or a vector.
    Aggregate(Box<[Value]>),
    /// `c"..."`, an array of `i8` or of `b8`.
    Bytes(Box<[u8]>),
    /// `splat (...)`, a vector of one repeated element.
    Splat(Value),
    /// `blockaddress(@function, %block)`
    BlockAddress {
        /// The function that has the block.
        function: FunctionId,
        /// The block.
        block: BlockId,
    },
    /// `dso_local_equivalent @global`
    DsoLocalEquivalent(GlobalId),
    /// `no_cfi @global`
    NoCfi(GlobalId),
    /// `ptrauth (...)`: the pointer, the key, and those of the optional operands that are given.
    PtrAuth(Box<[Value]>),
    /// `asm "...", "..."`, as a callee.
    InlineAsm(Box<InlineAsm>),
    /// A constant expression.
    Expr(Box<ConstExpr>),
    /// The bits of a value of a byte type.
    Byte(Integer),
}

/// An instruction over constants, used as a constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ConstExpr {
    /// The operation.
    pub inst: Inst,
    /// Only for `getelementptr`.
    pub in_range: Option<InRange>,
}

impl ConstExpr {
    /// The expression that computes `inst`.
    pub fn new(inst: impl Into<Inst>) -> Self {
        Self { inst: inst.into(), in_range: None }
    }
}

/// The part of an object that a constant `getelementptr` may be used to reach.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Field)]
#[non_exhaustive]
pub enum InRange {
    /// `inrange(start, end)`, in bytes from the result.
    Bytes(i64, i64),
    /// `inrange` before the index at this position, as LLVM 18 and before wrote it.
    Index(u32),
}

/// Inline assembly.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct InlineAsm {
    /// The assembly.
    pub template: Box<[u8]>,
    /// The constraints, separated by commas.
    pub constraints: Box<[u8]>,
    /// The keywords before them.
    pub flags: AsmFlags,
}

impl InlineAsm {
    /// With no keyword.
    pub fn new(template: impl AsRef<[u8]>, constraints: impl AsRef<[u8]>) -> Self {
        Self { template: template.as_ref().into(), constraints: constraints.as_ref().into(), flags: AsmFlags::empty() }
    }
}

keyword_flags! {
    /// The keywords of inline assembly.
    pub struct AsmFlags: u8 {
        SIDE_EFFECT = 1, "sideeffect";
        ALIGN_STACK = 2, "alignstack";
        INTEL_DIALECT = 4, "inteldialect";
        UNWIND = 8, "unwind";
    }
}

impl Constant {
    /// Calls `visit` with each value directly inside. The function of a block address is not one.
    pub fn for_each_operand(&self, mut visit: impl FnMut(Value)) {
        match self {
            Self::Aggregate(values) | Self::PtrAuth(values) => values.iter().copied().for_each(visit),
            Self::Splat(value) => visit(*value),
            Self::DsoLocalEquivalent(global) | Self::NoCfi(global) => visit((*global).into()),
            Self::Expr(expr) => expr.inst.operands().for_each(visit),
            _ => {}
        }
    }
}

/// Maps what [`Constant::for_each_operand`] visits, and the types of an expression. A block address stays as it
/// is, since only the caller knows whose blocks the mapper maps.
impl RemapClone for Constant {
    fn remap_clone<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
        let mut global = |old: GlobalId| {
            mapper.value(old.into()).as_global().expect("`dso_local_equivalent` and `no_cfi` can only name a global")
        };
        match self {
            Self::DsoLocalEquivalent(old) => Self::DsoLocalEquivalent(global(*old)),
            Self::NoCfi(old) => Self::NoCfi(global(*old)),
            Self::Aggregate(values) => Self::Aggregate(values.remap(mapper)),
            Self::PtrAuth(values) => Self::PtrAuth(values.remap(mapper)),
            Self::Splat(value) => Self::Splat(mapper.value(*value)),
            Self::Expr(expr) => Self::Expr(Box::new(ConstExpr { inst: expr.inst.remap_clone(mapper), ..**expr })),
            _ => self.clone(),
        }
    }
}

impl Module {
    /// The constant behind a value, unless it is a global or no constant.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<&Constant> {
        (value.kind() == ValueKind::Constant).then(|| &self.constants.items()[value.index()].1)
    }

    /// The integer behind a value, if it is a scalar integer constant.
    #[inline]
    pub fn integer(&self, value: Value) -> Option<&Integer> {
        if let Constant::Int(integer) = self.constant(value)? { Some(integer) } else { None }
    }

    /// The integer in every lane of a value, if it is an integer constant or a vector that repeats one.
    pub fn uniform_integer(&self, value: Value) -> Option<Integer> {
        self.integer(self.splat_lane(value).unwrap_or(value)).cloned()
    }

    /// The one value in every lane of a constant vector, however that is spelled.
    pub(crate) fn splat_lane(&self, value: Value) -> Option<Value> {
        match (self.constant(value)?, self.ty(self.type_of(value))) {
            (Constant::Splat(lane), _) => Some(*lane),
            (Constant::Zero, &Type::Vector { element, .. }) => self.known_zero(element),
            (Constant::Aggregate(lanes), Type::Vector { .. }) if lanes.windows(2).all(|pair| pair[0] == pair[1]) => {
                lanes.first().copied()
            }
            _ => None,
        }
    }

    /// The zero of a type, if it is interned, as that of each lane and field of a `zeroinitializer` is.
    pub(crate) fn known_zero(&self, ty: TypeId) -> Option<Value> {
        self.constants.find(&(ty, self.zero_of(ty))).map(|index| Value::constant(index, false))
    }

    fn zero_of(&self, ty: TypeId) -> Constant {
        match self.ty(ty) {
            Type::Int(bits) => Constant::Int(Integer::new(*bits, 0)),
            Type::Byte(bits) => Constant::Byte(Integer::new(*bits, 0)),
            Type::Float(_) => Constant::Float(0),
            Type::Ptr(_) => Constant::Null,
            Type::Token => Constant::None,
            _ => Constant::Zero,
        }
    }

    /// The type of a constant or a global.
    ///
    /// # Panics
    /// If the value belongs to a function; ask [`FunctionRef::type_of`](crate::FunctionRef::type_of) then.
    #[inline(always)]
    #[track_caller]
    pub fn type_of(&self, value: impl Into<Value>) -> TypeId {
        let value = value.into();
        match value.kind() {
            ValueKind::Constant => self.constants.items()[value.index()].0,
            ValueKind::Global(global) => self.globals[global.index()].pointer_type,
            _ => panic!("{value:?} belongs to a function, which knows its type"),
        }
    }

    /// The value of a constant of type `ty`. The verifier checks that the two agree.
    ///
    /// # Panics
    /// If a value inside it is not constant.
    #[track_caller]
    pub fn intern_constant(&mut self, ty: TypeId, constant: Constant) -> Value {
        let constant = match constant {
            Constant::Zero => {
                // A query cannot intern, so it must find the zero of a lane or of a literal struct's field here.
                if let whole @ (Type::Vector { .. } | Type::Struct(_)) = self.ty(ty) {
                    for part in whole.children().collect::<smallvec::SmallVec<[_; 8]>>() {
                        self.constants.intern((part, self.zero_of(part)));
                    }
                }
                self.zero_of(ty)
            }
            Constant::BlockAddress { function, block } => {
                Constant::BlockAddress { function, block: block.owned_by(Owner::of(function)) }
            }
            other => other,
        };
        let function = if let Constant::BlockAddress { function, .. } = constant { Some(function) } else { None };
        let mut names_global = function.is_some();
        constant.for_each_operand(|value| {
            assert!(value.is_constant(), "{value:?} is not a constant, so it cannot be part of one");
            self.assert_not_erased(value);
            names_global |= value.names_global();
        });
        let is_assembly = matches!(constant, Constant::InlineAsm(_));
        let known = self.constants.items().len();
        let value = Value::constant(self.constants.intern((ty, constant)), names_global);
        if is_assembly && value.index() == known {
            self.inline_assembly.push(value);
        }
        if names_global && value.index() == known {
            self.note_constant(value);
            if let Some(function) = function {
                self.block_addresses.entry(function).or_default().push(value);
            }
        }
        value
    }

    /// `value`, sign-extended or truncated to an integer type; in every lane, for a vector of integers.
    ///
    /// # Panics
    /// If `ty` is neither.
    #[track_caller]
    pub fn const_int(&mut self, ty: TypeId, value: impl Into<i128>) -> Value {
        let scalar = self.scalar_type(ty);
        let Type::Int(bits) = *self.ty(scalar) else { panic!("{:?} is not an integer type", self.ty(ty)) };
        let lane = self.intern_constant(scalar, Constant::Int(Integer::new(bits, value.into())));
        if scalar == ty { lane } else { self.intern_constant(ty, Constant::Splat(lane)) }
    }

    /// The zero of any type: `0`, `null`, `zeroinitializer`.
    pub fn const_zero(&mut self, ty: TypeId) -> Value {
        self.intern_constant(ty, Constant::Zero)
    }

    /// `poison`.
    pub fn const_poison(&mut self, ty: TypeId) -> Value {
        self.intern_constant(ty, Constant::Poison)
    }

    /// An array of exactly these bytes; no zero is added.
    pub fn const_bytes(&mut self, bytes: impl AsRef<[u8]>) -> Value {
        let ty = self.array_type(bytes.as_ref().len() as u64, TypeId::I8);
        self.intern_constant(ty, Constant::Bytes(bytes.as_ref().into()))
    }

    /// The member at `index` of a constant struct, array or vector, unless it is an expression or has no such member.
    #[doc(alias = "getAggregateElement")]
    pub fn const_member(&mut self, whole: Value, index: u64) -> Option<Value> {
        let constant = self.constant(whole)?;
        let ty = self.ty(self.type_of(whole)).member(index)?;
        let member = match constant {
            Constant::Aggregate(members) => return members.get(index as usize).copied(),
            Constant::Splat(lane) => return Some(*lane),
            Constant::Bytes(bytes) => {
                let bits = Integer::new(8, (*bytes.get(index as usize)?).into());
                if ty == TypeId::I8 { Constant::Int(bits) } else { Constant::Byte(bits) }
            }
            Constant::Zero | Constant::Undef | Constant::Poison => constant.clone(),
            _ => return None,
        };
        Some(self.intern_constant(ty, member))
    }

    /// Every `blockaddress` constant ever made for the function, in use or not, with its block.
    pub fn block_addresses(&self, function: FunctionId) -> impl Iterator<Item = (Value, BlockId)> + '_ {
        self.block_addresses.get(&function).into_iter().flatten().filter_map(|&value| match self.constant(value)? {
            Constant::BlockAddress { block, .. } => Some((value, *block)),
            _ => None,
        })
    }
}
