//! No two globals have the attachments that identify one, however the second came to be.

use ir_clone::multiversion::Multiversion;
use ir_clone::signature::Rewriter;
use ir_clone::{Cloner, GlobalPolicy, Linker, ModuleSplit, SpecializeOptions, ValueMap, clone_function, specialize};
use ir_core::prelude::*;
use ir_tests::checked::{named, read};

const MODULE: &str = r#"target triple = "x86_64-pc-linux-gnu"
    @table = internal constant i32 1, !guid !0, !PGOName !4
    define internal i32 @local(i32 %x) !guid !1 !PGOFuncName !5 {
      %entry = load i32, ptr @table
      ret i32 %entry
    }
    define i32 @exported(i32 %x) !guid !2 {
      %r = call i32 @local(i32 %x)
      ret i32 %r
    }
    define i32 @host(i32 %x) !guid !3 { unreachable }
    !0 = !{i64 10}
    !1 = !{i64 11}
    !2 = !{i64 12}
    !3 = !{i64 13}
    !4 = !{!"a.c;table"}
    !5 = !{!"a.c;local"}"#;

const ALL: &str = "exported=12 host=13 local=11+name table=10+name";

/// Each global that has an identity, with its `!guid` and whether it has a name for profiles.
fn identities(module: &Module) -> String {
    let mut found = Vec::new();
    for global in module.globals() {
        let guid = global.attachment("guid").map(|node| module.node(node).operand_u64(0).unwrap());
        let has_name = global.attachment("PGOFuncName").or(global.attachment("PGOName")).is_some();
        if guid.is_some() || has_name {
            found.push(format!("{}={}{}", global.name(), guid.unwrap_or(0), if has_name { "+name" } else { "" }));
        }
    }
    found.sort();
    found.join(" ")
}

fn map_between(source: FunctionRef<'_>, destination: FunctionRef<'_>) -> ValueMap {
    let mut map = ValueMap::new(source.id(), destination.id());
    map.insert(source.params()[0], destination.params()[0]);
    map
}

#[test]
fn a_copy_in_the_same_module_has_none() {
    let mut module = read(MODULE);
    let [local, exported, host] = ["local", "exported", "host"].map(|name| named(&module, name));
    clone_function(&mut module, local, "copy").unwrap();
    let binding = (module.function(local).params()[0], module.const_int(TypeId::I32, 1));
    specialize(&mut module, local, &[binding], "bound", &SpecializeOptions::new()).unwrap();

    let mut map = map_between(module.function(exported), module.function(host));
    let count = module.globals().count();
    Cloner::new().globals(GlobalPolicy::CopyLocal).clone_function_into(&mut module, &mut map).unwrap();
    assert_eq!(module.globals().count(), count + 2);
    Cloner::new().clone_metadata_into(&mut module, &mut ValueMap::new(local, host)).unwrap();
    assert_eq!(identities(&module), ALL);
}

#[test]
fn a_forwarder_and_a_dispatcher_take_it_with_the_symbol() {
    let mut module = read(MODULE);
    let exported = named(&module, "exported");
    Rewriter::new(&module).plan_add_param(&mut module, &[exported], "more", TypeId::I32, |_, _| 0i32).apply().unwrap();
    assert_eq!(module.function(exported).name(), "exported.body");
    assert_eq!(identities(&module), ALL);

    for (ifunc, expected) in [(false, ALL), (true, "host=13 local=11+name table=10+name")] {
        let mut module = read(MODULE);
        let exported = named(&module, "exported");
        Multiversion::new(["+avx"]).unwrap().ifunc(ifunc).apply(&mut module, &[exported]).unwrap();
        assert_eq!(identities(&module), expected);
    }
}

#[test]
fn only_the_same_symbol_has_it_in_another_module() {
    let source = read(MODULE);
    let exported = source.function(named(&source, "exported"));
    for (name, expected) in [("exported", "exported=12"), ("renamed", "")] {
        let mut module = read(&format!("declare i32 @{name}(i32)"));
        let mut map = map_between(exported, module.function(named(&module, name)));
        Cloner::importing(&source).clone_function_into(&mut module, &mut map).unwrap();
        assert!(module.find_global("table").is_some());
        assert_eq!(identities(&module), expected);
    }
}

#[test]
fn a_local_loses_it_with_its_name_or_linkage() {
    let source = read(MODULE);
    let split = ModuleSplit::new(&source, |global| global.name() == "local" || global.name() == "table");
    assert_eq!(identities(&split.picked().module), "table=10+name");
    assert_eq!(identities(&split.rest().module), "exported=12 host=13");

    let twin = read(&MODULE.replace("@exported", "@second").replace("@host", "@third").replace("i64 1", "i64 2"));
    let mut linker = Linker::new();
    linker.add("first", source).add("second", twin);
    let linked = linker.link().unwrap();
    assert_eq!(identities(&linked.module), "exported=12 host=13 local=11+name second=22 table=10+name third=23");
}
