//! Reading a value as a multiple of another plus a constant.

use super::wrapping::Width;
use crate::analysis::DataLayout;
use crate::inst::{GepFlags, Inst, WrapFlags};
use crate::ir::{Constant, FunctionRef, Type, Value};
use crate::traits::Operands;

/// How many instructions are looked through. It keeps each question cheap.
const MAX_STEPS: usize = 64;

/// `scale * root + offset`, in the low bits that were asked about. The root is at least that wide.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    /// `None` for a constant.
    pub root: Option<Value>,
    pub scale: u128,
    pub offset: u128,
    /// The offset as a whole number, if the scale is 1 and the value is poison where adding the offset wraps: for an
    /// integer as a signed number, and for a pointer as an address.
    pub exact_offset: Option<i128>,
}

impl Linear {
    fn sum(root: Value, offset: i128, cannot_wrap: bool) -> Self {
        Self { root: Some(root), scale: 1, offset: offset.cast_unsigned(), exact_offset: cannot_wrap.then_some(offset) }
    }

    fn scaled(root: Value, scale: i128, offset: i128) -> Self {
        Self { root: Some(root), scale: scale.cast_unsigned(), offset: offset.cast_unsigned(), exact_offset: None }
    }

    /// The low bits of a value, in terms of the first operand behind it that is not such a sum itself.
    pub fn of(function: FunctionRef<'_>, value: Value, width: Width) -> Self {
        let mut form = Self::sum(value, 0, true);
        for _ in 0..MAX_STEPS {
            let Some(inner) = form.root.and_then(|root| Self::one_step(function, root, width)) else { break };
            form = form.with_root(inner);
        }
        Self { scale: width.unsigned(form.scale), offset: width.unsigned(form.offset), ..form }
    }

    /// This sum, with another in the place of its root.
    pub fn with_root(self, inner: Self) -> Self {
        let exact_offsets = self.exact_offset.zip(inner.exact_offset);
        Self {
            root: inner.root,
            scale: self.scale.wrapping_mul(inner.scale),
            offset: self.offset.wrapping_add(self.scale.wrapping_mul(inner.offset)),
            exact_offset: exact_offsets.and_then(|(outer, inner)| outer.checked_add(inner)),
        }
    }

    /// Whether the offset, read as signed, is added without wrapping.
    pub fn is_exact(self, width: Width) -> bool {
        self.exact_offset == Some(width.signed(self.offset))
    }

    fn one_step(function: FunctionRef<'_>, value: Value, width: Width) -> Option<Self> {
        let module = function.module();
        let number = |value: Value| module.integer(value)?.to_i128();
        let with_number = |lhs, rhs| number(rhs).map(|it| (lhs, it)).or_else(|| Some((rhs, number(lhs)?)));
        let inst = match module.constant(value) {
            Some(Constant::Int(integer)) => {
                let offset = integer.to_i128()?.cast_unsigned();
                return Some(Self { root: None, scale: 0, offset, exact_offset: None });
            }
            Some(Constant::Expr(expr)) => &expr.inst,
            _ => function.body().inst(value.as_inst()?),
        };
        Some(match inst {
            Inst::Add(add) => {
                let (root, offset) = with_number(add.lhs, add.rhs)?;
                Self::sum(root, offset, add.flags.contains(WrapFlags::NSW))
            }
            Inst::Or(or) if or.disjoint => {
                let (root, offset) = with_number(or.lhs, or.rhs)?;
                Self::sum(root, offset, true)
            }
            Inst::Xor(xor) if width == Width::BOOL => {
                let (root, offset) = with_number(xor.lhs, xor.rhs)?;
                Self::sum(root, offset, false)
            }
            Inst::Sub(sub) => match number(sub.rhs) {
                Some(amount) => {
                    let cannot_wrap = sub.flags.contains(WrapFlags::NSW) && amount != i128::MIN;
                    Self::sum(sub.lhs, amount.wrapping_neg(), cannot_wrap)
                }
                None => Self::scaled(sub.rhs, -1, number(sub.lhs)?),
            },
            Inst::Mul(mul) => {
                let (root, scale) = with_number(mul.lhs, mul.rhs)?;
                Self::scaled(root, scale, 0)
            }
            Inst::Shl(shift) => Self::scaled(shift.lhs, 1i128.checked_shl(number(shift.rhs)?.try_into().ok()?)?, 0),
            Inst::Trunc(_) | Inst::ZExt(_) | Inst::SExt(_) => {
                let source = inst.operand(0)?;
                if width_of(function, source)?.bits() < width.bits() {
                    return None;
                }
                Self::sum(source, 0, false)
            }
            Inst::GetElementPtr(address) => {
                let offset = address.constant_offset(module, &DataLayout::of(module).ok()?)?;
                Self::sum(address.base, offset.into(), address.flags.contains(GepFlags::NUSW))
            }
            _ => return None,
        })
    }
}

/// The width of an integer, or of a pointer that is a plain address.
pub(super) fn width_of(function: FunctionRef<'_>, value: Value) -> Option<Width> {
    let module = function.module();
    match *module.ty(function.type_of(value)) {
        Type::Int(bits) => Width::new(bits),
        Type::Ptr(space) => {
            let layout = DataLayout::of(module).ok()?;
            let bits = layout.index_bits(space);
            // Constant offsets are worked out in 64 bits.
            let is_plain = bits <= 64 && bits == layout.pointer_bits(space) && !layout.is_non_integral(space);
            Width::new(bits).filter(|_| is_plain)
        }
        _ => None,
    }
}
