//! The constraints of inline assembly, against the call.

use crate::inst::rules::{Checked, require, value_type};
use crate::inst::{CallSite, Inst};
use crate::ir::{AsmFlags, AttrKind, AttrSlot, Constant, FunctionRef, InlineAsm, Type, TypeId};
use crate::traits::TypeError;

#[derive(Clone, Copy, PartialEq)]
enum ConstraintKind {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy)]
struct Constraint {
    kind: ConstraintKind,
    /// The operand is the address of the value.
    indirect: bool,
}

impl Constraint {
    fn takes_argument(&self) -> bool {
        self.kind == ConstraintKind::Input || self.kind == ConstraintKind::Output && self.indirect
    }
}

pub(super) fn check(function: FunctionRef<'_>, inst: &Inst, call: CallSite<'_>, asm: &InlineAsm) -> Checked {
    let module = function.module();
    let Some(signature) = module.ty(call.function_type).as_function() else { return Ok(()) };
    require(!signature.variadic, "inline assembly cannot be variadic")?;
    let constraints =
        parse(&asm.constraints).ok_or_else(|| TypeError::new("the assembly's constraints are malformed"))?;
    check_order(&constraints)?;

    let results = constraints
        .iter()
        .filter(|constraint| constraint.kind == ConstraintKind::Output && !constraint.indirect)
        .count();
    let returned = module.ty(signature.ret).struct_body().map(|body| body.fields.len());
    let fits = match results {
        0 => signature.ret == TypeId::VOID,
        1 => returned.is_none(),
        _ => returned == Some(results),
    };
    ensure!(fits, "the assembly has {results} outputs, which the return type does not match");

    let inputs = constraints.iter().filter(|constraint| constraint.takes_argument());
    ensure!(
        inputs.clone().count() == call.args.len(),
        "the assembly's constraints do not take {} arguments",
        call.args.len()
    );
    for (index, (constraint, &arg)) in inputs.zip(call.args).enumerate() {
        let has_element_type = module.attrs(call.attrs, AttrSlot::Param(index)).has(AttrKind::ElementType);
        ensure!(
            has_element_type == constraint.indirect
                && (!constraint.indirect || matches!(value_type(function, arg), Type::Ptr(_))),
            "argument {index} must be a pointer with `elementtype` exactly if its constraint is indirect"
        );
    }

    let labels = constraints.iter().filter(|constraint| constraint.kind == ConstraintKind::Label).count();
    let Inst::CallBr(branch) = inst else { return require(labels == 0, "only `callbr` can have label constraints") };
    require(!asm.flags.contains(AsmFlags::UNWIND), "the assembly of a `callbr` cannot unwind")?;
    // LLVM 14 passed the labels as arguments.
    let passed = call.args.iter().filter(|&&arg| matches!(module.constant(arg), Some(Constant::BlockAddress { .. })));
    require(
        labels == branch.indirect.len() || labels == 0 && passed.count() >= branch.indirect.len(),
        "a `callbr` needs one label constraint for each indirect destination",
    )
}

fn check_order(constraints: &[Constraint]) -> Checked {
    let mut past_outputs = false;
    let mut past_inputs = false;
    for Constraint { kind, .. } in constraints {
        let in_order = match kind {
            ConstraintKind::Output => !past_outputs,
            ConstraintKind::Input | ConstraintKind::Label => !past_inputs,
            ConstraintKind::Clobber => true,
        };
        require(in_order, "the assembly's constraints go in the order outputs, inputs and labels, clobbers")?;
        past_outputs |= *kind != ConstraintKind::Output;
        past_inputs |= *kind == ConstraintKind::Clobber;
    }
    Ok(())
}

fn parse(text: &[u8]) -> Option<Vec<Constraint>> {
    let mut constraints = Vec::new();
    for part in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
        constraints.push(parse_one(part, &constraints)?);
    }
    Some(constraints)
}

fn parse_one(text: &[u8], earlier: &[Constraint]) -> Option<Constraint> {
    let (kind, rest) = match text {
        [b'~', rest @ ..] => (ConstraintKind::Clobber, Some(rest).filter(|rest| rest.starts_with(b"{"))?),
        [b'=', rest @ ..] => (ConstraintKind::Output, rest),
        [b'!', rest @ ..] => (ConstraintKind::Label, rest),
        _ => (ConstraintKind::Input, text),
    };
    let indirect = rest.starts_with(b"*");
    let rest = &rest[usize::from(indirect)..];
    let (modifiers, mut codes) = rest.split_at(rest.iter().position(|byte| !b"&%".contains(byte))?);
    if modifiers.contains(&b'&') && kind != ConstraintKind::Output || matches!(codes[0], b'#' | b'*') {
        return None;
    }
    while let [first, rest @ ..] = codes {
        codes = match first {
            b'{' => &rest[rest.iter().position(|&byte| byte == b'}')? + 1..],
            b'^' => rest.get(2..)?,
            b'@' => rest.get(1 + char::from(*rest.first()?).to_digit(10)? as usize..)?,
            // An input that shares its register with the output of this number.
            b'0'..=b'9' => {
                let (digits, rest) = codes.split_at(codes.iter().take_while(|byte| byte.is_ascii_digit()).count());
                let tied = earlier.get(str::from_utf8(digits).ok()?.parse::<usize>().ok()?)?;
                (tied.kind == ConstraintKind::Output && kind == ConstraintKind::Input).then_some(rest)?
            }
            _ => rest,
        };
    }
    Some(Constraint { kind, indirect })
}
