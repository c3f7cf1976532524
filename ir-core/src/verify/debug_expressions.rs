//! `DIExpression`s: their operations, and their fragments against the variables that they describe.

use super::Verifier;
use super::debug_fields::unknown_keyword;
use crate::inst::rules::{Checked, require};
use crate::ir::{MdValue, Node};
use crate::spec::debug_info::MdKey;
use crate::spec::dwarf::{self, Vocabulary};

impl Verifier<'_> {
    pub(super) fn check_expression(&mut self, node: Node<'_>) -> Checked {
        let module = self.module;
        let mut elements = smallvec::SmallVec::<[u64; 16]>::new();
        for value in node.fields().map(|field| field.value) {
            let keywords = &mut self.debug.keywords;
            let number = match value {
                MdValue::Keyword(word) => {
                    let operation = keywords.number(module, Vocabulary::Operation, value);
                    match operation.or_else(|| keywords.number(module, Vocabulary::Encoding, value)) {
                        Some(number) => number.into(),
                        None => return unknown_keyword(module, word, "an expression"),
                    }
                }
                MdValue::Int(number) if let Ok(number) = u64::try_from(number) => number,
                _ => return require(false, "the numbers of an expression are unsigned, and of 64 bits"),
            };
            elements.push(number);
        }
        if self.debug.checks_nodes { check_operations(&elements) } else { Ok(()) }
    }

    /// Checks that the fragment which an expression ends with, if any, is a proper part of the variable.
    #[inline]
    pub(super) fn check_fragment(&self, variable: Node<'_>, expression: Node<'_>) -> Checked {
        let Some(start) = expression.fields().len().checked_sub(3) else { return Ok(()) };
        if !expression.operand_is_keyword(start, "DW_OP_LLVM_fragment") {
            return Ok(());
        }
        let (Some(MdValue::Int(offset)), Some(MdValue::Int(size)), Some(whole)) =
            (expression.operand(start + 1), expression.operand(start + 2), variable.variable_bits())
        else {
            return Ok(());
        };
        // The members of an anonymous union are artificial variables, whose fragments follow the whole union.
        let is_exempt = || variable.has_keyword(MdKey::Flags, "DIFlagArtificial");
        // LLVM compares in 32 bits.
        let end = (offset as u32).wrapping_add(size as u32);
        require(i128::from(end) <= whole || is_exempt(), "the fragment reaches past the end of its variable")?;
        require(i128::from(size as u32) != whole || is_exempt(), "a fragment cannot be its whole variable")
    }
}

/// Whether an expression gives the value that its one location had at the entry of the function.
#[inline]
pub(super) fn is_entry_value(expression: Node<'_>) -> bool {
    expression.fields().len() >= 2 && expression.operand_is_keyword(0, "DW_OP_LLVM_entry_value")
}

fn check_operations(elements: &[u64]) -> Checked {
    let mut index = 0;
    while let Some(&number) = elements.get(index) {
        let operation = u32::try_from(number).unwrap_or(u32::MAX);
        ensure!(dwarf::is_supported_operation(operation), "LLVM does not support the operation at position {index}");
        let next = index + 1 + dwarf::argument_count(operation);
        require(next <= elements.len(), "its last operation lacks an argument")?;
        let is_in_position = match operation {
            dwarf::OP_FRAGMENT => next == elements.len(),
            dwarf::OP_STACK_VALUE => elements.get(next).is_none_or(|&after| after == u64::from(dwarf::OP_FRAGMENT)),
            dwarf::OP_SWAP => elements.len() > 1,
            dwarf::OP_LLVM_ENTRY_VALUE => index == 0 || elements[..index] == [u64::from(dwarf::OP_ARG), 0],
            _ => true,
        };
        require(is_in_position, "an operation is out of place")?;
        // LLVM looks no further than an entry value or a register.
        if operation == dwarf::OP_LLVM_ENTRY_VALUE {
            return require(elements[index + 1] == 1, "an entry value covers exactly one operation");
        } else if dwarf::names_register(operation) {
            break;
        }
        index = next;
    }
    Ok(())
}
