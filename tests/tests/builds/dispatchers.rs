//! Multiversioned programs load and run however they are instrumented and linked.

use ir_tests::checked::{assert_holds, assert_lacks};

use crate::Project;

const ONES: &str = "__attribute__((noinline)) int ones(unsigned x) { return __builtin_popcount(x); }\n";

fn multiversion(options: &str) -> String {
    format!("$WRAP --passes 'multiversion --features +popcnt {options}' -- clang-22 -fuse-ld=lld")
}

#[test]
fn a_dispatcher_needs_nothing_of_the_loader() {
    let bare = r#"volatile unsigned input = 3;
        void _start(void) { __asm__ volatile("syscall" : : "a"(60), "D"(ones(input) != 2)); }"#;
    let project = Project::new(&[
        ("bare.c", &format!("{ONES}{bare}")),
        ("library.c", "int ones(unsigned); int run(void) { return ones(3); }"),
        ("host.c", &format!("{ONES}int run(void); int main(void) {{ return run() != 2; }}")),
    ]);
    let clang = multiversion("-f ones");
    project.done(&format!("{clang} -O2 -ffreestanding -nostdlib -static bare.c && ./a.out"));
    project.done("clang-22 -shared -fPIC -Wl,-z,now library.c -o library.so");
    project.done(&format!("{clang} -O2 host.c ./library.so && ./a.out"));
}

#[test]
fn threads_may_make_the_first_call_together() {
    let main = "#include <pthread.h>
        static void *run(void *bits) { return (void *)(long)ones((long)bits); }
        int main(void) {
          pthread_t threads[4];
          long sum = 0, one;
          for (long i = 0; i < 4; i++) pthread_create(&threads[i], 0, run, (void *)i);
          for (long i = 0; i < 4; i++) pthread_join(threads[i], (void **)&one), sum += one;
          return sum != 4;
        }";
    let project = Project::new(&[("main.c", &format!("{ONES}{main}"))]);
    for options in ["-f ones", "-f ones --ifunc"] {
        project.done(&format!("{} -O1 -fsanitize=thread main.c", multiversion(options)));
        assert_eq!(project.done("./a.out"), "");
    }
}

#[test]
fn a_resolver_and_what_it_calls_are_never_instrumented() {
    let project = Project::new(&[("ones.c", ONES)]);
    let clang = multiversion("--ifunc");
    let resolver = |flags: &str| {
        let assembly = project.done(&format!("{clang} -O0 {flags} -S ones.c -o -"));
        assert_holds(&assembly, &["@gnu_indirect_function"]);
        let is_resolver = |code: &&str| code.starts_with("ones.resolver") || code.starts_with("multiversion.select");
        let code = assembly.split("-- Begin function ").filter(is_resolver);
        let lines = code.flat_map(|code| code.split("-- End function").next().unwrap().lines());
        // The mnemonics alone, as labels have numbers that count the whole module.
        let instructions =
            lines.filter(|line| line.starts_with('\t')).filter_map(|line| line.split_whitespace().next());
        instructions.filter(|word| word.starts_with(char::is_alphabetic)).collect::<Vec<_>>().join(" ")
    };
    let plain = resolver("");
    assert_holds(&plain, &["cpuid", "callq"]);
    for flags in [
        "-fsanitize=address -fsanitize-coverage=trace-pc-guard,trace-cmp,stack-depth",
        "-fsanitize=thread -fprofile-generate",
        "-fsanitize=memory -fsanitize-memory-track-origins --coverage",
        "-fsanitize=hwaddress -fprofile-instr-generate",
        "-fsanitize=fuzzer-no-link,safe-stack -fstack-protector-all -fxray-instrument -fxray-instruction-threshold=1",
        "-fsanitize=type -finstrument-functions -pg",
        "-fsanitize=numerical -fpatchable-function-entry=4",
        "-fsanitize=realtime -fsplit-stack",
        "-fmemory-profile",
    ] {
        assert_eq!(resolver(flags), plain, "{flags}");
    }
}

