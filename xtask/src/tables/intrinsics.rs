//! The table of all intrinsics, and the enum of the target-independent ones.

use std::collections::HashMap;

use super::{Facts, NOTICE, Table};

/// The key under which the table of a newer release lists the target-independent intrinsics that it adds.
const ADDED: &str = "independent";

pub fn table(facts: &Facts) -> Table {
    pack(facts.of("intrinsic"))
}

/// The rows that a newer release adds or changes.
pub fn changes(older: &Facts, newer: &Facts) -> Table {
    let older: HashMap<&str, [&str; 4]> = older.of("intrinsic").map(|row| (row[0], row)).collect();
    let mut table = pack(newer.of("intrinsic").filter(|row| older.get(row[0]) != Some(row)));
    let added: Vec<&str> = independent(newer).filter(|name| !older.contains_key(name)).collect();
    table.insert(ADDED.into(), added.join(" "));
    table
}

fn independent(facts: &Facts) -> impl Iterator<Item = &str> {
    facts.of("intrinsic").filter(|[_, is_of_target, _, _]| *is_of_target == "0").map(|[name, ..]| name)
}

/// Few signatures and attribute lists are distinct, so each is stored once, under a number. Names that differ only in
/// their last word share a line.
fn pack<'f>(rows: impl Iterator<Item = [&'f str; 4]>) -> Table {
    let mut table = Table::new();
    let mut numbers = HashMap::<&str, HashMap<&str, usize>>::new();
    for [name, _, signature, attributes] in rows {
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

/// `newer` is the text of the table of changes.
pub fn enumeration(facts: &Facts, newer: &str) -> String {
    let added = newer.lines().filter_map(|line| line.strip_prefix(ADDED)).flat_map(str::split_whitespace);
    let mut names: Vec<&str> = independent(facts).chain(added).collect();
    names.sort_unstable();
    let rows: String = names.iter().map(|name| format!("    {} = {name:?},\n", variant(name))).collect();
    format!("// {NOTICE}\n\nintrinsics! {{\n{rows}}}\n")
}

fn variant(name: &str) -> String {
    // Two names would differ only in a dot.
    let name = if name == "llvm.objc.retain.autorelease" { "llvm.objc.retain.dot.autorelease" } else { name };
    name.split(['.', '_']).skip(1).map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}
