//! Multiversioned programs on processors with and without the features.
#![cfg(feature = "llvm")]

use ir_clone::multiversion::Multiversion;
use ir_core::__private::spec::cpuid;
use ir_tests::checked::{named, read};
use ir_tests::llvm::tool;

/// Builds a C program with versions of some functions, and gives its assembly and what it prints on each processor.
fn build_and_run(source: &str, functions: &[&str], sets: &[&str], cpus: &[&str]) -> (String, Vec<String>) {
    let front_end = ["-O2", "-g", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-xc", "-", "-o", "-"];
    let mut module = read(&tool("clang-22", &front_end, source));
    let functions: Vec<_> = functions.iter().map(|name| named(&module, name)).collect();
    let report = Multiversion::new(sets).unwrap().apply(&mut module, &functions).unwrap();
    // Each version of `which` returns its own number.
    if let Some(which) = report.functions.iter().find(|done| module.global(done.dispatcher).name() == "which") {
        for (number, &version) in (1..).zip(&which.versions) {
            let mut function = module.edit(version);
            let ret = function.returns().next().unwrap();
            function.set_operand(ret, 0, number);
        }
    }
    let assembly = tool("clang-22", &["-O2", "-S", "-xir", "-", "-o", "-"], &module.to_string());
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("program").to_str().unwrap().to_owned();
    tool("clang-22", &["-xassembler", "-", "-o", &program], &assembly);
    (assembly, cpus.iter().map(|cpu| tool("qemu-x86_64", &["-cpu", cpu, &program], "")).collect())
}

const PROGRAM: &str = r#"int printf(const char *, ...);
    __attribute__((noinline)) static int dot(int *a, int *b, int n) { int s = 0; for (int i = 0; i < n; i++) s += a[i] * b[i]; return s; }
    int norm(int *a, int n) { return dot(a, a, n); }
    int which(void) { return 0; }
    int a[1000];
    int main(int argc, char **argv) { for (int i = 0; i < 1000; i++) a[i] = i * argc; printf("%d %d", which(), norm(a, 999 + argc)); }"#;

#[test]
fn only_the_copy_has_avx2_code_and_each_processor_gets_its_version() {
    let cpus = ["core2duo", "Nehalem", "max,-avx2", "max,-xsave", "max"];
    // A function whose address is taken gets a dispatcher that is no ifunc.
    for (taken, has_ifunc) in [("", true), ("void *table[] = {norm, which};", false)] {
        let sets = ["+avx512f", "+avx2", "+sse4.2"];
        let (assembly, outputs) = build_and_run(&format!("{PROGRAM}{taken}"), &["norm", "which"], &sets, &cpus);
        assert_eq!(outputs, [0, 3, 3, 3, 2].map(|version| format!("{version} 332833500")));
        assert_eq!(assembly.contains("@gnu_indirect_function"), has_ifunc);
        let wide = assembly.split("-- Begin function ").filter(|code| code.contains("%ymm"));
        let wide: Vec<_> = wide.map(|code| code.lines().next().unwrap()).collect();
        assert_eq!(wide, ["dot.avx512f", "dot.avx2"]);
    }
}

/// Clang's `cpuid.h` names the same bits.
#[test]
fn each_feature_is_llvms_and_has_the_bit_that_clang_knows() {
    let header = tool("clang-22", &["-E", "-dM", "-xc", "-"], "#include <cpuid.h>").to_lowercase();
    #[rustfmt::skip]
    let spelled = [
        ("pclmul", "pclmulqdq"), ("cx16", "cmpxchg16b"), ("sse4.1", "sse41"), ("sse4.2", "sse42"), ("crc32", "sse42"),
        ("xsave", "osxsave"), ("aes", "aesni"), ("lzcnt", "abm"), ("evex512", "avx512f"), ("sahf", "lahf_lm"),
    ];
    let known =
        String::from_utf8(ir_tests::llvm::try_tool("llc-22", &["-mtriple=x86_64", "-mattr=help"], "").stderr).unwrap();
    for (feature, test) in cpuid::tests() {
        let name = spelled.iter().find(|(llvm, _)| *llvm == feature).map_or(feature, |(_, clang)| clang);
        assert!(header.contains(&format!("#define bit_{name} {:#010x}\n", 1u32 << test.bit)), "{feature}");
        assert!(known.contains(&format!("\n  {feature} ")), "{feature}");
    }
}
