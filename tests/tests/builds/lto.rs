//! Objects for link-time optimisation, through the program and then through lld.

use ir_core::Module;
use ir_tests::summaries::{assert_same_summaries, entries};

use crate::Project;

const UNITS: [&str; 3] = ["base", "derived", "main"];
const PRINTED: &str = "radius 7\nradius 9\n3\n412\n1003\n1003\n303\nsquare 42 -5\n-1 after 45150\n";
const CFI: &str = "-fsanitize=cfi -fno-sanitize-ignorelist";
const SPLIT: &str = "-fwhole-program-vtables -fsplit-lto-unit";
const NOT_SPLIT: &str = "-fwhole-program-vtables -fno-split-lto-unit";

fn shapes() -> Project {
    let files = ir_tests::fixtures("lto");
    Project::new(&files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect::<Vec<_>>())
}

/// Runs a line for each unit, which is `$u` in it.
#[track_caller]
fn for_each_unit(project: &Project, line: &str) {
    project.done(&format!("set -e; for u in {}; do {line}; done", UNITS.join(" ")));
}

/// Links the objects with this ending. The program must print the same, and CFI must still stop its bad call.
#[track_caller]
fn assert_runs(project: &Project, flags: &str, ending: &str) {
    let objects = UNITS.map(|unit| format!("{unit}{ending}")).join(" ");
    project.done(&format!("clang++-22 -fvisibility=hidden {flags} -fuse-ld=lld {objects} -o program"));
    assert_eq!(project.done("./program"), PRINTED, "{flags}");
    if flags.contains(CFI) {
        const ILLEGAL_INSTRUCTION: &[u8] = b"132\n";
        assert_eq!(project.run("./program bad >/dev/null; echo $?").stdout, ILLEGAL_INSTRUCTION, "{flags}");
    }
}

#[track_caller]
fn assert_prints_llvms_summaries(project: &Project, clang: &str, flags: &str) {
    for_each_unit(project, &format!("{clang} -fvisibility=hidden {flags} -c $u.cpp; $IR print $u.o -o $u.same.o"));
    for unit in UNITS {
        let [ours, theirs] = [".same.o", ".o"].map(|ending| project.read(&format!("{unit}{ending}")).unwrap());
        assert_same_summaries(&format!("{unit} with {flags}"), &ours, &theirs, 22);
    }
}

#[test]
fn virtual_calls_between_files_survive_each_kind_of_lto() {
    let project = shapes();
    for kind in ["-flto", "-flto=thin"] {
        for more in ["", SPLIT, NOT_SPLIT, CFI] {
            let flags = format!("-O2 {kind} {more}");
            assert_prints_llvms_summaries(&project, "clang++-22", &flags);
            for_each_unit(&project, "$IR duplicate --redirect $u.o -o $u.o");
            assert!(Module::read(project.read("base.o").unwrap()).unwrap().to_string().contains(".copy("));
            assert_runs(&project, &flags, ".o");
        }
    }
}

#[test]
fn the_summaries_of_other_targets_releases_and_vtables_are_llvms() {
    let project = shapes();
    for (clang, flags) in [
        ("clang++-22", format!("-O0 -g {CFI}")),
        ("clang++-22", format!("-O2 {CFI} -fsanitize-cfi-cross-dso {SPLIT}")),
        ("clang++-22", format!("-O2 -fexperimental-relative-c++-abi-vtables {NOT_SPLIT}")),
        ("clang++-22", "-O1 -funified-lto -fwhole-program-vtables".into()),
        ("clang++-22", format!("-O2 --target=x86_64-pc-windows-msvc {SPLIT}")),
        ("clang++-15", format!("-O2 {CFI}")),
    ] {
        assert_prints_llvms_summaries(&project, clang, &format!("-flto=thin {flags}"));
    }
}

