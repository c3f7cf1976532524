//! The graph of references, and that all its users agree on what a global needs.

use ir_clone::{LinkError, Linker, ModuleSplit};
use ir_core::analysis::references::DependencyKind::{self, *};
use ir_core::analysis::references::{ComdatMembers, Extent, ReferenceWalk};
use ir_core::passes::{Erasable, eliminate_dead_globals};
use ir_core::{Module, bitcode};
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read};

use super::{imported, refusal};

const LOCALS: &str = "define internal void @needed() { entry: br label %next  next: ret void }
    define internal void @unused() { ret void }
    declare void @llvm.trap()
    declare i1 @llvm.type.test(ptr, metadata)";

const TRAP: &str = r#"define void @f() { call void @llvm.trap() "trap-func-name"="needed"  ret void }"#;

/// Each way in which `@f` can refer to `@needed`.
const CASES: [(DependencyKind, &str); 11] = [
    (Address, "define void @f() { call void @needed()  ret void }"),
    (Address, "define void @f() personality ptr @needed { ret void }"),
    (Address, "@f = global { ptr } { ptr getelementptr (i8, ptr @needed, i64 1) }"),
    (Definition, "@f = global i8 0, !associated !0\n !0 = !{ptr @needed}"),
    (Aliasee, "@f = alias void (), ptr @needed"),
    (Body, "@f = global ptr blockaddress(@needed, %next)"),
    (Assembly, r#"define void @f() { call void asm "call needed", ""()  ret void }"#),
    (Attribute, r#"define void @f() "probe-stack"="needed" { ret void }"#),
    (Attribute, TRAP),
    (Metadata, "define void @f() !own !0 { ret void }\n !0 = !{!1}\n !1 = !{ptr @needed}"),
    (Metadata, "define void @f() { call i1 @llvm.type.test(ptr null, metadata !0)  ret void }\n !0 = !{ptr @needed}"),
];

fn with_locals(text: &str) -> Module {
    read(&format!("{LOCALS}\n{text}"))
}

fn linked(modules: impl IntoIterator<Item = Module>) -> Result<Module, LinkError> {
    let mut linker = Linker::new();
    modules.into_iter().for_each(|module| _ = linker.add("input", module));
    Ok(linker.link()?.module)
}

#[track_caller]
fn assert_keeps_only_needed(module: &Module) {
    let text = checked(module);
    assert_holds(&text, &["define internal void @needed()"]);
    assert_lacks(&text, &["define internal void @unused()"]);
}

#[test]
fn an_edge_has_the_kind_of_its_reference() {
    for (kind, text) in CASES {
        let module = with_locals(text);
        let [f, needed] = ["f", "needed"].map(|name| module.find_global(name).unwrap());
        let kinds = |walk: &mut ReferenceWalk| -> Vec<_> {
            let edges = walk.global(&module, f, Extent::Whole);
            edges.iter().filter(|edge| edge.global == needed).map(|edge| edge.kind).collect()
        };
        let mut walk = ReferenceWalk::with_metadata();
        assert_eq!(kinds(&mut walk), [kind], "{text}");
        assert_eq!(kinds(&mut walk), [], "a walk gives an edge once: {text}");
        assert_eq!(kinds(&mut ReferenceWalk::new()).is_empty(), kind == Metadata, "{text}");
    }
}

#[test]
fn dce_linking_and_lazy_loading_keep_the_same() {
    for (_, text) in CASES {
        let module = with_locals(text);
        let mut cleaned = module.clone();
        eliminate_dead_globals(&mut cleaned, Erasable::Local);
        assert_keeps_only_needed(&cleaned);
        assert_keeps_only_needed(&linked([module.clone()]).unwrap());

        let file = module.to_bitcode().unwrap();
        let open = || bitcode::member(&file, None).unwrap().open().unwrap();
        let f = open().module().find_global("f").unwrap();
        assert_keeps_only_needed(&open().extract([f]).unwrap());

        let mut linker = Linker::new();
        linker
            .add("main", read("@f = external global i8\n @user = global ptr @f"))
            .add_library_bytes("library", file.clone());
        assert_keeps_only_needed(&linker.link().unwrap().module);
    }
}

#[test]
fn importing_and_splitting_follow_every_edge_but_those_of_metadata() {
    for (kind, text) in CASES {
        let source = with_locals(text);
        let mut module = Module::new();
        ir_clone::Cloner::importing(&source).import_globals(&mut module, &[source.find_global("f").unwrap()]).unwrap();
        let picked = ModuleSplit::recursive(&source, |global| global.name() == "f").picked().module;
        for module in [module, picked] {
            if kind == Metadata {
                assert_lacks(&checked(&module), &["@needed"]);
            } else {
                assert_keeps_only_needed(&module);
            }
        }
    }
}

#[test]
fn dce_and_linking_agree_on_what_the_module_itself_refers_to() {
    let profile = "!llvm.module.flags = !{!9}\n !9 = !{i32 5, !\"CG Profile\", !{!{ptr @unused, ptr @unused, i64 1}}}";
    for text in [
        r#"module asm "jmp needed""#,
        "!own = !{!0}\n !0 = !{!1}\n !1 = !{ptr @needed}",
        "!llvm.module.flags = !{!0}\n !0 = !{i32 1, !\"own\", ptr @needed}",
        r#"declare void @d(ptr, ...) "modular-format"="printf,1,2,needed,print"  @user = global ptr @d"#,
        // A global that only has the name of a comdat is no member of it.
        "$unused = comdat any\n @user = global ptr @needed, comdat($unused)",
    ] {
        let mut module = with_locals(&format!("{text}\n{profile}"));
        assert_keeps_only_needed(&linked([module.clone()]).unwrap());
        eliminate_dead_globals(&mut module, Erasable::Local);
        assert_keeps_only_needed(&module);
    }
}

#[test]
fn a_local_that_an_attribute_names_is_never_renamed() {
    let other = "define void @needed() { ret void }";
    let reason = "an attribute names this local, and its name is taken";
    assert_holds(&linked([read(other), with_locals(TRAP)]).unwrap_err().to_string(), &[reason]);
    assert_holds(&refusal(other, &format!("{LOCALS}\n{TRAP}")), &[reason]);
    assert_holds(&imported("", &format!("{LOCALS}\n{TRAP}"), &["f"]), &["define internal void @needed()"]);
}

#[test]
fn an_extent_limits_the_edges_of_a_function() {
    let module = read(
        "declare void @a()  declare void @b()  declare void @c()
         define void @f() personality ptr @a { call void @b()  br label %next  next: call void @c()  ret void }",
    );
    let f = named(&module, "f");
    let names = |extent| -> String {
        let edges = ReferenceWalk::new().global(&module, f.global(), extent);
        edges.iter().map(|edge| module.global(edge.global).name().to_string()).collect()
    };
    let next = [module.function(f).find_block("next").unwrap()];
    assert_eq!([Extent::Header, Extent::Whole, Extent::Blocks(&next)].map(names), ["a", "abc", "c"]);
}

#[test]
fn an_alias_is_in_the_comdat_of_its_object() {
    let module = read("$a = comdat any\n @a = global i8 0, comdat\n @b = alias i8, ptr @c\n @c = alias i8, ptr @a");
    let members = ["a", "b", "c"].map(|name| module.find_global(name).unwrap());
    assert_eq!(ComdatMembers::new(&module).of(module.find_symbol("a").unwrap()), members);
}
