//! The rules of single intrinsics that their signatures cannot state.

use crate::inst::CallSite;
use crate::inst::rules::{Checked, require};
use crate::ir::{AttrKind, FunctionRef, Type, TypeId, Value, VectorLen};
use crate::spec::intrinsics::Intrinsic;
use crate::spec::intrinsics::Intrinsic::*;

/// The call has today's signature of the intrinsic.
pub(super) fn check(function: FunctionRef<'_>, intrinsic: Intrinsic, call: CallSite<'_>, result: TypeId) -> Checked {
    let module = function.module();
    let ty = |index: usize| function.type_of(call.args[index]);
    let number = |index: usize| module.integer(call.args[index])?.to_u64();
    let lanes = |ty| module.ty(ty).vector_len();
    // A dimension that is an expression is left to LLVM.
    let is_matrix = |ty, rows, columns| {
        number(rows).zip(number(columns)).is_none_or(|(rows, columns)| {
            lanes(ty).is_some_and(|len| u64::from(len.min()) == rows.saturating_mul(columns))
        })
    };
    let has_shape = |holds| require(holds, "the rows and columns of a matrix must fill its vector");
    match intrinsic {
        Assume => call
            .bundles
            .iter()
            .try_for_each(|bundle| check_assumption(function, module.symbol(bundle.tag).as_bytes(), &bundle.operands)),
        Bswap => require(
            matches!(module.ty(module.scalar_type(result)), Type::Int(bits) if bits % 16 == 0),
            "`llvm.bswap` needs an even number of bytes",
        ),
        VectorInsert => check_subvector(function, result, ty(1), number(2)),
        VectorExtract => check_subvector(function, ty(0), result, number(1)),
        MatrixTranspose => has_shape(is_matrix(result, 1, 2)),
        MatrixMultiply => has_shape(is_matrix(ty(0), 2, 3) && is_matrix(ty(1), 3, 4) && is_matrix(result, 2, 4)),
        MatrixColumnMajorLoad => has_shape(is_matrix(result, 3, 4)),
        MatrixColumnMajorStore => has_shape(is_matrix(ty(0), 4, 5)),
        VpFpext | VpFptosi | VpFptoui | VpFptrunc | VpInttoptr | VpPtrtoint | VpSext | VpSitofp | VpTrunc
        | VpUitofp | VpZext | Scmp | Ucmp => {
            require(lanes(result) == lanes(ty(0)), "the result must have as many elements as the operand")
        }
        _ => Ok(()),
    }
}

fn check_subvector(function: FunctionRef<'_>, whole: TypeId, part: TypeId, index: Option<u64>) -> Checked {
    let module = function.module();
    require(module.scalar_type(whole) == module.scalar_type(part), "the two vectors must have one element type")?;
    let (Some(whole), Some(part), Some(index)) = (module.ty(whole).vector_len(), module.ty(part).vector_len(), index)
    else {
        return Ok(());
    };
    require(index.is_multiple_of(part.min().into()), "the index must be a multiple of the length of the part")?;
    let is_unbounded = matches!(whole, VectorLen::Scalable(_)) != matches!(part, VectorLen::Scalable(_));
    require(
        is_unbounded || index.saturating_add(part.min().into()) <= whole.min().into(),
        "the part must lie inside the vector",
    )
}

fn check_assumption(function: FunctionRef<'_>, tag: &[u8], operands: &[Value]) -> Checked {
    let ty = |&value: &Value| function.module().ty(function.type_of(value));
    let is_pointer_and_numbers = |counts: std::ops::RangeInclusive<usize>| {
        counts.contains(&operands.len())
            && matches!(ty(&operands[0]), Type::Ptr(_))
            && operands[1..].iter().all(|operand| matches!(ty(operand), Type::Int(_)))
    };
    match AttrKind::from_keyword(tag) {
        Some(AttrKind::Align) => {
            require(is_pointer_and_numbers(2..=3), "`align` assumes a pointer and one or two integers")
        }
        Some(AttrKind::Dereferenceable) => {
            require(is_pointer_and_numbers(2..=2), "`dereferenceable` assumes a pointer and an integer")
        }
        Some(_) => Ok(()),
        None => require(
            matches!(tag, b"ignore" | b"separate_storage")
                || crate::spec::attributes::StringAttr::from_keyword(tag).is_some(),
            "the tag of an assumption must be an attribute",
        ),
    }
}
