//! The limits on the size of a folded constant.
//!
//! Constants are a DAG in memory and a tree in text. So without limits, a chain of `insertvalue` could double the text
//! with each instruction, or nest it deeper than the parser reads.

use crate::ir::{Constant, MAX_NESTING, Module, Type, TypeId, Value};
use crate::traits::{Operands, Reference};

/// The most constants and types that the text of a result may spell out.
const MAX_PARTS: usize = 4096;
/// A string, a name or a wide integer counts as one more part per this many bytes.
const BYTES_PER_PART: usize = 16;

enum TextPart {
    Constant(Value),
    Type(TypeId),
}

#[inline]
pub(super) fn is_within_limits(module: &Module, value: Value) -> bool {
    match module.constant(value) {
        None | Some(Constant::Int(_) | Constant::Float(_) | Constant::Null | Constant::Poison) => true,
        Some(_) => measure(module, value).is_some(),
    }
}

/// Walks the text that the constant would have, for at most `MAX_PARTS` steps.
fn measure(module: &Module, root: Value) -> Option<()> {
    let mut pending = vec![(TextPart::Constant(root), 0)];
    let mut left = MAX_PARTS;
    while let Some((part, depth)) = pending.pop() {
        let mut push_child = |part| {
            left = left.checked_sub(1).filter(|_| depth < MAX_NESTING)?;
            pending.push((part, depth + 1));
            Some(())
        };
        let bytes = match part {
            TextPart::Type(ty) => match module.ty(ty) {
                Type::Identified { name, .. } => name.map_or(0, |name| module.symbol(name).len()),
                other => {
                    // Even `{}` takes a level.
                    if depth >= MAX_NESTING && matches!(other, Type::Struct(_) | Type::TargetExt(_)) {
                        return None;
                    }
                    other.children().try_for_each(|child| push_child(TextPart::Type(child)))?;
                    if let Type::TargetExt(target) = other {
                        module.symbol(target.name).len() + target.ints.len()
                    } else {
                        0
                    }
                }
            },
            TextPart::Constant(value) => match module.constant(value) {
                None => module.global(value.as_global()?).name().len(),
                Some(Constant::Int(integer) | Constant::Byte(integer)) if integer.to_i128().is_none() => {
                    integer.to_signed_bytes_le().len()
                }
                Some(Constant::Bytes(bytes)) => bytes.len(),
                Some(Constant::Aggregate(members)) if members.len() > MAX_PARTS || depth == MAX_NESTING => return None,
                Some(constant) => {
                    let mut fits = Some(());
                    constant.for_each_operand(|operand| {
                        fits = fits
                            .and(push_child(TextPart::Type(module.type_of(operand))))
                            .and(push_child(TextPart::Constant(operand)));
                    });
                    if let Constant::Expr(expr) = constant {
                        expr.inst.visit(&mut |reference| {
                            if let Reference::Type(ty) = reference {
                                fits = fits.and(push_child(TextPart::Type(ty)));
                            }
                        });
                    }
                    fits.map(|()| 0)?
                }
            },
        };
        left = left.checked_sub(bytes / BYTES_PER_PART)?;
    }
    Some(())
}
