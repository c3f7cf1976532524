//! One spelling for each constant. As in LLVM, a member list is the last resort.

use std::borrow::Cow;

use crate::format::text::print::Printer;
use crate::inst::Inst;
use crate::ir::{Constant, Module, Type, TypeId, Value};

/// What a constant is in all its bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fill {
    Zero,
    Undef,
    Poison,
}

/// By the index of each constant. Members are interned before what holds them, so one pass does.
pub fn fills(module: &Module) -> Vec<Option<Fill>> {
    let mut fills: Vec<Option<Fill>> = Vec::with_capacity(module.constants.items().len());
    for (_, constant) in module.constants.items() {
        let of = |member: &Value| module.constant(*member).and_then(|_| *fills.get(member.index())?);
        let fill = match constant {
            Constant::Zero | Constant::Null | Constant::Float(0) => Some(Fill::Zero),
            Constant::Int(bits) | Constant::Byte(bits) if bits.is_zero() => Some(Fill::Zero),
            Constant::Bytes(bytes) if bytes.iter().all(|&byte| byte == 0) => Some(Fill::Zero),
            Constant::Undef => Some(Fill::Undef),
            Constant::Poison => Some(Fill::Poison),
            Constant::Splat(lane) => of(lane),
            Constant::Aggregate(members) => match &members[..] {
                [] => Some(Fill::Zero),
                [first, rest @ ..] => of(first).filter(|&fill| rest.iter().all(|member| of(member) == Some(fill))),
            },
            _ => None,
        };
        fills.push(fill);
    }
    fills
}

/// The operand of a `bitcast` to its own type, which is what a cast between typed pointers becomes.
fn same_type_cast(module: &Module, value: Value) -> Option<Value> {
    let Constant::Expr(expression) = module.constant(value)? else { return None };
    let Inst::BitCast(cast) = &expression.inst else { return None };
    (module.type_of(cast.value) == cast.to).then_some(cast.value)
}

impl<'m> Printer<'m> {
    /// Writes a constant if it has several spellings.
    #[cold]
    pub(in crate::format::text::print) fn stable_constant(&mut self, value: Value) -> bool {
        if let Some(operand) = same_type_cast(self.module, value) {
            self.nested(|printer| printer.value(operand));
            return true;
        }
        let Some(&(ty, Constant::Aggregate(_) | Constant::Bytes(_) | Constant::Splat(_))) = self.find_constant(value)
        else {
            return false;
        };
        if let Some(fill) = self.labels().fills[value.index()] {
            self.put(match fill {
                Fill::Zero => "zeroinitializer",
                Fill::Undef => "undef",
                Fill::Poison => "poison",
            });
        } else if let Some(lane) = self.module.splat_lane(value) {
            self.splat(ty, lane);
        } else if let Some(bytes) = self.as_string(value) {
            self.put("c");
            self.string(&bytes);
        } else {
            return false;
        }
        true
    }

    /// The bytes of a constant that is written `c"..."`.
    pub(super) fn as_string(&mut self, value: Value) -> Option<Cow<'m, [u8]>> {
        let (ty, constant) = self.find_constant(value)?;
        if self.labels().fills[value.index()].is_some() {
            return None;
        }
        let byte = |&member: &Value| match self.find_constant(member)? {
            (_, Constant::Int(bits) | Constant::Byte(bits)) => Some(bits.to_u64()? as u8),
            _ => None,
        };
        let is_byte = |element: TypeId| matches!(self.find_type(element), Some(Type::Int(8) | Type::Byte(8)));
        match (self.find_type(*ty)?, constant) {
            (_, Constant::Bytes(bytes)) => Some(Cow::Borrowed(bytes)),
            (&Type::Array { element, .. }, Constant::Aggregate(members)) if is_byte(element) => {
                members.iter().map(byte).collect()
            }
            _ => None,
        }
    }
}
