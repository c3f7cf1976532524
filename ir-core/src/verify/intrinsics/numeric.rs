//! The intrinsics of arithmetic, conversions, vectors and matrices.

use std::cmp::Ordering::{self, Greater, Less};

use super::IntrinsicCall;
use crate::inst::rules::{Checked, require};
use crate::inst::{FloatPredicate, IntPredicate};
use crate::ir::{AttrKind, AttrSlot, Attribute, Type, TypeId, VectorLen};
use crate::spec::intrinsics::Intrinsic::{self, *};
use crate::verify::may_predate_23;

const STATIC_ROUNDINGS: [&str; 5] =
    ["round.tonearest", "round.tonearestaway", "round.downward", "round.upward", "round.towardzero"];
const EXCEPTION_BEHAVIORS: [&str; 3] = ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"];

/// What the lanes of a type are.
#[derive(Clone, Copy, PartialEq)]
enum Lane {
    Int,
    Float,
    Ptr,
}

impl Lane {
    /// With the width in bits, which is 0 for a pointer.
    fn of(call: IntrinsicCall<'_>, ty: TypeId) -> Option<(Self, u32)> {
        match *call.lane(ty) {
            Type::Int(bits) => Some((Self::Int, bits)),
            Type::Float(kind) => Some((Self::Float, kind.bits())),
            Type::Ptr(_) => Some((Self::Ptr, 0)),
            _ => None,
        }
    }
}

/// For an intrinsic that converts its first operand lane by lane: the lanes of the operand, those of the result, and
/// how the result's width compares to the operand's.
fn conversion(intrinsic: Intrinsic) -> Option<(Lane, Lane, Option<Ordering>)> {
    Some(match intrinsic {
        VpTrunc => (Lane::Int, Lane::Int, Some(Less)),
        VpSext | VpZext => (Lane::Int, Lane::Int, Some(Greater)),
        Scmp | Ucmp => (Lane::Int, Lane::Int, None),
        VpFptrunc | ExperimentalConstrainedFptrunc => (Lane::Float, Lane::Float, Some(Less)),
        VpFpext | ExperimentalConstrainedFpext => (Lane::Float, Lane::Float, Some(Greater)),
        VpFptosi | VpFptoui | ExperimentalConstrainedFptosi | ExperimentalConstrainedFptoui => {
            (Lane::Float, Lane::Int, None)
        }
        Lrint | Llrint | Lround | Llround => (Lane::Float, Lane::Int, None),
        VpSitofp | VpUitofp | ExperimentalConstrainedSitofp | ExperimentalConstrainedUitofp => {
            (Lane::Int, Lane::Float, None)
        }
        VpPtrtoint => (Lane::Ptr, Lane::Int, None),
        VpInttoptr => (Lane::Int, Lane::Ptr, None),
        _ => return None,
    })
}

