//! The ways in which we differ from `llvm-link` on purpose, and the rewrites that take some of them out of a comparison.

use std::collections::{BTreeSet, HashSet};

use super::text::{Entities, Token, is_node};

/// docs/linking.md has a row for each, with the reason.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Tolerated {
    /// A struct type has the name of another of the same fields.
    EqualStructs,
    /// A debug type that has an identifier, or a flag that was appended to, is `distinct` only in LLVM's result.
    DistinctNodes,
    /// Named metadata or a list of used globals has an entry twice in one result only.
    Repeats,
    /// Only LLVM's result has a global that only debug info names.
    DebugOnlyGlobals,
    /// Only our result has a global that only a tuple of metadata names.
    MetadataOnlyGlobals,
    /// Only our result declares a function that only an attribute names.
    AttributeOnlyGlobals,
    /// The local copy that an alias keeps of a discarded definition is in the winning comdat only in LLVM's result.
    ComdatOfAliasee,
    /// Only our result lists the compile units that an input had and did not list.
    UnlistedUnits,
    /// We refuse assembly that would not assemble, or would mean something else, beside its copy.
    AssemblyClashes,
}

/// Takes the repeated entries out of named metadata and of the lists of used globals.
pub fn drop_repeats(entities: &mut Entities) -> BTreeSet<(String, usize)> {
    let mut dropped = BTreeSet::new();
    for (&name, entity) in entities {
        let is_used_list = ["@llvm.used", "@llvm.compiler.used"].contains(&name);
        if !is_used_list && (!name.starts_with('!') || is_node(name)) {
            continue;
        }
        let tokens = &mut entity.lines[0].tokens;
        if is_used_list {
            // The length of the list, and the type of each entry.
            tokens.retain(|token| !matches!(token, Token::Word(word) if *word == "ptr" || word.parse::<u64>().is_ok()));
        }
        let length = tokens.len();
        let mut seen = HashSet::new();
        tokens.retain(|&token| !matches!(token, Token::Reference(entry) if !seen.insert(entry)));
        dropped.insert((name.to_owned(), length - tokens.len()));
    }
    dropped.retain(|(_, count)| *count > 0);
    dropped
}
