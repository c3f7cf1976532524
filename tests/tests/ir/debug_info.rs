//! Building debug info, and reading it through the same types.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ir_core::debug_info::*;
use ir_core::prelude::*;
use ir_core::{LlvmRelease, MdKey, verify};

const PROGRAM: &str = "
@head = global i64 0

define i32 @main() {
  %slot = alloca i32
  store i32 7, ptr %slot
  %result = call i32 @helper(i32 0)
  ret i32 %result
}

define i32 @helper(i32 %x) {
  ret i32 %x
}";

/// `PROGRAM` for a release, with every usual kind of node.
pub fn described(release: u32) -> Module {
    let mut owned = Module::parse(if release == 14 { PROGRAM.replace("ptr", "i32*") } else { PROGRAM.into() }).unwrap();
    let module = &mut owned;
    module.set_llvm_release(LlvmRelease::new(release).unwrap()).unwrap();
    let file =
        DIFile::new("a \"b\"\n.c", "/src").checksum_kind(ChecksumKind::MD5).checksum("0f".repeat(16)).build(module);
    let unit = DICompileUnit::new(Language::C99, file).producer("tests").build(module);
    let int = DIBasicType::scalar("int", 32, Encoding::SIGNED).build(module);
    let colors = [("red", 0), ("blue", -1)].map(|(name, value)| DIEnumerator::new(name, value).build(module));
    let color = DICompositeType::enumeration("color", int, 32, colors).build(module);
    let three = DISubrange::new().count(3).build(module);
    let palette = DICompositeType::array(color, 96, [three]).build(module);
    let node = DICompositeType::structure("node", 192).scope(file).line(2).build(module);
    let link = DIDerivedType::pointer(node, 64).build(module);
    let members = [DIDerivedType::member("next", link, 0..64), DIDerivedType::member("colors", palette, 64..160)];
    node.edit(module).elements(members.map(|member| member.scope(node).build(module))).build(module);
    let list = DIDerivedType::typedef("list", link).build(module);
    let head = DIGlobalVariable::definition(unit, "head", list).line(5).build(module);
    unit.attach_globals(module, [(module.find_global("head").unwrap(), head)]);

    let [main, helper] = ["main", "helper"].map(|name| module.find_function(name).unwrap());
    let types = [&[int.into()][..], &[int.into(); 2]].map(|types| DISubroutineType::new(types.to_vec()).build(module));
    let outer = DISubprogram::definition(unit, "main", types[0]).line(10).flags(DIFlags::PROTOTYPED).build(module);
    let inner = DISubprogram::definition(unit, "helper", types[1]).line(20).build(module);
    let block = DILexicalBlock::new(outer).line(11).column(3).build(module);
    let local = DILocalVariable::new(block).name("local").ty(int).line(12).build(module);
    let label = DILabel::new(block, "again", file, 13).build(module);
    let param = DILocalVariable::new(inner).name("x").arg(1).ty(int).line(20).build(module);
    let [here, there] = [DILocation::at(block, 12, 5), DILocation::at(inner, 21, 0)].map(|at| at.build(module));

    let mut function = module.edit(main);
    outer.attach(&mut function);
    let [slot, store] = [0, 1].map(|index| function.insts().nth(index).unwrap());
    function.set_location(store, here.into());
    let mut builder = function.at(Position::before(store));
    local.declare(&mut builder, slot, here);
    label.place(&mut builder, here);

    let mut function = module.edit(helper);
    inner.attach(&mut function);
    let (x, ret) = (function.params()[0], function.insts().next().unwrap());
    function.set_location(ret, there.into());
    param.set_value(&mut function.at(Position::before(ret)), x, there);
    verify(module).unwrap_or_else(|faults| panic!("{faults}\n{module}"));
    owned
}

#[test]
fn each_release_gets_what_it_reads() {
    for release in 14..=23 {
        let module = described(release);
        let text = module.to_string();
        module.check_llvm_release(module.llvm_release()).unwrap();
        for name in ["declare", "value", "label"] {
            assert_eq!(text.contains(&format!("#dbg_{name}(")), release >= 19, "{text}");
            assert_eq!(text.contains(&format!("call void @llvm.dbg.{name}(")), release < 19, "{text}");
        }
        assert_eq!(module.module_flag_u64("Debug Info Version"), Some(3));
    }
}

#[test]
fn nodes_that_were_parsed_read_as_they_were_built() {
    let module = &Module::parse(described(22).to_string()).unwrap();
    let [unit] = module.named_metadata("llvm.dbg.cu") else { panic!("one unit") };
    let unit = DICompileUnit::from_node(module, *unit).unwrap();
    assert_eq!((unit.language(module), unit.emission_kind(module)), (Some(Language::C99), EmissionKind::FULL_DEBUG));
    assert!(unit.split_debug_inlining(module) && !unit.is_optimized(module) && unit.sdk(module).is_empty());
    assert_eq!(unit.file(module).unwrap().filename(module), "a \"b\"\n.c");
    assert_eq!(unit.file(module).unwrap().source(module), None);

    let base = |ty: DIType| DIDerivedType::from_node(module, ty.id()).unwrap().base_type(module).unwrap();
    let list = unit.globals(module)[0].var(module).unwrap().ty(module).unwrap();
    let node = base(base(list));
    assert_eq!((list.name(module).to_string(), node.size(module)), ("list".into(), Some(192)));
    let members = DICompositeType::from_node(module, node.id()).unwrap().elements(module);
    let [next, colors] = [0, 1].map(|index| DIDerivedType::from_node(module, members[index]).unwrap());
    assert_eq!(base(base(next.into())), node);
    assert_eq!((colors.tag(module), colors.offset(module), colors.size(module)), (Tag::MEMBER, Some(64), Some(96)));
    assert_eq!(DIBasicType::from_node(module, node.id()), None);

    let main = module.function(module.find_function("main").unwrap());
    let subprogram = DISubprogram::from_node(module, main.subprogram().unwrap()).unwrap();
    assert_eq!((subprogram.scope_line(module), subprogram.file(module)), (10, unit.file(module)));
    assert!(subprogram.is_definition(module) && subprogram.flags(module) == DIFlags::PROTOTYPED);
    assert_eq!(subprogram.ty(module).unwrap().types(module)[0].unwrap().name(module), "int");
    let at = DILocation::from_node(module, main.location(main.insts().nth(1).unwrap()).unwrap()).unwrap();
    assert_eq!((at.line(module), at.column(module)), (12, 5));
    assert_eq!(at.scope(module).unwrap().subprogram(module), Some(subprogram));
    assert_eq!(format!("{:?}", DIFlags::PUBLIC | DIFlags::VECTOR), "DIFlagPublic | DIFlagVector");
}

