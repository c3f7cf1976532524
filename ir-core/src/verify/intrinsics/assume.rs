//! The operand bundles of `llvm.assume`, each of which states an attribute.

use std::ops::RangeInclusive;

use super::IntrinsicCall;
use crate::inst::rules::{Checked, require};
use crate::ir::{AttrKind, Type, Value};
use crate::spec::attributes::{Argument, KeywordInfo, StringAttr, StringValue};
use crate::verify::may_predate_23;

pub(super) fn check(call: IntrinsicCall<'_>) -> Checked {
    require(call.site.bundles.is_empty() || call.unsigned(0) == Some(1), "with bundles, the condition must be `true`")?;
    call.site
        .bundles
        .iter()
        .try_for_each(|bundle| check_bundle(call, &call.module.symbol(bundle.tag), &bundle.operands))
}

fn check_bundle(call: IntrinsicCall<'_>, tag: &[u8], operands: &[Value]) -> Checked {
    let ty = |&value: &Value| call.module.ty(call.function.type_of(value));
    let is_pointer = |value| matches!(ty(value), Type::Ptr(_));
    let is_pointer_and_numbers = |counts: RangeInclusive<usize>| {
        counts.contains(&operands.len())
            && is_pointer(&operands[0])
            && operands[1..].iter().all(|operand| matches!(ty(operand), Type::Int(_)))
    };
    match AttrKind::from_keyword(tag) {
        Some(AttrKind::Align) => {
            require(is_pointer_and_numbers(2..=3), "`align` assumes a pointer and one or two integers")
        }
        Some(AttrKind::Dereferenceable) => {
            require(is_pointer_and_numbers(2..=2), "`dereferenceable` assumes a pointer and an integer")
        }
        Some(kind) => {
            let info = KeywordInfo::of(kind);
            let count = match info.argument {
                Argument::Alignment | Argument::Bytes => 2,
                Argument::None => usize::from(info.on.param),
                _ => operands.len().min(2),
            };
            ensure!(operands.len() == count, "an assumption of `{kind}` has {count} operands");
            let needs_literal =
                matches!(info.argument, Argument::Alignment | Argument::Bytes) && may_predate_23(call.module);
            ensure!(
                !needs_literal || call.module.integer(operands[1]).is_some(),
                "an assumption of `{kind}` needs a literal number"
            );
            Ok(())
        }
        None if tag == b"separate_storage" => {
            require(operands.len() == 2 && operands.iter().all(is_pointer), "`separate_storage` assumes two pointers")
        }
        None => require(
            tag == b"ignore" || StringAttr::from_keyword(tag).is_some_and(is_built_in),
            "the tag of an assumption must be an attribute",
        ),
    }
}

/// Whether LLVM's table of attributes has this string attribute.
fn is_built_in(key: StringAttr) -> bool {
    matches!(key.info().value, StringValue::Bool)
        || matches!(key, StringAttr::DenormalFpMath | StringAttr::DenormalFpMathF32)
}
