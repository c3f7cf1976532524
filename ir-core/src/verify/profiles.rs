//! The attachments that hold profiles: `!prof`, `!memprof` and `!callsite`.

use super::Verifier;
use super::tbaa::integer_at;
use crate::inst::Inst;
use crate::inst::rules::{Checked, require};
use crate::ir::{MdValue, Module, Node};
use crate::traits::Operands;

/// The kinds of value profile. Those before the last, the targets of a call and the sizes of a copy, belong on calls.
const VTABLE_PROFILE: u64 = 2;

/// Whether the operands from this position on are integers.
fn are_integers(module: &Module, node: Node<'_>, start: usize) -> bool {
    (start..node.fields().len()).all(|index| integer_at(module, node, index).is_some())
}

impl Verifier<'_> {
    pub(super) fn check_profile(&self, inst: &Inst, node: Node<'_>) -> Checked {
        let count = node.fields().len();
        let Some(name) = node.operand_string(0).filter(|_| count >= 2) else {
            return require(false, "the node must start with a name, and go on");
        };
        let weights = match inst {
            Inst::Call(_) => 1..=1,
            Inst::Invoke(_) => 1..=2,
            Inst::Select(_) => 2..=2,
            Inst::Br(_) | Inst::Switch(_) | Inst::IndirectBr(_) | Inst::CallBr(_) => {
                let successors = inst.successors().count();
                successors..=successors
            }
            Inst::Custom(_) => 0..=usize::MAX,
            _ => 0..=0,
        };
        match name.as_bytes() {
            b"branch_weights" => {
                // A second string says where the weights are from.
                let first = 1 + usize::from(node.operand_string(1).is_some());
                let given = count - first;
                ensure!(
                    given > 0 && weights.contains(&given),
                    "{given} branch weights do not match the ways that the instruction can go"
                );
                require(are_integers(self.module, node, first), "a branch weight must be an integer")
            }
            b"unknown" => {
                require(*weights.end() > 0, "only an instruction that can have weights can have unknown ones")?;
                check_unknown(node)
            }
            b"VP" => {
                let Some(kind @ ..=VTABLE_PROFILE) = node.operand_u64(1) else {
                    return require(false, "a value profile needs a kind from 0 to 2");
                };
                require(
                    kind == VTABLE_PROFILE || inst.call_site().is_some(),
                    "this kind of value profile is for calls",
                )?;
                require(
                    count % 2 == 1 && (count >= 5 || !self.applies_current_rules()),
                    "a value profile has a total, and then pairs of a value and its count",
                )
            }
            _ => require(false, "the name must be \"branch_weights\", \"VP\" or \"unknown\""),
        }
    }

    pub(super) fn check_memory_profile(&self, node: Node<'_>) -> Checked {
        let module = self.module;
        let count = node.fields().len();
        require(count > 0 && node.children().count() == count, "the node must list one or more nodes")?;
        for context in node.children().map(|context| module.node(context)) {
            let stack = context.operand(0).and_then(MdValue::as_node);
            let Some(stack) = stack.filter(|_| context.operand_string(1).is_some()) else {
                return require(false, "each context starts with a call stack and a string");
            };
            check_call_stack(module, module.node(stack))?;
            let is_pair = |pair: Node<'_>| pair.fields().len() == 2 && are_integers(module, pair, 0);
            let mut sizes = context.fields().skip(2).map(|field| field.value.as_node());
            require(
                sizes.all(|pair| pair.is_some_and(|pair| is_pair(module.node(pair)))) || !self.applies_current_rules(),
                "a context can go on only with pairs of integers",
            )?;
        }
        Ok(())
    }
}

pub(super) fn check_call_stack(module: &Module, node: Node<'_>) -> Checked {
    require(node.fields().len() > 0 && are_integers(module, node, 0), "a call stack is one or more integers")
}

/// The `!prof` of a function.
pub(super) fn check_entry_count(node: Node<'_>) -> Checked {
    match node.operand_string(0).unwrap_or_default().as_bytes() {
        b"unknown" => check_unknown(node),
        b"function_entry_count" | b"synthetic_function_entry_count" => {
            require(matches!(node.operand(1), Some(MdValue::Constant(_))), "an entry count needs a number")
        }
        _ => require(false, "a function's profile must be an entry count, or \"unknown\""),
    }
}

fn check_unknown(node: Node<'_>) -> Checked {
    let names_pass = node.fields().len() == 2 && node.operand_string(1).is_some_and(|pass| !pass.is_empty());
    require(names_pass, "\"unknown\" must be followed by the name of a pass, and nothing else")
}
