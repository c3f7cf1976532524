//! LTO summaries, held against `opt -module-summary` and linked by lld.
#![cfg(feature = "llvm")]

use std::collections::BTreeSet;
use std::fs;

use ir_core::Module;
use ir_tests::llvm::{binary_tool, tool, try_tool};
use ir_tests::summaries::{assert_same_summaries, entries};
use ir_tests::{case_names, case_text, corpus, files_in, fixtures};

/// Our summary of a module is LLVM's, in bitcode and, where it has a text, through `llvm-as`.
#[track_caller]
fn assert_is_llvms(name: &str, input: &[u8], release: u32) {
    let theirs = binary_tool(&format!("opt-{release}"), &["-module-summary", "-o", "-"], input);
    let module = Module::read(&theirs).unwrap();
    assert_same_summaries(name, &module.to_bitcode().unwrap(), &theirs, release);
    let text = module.to_string();
    if text.contains("^0 = module: (path:") {
        let assembled = binary_tool(&format!("llvm-as-{release}"), &[], text.as_bytes());
        assert_same_summaries(name, &assembled, &theirs, release);
    } else {
        assert!(text.contains("!type"), "{name} has no summary in its text");
    }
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
    // Ours names a global that has no name.
    let cases =
        case_names().into_iter().filter(|name| name != "split_shared_state").map(|name| (case_text(&name), name));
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
fn text_with_no_summary_that_all_tools_read_is_refused_by_llvm_as_alone() {
    let mut module = Module::parse("@v = constant i8 0, !type !{i64 0, !\"T\"}").unwrap();
    module.set_lto_summary(true);
    let text = module.to_string();
    assert!(tool("opt-22", &["-S"], &text).contains("@v = constant"));
    let refusal = try_tool("llvm-as-22", &[], &text);
    assert!(!refusal.status.success() && String::from_utf8_lossy(&refusal.stderr).contains("it lists vtables"));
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
    let sources = corpus().join("build/vendor/lua-src/lua-5.4.9");
    let mut units = files_in(&sources, "c");
    units.push(corpus().join("build/lua_main.c"));
    let include = format!("-I{}", sources.display());
    for unit in &units {
        // At -O0 every function would be `noinline`, and none imported. The passes are left out for speed.
        let flags = "-w -O2 -g -Xclang -disable-llvm-passes -DLUA_USE_POSIX -c -emit-llvm -o -";
        let compile: Vec<&str> = flags.split(' ').chain([&include, unit.to_str().unwrap()]).collect();
        let module = Module::read(binary_tool("clang-22", &compile, b"")).unwrap();
        let object = path(unit.with_extension("o").file_name().unwrap().to_str().unwrap());
        fs::write(&object, module.to_thin_lto_bitcode().unwrap()).unwrap();
        args.push(object);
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
