//! Real code through the linker: Lua from one compiler and from three, C++ from two, and a kernel with its library.
#![cfg(feature = "llvm")]

use std::fs;
use std::path::Path;

use ir_clone::{Linked, Linker};
use ir_core::{Module, bitcode};
use ir_tests::checked::{assert_holds, assert_lacks};
use ir_tests::llvm::{binary_tool, build_and_run, tool};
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

#[test]
fn lua_has_the_symbols_that_llvm_gives_it_and_runs() {
    let units = files_in(&corpus().join("build"), "bc");
    let ours = link(units.iter().map(|unit| Module::read(fs::read(unit).unwrap()).unwrap()));
    let paths: Vec<_> = units.iter().map(|unit| unit.to_str().unwrap()).collect();
    let theirs = Module::read(binary_tool("llvm-link-22", &paths, b"")).unwrap();

    // A local that is renamed gets another number.
    let globals = |module: &Module| {
        let stem = |name: String| name.trim_end_matches(|c: char| c == '.' || c.is_ascii_digit()).to_owned();
        let all = module
            .globals()
            .map(|it| format!("{} {} {}", stem(it.name().to_string()), it.linkage, it.is_declaration()));
        let mut all: Vec<_> = all.collect();
        all.sort();
        all
    };
    assert_eq!(globals(&ours), globals(&theirs));
    assert_eq!(build_and_run(&[&ours.to_string()], "-O0"), lua_output());
}

#[test]
fn lua_from_three_releases_runs() {
    let lua = corpus().join("build/vendor/lua-src/lua-5.4.9");
    let mut sources = files_in(&lua, "c");
    sources.push(concat!(env!("CARGO_MANIFEST_DIR"), "/../xtask/corpus/lua_main.c").into());
    let compilers = ["clang-15", "clang-19", "clang-22"].into_iter().cycle();
    // With no optimiser, for speed. The front end alone writes lifetime markers and debug intrinsics.
    let flags = ["-O1", "-Xclang", "-disable-llvm-passes", "-DLUA_USE_POSIX", "-I", lua.to_str().unwrap()];
    let unit =
        |(compiler, source): (_, &Path)| compile(compiler, &[&flags[..], &[source.to_str().unwrap()]].concat(), "");
    let module = link(compilers.zip(sources.iter().map(AsRef::as_ref)).map(unit));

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

    assert!(warnings.len() == 1 && warnings[0].to_string().starts_with("libclc: its data layout is"), "{warnings:?}");
    assert!(module.functions().all(|function| function.is_intrinsic() || !function.is_declaration()));
    assert!(module.definitions().len() < 10);
    let assembly = tool("llc-22", &[], &module.to_string());
    assert_holds(&assembly, &[".entry wave", "_Z3sinf", "bar.sync"]);
    assert_lacks(&assembly, &[".extern"]);
}
