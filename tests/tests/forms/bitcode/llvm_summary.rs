//! ThinLTO summaries, held against `opt -module-summary` and linked by lld.
#![cfg(feature = "llvm")]

use std::collections::{BTreeSet, HashMap};
use std::fs;

use ir_core::Module;
use ir_tests::llvm::{binary_tool, tool};
use ir_tests::{case_names, case_text, corpus, files_in, fixtures};

/// The lines of a file's summary as `llvm-dis` prints them, with names for numbers and each list in order.
fn entries(bitcode: &[u8], release: u32) -> BTreeSet<String> {
    let text = String::from_utf8(binary_tool(&format!("llvm-dis-{release}"), &[], bitcode)).unwrap();
    let lines = text.lines().filter_map(|line| line.strip_prefix('^')?.split_once(" = "));
    let lines: Vec<_> =
        lines.filter(|(_, entry)| !entry.starts_with("module:") && !entry.starts_with("blockcount")).collect();
    let names: HashMap<_, _> =
        lines.iter().filter_map(|&(number, entry)| Some((number, entry.rsplit_once("guid = ")?.1))).collect();
    let named = |piece: &str| {
        let (number, rest) = piece.split_at(piece.find(|c: char| !c.is_ascii_digit()).unwrap_or(piece.len()));
        format!("{}{rest}", names.get(number).unwrap_or(&number))
    };
    let in_order = |entry: &str| {
        let mut entry: String = entry.split('^').map(named).collect();
        for (start, between, end) in [("calls: ((", "), (", "))"), ("refs: (", ", ", ")")] {
            if let Some((head, (list, tail))) =
                entry.split_once(start).and_then(|(head, rest)| Some((head, rest.split_once(end)?)))
            {
                entry = format!("{head}{start}{:?}{end}{tail}", list.split(between).collect::<BTreeSet<_>>());
            }
        }
        entry
    };
    lines.iter().map(|(_, entry)| in_order(entry)).collect()
}

#[track_caller]
fn assert_is_llvms(name: &str, input: &[u8], release: u32) {
    let theirs = binary_tool(&format!("opt-{release}"), &["-module-summary", "-o", "-"], input);
    let ours = Module::read(&theirs).unwrap().to_thin_lto_bitcode().unwrap();
    let [ours, theirs] = [ours, theirs].map(|file| entries(&file, release));
    assert!(
        !theirs.is_empty() && ours == theirs,
        "{name}\nonly ours: {:#?}\nonly LLVM's: {:#?}",
        &ours - &theirs,
        &theirs - &ours
    );
}

#[test]
fn the_summaries_of_lua_and_the_cpp_program_are_llvms() {
    let files = files_in(&corpus().join("build"), "bc").into_iter().chain([corpus().join("json-O2-g.ll")]);
    for path in files.chain(ir_tests::extra_modules()) {
        assert_is_llvms(&path.to_string_lossy(), &fs::read(&path).unwrap(), 22);
    }
}

#[test]
fn the_summaries_of_rare_forms_are_llvms() {
    // Ours has nothing of profiles, and names a global that has no name.
    let cases = case_names()
        .into_iter()
        .filter(|name| name != "profile_counts" && name != "split_shared_state")
        .map(|name| (case_text(&name), name));
    for (text, name) in cases.chain(fixtures("summary").into_iter().map(|(name, text)| (text, name))) {
        assert_is_llvms(&name, text.as_bytes(), 22);
    }
    let classes = include_bytes!("../../../fixtures/targets/classes.cpp");
    for release in [15, 22] {
        let thin =
            binary_tool(&format!("clang++-{release}"), &["-O1", "-flto=thin", "-c", "-xc++", "-", "-o", "-"], classes);
        assert!(entries(&thin, release).iter().any(|entry| entry.contains("vTableFuncs")));
        assert_is_llvms("classes.cpp", &thin, release);
    }
}

#[test]
fn the_hash_follows_names_and_code() {
    let hash = |text: &str| {
        let file = Module::parse(text).unwrap().to_thin_lto_bitcode().unwrap();
        let text = String::from_utf8(binary_tool("llvm-dis-22", &[], &file)).unwrap();
        text.lines().find_map(|line| Some(line.split_once("hash: ")?.1.to_owned())).unwrap()
    };
    let texts = ["@a = global i8 1", "@a = global i8 1 ; the same", "@b = global i8 1", "@a = global i8 2"];
    assert_eq!(texts.map(hash).into_iter().collect::<BTreeSet<_>>().len(), 3);
}

#[test]
fn lld_imports_across_the_modules_of_lua_and_caches_them() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let mut args = vec![format!("-Wl,--thinlto-cache-dir={}", path("cache")), "-o".into(), path("lua")];
    let units = files_in(&corpus().join("build"), "bc");
    for unit in &units {
        args.push(path(unit.with_extension("o").file_name().unwrap().to_str().unwrap()));
        fs::write(args.last().unwrap(), Module::read(fs::read(unit).unwrap()).unwrap().to_thin_lto_bitcode().unwrap())
            .unwrap();
    }
    // With no optimiser, for speed. Importing comes before it.
    let flags = [
        "-flto=thin",
        "-fuse-ld=lld-22",
        "-O0",
        "-Wl,--lto-O1,--lto-CGO0,--lto-newpm-passes=verify,--save-temps=import",
        "-lm",
    ];
    tool("clang-22", &args.iter().map(String::as_str).chain(flags).collect::<Vec<_>>(), "");

    assert_eq!(tool(&path("lua"), &[], ""), fs::read_to_string(corpus().join("lua-O2-g.out")).unwrap());
    let importer = Module::read(fs::read(path("lbaselib.o.3.import.bc")).unwrap()).unwrap();
    assert_eq!(
        importer.global(importer.find_function("lua_gettop").unwrap()).linkage,
        ir_core::Linkage::AvailableExternally
    );
    assert!(fs::read_dir(path("cache")).unwrap().count() >= units.len());
}
