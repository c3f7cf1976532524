//! A program of two units counts the same after each transform as without it, whatever LLVM instruments it with later.

use std::collections::BTreeMap;

use ir_tests::checked::assert_holds;

use crate::Project;

const HEADER: &str = "struct Big { long words[4]; };
inline int in_range(int x) {
  return x > 1 && x < 9 ? x * 2 : 0;
}
inline long total(Big big, int count) {
  long sum = 0;
  for (int i = 0; i < count; i++) sum += big.words[i];
  return sum;
}
inline int twice_in_range(int x) { return in_range(x) + in_range(x); }
inline int never_called(int x) { return x; }
int other(int x, int (*step)(int));
int half(int x);
";

const OTHER: &str = r#"#include "shared.h"
#ifndef __OPTIMIZE__ // The optimiser merges such calls, so they have no fixed count.
__attribute__((const))
#endif
static int square(int x) { return x * x; }
static int only_in_dead_code(int x) { return x - 1; }
static int scale(int x, int by) {
  if (by == 1)
    return x;
  return x * by;
}
int half(int x) { return x / 2; }
int other(int x, int (*step)(int)) {
  int never = 0;
  if (never)
    return only_in_dead_code(x);
  return square(x) + square(x) + scale(x, 1) + scale(x, 3) + step(x) + in_range(x) + total({{1, 2, 3, 4}}, 2);
}
"#;

const MAIN: &str = r#"#include "shared.h"
static int next(int x) { return x + 1; }
int main(int count, char **) {
  int sum = total({{1, 2, 3, 4}}, 4);
  for (int i = 0; i < 10 * count; i++) {
    sum += other(i, i % 3 ? (i % 2 ? in_range : next) : half);
    sum += twice_in_range(i);
  }
  __builtin_printf("sum %d\n", sum);
}
"#;

/// Counts the calls of the hooks, and hashes the order of entries and exits.
const HOOKS: &str = r#"unsigned long entries, exits, order, mcounts;
void __cyg_profile_func_enter(void *self, void *site) { entries++, order = order * 31 + 1; }
void __cyg_profile_func_exit(void *self, void *site) { exits++, order = order * 31 + 2; }
__asm__(".text\n.globl mcount, __fentry__\nmcount:\n__fentry__: incq mcounts(%rip)\nret");
__attribute__((destructor)) static void report(void) {
  __builtin_printf("entries %lu, exits %lu, order %lu, mcounts %lu\n", entries, exits, order, mcounts);
}
"#;

const INLINE: &str = "inline --ignore noinline; dce --discardable";
const CLEAN_UP: &str = "mem2reg; sroa; simplify; cse; dce --discardable";
const LOOPS: &str = "peel; unroll --count 2 --ignore-disable; outline --loops";
const UNDO_BYVAL: &str = "undo-byval";
const MULTIVERSION: &str = "multiversion --features +sse4.2";
const TRANSFORMS: [&str; 8] = [
    INLINE,
    CLEAN_UP,
    "duplicate --redirect; dce --discardable",
    "mem2reg; specialize --auto; dce --discardable",
    LOOPS,
    UNDO_BYVAL,
    "add-arg --name context --type i64 --value 7",
    MULTIVERSION,
];

fn project() -> Project {
    let project = Project::new(&[("shared.h", HEADER), ("other.cpp", OTHER), ("main.cpp", MAIN), ("hooks.c", HOOKS)]);
    project.done("clang-22 -c hooks.c");
    project
}

/// Links and runs the objects, and gives what the program prints.
fn run(project: &Project, objects: &str) -> String {
    // This flag links the library that writes both kinds of profile.
    project.done(&format!("clang-22 -fuse-ld=lld --coverage -u __llvm_profile_runtime {objects} hooks.o && ./a.out"))
}

fn profile(project: &Project) -> String {
    project.done(
        "llvm-profdata-22 merge default.profraw -o counts && llvm-profdata-22 merge --text counts -o - &&
         llvm-cov-22 show a.out -instr-profile counts --show-branches=count --show-mcdc",
    )
}

/// How often each line ran, over all units.
fn gcov_lines(project: &Project) -> String {
    let (mut counts, mut source) = (BTreeMap::<(String, u32), u64>::new(), "");
    let listing = project.done("llvm-cov-22 gcov --stdout *.gcda");
    for line in listing.lines() {
        let [count, number, text] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        source = text.strip_prefix("Source:").unwrap_or(source);
        if count.trim() != "-" {
            let count: u64 = count.trim().replace("#####", "0").parse().unwrap();
            *counts.entry((source.to_owned(), number.trim().parse().unwrap())).or_default() += count;
        }
    }
    counts.iter().map(|((source, line), count)| format!("{source}:{line} {count}\n")).collect()
}

fn nothing(_: &Project) -> String {
    String::new()
}

