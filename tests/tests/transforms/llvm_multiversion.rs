//! Multiversioned programs on processors with and without the features.
#![cfg(feature = "llvm")]

use ir_clone::multiversion::Multiversion;
use ir_core::spec::calling_conv::{Callers, Convention, X86Registers};
use ir_core::spec::cpuid;
use ir_core::spec::targets::Triple;
use ir_core::{Linkage, Position, TypeId, Value};
use ir_tests::checked::{named, read};
use ir_tests::llvm::tool;

/// Builds a C program with versions of some functions, and gives its assembly and what it prints on each processor.
fn build_and_run(source: &str, functions: &[&str], sets: &[&str], ifunc: bool, cpus: &[&str]) -> (String, Vec<String>) {
    let front_end = ["-O2", "-g", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm", "-xc", "-", "-o", "-"];
    let mut module = read(&tool("clang-22", &front_end, source));
    let functions: Vec<_> = functions.iter().map(|name| named(&module, name)).collect();
    let report = Multiversion::new(sets).unwrap().ifunc(ifunc).apply(&mut module, &functions).unwrap();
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
    for has_ifunc in [true, false] {
        let sets = ["+avx512f", "+avx2", "+sse4.2"];
        let (assembly, outputs) = build_and_run(PROGRAM, &["norm", "which"], &sets, has_ifunc, &cpus);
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
        ("aes", "aesni"), ("lzcnt", "abm"), ("evex512", "avx512f"), ("sahf", "lahf_lm"),
        ("avx10.1", "avx10"), ("avx10.2", "avx10"),
    ];
    let known =
        String::from_utf8(ir_tests::llvm::try_tool("llc-22", &["-mtriple=x86_64", "-mattr=help"], "").stderr).unwrap();
    for (feature, test) in cpuid::tests() {
        let name = spelled.iter().find(|(llvm, _)| *llvm == feature).map_or(feature, |(_, clang)| clang);
        let name = if test.state == cpuid::APX_STATE { "apxf".into() } else { name.replace('-', "") };
        assert!(header.contains(&format!("#define bit_{name} {:#010x}\n", 1u32 << test.bit)), "{feature}");
        assert!(known.contains(&format!("\n  {feature} ")), "{feature}");
    }
}

#[test]
fn all_that_a_feature_implies_is_tested_too() {
    let x86 = Triple::new(b"x86_64").back_end().unwrap();
    let baseline = x86.features("", "", []);
    for (feature, _) in cpuid::tests() {
        let entry = format!("+{feature}");
        for implied in x86.features("", "", [entry.as_str()]).difference(&baseline) {
            assert!(cpuid::tests().any(|(tested, _)| tested == *implied), "{feature} implies {implied}");
        }
    }
}

/// Stands in for `cpuid` and `xgetbv`. The first processor has everything, and each other lacks one thing: a bit, a
/// leaf, a subleaf, a version of AVX10 or a part of the saved state. It prints what compiler-rt and the selectors say.
const PROCESSORS: &str = r#"
    #define COUNT (4 * 32)
    static const unsigned leaves[][2] = {{1, 0}, {7, 0}, {7, 1}, {0xd, 1}, {0x80000001, 0}, {0x80000008, 0}};
    static unsigned last[2], subleaves, version, state, without;
    void fake_cpuid(unsigned *words) {
      unsigned leaf = words[0], subleaf = words[2];
      words[0] = words[1] = words[2] = words[3] = -1;
      for (int i = 0; i < 6; i++)
        if (leaves[i][0] == leaf && (leaf != 7 || leaves[i][1] == subleaf) && without / COUNT == i)
          words[without % COUNT / 32] &= ~(1u << without % 32);
      if (leaf << 1 == 0) words[0] = last[leaf >> 31];
      if (leaf == 7 && subleaf == 0) words[0] = subleaves;
      if (leaf == 0x80000021) words[0] = 0; // compiler-rt also takes AMD's bit for `prefetchi`.
      if (leaf == 0x24) words[1] = 0x70000 | version;
    }
    unsigned fake_xgetbv(void) { return state; }
    void report(const char *processor);
    static void reset(void) { last[0] = 0x24, last[1] = 0x80000021, subleaves = 1, version = 2, state = without = -1; }
    int main(void) {
      char name[40];
      #define TRY(field, value) reset(), field = value, __builtin_sprintf(name, #field "=%#x", field), report(name)
      TRY(version, 2); TRY(version, 1); TRY(version, 0); TRY(subleaves, 0);
      TRY(last[0], 6); TRY(last[0], 7); TRY(last[0], 0x23); TRY(last[1], 0x80000000); TRY(last[1], 0x80000007);
      for (int bit = 0; bit < 20; bit++) TRY(state, ~(1u << bit));
      // Every x86-64 processor has SSE and SSE2.
      for (int bit = 0; bit < 6 * COUNT; bit++) if (bit != 96 + 25 && bit != 96 + 26) TRY(without, bit);
    }"#;

/// Turns `cpuid` and `xgetbv` into an invalid instruction, whose handler answers in the place of the processor.
const TRAP: &str = r#"#define _GNU_SOURCE
    #include <signal.h>
    #include <ucontext.h>
    void fake_cpuid(unsigned *);
    unsigned fake_xgetbv(void);
    static void answer(int signal, siginfo_t *info, void *context) {
      greg_t *r = ((ucontext_t *)context)->uc_mcontext.gregs;
      if (*(unsigned char *)r[REG_RIP] == 0x06) {
        unsigned words[4] = {r[REG_RAX], 0, r[REG_RCX]};
        fake_cpuid(words);
        r[REG_RAX] = words[0], r[REG_RBX] = words[1], r[REG_RCX] = words[2], r[REG_RDX] = words[3], r[REG_RIP] += 2;
      } else {
        r[REG_RAX] = fake_xgetbv(), r[REG_RDX] = 0, r[REG_RIP] += 3;
      }
    }
    static void install(void) { sigaction(SIGILL, &(struct sigaction){.sa_sigaction = answer, .sa_flags = SA_SIGINFO}, 0); }
    __attribute__((section(".preinit_array"), used)) static void (*early)(void) = install;"#;

/// Runs compiler-rt's own code and ours on some 800 made-up processors.
#[test]
fn the_feature_test_agrees_with_compiler_rt() {
    let x86 = Triple::new(b"x86_64").back_end().unwrap();
    let tests: Vec<_> = cpuid::tests().collect();
    let rt_name = |feature: &'static str| {
        let is_apx = tests.iter().any(|&(name, test)| name == feature && test.state == cpuid::APX_STATE);
        if is_apx { "apxf" } else { feature }
    };
    let (mut module, mut report) = (read(r#"target triple = "x86_64-pc-linux-gnu""#), String::new());
    let mut declarations = String::from("extern unsigned __cpu_model[4], __cpu_features2[3];\n");
    for (number, &(feature, _)) in tests.iter().enumerate().filter(|(_, (name, _))| !NOT_IN_COMPILER_RT.contains(name))
    {
        let ty = module.function_type(TypeId::VOID, &[]);
        let function = module.add_function(format!("f{number}"), ty).unwrap();
        let mut body = module.edit(function);
        let entry = body.append_block("");
        body.at(Position::End(entry)).ret(None::<Value>);
        Multiversion::new([feature]).unwrap().apply(&mut module, &[function]).unwrap();
        let selector = named(&module, "multiversion.select");
        module.rename_global(selector, format!("select{number}")).unwrap();
        module.global_mut(selector).linkage = Linkage::External;

        let entry = format!("+{feature}");
        let baseline = x86.features("", "", []);
        let needed = x86.features("", "", [entry.as_str()]);
        let asked = tests.iter().map(|&(name, _)| name).filter(|name| needed.contains(name));
        let asked =
            asked.filter(|name| !NOT_IN_COMPILER_RT.contains(name) && (*name == feature || !baseline.contains(name)));
        let theirs: Vec<_> = asked.map(|name| format!("__builtin_cpu_supports(\"{}\")", rt_name(name))).collect();
        declarations += &format!("int select{number}(void);\n");
        report += &format!("check(processor, \"{feature}\", select{number}() == 2, {});\n", theirs.join(" && "));
    }
    let report = format!(
        r#"{declarations}
        static void check(const char *processor, const char *feature, int ours, int theirs) {{
          if (ours != theirs) __builtin_printf("%s %s %s\n", ours ? "unsafe" : "stricter", feature, processor);
          static int calls;
          if (!calls++ && ours) __builtin_printf("the first has it\n");
        }}
        void report(const char *processor) {{
          __builtin_memset(__cpu_model, 0, sizeof __cpu_model);
          __builtin_memset(__cpu_features2, 0, sizeof __cpu_features2);
          __builtin_cpu_init();
          {report}
        }}"#
    );

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let files = [("ours.ll", &*module.to_string()), ("report.c", &report), ("fake.c", PROCESSORS), ("trap.c", TRAP)];
    let sources = files.map(|(name, text)| {
        std::fs::write(path(name), text).unwrap();
        path(name)
    });
    let program = path("program");
    let mut args = vec!["-w", "--rtlib=compiler-rt", "--unwindlib=none", "-o", &program];
    args.extend(sources.iter().map(String::as_str));
    tool("clang-22", &args, "");
    replace_questions(&program);

    let printed = tool(&program, &[], "");
    // compiler-rt does not ask for the bit of AVX10, and LLVM's `Host.cpp` does.
    assert_eq!(printed, "the first has it\nstricter avx10.1 without=0x173\nstricter avx10.2 without=0x173\n");
}

/// Those that `__builtin_cpu_supports` has no name for.
const NOT_IN_COMPILER_RT: &[&str] = &["crc32", "evex512", "sahf"];

/// Overwrites the first byte of each `cpuid` and `xgetbv` in a program with one that [`TRAP`] knows.
fn replace_questions(program: &str) {
    let mut bytes = std::fs::read(program).unwrap();
    for line in tool("llvm-objdump-22", &["-d", "--no-show-raw-insn", program], "").lines() {
        let (address, invalid) = match line.split_whitespace().collect::<Vec<_>>()[..] {
            [address, "cpuid"] => (address, 0x06),
            [address, "xgetbv"] => (address, 0x07),
            _ => continue,
        };
        // The linker gives the code of a position-independent program its offset in the file for an address.
        let byte = &mut bytes[usize::from_str_radix(address.trim_end_matches(':'), 16).unwrap()];
        assert_eq!(*byte, 0x0f);
        *byte = invalid;
    }
    std::fs::write(program, bytes).unwrap();
}

/// For a call under each convention, the back end names the registers that carry its arguments and those that it keeps.
#[test]
fn the_table_has_each_convention_whose_registers_follow_the_features() {
    // The back end makes no calls under these two.
    let callable =
        Convention::all().iter().filter(|row| row.callers == Callers::Code && ![81, 82].contains(&row.number));
    let rows: Vec<_> = callable.filter(|row| row.number < 93).collect();
    let types =
        ["i64", "half", "double", "<2 x i1>", "<8 x i1>", "<16 x i1>", "<8 x half>", "<8 x bfloat>", "<3 x float>"];
    let mut text = String::new();
    for Convention { number, .. } in &rows {
        text += &format!("define void @saves{number}(ptr %f) {{ call cc{number} void %f() ret void }}\n");
        // `anyregcc` passes arguments only to `llvm.experimental.patchpoint`.
        for (index, ty) in types.iter().enumerate().filter(|_| *number != 13) {
            text += &format!(
                "define cc{number} void @passes{number}_{index}({ty} %x) {{ store volatile {ty} %x, ptr null  ret void }}\n"
            );
        }
    }
    let registers = |features: &str| -> Vec<(String, String)> {
        let args = ["-mtriple=x86_64-linux", "-stop-after=finalize-isel", &format!("-mattr={features}")];
        let listing = tool("llc-22", &args, &text);
        let facts = |function: &str| {
            let name = function.split_whitespace().next().unwrap().to_owned();
            let body = function.split_once("\nbody:").unwrap().1;
            let line = match name.starts_with("saves") {
                true => body.lines().find_map(|line| line.split_once("CALL64r")?.1.split_once(", ")).map(|it| it.1),
                false => body.lines().find(|line| line.contains("liveins:")),
            };
            (name, line.unwrap_or_default().to_owned())
        };
        listing.split("\nname:").skip(1).map(facts).collect()
    };
    let (old, new) = (registers("+sse2"), registers("+avx10.2,+egpr"));
    let differs =
        |start: String| old.iter().zip(&new).any(|(old, new)| format!("{}_", old.0).starts_with(&start) && old != new);
    for row in rows {
        let found = match (differs(format!("saves{}_", row.number)), differs(format!("passes{}_", row.number))) {
            (true, _) => X86Registers::Saves,
            (false, true) => X86Registers::Masks,
            (false, false) => X86Registers::Usual,
        };
        assert_eq!(row.on_x86, found, "cc{}", row.number);
    }
}
