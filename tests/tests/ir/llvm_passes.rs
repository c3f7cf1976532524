//! The expected output of the clean-up passes' file tests, held against what LLVM's own passes make of the input.
//!
//! Each global must come out the same from both, unless a line `; UNLIKE LLVM:` of the test names it, and then it must
//! differ. Three things are not compared: the names of values, the order of a phi's entries, and a phi's location.
#![cfg(feature = "llvm")]

use std::collections::{BTreeMap, BTreeSet};

use ir_tests::filetests::FileTest;
use ir_tests::llvm::{normalize, tool};

/// Metadata may have cycles, so nodes are compared to this depth. It reaches the scope of a location's `inlinedAt`.
const METADATA_DEPTH: usize = 3;

#[test]
fn mem2reg_is_llvms() {
    compare("mem2reg", "mem2reg");
}

#[test]
fn cse_is_llvms() {
    compare("cse", "early-cse");
}

#[test]
fn simplify_is_llvms() {
    compare("simplify", "instsimplify,simplifycfg,instsimplify");
}

/// LLVM has no pass that, like plain `dce`, erases only local globals.
#[test]
fn dce_is_llvms() {
    compare("dce --discardable", "function(dce),globaldce");
}

/// Compares each run that has these arguments, with or without `-v`.
fn compare(command: &str, passes: &str) {
    let mut compared = 0;
    for test in FileTest::all() {
        for (_, expected) in test.expected_runs().iter().filter(|(line, _)| line.trim_end_matches(" -v") == command) {
            let source = test.source();
            // `opt` skips such functions, and the commands do not.
            let optimisable = |text: &str| text.replace(" optnone", "");
            let ours = globals(&normalize(&optimisable(expected)));
            let theirs = globals(&tool("opt-22", &["-S", &format!("-passes={passes}")], &optimisable(&source)));

            let reasons = source.lines().filter_map(|line| line.strip_prefix("; UNLIKE LLVM: "));
            let excused: BTreeSet<&str> =
                reasons.flat_map(|line| line.split(' ').take_while(|word| word.starts_with('@'))).collect();
            for name in ours.keys().chain(theirs.keys()).map(String::as_str).chain(excused.iter().copied()) {
                let [ours, theirs] = [&ours, &theirs].map(|side| side.get(name).map_or("(erased)", String::as_str));
                if excused.contains(name) {
                    assert!(ours != theirs, "{}: {name} is not unlike LLVM's", test.name);
                } else {
                    assert!(ours == theirs, "{}: ours is\n{ours}\nand LLVM's is\n{theirs}", test.name);
                }
            }
            compared += 1;
        }
    }
    assert!(compared > 0, "no file test runs `{command}`");
}

/// The text of each global of a module that LLVM printed, by name, in a form that depends on no numbering.
fn globals(module: &str) -> BTreeMap<String, String> {
    let definitions = module.lines().filter_map(|line| line.trim_start_matches("attributes ").split_once(" = "));
    let numbered: BTreeMap<&str, &str> = definitions.filter(|(name, _)| name.starts_with(['!', '#'])).collect();

    let mut globals = BTreeMap::new();
    let mut lines = module.lines();
    while let Some(line) = lines.next() {
        let mut text = line.to_owned();
        if line.starts_with("define ") {
            for line in lines.by_ref().take_while(|line| *line != "}") {
                text += &format!("\n{}", canonical_line(line));
            }
            text = number_locals(&text);
        } else if !line.starts_with("declare ") && !line.starts_with('@') {
            continue;
        }
        let name = line[line.find('@').unwrap()..].split([' ', '(']).next().unwrap();
        for _ in 0..METADATA_DEPTH {
            text = replace_words(&text, |word| numbered.get(word).map(|definition| definition.to_string()));
        }
        globals.insert(name.into(), replace_words(&text, |word| numbered.contains_key(word).then(|| "...".into())));
    }
    globals
}

/// A label is spelled as its uses are, with no comment. A phi has its entries sorted by block, and no location.
fn canonical_line(line: &str) -> String {
    if let Some((label, _)) = line.split_once(':').filter(|_| !line.starts_with(' ')) {
        return format!("%{label}:");
    }
    let Some((head, entries)) = line.split_once(" [ ").filter(|_| line.contains(" = phi ")) else { return line.into() };
    let mut entries: Vec<&str> = entries.rsplit_once(" ]").unwrap().0.split(" ], [ ").collect();
    entries.sort_by_key(|entry| entry.rsplit_once(", ").unwrap().1);
    format!("{head} [ {} ]", entries.join(" ], [ "))
}

/// Renames each value and block to the order in which it first appears.
fn number_locals(function: &str) -> String {
    let mut numbers = BTreeMap::new();
    replace_words(function, |word| {
        let next = numbers.len();
        word.starts_with('%').then(|| format!("%{}", numbers.entry(word.to_owned()).or_insert(next)))
    })
}

/// Replaces the words for which `replacement` gives a text. A word includes its sigil.
fn replace_words(text: &str, mut replacement: impl FnMut(&str) -> Option<String>) -> String {
    let is_separator = |character: char| character.is_whitespace() || ",:(){}[]".contains(character);
    let mut result = String::new();
    for piece in text.split_inclusive(is_separator) {
        let word = piece.trim_end_matches(is_separator);
        result += replacement(word).as_deref().unwrap_or(word);
        result += &piece[word.len()..];
    }
    result
}