/// Holds each transform to the counts of the plain build, which have `sample`. Gives those that changed no object.
fn compare(
    flags: &str,
    transforms: &[&'static str],
    counts: fn(&Project) -> String,
    sample: &str,
) -> Vec<&'static str> {
    let project = project();
    let build = |wrap: &str| {
        project.done(&format!("rm -f *.gc?? *.profraw && {wrap} clang++-22 -w {flags} -c other.cpp main.cpp"));
        let objects = ["other.o", "main.o"].map(|name| project.read(name));
        (objects, run(&project, "other.o main.o") + &counts(&project))
    };
    let (plain_objects, plain) = build("");
    assert!(plain.contains(sample), "{flags}: {plain}");
    let mut idle = Vec::new();
    for &passes in transforms {
        let (objects, counted) = build(&format!("$WRAP --passes '{passes}' --"));
        assert!(counted == plain, "{flags}, {passes}:\n{counted}\nand without it:\n{plain}");
        idle.extend((objects == plain_objects).then_some(passes));
    }
    idle
}

const SOURCE_COVERAGE: &str = "-fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc";
/// `in_range` has four counters, and runs 33 times.
const IN_RANGE: &str = "# Num Counters:\n4\n# Counter Values:\n33\n";

#[test]
fn source_coverage_is_the_same() {
    assert_eq!(compare(&format!("-O0 {SOURCE_COVERAGE}"), &TRANSFORMS, profile, IN_RANGE), [""; 0]);
}

#[test]
fn source_coverage_is_the_same_when_optimised() {
    compare(&format!("-O2 {SOURCE_COVERAGE}"), &TRANSFORMS, profile, IN_RANGE);
}

#[test]
fn the_targets_of_indirect_calls_are_the_same() {
    let flags = format!("-O0 {SOURCE_COVERAGE} -mllvm -enable-value-profiling");
    assert_eq!(compare(&flags, &TRANSFORMS, profile, "_Z4halfi:4\n"), [UNDO_BYVAL, MULTIVERSION]);
}

#[test]
fn gcov_counts_the_same_lines() {
    let idle = compare("-O0 --coverage", &TRANSFORMS, gcov_lines, "shared.h:3 33\n");
    assert_eq!(idle, [INLINE, CLEAN_UP, LOOPS]);
}

#[test]
fn entry_hooks_run_in_the_same_order() {
    compare("-O0 -finstrument-functions", &TRANSFORMS, nothing, "entries 112, exits 112");
}

/// `-pg` counts the calls that are left after optimisation, so only what puts a function in between must keep them.
#[test]
fn a_forwarder_and_a_dispatcher_do_not_call_mcount_again() {
    for flags in ["-O0 -pg", "-O0 -pg -mfentry"] {
        assert_eq!(compare(flags, &[UNDO_BYVAL, MULTIVERSION], nothing, "mcounts 112"), [""; 0]);
    }
}

#[test]
fn the_halves_of_a_unit_count_what_the_whole_did() {
    let project = project();
    let extract = concat!(env!("CARGO_BIN_EXE_program"), " extract other.ll -f _ZL5scaleii -f _Z8in_rangei");
    for (flags, counts) in [(SOURCE_COVERAGE, profile as fn(&Project) -> String), ("--coverage", gcov_lines)] {
        project.done(&format!("clang++-22 -w {flags} -c other.cpp main.cpp"));
        let plain = run(&project, "other.o main.o") + &counts(&project);
        project.done(&format!(
            "rm -f other.gc?? *.gcda *.profraw &&
             clang++-22 -w {flags} -Xclang -disable-llvm-passes -S -emit-llvm other.cpp &&
             {extract} -o picked.ll && {extract} --delete -o rest.ll &&
             clang++-22 {flags} -c picked.ll rest.ll",
        ));
        assert_eq!(run(&project, "picked.o rest.o main.o") + &counts(&project), plain, "{flags}");
        project.done("rm -f *.gc?? *.profraw");
    }
}

#[test]
fn linked_units_have_the_coverage_that_they_had_apart() {
    let project = project();
    project.done(&format!("clang++-22 -w {SOURCE_COVERAGE} -c other.cpp main.cpp"));
    let plain = run(&project, "other.o main.o") + &profile(&project);
    let link = concat!(env!("CARGO_BIN_EXE_program"), " link main.ll other.ll -o both.ll");
    project.done(&format!(
        "clang++-22 -w {SOURCE_COVERAGE} -Xclang -disable-llvm-passes -S -emit-llvm other.cpp main.cpp &&
         {link} && clang++-22 {SOURCE_COVERAGE} -c both.ll"
    ));
    assert_eq!(run(&project, "both.o") + &profile(&project), plain);

    let refusal = project.run(&format!("{link} --only-needed"));
    assert_holds(&String::from_utf8_lossy(&refusal.stderr), &["coverage that is not lowered yet"]);
}