pub(super) fn check(call: IntrinsicCall<'_>, intrinsic: Intrinsic) -> Checked {
    if let Some((from, to, width)) = conversion(intrinsic) {
        require(
            call.lanes(call.result_type()) == call.lanes(call.arg_type(0)),
            "the result must have as many elements as the operand",
        )?;
        let ends = Lane::of(call, call.arg_type(0)).zip(Lane::of(call, call.result_type()));
        let fits = ends.is_some_and(|((operand, operand_bits), (result, result_bits))| {
            (operand, result) == (from, to) && width.is_none_or(|width| result_bits.cmp(&operand_bits) == width)
        });
        ensure!(fits, "`{intrinsic}` cannot convert between these types");
    }
    let result_bits = || if let Type::Int(bits) = *call.lane(call.result_type()) { u64::from(bits) } else { 0 };
    let holds = |index, wanted| Lane::of(call, call.arg_type(index)).is_some_and(|(lane, _)| lane == wanted);
    match intrinsic {
        Bswap => require(result_bits().is_multiple_of(16), "`llvm.bswap` needs an even number of bytes"),
        Scmp | Ucmp => require(result_bits() >= 2, "the result needs at least 2 bits"),
        SmulFix | SmulFixSat | SdivFix | SdivFixSat => {
            require(call.unsigned(2).is_none_or(|scale| scale < result_bits()), "the scale must be below the width")
        }
        UmulFix | UmulFixSat | UdivFix | UdivFixSat => {
            require(call.unsigned(2).is_none_or(|scale| scale <= result_bits()), "the scale cannot exceed the width")
        }
        FptruncRound => require(is_one_of(call, 1, &STATIC_ROUNDINGS), "it needs a static rounding mode"),
        VpFcmp | ExperimentalConstrainedFcmp | ExperimentalConstrainedFcmps => {
            let predicate = call.string(2).and_then(FloatPredicate::from_keyword);
            let fits = !matches!(predicate, None | Some(FloatPredicate::False | FloatPredicate::True));
            require(fits, "it needs a predicate of `fcmp`")
        }
        VpIcmp => {
            require(call.string(2).and_then(IntPredicate::from_keyword).is_some(), "it needs a predicate of `icmp`")
        }

        VectorReduceAdd | VectorReduceAnd | VectorReduceMul | VectorReduceOr | VectorReduceSmax | VectorReduceSmin
        | VectorReduceUmax | VectorReduceUmin | VectorReduceXor => require(holds(0, Lane::Int), "it reduces integers"),
        VectorReduceFmax | VectorReduceFmin => require(holds(0, Lane::Float), "it reduces floats"),
        VectorReduceFadd | VectorReduceFmul => require(holds(1, Lane::Float), "it reduces floats"),
        VectorPartialReduceAdd | VectorPartialReduceFadd => require(
            min_lanes(call, call.arg_type(1)).is_multiple_of(min_lanes(call, call.arg_type(0))),
            "the length of the input must be a multiple of that of the accumulator",
        ),
        GetActiveLaneMask => require(
            call.lanes(call.result_type()).is_some() && result_bits() == 1,
            "the result must be a vector of `i1`",
        ),
        Stepvector => require(result_bits() >= 8, "the lanes must be integers of at least 8 bits"),
        ExperimentalVectorMatch => require(
            holds(0, Lane::Int)
                && call.lane(call.arg_type(0)) == call.lane(call.arg_type(1))
                && matches!(call.lanes(call.arg_type(1)), Some(VectorLen::Fixed(_))),
            "it searches a vector of integers for those of a fixed vector of the same lanes",
        ),
        VectorInsert => check_subvector(call, call.result_type(), call.arg_type(1), call.unsigned(2)),
        VectorExtract => check_subvector(call, call.arg_type(0), call.result_type(), call.unsigned(1)),
        ExperimentalVpSplice => check_splice(call, call.signed(2)),
        // LLVM 23 takes any offset.
        VectorSpliceLeft | VectorSpliceRight if may_predate_23(call.module) => {
            let offset = call.unsigned(2).map(|offset| offset as i64);
            check_splice(call, if intrinsic == VectorSpliceLeft { offset } else { offset.map(i64::wrapping_neg) })
        }
        MatrixTranspose | MatrixMultiply | MatrixColumnMajorLoad | MatrixColumnMajorStore => {
            check_matrices(call, intrinsic)
        }
        _ => Ok(()),
    }
}

/// The exception behaviour is last. Before it is the rounding mode, if the operation rounds.
pub(super) fn check_constrained(call: IntrinsicCall<'_>, intrinsic: Intrinsic) -> Checked {
    let last = call.site.args.len() - 1;
    require(is_one_of(call, last, &EXCEPTION_BEHAVIORS), "its last operand must be an exception behaviour")?;
    let is_comparison = matches!(intrinsic, ExperimentalConstrainedFcmp | ExperimentalConstrainedFcmps);
    if !is_comparison && call.metadata(last - 1).is_some() {
        let fits = is_one_of(call, last - 1, &STATIC_ROUNDINGS) || is_one_of(call, last - 1, &["round.dynamic"]);
        require(fits, "it needs a rounding mode")?;
    }
    let is_scalar_only = matches!(
        intrinsic,
        ExperimentalConstrainedLrint
            | ExperimentalConstrainedLlrint
            | ExperimentalConstrainedLround
            | ExperimentalConstrainedLlround
    );
    // LLVM 23 takes vectors.
    if is_scalar_only && may_predate_23(call.module) {
        let are_scalars = call.lanes(call.arg_type(0)).is_none() && call.lanes(call.result_type()).is_none();
        require(are_scalars, "it takes and gives no vector")?;
    }
    check(call, intrinsic)
}

