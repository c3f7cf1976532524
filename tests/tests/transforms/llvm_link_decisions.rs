//! Linking and importing make of two globals of one name, or two flags of one key, what `llvm-link` does.
#![cfg(feature = "llvm")]

use ir_clone::{Cloner, GlobalPolicy, Linker};
use ir_core::Module;
use ir_tests::llvm;

/// `None` if LLVM refuses.
fn llvm_link(flags: &[&str], destination: &str, source: &str) -> Option<Module> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    let args = [flags, &["-S", "-", file.path().to_str().unwrap()]].concat();
    let output = llvm::try_tool("llvm-link-22", &args, destination);
    output.status.success().then(|| Module::parse(output.stdout).unwrap())
}

/// `None` if we refuse.
fn link(flags: &[&str], destination: &str, source: &str) -> Option<Module> {
    let (mut linker, source) = (Linker::new(), Module::parse(source).unwrap());
    linker.add("first", Module::parse(destination).unwrap());
    if flags == ["--only-needed"] {
        linker.add_library("second", source)
    } else {
        linker.add("second", source)
    };
    Some(linker.link().ok()?.module)
}

fn as_llvm_prints(module: Module) -> Module {
    Module::parse(llvm::normalize(&module.to_string())).unwrap()
}

/// Imports `@user` with all that it needs. `None` if we refuse.
fn import(destination: &str, source: &str) -> Option<Module> {
    let (mut module, source) = (Module::parse(destination).unwrap(), Module::parse(source).unwrap());
    let mut cloner = Cloner::importing(&source).globals(GlobalPolicy::CopyAll);
    cloner.import_function(&mut module, source.find_function("user").unwrap()).ok()?;
    Some(module)
}

const LINKAGES: [&str; 9] =
    ["external", "extern_weak", "", "available_externally", "linkonce", "linkonce_odr", "weak", "weak_odr", "common"];

/// The forms of a global, with `@g` for its name. `mark` tells the definitions of the two modules apart.
fn forms(linkage: &str, mark: u8) -> Vec<String> {
    let is_declared = linkage.starts_with("extern");
    let mut forms = Vec::new();
    for props in ["", "hidden", "protected", "local_unnamed_addr", "unnamed_addr"] {
        let value = if is_declared { String::new() } else { (if linkage == "common" { 0 } else { mark }).to_string() };
        forms.push(format!("@g = {linkage} {props} global i32 {value}, align 4"));
        if props.is_empty() {
            forms.push(format!("@g = {linkage} global i64 {value}, align 8"));
            forms.extend((linkage != "common").then(|| format!("@g = {linkage} constant i32 {value}, align 4")));
        }
    }
    forms
}

fn function_forms(linkage: &str, mark: u8) -> Vec<String> {
    let form = |(visibility, address)| match linkage {
        "common" => None,
        "external" | "extern_weak" => Some(format!("declare {linkage} {visibility} i8 @g() {address}")),
        _ => Some(format!("define {linkage} {visibility} i8 @g() {address} {{ ret i8 {mark} }}")),
    };
    [("", ""), ("hidden", ""), ("", "unnamed_addr")].into_iter().filter_map(form).collect()
}

/// All of a global that does not depend on the numbers of its module.
fn describe(module: &Module, name: &str) -> String {
    let Some(global) = module.find_global(name).map(|global| module.global(global)) else { return "none".into() };
    let comdat = global.comdat.map(|comdat| module.comdat(comdat));
    let value =
        global.operand(ir_core::GlobalOperand::Target).map(|value| module.integer(value).map(|number| number.to_u64()));
    let body = global.as_function().map(|function| module.function(function).to_string());
    let props = (global.linkage, global.visibility, global.unnamed_addr, global.constant, global.align, comdat);
    format!("{props:?} {} {value:?} {body:?}", module.display_type(global.value_type()))
}

/// Each two forms of one symbol, but for two strong definitions. The linkages are those of `is_wanted`.
fn pairs(is_wanted: impl Fn(&str, &str) -> bool) -> Vec<[String; 2]> {
    let mut pairs = Vec::new();
    let linkages = LINKAGES.into_iter().flat_map(|old| LINKAGES.map(|new| (old, new)));
    for (old, new) in linkages.filter(|&(old, new)| (old, new) != ("", "") && is_wanted(old, new)) {
        for forms in [forms, function_forms] {
            pairs.extend(
                forms(old, 1).into_iter().flat_map(|old| forms(new, 2).into_iter().map(move |new| [old.clone(), new])),
            );
        }
    }
    assert!(pairs.len() > 400);
    pairs
}

/// A module with the first of each pair, and one with the second. Each uses all its globals, or LLVM would drop some.
fn modules(pairs: &[[String; 2]]) -> [String; 2] {
    [(0, "own_user"), (1, "user")].map(|(side, user)| {
        let numbered = |(number, pair): (usize, &[String; 2])| {
            pair[side].replace("@g", &format!("@g{number}")).replace("$g", &format!("$g{number}")) + "\n"
        };
        let globals: String = pairs.iter().enumerate().map(numbered).collect();
        let uses: String = (0..pairs.len()).map(|number| format!("store ptr @g{number}, ptr null\n")).collect();
        format!("{globals}define void @{user}() {{\n{uses}ret void\n}}\n")
    })
}

