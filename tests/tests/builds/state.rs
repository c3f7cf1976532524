//! Variables, constructors and module assembly, as clang writes them, through `import` and `extract --recursive`.

use ir_tests::checked::assert_holds;

use crate::Project;

/// Declared by hand, since headers would take most of the time.
const PRELUDE: &str = r#"extern "C" {
int atoi(const char *), printf(const char *, ...), atexit(void (*)()), get(), other();
void *malloc(unsigned long);
}
"#;

const MAIN: &str = r#"int main() { int first = get(); printf("%d %d\n", first, get()); }"#;

fn project(library: &str, main: &str) -> Project {
    Project::new(&[("lib.cpp", &format!("{PRELUDE}{library}\n")), ("main.cpp", &format!("{PRELUDE}{main}\n"))])
}

/// What `import` says and writes, which must be the same from text and from bitcode.
#[track_caller]
fn import(project: &Project, level: &str, flags: &str) -> Result<(), String> {
    project.done(&format!(
        "clang++-22 -w {level} -fno-builtin -fPIC -S -emit-llvm lib.cpp main.cpp && $IR print lib.ll -o lib.bc && rm -f out.*"
    ));
    let [text, bitcode] = ["ll", "bc"].map(|form| {
        let output = project.run(&format!("$IR import main.ll --from lib.{form} -f get {flags} -o out.{form}.ll"));
        (output.status.code(), String::from_utf8(output.stderr).unwrap())
    });
    assert_eq!(text, bitcode);
    assert_eq!(project.read("out.ll.ll"), project.read("out.bc.ll"));
    if text.0 == Some(0) { Ok(()) } else { Err(text.1) }
}

/// The program prints the same with `get` imported, whether or not the library is linked too.
#[track_caller]
fn works(library: &str, expected: &str) {
    let project = project(library, MAIN);
    for level in ["-O0", "-O2"] {
        assert_eq!(import(&project, level, ""), Ok(()), "{level} {library}");
        assert_eq!(project.done("clang++-22 -w out.ll.ll -o program && ./program"), expected, "{level} {library}");
        if library.contains("other") {
            let both = "clang++-22 -w -shared -fPIC lib.ll -o lib.so && clang++-22 -w out.ll.ll ./lib.so -o program";
            assert_eq!(project.done(&format!("{both} && ./program")), expected, "{level} {library}");
        }
    }
}

#[track_caller]
fn is_refused(library: &str, cause: &str) {
    let project = project(library, MAIN);
    for level in ["-O0", "-O2"] {
        let message = import(&project, level, "").expect_err(library);
        assert_holds(message.lines().next().unwrap(), &[cause, "`--copy-state`"]);
    }
    assert_eq!(import(&project, "-O2", "--copy-state"), Ok(()), "{library}");
}