#[test]
fn a_dispatcher_passes_on_variadic_arguments_and_the_return_address() {
    let source = r#"#include <stdarg.h>
        #define CALLED __attribute__((noinline))
        CALLED double sum(int count, ...) {
          va_list list;
          va_start(list, count);
          double sum = 0;
          while (count--) sum += va_arg(list, long), sum += va_arg(list, double);
          return sum;
        }
        CALLED int first(int x, ...) { return x; }
        CALLED void *who(long a, long b, long c, long d, long e, long f, long on_stack) {
          return on_stack == 7 ? __builtin_return_address(0) : 0;
        }
        int main(int one, char **words) {
          double total = sum(9, 1L, .5, 2L, .5, 3L, .5, 4L, .5, 5L, .5, 6L, .5, 7L, .5, 8L, .5, 9L, .5);
          char *early = who(1, 2, 3, 4, 5, 6, 6 + one), *late = who(2, 2, 3, 4, 5, 6, 6 + one);
          __builtin_printf("%g %d %d", total, first(one, 2.0, words), early < late && late - early < 100);
        }"#;
    let project = Project::new(&[("main.c", source)]);
    let clang = multiversion("-f sum -f first -f who");
    for flags in ["-O0", "-O2", "-O1 -fsanitize=address"] {
        assert_eq!(project.done(&format!("{clang} {flags} main.c && ./a.out")), "49.5 1 1", "{flags}");
    }
    let refusal = project.run(&format!("{clang} -fsanitize=memory -c main.c"));
    assert_holds(&String::from_utf8_lossy(&refusal.stderr), &["cannot multiversion @sum", "MemorySanitizer"]);
}

#[test]
fn a_dispatcher_keeps_the_registers_of_each_convention() {
    let source = r#"typedef float Four __attribute__((vector_size(16)));
        CONVENTION __attribute__((noinline))
        double mix(long a, long b, long c, long d, long e, long f, long g, long h, double x, Four y, double z) {
          return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + x + y[3] + z;
        }
        volatile long n[8] = {1, 2, 3, 4, 5, 6, 7, 8};
        volatile double x = .5;
        int main(void) {
          long a = n[0], b = n[1], c = n[2], d = n[3], e = n[4], f = n[5], g = n[6], h = n[7];
          double y = x, z = x * 3;
          double mixed = mix(a, b, c, d, e, f, g, h, y, (Four){0, 0, 0, y}, z);
          __builtin_printf("%g %ld %g", mixed, a * b * c * d * e * f * g * h, y + z);
        }"#;
    let project = Project::new(&[("main.c", source)]);
    let clang = multiversion("--match *mix*");
    for convention in ["ms_abi", "regcall", "vectorcall", "preserve_most", "preserve_all", "preserve_none", "swiftcall"]
    {
        let printed =
            project.done(&format!("{clang} -O2 '-DCONVENTION=__attribute__(({convention}))' main.c && ./a.out"));
        assert_eq!(printed, "206.5 40320 2", "{convention}");
        assert_holds(&project.done("llvm-nm-22 a.out"), &["multiversion.select"]);
    }
}

/// A function that saves every register cannot save those that it is not allowed to touch.
#[test]
fn the_feature_test_uses_no_vector_register() {
    let project = Project::new(&[("ones.c", ONES)]);
    let sets = ["+avx2,+bmi2,+lzcnt", "+avx512vl,+adx,+gfni", "+avxvnni,+sha,+sahf", "+fma4,+movbe,+bmi"];
    let clang = multiversion(&sets.map(|set| format!("--features {set}")).join(" "));
    let assembly = project.done(&format!("{clang} -O3 -S ones.c -o -"));
    let selector = assembly.split("-- Begin function ").find(|code| code.starts_with("multiversion.select")).unwrap();
    assert_lacks(selector, &["%xmm"]);
}
