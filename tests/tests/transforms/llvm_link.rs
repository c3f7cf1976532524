//! Real code through the linker: Lua from one compiler and from three, C++ from two, and a kernel with its library.
#![cfg(feature = "llvm")]

use std::fs;
use std::path::PathBuf;

use ir_clone::{Linked, Linker};
use ir_core::Module;
use ir_tests::checked::{assert_holds, assert_lacks};
use ir_tests::linked::compare;
use ir_tests::llvm::{binary_tool, build_and_run, normalize, tool};
use ir_tests::{corpus, files_in};

fn link(modules: impl IntoIterator<Item = Module>) -> Module {
    let mut linker = Linker::new();
    modules.into_iter().for_each(|module| _ = linker.add("input", module));
    let Linked { module, warnings, .. } = linker.link().unwrap();
    assert_eq!(warnings, []);
    ir_core::verify(&module).unwrap();
    module
}

fn compile(compiler: &str, flags: &[&str], source: &str) -> Module {
    let args = [flags, &["-w", "-g", "-c", "-emit-llvm", "-o", "-"]].concat();
    Module::read(binary_tool(compiler, &args, source.as_bytes())).unwrap()
}

fn lua_output() -> String {
    fs::read_to_string(corpus().join("lua-O2-g.out")).unwrap()
}

/// The sources of Lua, and the flags to compile them: with no optimiser, for speed. The front end alone writes lifetime
/// markers and debug intrinsics.
fn lua_units() -> Vec<Vec<String>> {
    let lua = corpus().join("build/vendor/lua-src/lua-5.4.9");
    let mut sources = files_in(&lua, "c");
    sources.push(concat!(env!("CARGO_MANIFEST_DIR"), "/../xtask/corpus/lua_main.c").into());
    let flags = ["-O1", "-Xclang", "-disable-llvm-passes", "-DLUA_USE_POSIX", "-I", lua.to_str().unwrap()];
    let args = |source: &PathBuf| flags.into_iter().chain(source.to_str()).map(String::from).collect();
    sources.iter().map(args).collect()
}

/// Compiles a unit for each list of arguments, and links their bitcode. The result must mean what `llvm-link`'s does.
fn link_as_llvm_does(compiler: &str, units: &[Vec<String>]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut paths = Vec::new();
    for (index, args) in units.iter().enumerate() {
        paths.push(folder.path().join(format!("{index}.bc")).to_str().unwrap().to_owned());
        let args: Vec<&str> = args.iter().map(String::as_str).collect();
        tool(compiler, &[&args[..], &["-w", "-g", "-c", "-emit-llvm", "-o", &paths[index]]].concat(), "");
    }
    let paths: Vec<&str> = paths.iter().map(String::as_str).collect();
    let ours = normalize(&tool(env!("CARGO_BIN_EXE_program"), &[&["link", "--quiet"], &paths[..]].concat(), ""));
    let theirs = tool("llvm-link-22", &[&["-S"], &paths[..]].concat(), "");
    compare(&ours, &theirs).unwrap_or_else(|difference| panic!("{difference}"));
    ours
}

#[test]
fn lua_links_as_with_llvm_and_runs() {
    assert_eq!(build_and_run(&[&link_as_llvm_does("clang-22", &lua_units())], "-O0"), lua_output());
}

#[test]
fn cpp_units_that_share_templates_and_types_link_as_with_llvm_and_run() {
    let source = |name| format!("{}/../bench/units/{name}.cpp", env!("CARGO_MANIFEST_DIR"));
    let units = [("main", "-O2"), ("words", "-O0"), ("events", "-O0"), ("shapes", "-O1")];
    let linked = link_as_llvm_does("clang++-22", &units.map(|(name, level)| vec![source(name), level.into()]));
    let printed = build_and_run(&[&linked], "-O0");
    assert_holds(&printed, &["words: and=2 the=3", "events: disk failed, 2 of 4", "shapes: no star, circle"]);
}

#[test]
fn lua_from_three_releases_runs() {
    let compilers = ["clang-15", "clang-19", "clang-22"].into_iter().cycle();
    let unit = |(compiler, args): (_, Vec<String>)| {
        compile(compiler, &args.iter().map(String::as_str).collect::<Vec<_>>(), "")
    };
    let module = link(compilers.zip(lua_units()).map(unit));

    let text = module.to_string();
    assert_holds(&text, &["clang version 15", "clang version 19", "clang version 22", "i128:128", "#dbg_declare"]);
    assert_lacks(&text, &["@llvm.dbg.", "@llvm.lifetime.start.p0(i64"]);
    assert_eq!((module.llvm_release().number(), build_and_run(&[&text], "-O0")), (22, lua_output()));
}

#[test]
fn inline_functions_vtables_and_constructors_of_two_releases_are_shared() {
    let header = r#"extern "C" int printf(const char *, ...);
        inline int next() { static int count; return ++count; }
        inline int first = next();
        struct Shape { virtual int sides() { return 0; } virtual ~Shape() {} };
        struct Square : Shape { int sides() override { return 4; } };
        static int own = next();
        __attribute__((used)) static const char id[] = "unit";
        int other();"#;
    let units = [
        (
            "clang++-15",
            "int other() { Shape *s = new Square; try { throw s; } catch (Shape *t) { return t->sides() + own; } }",
        ),
        ("clang++-22", r#"int main() { Square s; printf("%d %d %d %d", first, own, other(), next()); }"#),
    ];
    let unit = |(compiler, code)| compile(compiler, &["-O2", "-std=c++17", "-xc++", "-"], &format!("{header}{code}"));
    assert_eq!(build_and_run(&[&link(units.map(unit)).to_string()], "-O2"), "1 3 6 4");
}

#[test]
fn a_kernel_takes_what_it_needs_from_libclc_16_and_compiles() {
    let source = "kernel void wave(global float *x) { size_t i = get_global_id(0); x[i] = sin(x[i]) + pow(x[i], 1.5f); barrier(CLK_GLOBAL_MEM_FENCE); }";
    let kernel = compile("clang-22", &["--target=nvptx64--nvidiacl", "-O2", "-g0", "-xcl", "-"], source);
    let library = fs::read("/usr/lib/clc/nvptx64--nvidiacl.bc").expect("libclc-16 is installed");
    let mut linker = Linker::new();
    linker.add("kernel", kernel).add_library_bytes("libclc", library);
    let Linked { module, warnings, .. } = linker.link().unwrap();

    assert_eq!(warnings, []);
    assert!(module.functions().all(|function| function.is_intrinsic() || !function.is_declaration()));
    assert!(module.definitions().len() < 10);
    let assembly = tool("llc-22", &[], &module.to_string());
    assert_holds(&assembly, &[".entry wave", "_Z3sinf", "bar.sync"]);
    assert_lacks(&assembly, &[".extern"]);
}