#[track_caller]
fn assert_agree(pairs: &[[String; 2]], ours: Option<Module>, theirs: Option<Module>) {
    let (ours, theirs) = (as_llvm_prints(ours.unwrap()), theirs.unwrap());
    let difference = |(number, pair): (usize, &[String; 2])| {
        let [ours, theirs] = [&ours, &theirs].map(|module| describe(module, &format!("g{number}")));
        (ours != theirs).then(|| format!("{pair:?}\n   ours {ours}\n theirs {theirs}"))
    };
    let differences: Vec<String> = pairs.iter().enumerate().filter_map(difference).collect();
    assert!(differences.is_empty(), "{} of {}:\n{}", differences.len(), pairs.len(), differences.join("\n"));
}

#[test]
fn linked_symbols_resolve_as_in_llvm() {
    // docs/linking.md has why a weak reference differs.
    let pairs = pairs(|old, new| (old, new) != ("extern_weak", "external"));
    let [first, second] = modules(&pairs);
    assert_agree(&pairs, link(&[], &first, &second), llvm_link(&[], &first, &second));

    let strong = "@g = global i8 0";
    assert!(link(&[], strong, strong).is_none() && llvm_link(&[], strong, strong).is_none());
}

#[test]
fn the_symbols_that_a_library_is_asked_for_resolve_as_in_llvm() {
    // With those that the program defines too, a library acts as in a linker: see fixtures/link/archives.txt.
    let (pairs, flags) = (pairs(|old, _| old == "external"), ["--only-needed"]);
    let [first, second] = modules(&pairs);
    assert_agree(&pairs, link(&flags, &first, &second), llvm_link(&flags, &first, &second));
}

#[test]
fn comdats_resolve_as_in_llvm() {
    let kinds = ["any", "largest", "samesize", "exactmatch", "nodeduplicate"];
    let member =
        |kind, linkage, contents| format!("$g = comdat {kind}\n@g = {linkage} global {contents}, comdat, align 8");
    let mut accepted = Vec::new();
    for (old, new) in kinds.into_iter().flat_map(|old| kinds.map(|new| (old, new))) {
        for contents in
            ["i32 1", "i32 2", "i64 2"].into_iter().take(if old == new || [old, new].contains(&"any") { 3 } else { 1 })
        {
            let pair = [member(old, "weak_odr", "i32 1"), member(new, "weak_odr", contents)];
            let [first, second] = modules(std::slice::from_ref(&pair));
            let is_accepted = llvm_link(&[], &first, &second).is_some();
            assert_eq!(link(&[], &first, &second).is_some(), is_accepted, "{pair:?}");
            // LLVM gives the comdat the kind of the one that it keeps, and not the `largest` that it went by.
            accepted.extend((is_accepted && old == new).then_some(pair));
        }
    }
    let [first, second] = modules(&accepted);
    assert_agree(&accepted, link(&[], &first, &second), llvm_link(&[], &first, &second));
}

#[test]
fn imported_symbols_resolve_as_in_llvm() {
    // docs/linking.md has why these differ.
    let pairs = pairs(|old, new| {
        !matches!((old, new), ("extern_weak", "external") | ("available_externally", "available_externally"))
    });
    let [destination, source] = modules(&pairs);
    assert_agree(&pairs, import(&destination, &source), llvm_link(&[], &destination, &source));
}

/// The value of the flag, where a `Min` flag that is 0 counts as none.
fn flag(module: &Module) -> Vec<Option<u64>> {
    let node = module.named_metadata("llvm.module.flags").iter().map(|&flag| module.node(flag));
    let Some(flag) = node.into_iter().find(|flag| flag.operand_string(1).is_some_and(|key| key == "key")) else {
        return Vec::new();
    };
    match flag.operand(2).unwrap().as_node().map(|list| module.node(list)) {
        Some(list) => (0..list.fields().len()).map(|index| list.operand_u64(index)).collect(),
        None if (flag.operand_u64(0), flag.operand_u64(2)) == (Some(8), Some(0)) => Vec::new(),
        None => vec![flag.operand_u64(2)],
    }
}

#[test]
fn flags_merge_as_in_llvm() {
    let numbers = [1, 2, 4, 7, 8]
        .into_iter()
        .flat_map(|behavior| [1, 2].map(|value| format!(r#", !{{i32 {behavior}, !"key", i32 {value}}}"#)));
    let lists = [5, 6].into_iter().flat_map(|behavior| {
        ["i32 1", "i32 1, i32 2"].map(|list| format!(r#", !{{i32 {behavior}, !"key", !{{{list}}}}}"#))
    });
    let flags: Vec<String> = numbers.chain(lists).chain([String::new()]).collect();
    let module = |function: &str, flag: &str| {
        let (listed, node) =
            flag.strip_prefix(", ").map_or(("", String::new()), |node| (", !1", format!("!1 = {node}")));
        format!(
            "define void @{function}() {{ ret void }}\n!llvm.module.flags = !{{!0{listed}}}\n!0 = !{{i32 1, !\"other\", i32 1}}\n{node}\n"
        )
    };
    let (mut differences, mut compared) = (Vec::new(), 0);
    for (old, new) in flags.iter().flat_map(|old| flags.iter().map(move |new| (old, new))) {
        let (destination, source) = (module("own", old), module("user", new));
        let theirs = llvm_link(&[], &destination, &source).map(|theirs| flag(&theirs));
        for ours in [import(&destination, &source), link(&[], &destination, &source)] {
            let ours = ours.map(|ours| flag(&ours));
            differences.extend((ours != theirs).then(|| format!("{old} and {new}: {ours:?}, not {theirs:?}")));
        }
        compared += usize::from(theirs.is_some());
    }
    assert!(compared > 80 && differences.is_empty(), "{}", differences.join("\n"));
}
