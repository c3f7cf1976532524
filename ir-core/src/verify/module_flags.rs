//! The entries of `!llvm.module.flags`.

use hashbrown::HashMap;

use super::casts::strip_constant_casts;
use super::tbaa::integer_at;
use super::{Site, Verifier};
use crate::inst::rules::{Checked, require};
use crate::ir::FlagBehavior::{Append, AppendUnique, Max, Min, Require};
use crate::ir::{MODULE_FLAGS, MdField, MdValue, Module, ModuleFlag, Name, Node};

/// The value of each flag that is no requirement.
type FlagValues<'m> = HashMap<Name<'m>, MdValue>;

impl Verifier<'_> {
    pub(super) fn check_module_flags(&mut self) {
        let module = self.module;
        let mut values = FlagValues::new();
        for &flag in module.named_metadata(MODULE_FLAGS) {
            self.site = Site::node(flag);
            self.report(check_flag(module, module.node(flag), &mut values));
        }
        for requirement in module.module_flags().filter(|flag| flag.behavior == Require) {
            self.site = Site::node(requirement.node);
            self.report(check_requirement(module, requirement.value, &values));
        }
    }
}

fn check_flag<'m>(module: &Module, flag: Node<'m>, values: &mut FlagValues<'m>) -> Checked {
    let Some(ModuleFlag { behavior, key, value, .. }) = flag.as_module_flag() else {
        return require(false, "a module flag is a behaviour from 1 to 8, a name and a value");
    };
    let number = integer_at(module, flag, 2);
    let list = value.as_node().map(|list| module.node(list));
    let suits_behavior = match behavior {
        Require => list.is_some_and(|pair| pair.fields().len() == 2 && pair.operand_string(0).is_some()),
        Append | AppendUnique => list.is_some(),
        Max => number.is_some(),
        Min => number.is_some_and(|number| number.to_i128().is_none_or(|number| number >= 0)),
        _ => true,
    };
    ensure!(suits_behavior, "the value of the module flag {key:?} does not suit its behaviour");
    ensure!(behavior == Require || values.insert(key, value).is_none(), "the module flag {key:?} is set twice");
    match key.as_bytes() {
        b"wchar_size" | b"SemanticInterposition" => {
            ensure!(number.is_some(), "the module flag {key:?} must be an integer")
        }
        b"Linker Options" => require(
            module.all_named_metadata().iter().any(|named| module.symbol(named.name) == "llvm.linker.options"),
            "the module flag \"Linker Options\" has been replaced by `!llvm.linker.options`",
        )?,
        b"CG Profile" => require(
            list.is_some_and(|list| list.fields().all(|edge| is_call_count(module, edge))),
            "the module flag \"CG Profile\" lists triples of a caller, a callee and a count",
        )?,
        _ => {}
    }
    Ok(())
}

fn is_call_count(module: &Module, edge: MdField) -> bool {
    let Some(edge) = edge.value.as_node().map(|edge| module.node(edge)) else { return false };
    // A function that has been deleted leaves `null`.
    let is_function = |index| match edge.operand(index) {
        Some(MdValue::Constant(value)) => module.as_function(strip_constant_casts(module, value)).is_some(),
        other => other == Some(MdValue::Null),
    };
    edge.fields().len() == 3 && is_function(0) && is_function(1) && integer_at(module, edge, 2).is_some()
}

fn check_requirement(module: &Module, pair: MdValue, values: &FlagValues<'_>) -> Checked {
    let pair = pair.as_node().map(|pair| module.node(pair));
    // `check_flag` has reported a value that is no such pair.
    let Some((key, wanted)) = pair.and_then(|pair| pair.operand_string(0).zip(pair.operand(1))) else { return Ok(()) };
    let is_met = match (values.get(&key), wanted) {
        // LLVM merges equal nodes as it reads and this library does not, so two ids may be one node.
        (Some(&MdValue::Node(own)), MdValue::Node(wanted)) => {
            let leaves =
                |node| module.node(node).fields().map(|field| field.value.as_node().is_none().then_some(field));
            leaves(own).eq(leaves(wanted))
        }
        (own, _) => own == Some(&wanted),
    };
    ensure!(is_met, "the module flag {key:?} does not have the value that is required of it");
    Ok(())
}
