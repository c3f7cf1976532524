//! The table of all intrinsics, and the enum of the target-independent ones.

use std::collections::HashMap;

use super::{Facts, NOTICE, Table};

/// Few signatures and attribute lists are distinct, so each stands once, under a number. Names that differ only in
/// their last word share a line.
pub fn table(facts: &Facts) -> Table {
    let (mut table, mut numbers) = (Table::new(), HashMap::<&str, HashMap<&str, usize>>::new());
    for [name, _, signature, attributes] in facts.of("intrinsic") {
        let [signature, attributes] = [("signature", signature), ("attributes", attributes)].map(|(kind, text)| {
            let numbers = numbers.entry(kind).or_default();
            let next = numbers.len();
            let number = *numbers.entry(text).or_insert(next);
            table.insert(format!("{kind} {number}"), text.into());
            number
        });
        let (stem, last) = name.rsplit_once('.').expect("it starts with `llvm.`");
        table.entry(stem.into()).or_default().push_str(&format!("{last}:{signature}:{attributes} "));
    }
    table
}

pub fn enumeration(facts: &Facts) -> String {
    let mut names: Vec<&str> =
        facts.of("intrinsic").filter(|[_, is_of_target, _, _]| *is_of_target == "0").map(|[name, ..]| name).collect();
    names.sort_unstable();
    let rows: String = names.iter().map(|name| format!("    {} = {name:?},\n", variant(name))).collect();
    format!("// {NOTICE}\n\nintrinsics! {{\n{rows}}}\n")
}

fn variant(name: &str) -> String {
    // Two names would differ only in a dot.
    let name = if name == "llvm.objc.retain.autorelease" { "llvm.objc.retain.dot.autorelease" } else { name };
    name.split(['.', '_']).skip(1).map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
