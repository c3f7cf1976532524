//! Which operations depend on the width or the bits of a type, or on its address space.

use ir_core::inst::WrapFlags;
use ir_core::spec::retyping::depends_on_width;
use ir_core::{AddrSpace, Class, Constant, FunctionRef, Inst, Integer, Operands, Type, TypeId, Value};

use super::error::Cause;
use super::values::Checker;

impl Checker<'_> {
    /// The old and the new address space of a pointer, or of a vector of them.
    pub fn spaces(&self, ty: TypeId) -> Option<(AddrSpace, AddrSpace)> {
        let space =
            |ty| if let Type::Ptr(space) = self.module.ty(self.module.scalar_type(ty)) { Some(*space) } else { None };
        space(ty).zip(space(self.types.get(ty)))
    }

    /// The old and the new width of an integer, or of the lanes of a vector.
    pub fn widths(&self, ty: TypeId) -> Option<(u32, u32)> {
        let width =
            |ty| if let Type::Int(bits) = self.module.ty(self.module.scalar_type(ty)) { Some(*bits) } else { None };
        width(ty).zip(width(self.types.get(ty)))
    }

    /// `function` is `None` for a constant expression.
    pub fn check_inst(&mut self, function: Option<FunctionRef<'_>>, inst: &Inst, result: TypeId) -> Result<(), Cause> {
        let (module, types) = (self.module, self.types);
        let type_of = |value| function.map_or_else(|| module.type_of(value), |function| function.type_of(value));
        let first = inst.operand(0).map_or(TypeId::VOID, type_of);
        let require = |holds: bool, cause| if holds { Ok(()) } else { Err(cause) };
        let is_changed = types.changes(first) || types.changes(result);
        let resized = self.widths(first).filter(|(old, new)| old != new);
        let computes = matches!(inst.opcode().class(), Class::Binary(_) | Class::Cast | Class::Compare);
        let is_truth = |ty| self.widths(ty).is_some_and(|(old, new)| old != new && old.min(new) == 1);
        require(!(computes && (is_truth(first) || is_truth(result))), Cause::Width)?;
        self.has_unsigned_reader |= resized.is_some() && reads_unsigned(inst);
        match inst {
            Inst::BitCast(_) if is_changed => {
                let keeps_size = |ty| types.size(ty).is_some_and(|size| size.old == size.new);
                require(types.get(first) == types.get(result) && (first == result || keeps_size(first)), Cause::Bits)
            }
            Inst::Trunc(_) => {
                let widens = self.widths(first).zip(self.widths(result)).is_some_and(|((_, from), (_, to))| from < to);
                require(!widens, Cause::Signedness)
            }
            Inst::PtrToInt(_) | Inst::PtrToAddr(_) | Inst::IntToPtr(_) => require(!is_changed, Cause::Address),
            Inst::AddrSpaceCast(_) if is_changed => {
                let Some(((_, from), (_, to))) = self.spaces(first).zip(self.spaces(result)) else { return Ok(()) };
                require(from == to || from == AddrSpace::DEFAULT || to == AddrSpace::DEFAULT, Cause::AddrSpace)
            }
            Inst::Alloca(_) if types.changes(result) => require(
                self.spaces(result).is_some_and(|(_, new)| new == types.layout.alloca_addr_space()),
                Cause::AddrSpace,
            ),
            Inst::Shl(_) | Inst::LShr(_) | Inst::AShr(_) => require(
                !resized.zip(function).is_some_and(|((old, _), function)| shifts_by_width(function, inst, old)),
                Cause::Width,
            ),
            Inst::VaArg(_) => require(!types.changes(result), Cause::Variadic),
            _ => {
                let Some(call) = inst.call_site() else { return Ok(()) };
                // Code stays in its address space.
                require(call.callee.as_global().is_some() || !types.changes(type_of(call.callee)), Cause::AddrSpace)?;
                let fixed = module.ty(call.function_type).as_function().map_or(0, |signature| signature.params.len());
                for old in call.args.iter().skip(fixed).map(|&arg| type_of(arg)).filter(|&old| types.changes(old)) {
                    let [before, after] = [old, types.get(old)].map(|ty| module.ty(module.scalar_type(ty)));
                    let is_float = matches!((before, after), (Type::Float(_), Type::Float(_)));
                    require(is_float || self.widths(old).is_some_and(|(old, new)| old < new), Cause::Variadic)?;
                }
                if !types.changes(call.function_type) {
                    return Ok(());
                }
                let is_assembly = matches!(module.constant(call.callee), Some(Constant::InlineAsm(_)));
                match inst.intrinsic(module) {
                    Some(intrinsic) => {
                        let mut integers = module.ty(call.function_type).children().filter_map(|ty| self.widths(ty));
                        require(!depends_on_width(intrinsic) || integers.all(|(old, new)| old == new), Cause::Width)
                    }
                    None if is_assembly || inst.is_intrinsic_call(module) => Err(Cause::Outside),
                    None => {
                        let Some((caller, callee)) = function.zip(call.called_function(module)) else { return Ok(()) };
                        let callee = module.function(callee);
                        let is_alike = callee.is_declaration()
                            || self.registers.of(module, types.get(call.function_type)).is_passed_alike(caller, callee);
                        require(is_alike, Cause::Registers)
                    }
                }
            }
        }
    }
}

/// Whether it is the least or the greatest signed number of its width, as a limit or a mask of the sign is.
pub(super) fn is_limit(number: &Integer) -> bool {
    let least = 1i128.checked_shl(number.bits() - 1).filter(|_| number.bits() > 1).map(i128::wrapping_neg);
    least.is_some_and(|least| number.to_i128().is_some_and(|number| number == least || number == !least))
}

/// Whether a negative constant is right for it as a signed number, whatever its other operands are.
pub(super) fn takes_negatives(inst: &Inst) -> bool {
    match inst {
        Inst::Add(_) | Inst::Sub(_) | Inst::SDiv(_) | Inst::SRem(_) | Inst::GetElementPtr(_) => true,
        Inst::Mul(product) => product.flags.contains(WrapFlags::NSW),
        Inst::ICmp(compare) => compare.predicate.is_signed(),
        _ => false,
    }
}

/// Whether what it gives for an operand with the top bit set depends on the width.
fn reads_unsigned(inst: &Inst) -> bool {
    match inst {
        Inst::ZExt(cast) => !cast.nneg,
        Inst::UIToFP(cast) => !cast.nneg,
        other => matches!(other, Inst::UDiv(_) | Inst::URem(_) | Inst::LShr(_)),
    }
}

/// Whether a shift moves the sign bit, is half of a rotation, or shifts back to drop the high bits.
fn shifts_by_width(function: FunctionRef<'_>, shift: &Inst, width: u32) -> bool {
    let number = |value| function.module().uniform_integer(value).and_then(|number| number.to_u64());
    let definition = |value: Value| value.as_inst().map(|inst| function.body().inst(inst));
    let Some((value, amount)) = shift.operand(0).zip(shift.operand(1)) else { return false };
    let is_width = |value| number(value).is_some_and(|number| (u64::from(width) - 1..=width.into()).contains(&number));
    let shifts_back = matches!(definition(value), Some(other) if other.opcode() != shift.opcode() && is_shift(other));
    is_width(amount) || shifts_back || definition(amount).is_some_and(|inst| inst.operands().any(is_width))
}

fn is_shift(inst: &Inst) -> bool {
    matches!(inst, Inst::Shl(_) | Inst::LShr(_) | Inst::AShr(_))
}