fn is_one_of(call: IntrinsicCall<'_>, index: usize, words: &[&str]) -> bool {
    call.string(index).is_some_and(|text| words.iter().any(|&word| text == word))
}

fn min_lanes(call: IntrinsicCall<'_>, ty: TypeId) -> u64 {
    call.lanes(ty).map_or(1, |len| len.min().into())
}

/// A negative offset counts from the end.
pub(super) fn check_splice(call: IntrinsicCall<'_>, offset: Option<i64>) -> Checked {
    // LLVM lets `vscale_range` lengthen even a fixed vector of the predicated splice, which has more operands.
    let is_scaled = matches!(call.lanes(call.result_type()), Some(VectorLen::Scalable(_))) || call.site.args.len() > 3;
    let vscale = match call.function.attrs(AttrSlot::Function).get(AttrKind::VScaleRange) {
        Some(&Attribute::VScaleRange(min, _)) if is_scaled => min.max(1),
        _ => 1,
    };
    let lanes = i128::from(min_lanes(call, call.result_type())) * i128::from(vscale);
    require(
        offset.is_none_or(|offset| (-lanes..lanes).contains(&offset.into())),
        "the offset of a splice must lie within the lanes that the vector is sure to have",
    )
}

fn check_subvector(call: IntrinsicCall<'_>, whole: TypeId, part: TypeId, index: Option<u64>) -> Checked {
    require(call.lane(whole) == call.lane(part), "the two vectors must have one element type")?;
    let (Some(whole), Some(part), Some(index)) = (call.lanes(whole), call.lanes(part), index) else { return Ok(()) };
    require(index.is_multiple_of(part.min().into()), "the index must be a multiple of the length of the part")?;
    let is_unbounded = matches!(whole, VectorLen::Scalable(_)) != matches!(part, VectorLen::Scalable(_));
    require(
        is_unbounded || index.saturating_add(part.min().into()) <= whole.min().into(),
        "the part must lie inside the vector",
    )
}

fn check_matrices(call: IntrinsicCall<'_>, intrinsic: Intrinsic) -> Checked {
    let result = call.result_type();
    // Each matrix has its type and the positions of its rows and columns. An access also has that of its stride.
    let (matrices, stride): (&[_], _) = match intrinsic {
        MatrixTranspose => (&[(result, 1, 2)], None),
        MatrixMultiply => (&[(result, 2, 4), (call.arg_type(0), 2, 3), (call.arg_type(1), 3, 4)], None),
        MatrixColumnMajorLoad => (&[(result, 3, 4)], Some(1)),
        _ => (&[(call.arg_type(0), 4, 5)], Some(2)),
    };
    let (first, first_rows, _) = matrices[0];
    for &(ty, rows, columns) in matrices {
        let shape = call.unsigned(rows).zip(call.unsigned(columns));
        require(
            shape.is_none_or(|(rows, columns)| min_lanes(call, ty) == rows.saturating_mul(columns)),
            "the rows and columns of a matrix must fill its vector",
        )?;
        require(
            matches!(call.lane(ty), Type::Int(_) | Type::Float(_)) && call.lane(ty) == call.lane(first),
            "the matrices must hold one type of integer or float",
        )?;
    }
    let Some(stride) = stride else { return Ok(()) };
    require(matches!(call.lane(call.arg_type(stride)), Type::Int(..=64)), "the stride has at most 64 bits")?;
    let lengths = call.unsigned(stride).zip(call.unsigned(first_rows));
    require(lengths.is_none_or(|(stride, rows)| stride >= rows), "the stride cannot be less than the number of rows")
}
