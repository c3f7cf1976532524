//! Deep and large input.

use ir_core::Module;

use super::{parse, reprint};

fn on_a_small_stack(work: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn nesting_is_read_to_256_levels_and_refused_beyond() {
    on_a_small_stack(|| {
        let forms = [
            ("@g = external global ", "[1 x ", "i8", "]"),
            ("@g = external global ", "{ ", "i8", " }"),
            ("@g = external global ", "target(\"t\", ", "i8", ")"),
            ("@g = external global ", "i8 (", "i8", ")*"),
            ("@g = global ", "i8 add (i8 1, ", "i8 1", ")"),
            ("@g = global ", "ptr getelementptr (i8, ", "ptr @g", ")"),
            ("@g = global ", "ptr ptrauth (", "ptr @g", ", i32 0)"),
            ("%t = type { %t } @g = global ", "%t { ", "%t undef", " }"),
            ("!0 = ", "!{", "null", "}"),
            ("!0 = ", "!DINamespace(scope: ", "null", ")"),
        ];
        for (start, open, middle, close) in forms {
            let nest = |depth: usize| format!("{start}{}{middle}{}", open.repeat(depth), close.repeat(depth));
            let printed = reprint(nest(256));
            assert_eq!(reprint(&printed), printed);
            for depth in [257, 100_000] {
                assert!(Module::parse(nest(depth)).unwrap_err().message().contains("256 levels"), "{open}");
            }
        }
    });
}

#[test]
fn type_aliases_cannot_multiply_the_text() {
    let aliases: String = (1..64).map(|n| format!("%t{n} = type [1 x {{ %t{0}, %t{0} }}]\n", n - 1)).collect();
    let error = Module::parse(format!("%t0 = type i8\n{aliases}")).unwrap_err();
    assert!(error.message().contains("stands for over 256 types"), "{error}");
}

#[test]
fn huge_numbers_are_only_labels() {
    let text = "%4000000000 = type { [4000000000 x i8] }
        @4000000000 = global %4000000000 zeroinitializer, !n !4000000000 #4000000000
        define i8 @f() { br label %4000000000  4000000000: %4000000001 = freeze i8 0  ret i8 %4000000001 }
        attributes #4000000000 = { \"a\" }  !4000000000 = !{}";
    let printed = reprint(text);
    assert!(printed.contains("@0 = global %0 zeroinitializer, !n !4000000000 #0\n") && printed.contains("ret i8 %2\n"));
}

#[test]
fn long_chains_need_no_stack() {
    on_a_small_stack(|| {
        const LEN: usize = 100_000;
        let each = |line: fn(usize) -> String| (1..LEN).map(line).collect::<String>();
        let nodes = each(|n| format!("!{} = !{{!{n}}}\n", n - 1));
        let structs = each(|n| format!("%{} = type {{ %{n} }}\n", n - 1));
        let blocks = each(|n| format!("  br label %{n}\n\n{n}:\n"));
        let last = LEN - 1;
        let text = format!(
            "{structs}%{last} = type {{}}\n\ndefine void @f() {{\n{blocks}  ret void\n}}\n\n!n = !{{!0}}\n\n{nodes}!{last} = !{{}}\n"
        );
        assert!(reprint(&text) == text);
    });
}

#[test]
fn one_name_for_every_value_gives_each_the_next_suffix() {
    let mut module = parse(format!("define void @f() {{ {} ret void }}", "freeze i8 0 ".repeat(100_000)));
    let mut function = module.edit(module.find_function("f").unwrap());
    let results: Vec<_> = function.insts().take(100_000).collect();
    results.into_iter().for_each(|inst| function.set_name(inst, "x"));
    assert!(module.to_string().ends_with("  %x.99999 = freeze i8 0\n  ret void\n}\n"));
}