/// Libraries whose `get` needs a constructor or a destructor, with what [`MAIN`] prints.
const CONSTRUCTED: &[(&str, &str)] = &[
    (r#"static int v = atoi("42"); int get() { return v; }"#, "42 42\n"),
    (r#"static int a = atoi("4"), b = a + atoi("1"); int get() { return b; }"#, "5 5\n"),
    (r#"int get() { static int v = atoi("7"); return v++; }"#, "7 8\n"),
    (r#"static thread_local int v = atoi("7"); int get() { return v++; }"#, "7 8\n"),
    (r#"inline int a = atoi("4"); static int b = a + atoi("1"); int get() { return b; }"#, "5 5\n"),
    (r#"static int v; static int *p = &v; static int done = *p = atoi("3"); int get() { return v; }"#, "3 3\n"),
    (
        r#"static int *p; int get() { return *p; }
           __attribute__((constructor(300))) static void fill() { *p = atoi("6"); }
           __attribute__((constructor(200))) static void allocate() { p = (int *)malloc(4); }"#,
        "6 6\n",
    ),
    (
        r#"static int v; int get() { return v; }
           static void first() { v = atoi("1"); }
           static void second() { v = v * 10 + atoi("2"); }
           __attribute__((used, section(".init_array"))) static void (*a)() = first, (*b)() = second;"#,
        "12 12\n",
    ),
];

#[test]
fn a_variable_comes_with_its_constructors() {
    let other = r#"static int w = atoi("9"); int other() { return w++; }"#;
    for (library, expected) in CONSTRUCTED {
        works(&format!("{library}\n{other}"), expected);
    }
}

/// Libraries whose constructor or destructor prints, with what the program prints.
const PRINTING: &[(&str, &str)] = &[
    (r#"static int v = printf("a\n"); int get() { return v; }"#, "a\n2 2\n"),
    (r#"static struct S { int n; ~S() { printf("%d\n", n); } } s; int get() { return ++s.n; }"#, "1 2\n2\n"),
    (
        r#"static int n; int get() { return ++n; }
           __attribute__((destructor)) static void report() { printf("%d\n", n); }"#,
        "1 2\n2\n",
    ),
];

#[test]
fn a_constructor_with_other_effects_comes_only_if_nothing_else_is_left() {
    for (library, expected) in PRINTING {
        works(library, expected);
        is_refused(&format!("{library} int other() {{ return 0; }}"), "would run in both modules");
    }
    let registry = r#"inline int count; static int added = count += atoi("1"); int get() { return count; }"#;
    works(registry, "1 1\n");
    is_refused(&format!("{registry} int other() {{ return 0; }}"), "uses @count");
}

#[test]
fn a_variable_that_code_left_behind_uses_is_refused() {
    for library in [
        "static int v; int get() { return v; } int other() { return v++; }",
        "static int v; int get() { return v++; } int other() { return v; }",
        "static int v; int get() { return v; } int *exported = &v; int other() { return 0; }",
        "static int v; static int *p = &v; int get() { return v; } int other() { return ++*p; }",
        "static int &v() { static int n; return n; } int get() { return v(); } int other() { return v()++; }",
        "static thread_local int v; int get() { return v; } int other() { return v++; }",
        r#"static int v; extern int w __attribute__((alias("_ZL1v"))); int get() { return v + w; }"#,
        "int get() { static int n; return n++; } int other() { return get(); }",
    ] {
        is_refused(library, "also uses");
    }
    let through_a_constructor = r#"static int v, *p; int get() { return v; } int other() { return ++*p; }
        __attribute__((constructor)) static void point() { p = atoi("1") ? &v : 0; }"#;
    is_refused(through_a_constructor, "also sets a variable of @other");
}

#[test]
fn a_variable_that_stays_one_is_not_refused() {
    for (library, expected) in [
        ("static int t[] = {3, 4}; static int i; int get() { return t[i++]; } int other() { return t[1]; }", "3 4\n"),
        ("inline int v; int get() { return v++; } int other() { return v++; }", "0 1\n"),
        (r#"inline int v = printf("a\n"); int get() { return v++; } int other() { return v++; }"#, "a\n2 3\n"),
        (
            "inline int &v() { static int n; return n; } int get() { return v()++; } int other() { return v(); }",
            "0 1\n",
        ),
    ] {
        works(library, expected);
    }
}

#[test]
fn extract_brings_the_constructors_of_its_variables() {
    for (library, expected) in CONSTRUCTED.iter().chain(PRINTING) {
        let project = project(&format!("{library}\n{MAIN}"), "");
        for level in ["-O0", "-O2"] {
            project.done(&format!(
                "clang++-22 -w {level} -fno-builtin -S -emit-llvm lib.cpp && $IR extract lib.ll -f main --recursive -o out.ll"
            ));
            assert_eq!(project.done("clang++-22 -w out.ll -o program && ./program"), *expected, "{level} {library}");
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn a_label_of_the_module_assembly_comes_along() {
    let seven = r#"asm(".text\nseven: movl $7, %eax\nret"); extern "C" int seven();"#;
    works(&format!("{seven} int get() {{ return seven(); }} int other() {{ return 0; }}"), "7 7\n");
    let cell = r#"asm(".data\ncell: .long 3\n.text"); extern "C" __attribute__((visibility("hidden"))) int cell;"#;
    works(&format!("{cell} int get() {{ return cell++; }}"), "3 4\n");
    is_refused(&format!("{cell} int get() {{ return cell; }} int other() {{ return cell++; }}"), "`cell`");
}

#[test]
fn imported_code_keeps_counting_for_its_profile() {
    let project = project("int get() { return 1; } int other() { return 0; }", MAIN);
    for flag in ["-fprofile-instr-generate", "-fprofile-generate"] {
        assert_eq!(import(&project, flag, ""), Ok(()));
        let run = "LLVM_PROFILE_FILE=raw ./program && llvm-profdata-22 show --counts --function=get raw";
        let build = format!("clang++-22 -w -c out.ll.ll -o out.o && clang++-22 {flag} out.o -o program");
        let shown = project.done(&format!("{build} && {run}"));
        assert!(shown.contains("Function count: 2") || shown.contains("Block counts: [2]"), "{shown}");
    }
}

#[test]
fn an_imported_variable_is_registered_with_address_sanitizer() {
    let library = "static int t[1], i; int get() { return t[i++]; } int other() { return 0; }";
    let project = project(library, MAIN);
    project.done("clang++-22 -fsanitize=address -S -emit-llvm lib.cpp && clang++-22 -S -emit-llvm main.cpp");
    project.done("$IR import main.ll --from lib.ll -f get -o out.ll && clang++-22 -c out.ll");
    let printed = project.done("clang++-22 -fsanitize=address out.o -o program && ! ./program");
    assert_holds(&printed, &["global-buffer-overflow", "global variable 't'"]);
}