#[test]
fn a_split_unit_is_one_module_to_the_passes_and_comes_back_split() {
    let project = shapes();
    let flags = format!("-O1 -g -flto=thin {CFI} {SPLIT}");
    // Only a vtable uses some of the functions that these steps would erase if they saw one part.
    let steps = "run --passes 'inline; dce --discardable'";
    for_each_unit(&project, &format!("clang++-22 -fvisibility=hidden {flags} -c $u.cpp; $IR {steps} $u.o -o $u.ll"));
    for_each_unit(&project, "$IR print $u.ll --emit bc -o $u.o");
    assert!(entries(&project.read("base.o").unwrap(), 22).iter().any(|entry| entry.starts_with("1: gv")));
    assert_runs(&project, &flags, ".o");

    // Clang's text is the unit before it is split, so its locals have no global names yet.
    for_each_unit(&project, &format!("clang++-22 -fvisibility=hidden {flags} -S $u.cpp -o $u.ll"));
    for_each_unit(
        &project,
        &format!("clang++-22 -fvisibility=hidden {flags} -c $u.cpp; $IR print $u.ll --emit bc -o $u.same.o"),
    );
    for unit in UNITS {
        let [ours, theirs] = [".same.o", ".o"].map(|ending| project.read(&format!("{unit}{ending}")).unwrap());
        assert_same_summaries(unit, &ours, &theirs, 22);
    }
    assert_runs(&project, &flags, ".same.o");

    for stage in ["", "--after-optimizer"] {
        let wrap = format!("$WRAP --passes 'duplicate --redirect' {stage} --");
        for_each_unit(&project, &format!("{wrap} clang++-22 -fvisibility=hidden {flags} -c $u.cpp"));
        assert_runs(&project, &flags, ".o");
    }
}

#[test]
fn a_profile_gives_calls_the_hotness_that_llvm_gives_them() {
    let project = shapes();
    let flags = "-O1 -fno-inline -fvisibility=hidden -mllvm -enable-vtable-value-profiling";
    project.done(&format!("clang++-22 {flags} -fprofile-generate=. *.cpp && ./a.out"));
    project.done("llvm-profdata-22 merge *.profraw -o shapes.profdata");
    assert_prints_llvms_summaries(&project, "clang++-22", &format!("{flags} -flto=thin -fprofile-use=shapes.profdata"));
    let summaries = UNITS.map(|unit| entries(&project.read(&format!("{unit}.same.o")).unwrap(), 22));
    for hotness in ["hotness: hot", "hotness: cold"] {
        assert!(summaries.iter().flatten().any(|entry| entry.contains(hotness)), "no call has {hotness}");
    }
}

#[test]
fn a_label_of_assembly_is_not_taken_for_another_files_function() {
    let caller = "int answer(void); int main(void) { return answer(); }";
    let project = Project::new(&[
        ("main.c", caller),
        ("other.c", "int helper(void) { return 1; }"),
        ("label.s", "helper: xor %eax, %eax\nret\n"),
    ]);
    project.done("clang-22 -O2 -flto=thin -c main.c other.c");
    for assembly in [
        r"helper : xor %eax, %eax\nret",
        r#"\"helper\": xor %eax, %eax\nret"#,
        r"# .globl helper\nhelper: xor %eax, %eax\nret",
        r"1: xor %eax, %eax\nret\n.set helper, 1b",
        r".macro define a, b\n\\a\\b: xor %eax, %eax\nret\n.endm\ndefine hel, per",
        r#".include \"label.s\""#,
    ] {
        let owner =
            format!("__asm__(\".text\\n{assembly}\"); int helper(void); int answer(void) {{ return helper(); }}");
        project.write("owner.c", &owner);
        project.done("clang-22 -O2 -flto=thin -c owner.c && $IR print owner.o -o owner.o");
        project.done("clang-22 -O2 -flto=thin -fuse-ld=lld owner.o main.o other.o");
        assert!(project.run("./a.out").status.success(), "{assembly}");
    }
}

#[test]
fn a_fat_object_keeps_its_machine_code_unless_bitcode_is_asked_for() {
    let project = Project::new(&[("main.c", "int main(void) { return 0; }")]);
    for flags in ["-flto -ffat-lto-objects", "-fembed-bitcode"] {
        project.done(&format!("clang-22 -O1 {flags} -c main.c"));
        let refusal = project.run("$IR dce main.o -o out.o");
        assert!(String::from_utf8_lossy(&refusal.stderr).contains("has machine code"), "{refusal:?}");
        assert_eq!((refusal.status.code(), project.read("out.o")), (Some(1), None));
        project.done("$IR dce main.o -o out.bc && $IR dce main.o --emit bc -o asked.o && $IR dce main.o -o /dev/null");
    }
}