#[test]
fn equal_nodes_are_one_unless_they_have_an_identity() {
    let module =
        &mut Module::parse("!all = !{!0}\n!0 = !DIBasicType(name: \"int\", size: 32, encoding: DW_ATE_signed)")
            .unwrap();
    let int = DIBasicType::new().encoding(Encoding::SIGNED).align(0).tag(Tag::BASE_TYPE).size(32).name("int");
    assert_eq!(int.clone().build(module).id(), module.named_metadata("all")[0]);
    assert_ne!(int.distinct().build(module).id(), module.named_metadata("all")[0]);
    assert_ne!(DICompositeType::structure("", 8).build(module), DICompositeType::structure("", 8).build(module));
}

#[test]
fn flags_that_the_module_has_stay() {
    let flags_after = |text: &str| {
        let module = &mut Module::parse(text).unwrap();
        let file = DIFile::new("a", "").build(module);
        for language in [Language::C, Language::RUST] {
            DICompileUnit::new(language, file).build(module);
        }
        assert_eq!((module.named_metadata("llvm.dbg.cu").len(), module.module_flags().count()), (2, 2));
        ["Dwarf Version", "CodeView"].map(|key| module.module_flag_u64(key))
    };
    assert_eq!(flags_after(""), [Some(4), None]);
    assert_eq!(flags_after("!llvm.module.flags = !{!0}\n!0 = !{i32 7, !\"Dwarf Version\", i32 5}"), [Some(5), None]);
    assert_eq!(flags_after("target triple = \"x86_64-pc-windows-msvc19.33.0\""), [None, Some(1)]);
}

#[test]
fn what_is_refused_names_its_rule_and_changes_nothing() {
    let module = &mut described(15);
    let before = module.to_string();
    let unit = DICompileUnit::from_node(module, module.named_metadata("llvm.dbg.cu")[0]).unwrap();
    let (file, int) = (unit.file(module).unwrap(), DIBasicType::scalar("int", 32, Encoding::SIGNED).build(module));
    let signature = DISubroutineType::new([None]).build(module);
    let declaration = DISubprogram::new(signature).name("f").build(module);
    let errors = [
        (DICompileUnit::new(Language::ZIG, file).try_build(module).err(), "LLVM 15 cannot read `DW_LANG_Zig`"),
        (int.edit(module).data_size(8).try_build(module).err(), "`dataSize`"),
        (int.edit(module).tag(Tag::MEMBER).try_build(module).err(), "its `tag` must be one of [DW_TAG_base_type"),
        (int.edit(module).field(MdKey::Unit, unit).try_build(module).err(), "has no field `unit`"),
        (file.edit(module).checksum("0f").try_build(module).err(), "32 hexadecimal digits"),
        (unit.edit(module).retained_types([file]).try_build(module).err(), "`retainedTypes` lists the wrong kind"),
        (DILocation::at(declaration, 1, 1).try_build(module).err(), "must lead to a definition"),
        (DIEnumerator::new("x", -1).is_unsigned(true).try_build(module).err(), "cannot be negative"),
        (DISubrange::new().try_build(module).err(), "it needs `count`"),
    ];
    for (error, rule) in errors {
        assert!(error.as_ref().is_some_and(|error| error.to_string().contains(rule)), "{error:?} for {rule}");
    }
    assert_eq!(module.to_string(), before);
}

#[test]
fn a_record_in_the_wrong_function_is_a_panic() {
    let module = &mut described(22);
    let [main, helper] = ["main", "helper"].map(|name| module.find_function(name).unwrap());
    let scopes = [main, helper].map(|id| DISubprogram::from_node(module, module.function(id).subprogram().unwrap()));
    let variable = DILocalVariable::new(scopes[0].unwrap()).name("v").build(module);
    let [own, other] = scopes.map(|scope| DILocation::at(scope.unwrap(), 1, 1).build(module));
    let inlined = DILocation::at(scopes[0].unwrap(), 1, 1).inlined_at(other).build(module);
    let mut describe = |location| {
        let mut function = module.edit(helper);
        let mut builder = function.at(Position::Start(function.entry()));
        let outcome = catch_unwind(AssertUnwindSafe(|| variable.set_value(&mut builder, 1, location)));
        outcome.err().map(|panic| *panic.downcast::<String>().unwrap())
    };
    assert_eq!(describe(other).unwrap(), "`v` and its location are in different subprograms");
    assert_eq!(describe(own).unwrap(), "the location of `v` is not in the subprogram of @helper; `attach` that first");
    assert_eq!(describe(inlined), None);
    verify(module).unwrap();
}
