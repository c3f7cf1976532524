//! The tables of debug nodes and of DWARF's keywords, against LLVM's parser, printer and headers.
#![cfg(feature = "llvm")]

use std::collections::BTreeMap;

use ir_core::spec::debug_info::{Absent, FieldSpec, FieldType, Kinds, NodeSpec, Printed};
use ir_core::spec::dwarf::Vocabulary;
use ir_core::{LlvmRelease, MdKey, MdKind, Module, verify};
use ir_tests::llvm::{tool, try_tool};

const INSTALLED: LlvmRelease = LlvmRelease::new(22).unwrap();

/// A node's fields, in the order of the table.
type Fields = Vec<(MdKey, String)>;

fn header(path: &str) -> String {
    let folder = tool("llvm-config-22", &["--includedir"], "");
    std::fs::read_to_string(format!("{}/llvm/{path}", folder.trim())).unwrap()
}

fn kinds() -> impl Iterator<Item = MdKind> {
    Kinds::ALL.iter().filter(|&kind| fields(kind).next().is_some())
}

fn fields(kind: MdKind) -> impl Iterator<Item = &'static FieldSpec> {
    NodeSpec::of(kind).fields.iter().filter(|field| field.since <= INSTALLED)
}

fn node(kind: MdKind, fields: &[(MdKey, String)]) -> String {
    let fields: Vec<_> = fields.iter().map(|(key, value)| format!("{key}: {value}")).collect();
    format!("distinct !{kind}({})", fields.join(", "))
}

/// `!0` is an empty tuple, and the nodes follow it.
fn module(nodes: &[String]) -> String {
    let numbers: Vec<_> = (0..=nodes.len()).map(|number| format!("!{number}")).collect();
    let nodes: String = numbers[1..].iter().zip(nodes).map(|(number, node)| format!("{number} = {node}\n")).collect();
    format!("!all = !{{{}}}\n!0 = !{{}}\n{nodes}", numbers.join(", "))
}

fn as_llvm_prints(nodes: &[String]) -> Vec<String> {
    let output = try_tool("opt-22", &["-S", "-disable-verify"], module(nodes));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let printed = text.lines().filter_map(|line| line.strip_prefix('!')?.split_once(" = "));
    let printed: Vec<_> = printed.skip(2).map(|(_, node)| node.to_owned()).collect();
    assert_eq!(printed.len(), nodes.len());
    printed
}

fn llvm_reads(node: String) -> bool {
    try_tool("llvm-as-22", &["-disable-verify", "-disable-output"], module(&[node])).status.success()
}

fn we_take(node: &str) -> bool {
    // The debug info of a variable is not kept without a version, so only the rules of its fields apply.
    let text = format!("@g = global i8 0, !dbg !1\n!0 = !{{}}\n!1 = {node}");
    Module::parse(text).is_ok_and(|module| verify(&module).is_ok())
}

fn word(vocabulary: Vocabulary, number: u32) -> String {
    vocabulary.keyword(number, INSTALLED).map_or(number.to_string(), |keyword| keyword.text.into())
}

/// The text of a field that holds a small number, where 0 is also `null` or `""`.
fn value(field: &FieldSpec, number: u32) -> String {
    let either = |zero: &str, other: &str| if number == 0 { zero } else { other }.to_owned();
    match field.ty {
        FieldType::Unsigned(_) | FieldType::Signed(_) | FieldType::AnyInteger | FieldType::Size => number.to_string(),
        FieldType::Bool => either("false", "true"),
        FieldType::Text => either("\"\"", "\"a\""),
        FieldType::Word(vocabulary) | FieldType::Flags(vocabulary) => word(vocabulary, number),
        FieldType::Node(_) | FieldType::List(_) | FieldType::Metadata | FieldType::Bound(_) => either("null", "!0"),
        FieldType::Operands => either("{}", "{!0}"),
    }
}

fn default_number(field: &FieldSpec) -> u32 {
    if let Absent::Number(number) = field.absent { number } else { 0 }
}

/// The fields that a node must have if it has `chosen`, with the least that each may hold.
fn numbers_with(kind: MdKind, chosen: &[(MdKey, u32)]) -> BTreeMap<MdKey, u32> {
    let mut numbers: BTreeMap<_, _> = chosen.iter().copied().collect();
    for field in fields(kind) {
        let is_chosen = numbers.contains_key(&field.key);
        let (key, least) = match field.absent {
            Absent::Required => (field.key, 0),
            Absent::NonNull => (field.key, 1),
            Absent::Unless(other) if !numbers.contains_key(&other) => {
                let is_needed = |field: &FieldSpec| field.absent == Absent::Beside(other);
                let needs_other = fields(kind).any(|field| is_needed(field) && numbers.contains_key(&field.key));
                (if needs_other { other } else { field.key }, 1)
            }
            Absent::Beside(other) if is_chosen => (other, 1),
            _ => continue,
        };
        numbers.entry(key).or_insert(least);
    }
    if kind == MdKind::Subprogram {
        numbers.entry(MdKey::SpFlags).or_insert(0);
    }
    numbers
}

fn written(kind: MdKind, numbers: &BTreeMap<MdKey, u32>) -> Fields {
    fields(kind).filter_map(|field| Some((field.key, value(field, *numbers.get(&field.key)?)))).collect()
}

fn as_the_table_prints(kind: MdKind, numbers: &BTreeMap<MdKey, u32>) -> Fields {
    let print = |field: &FieldSpec| {
        let given = numbers.get(&field.key).copied();
        let number = given.unwrap_or(default_number(field));
        let is_default = match field.absent {
            Absent::Unset | Absent::Unless(_) => given.is_none(),
            _ => number == default_number(field),
        };
        let number_of = |key| numbers.get(&key).copied().unwrap_or(0).into();
        field.is_printed(is_default, INSTALLED, number_of).then(|| (field.key, value(field, number)))
    };
    fields(kind).filter_map(print).collect()
}

/// The least node of its kind that has this text in this field; with `None`, one that lacks the field.
fn node_with(kind: MdKind, key: MdKey, text: Option<&str>) -> String {
    let mut fields = written(kind, &numbers_with(kind, &[(key, 1)]));
    fields.retain(|field| field.0 != key);
    fields.extend(text.map(|text| (key, text.into())));
    node(kind, &fields)
}

#[test]
fn every_kind_and_field_of_llvm_has_a_row() {
    let (list, classes) = (header("IR/Metadata.def"), header("IR/DebugInfoMetadata.h"));
    let leaves = list.lines().filter(|line| line.starts_with("HANDLE_SPECIALIZED_MDNODE_LEAF"));
    let names: Vec<_> = leaves.map(|line| line.split(['(', ')']).nth(1).unwrap()).collect();
    assert_eq!(names.len(), Kinds::ALL.iter().filter(|&kind| NodeSpec::of(kind).since <= INSTALLED).count() - 1);
    for name in names {
        let kind = MdKind::from_keyword(name).unwrap_or_else(|| panic!("{name} has no row"));
        // A class's longest list of parameters has one for each field, but for those that it packs into one.
        let lists = classes.split("DEFINE_MDNODE_GET").filter_map(|rest| {
            let (class, rest) = rest.split_once('(')?.1.split_once(',')?;
            let list = rest.split_once(')')?.0;
            (class.trim() == name).then(|| list.split(',').count())
        });
        let packed = match kind {
            MdKind::AssignId | MdKind::Expression => continue,
            MdKind::File => 1,
            MdKind::CompileUnit => 2,
            // Its pointer authentication, and the older forms of a subprogram's flags.
            MdKind::DerivedType | MdKind::Subprogram => 4,
            _ => 0,
        };
        assert_eq!(lists.max(), Some(fields(kind).count() - packed), "{name}");
    }
}

#[test]
fn fields_are_printed_when_and_where_the_table_says() {
    let mut cases = Vec::new();
    for kind in kinds() {
        // LLVM keeps these in other fields, or only for one tag.
        let is_plain =
            |field: &&FieldSpec| field.printed != Printed::Never && !field.key.keyword().starts_with("ptrAuth");
        let plain = || fields(kind).filter(is_plain);
        cases.push((kind, numbers_with(kind, &[])));
        for field in plain() {
            let is_never_zero =
                field.absent == Absent::NonNull || matches!(field.ty, FieldType::Word(_) | FieldType::Bound(_));
            let is_never_empty =
                field.key == MdKey::Checksum || (kind, field.key) == (MdKind::GlobalVariable, MdKey::Name);
            let zero = (!is_never_zero && !is_never_empty).then_some(0);
            let default = (default_number(field) != 0).then_some(default_number(field));
            let numbers = [Some(1), zero, default].into_iter().flatten();
            cases.extend(numbers.map(|number| (kind, numbers_with(kind, &[(field.key, number)]))));
        }
        let all = plain().filter(|field| field.key != MdKey::Language).map(|field| (field.key, 1));
        cases.push((kind, all.collect()));
    }
    let number = |vocabulary: Vocabulary, text: &str| vocabulary.find(text.as_bytes()).unwrap().number;
    let signed = [(MdKey::Tag, number(Vocabulary::Tag, "DW_TAG_LLVM_ptrauth_type")), (MdKey::PtrAuthKey, 1)];
    cases.push((MdKind::DerivedType, numbers_with(MdKind::DerivedType, &signed)));
    let rational = [(MdKey::Kind, number(Vocabulary::FixedPointKind, "Rational")), (MdKey::Denominator, 2)];
    cases.push((MdKind::FixedPointType, numbers_with(MdKind::FixedPointType, &rational)));

    let nodes: Vec<_> = cases.iter().map(|(kind, numbers)| node(*kind, &written(*kind, numbers))).collect();
    let mut faults = Vec::new();
    for (((kind, numbers), given), printed) in cases.iter().zip(&nodes).zip(as_llvm_prints(&nodes)) {
        let wanted = node(*kind, &as_the_table_prints(*kind, numbers));
        if printed != wanted || !we_take(given) {
            faults.push(format!("given {given}\nLLVM  {printed}\ntable {wanted}"));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn we_take_and_refuse_what_llvm_does() {
    let mut nodes = Vec::new();
    for (kind, field) in kinds().flat_map(|kind| fields(kind).map(move |field| (kind, field))) {
        let around = |low: i128, high: i128| [low, high, high + 1].map(|number| number.to_string()).to_vec();
        let texts = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect();
        let values = match field.ty {
            FieldType::Unsigned(max) => around(0, max.into()),
            FieldType::Signed(bits) => around(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            FieldType::Word(words) | FieldType::Flags(words) => around(0, words.max().into()),
            FieldType::Size => [around(0, u64::MAX.into()), texts(&["!0"])].concat(),
            FieldType::Bound(_) => [around(-1, i64::MAX.into()), texts(&["!0", "i8 1"])].concat(),
            FieldType::AnyInteger => texts(&["-1", "680564733841876926926749214863536422912"]),
            FieldType::Node(_) | FieldType::List(_) | FieldType::Metadata => texts(&["null", "!\"a\"", "i8 1"]),
            FieldType::Bool | FieldType::Text | FieldType::Operands => vec![value(field, 1)],
        };
        nodes.push(node_with(kind, field.key, None));
        nodes.extend(values.iter().map(|value| node_with(kind, field.key, Some(value))));
    }
    let (taken, refused): (Vec<_>, Vec<_>) = nodes.into_iter().partition(|node| we_take(node));
    as_llvm_prints(&taken);
    let too_strict: Vec<_> = refused.into_iter().filter(|node| llvm_reads(node.clone())).collect();
    assert!(too_strict.is_empty(), "{too_strict:#?}");
}

#[test]
fn every_number_has_the_keyword_that_llvm_prints() {
    for &vocabulary in Vocabulary::ALL {
        let holds_it = |field: &&FieldSpec| {
            [FieldType::Word(vocabulary), FieldType::Flags(vocabulary)].contains(&field.ty)
                && field.printed != Printed::Never
        };
        let Some((kind, field)) = kinds().find_map(|kind| Some((kind, fields(kind).find(holds_it)?))) else { continue };
        let is_flags = matches!(field.ty, FieldType::Flags(_));
        let numbers: Vec<u32> = match vocabulary {
            _ if is_flags => {
                // LLVM drops the bits above its highest flag.
                let width = vocabulary.keywords().iter().map(|flag| flag.number.ilog2() + 1).max().unwrap();
                let pairs = (0..width).flat_map(|low| (0..width).map(move |high| 1 << low | 1 << high));
                pairs.chain([(1 << width) - 1]).collect()
            }
            // The text cannot give these by number.
            Vocabulary::Checksum | Vocabulary::EnumKind => Vec::new(),
            _ => (1..=vocabulary.max().min(0xffff)).collect(),
        };
        let as_text = |number| {
            if !is_flags {
                return word(vocabulary, number);
            }
            let (flags, rest) = vocabulary.split_flags(number, INSTALLED);
            let parts = flags.iter().map(|flag| flag.text.to_owned()).chain((rest != 0).then(|| rest.to_string()));
            parts.collect::<Vec<_>>().join(" | ")
        };
        let keywords = vocabulary.keywords().iter().filter(|keyword| keyword.releases.contains(INSTALLED));
        let by_keyword = keywords.map(|keyword| (keyword.text.to_owned(), keyword.number));
        let cases: Vec<_> = numbers.iter().map(|&number| (number.to_string(), number)).chain(by_keyword).collect();
        let template = node_with(kind, field.key, Some("?"));
        let nodes: Vec<_> = cases.iter().map(|(text, _)| template.replace('?', text)).collect();
        for ((_, number), printed) in cases.iter().zip(as_llvm_prints(&nodes)) {
            // LLVM prints a convention that has no keyword as one byte.
            if vocabulary == Vocabulary::Convention && !printed.contains("DW_CC_") {
                assert_eq!(as_text(*number), number.to_string());
                continue;
            }
            let rest = printed.split_once(&format!("{}: ", field.key));
            let found = rest.map(|(_, rest)| rest.split([',', ')']).next().unwrap().to_owned());
            assert_eq!(found.unwrap_or(as_text(default_number(field))), as_text(*number), "{printed}");
        }
    }
}

#[test]
fn every_operation_has_llvms_number() {
    let operations = Vocabulary::Operation.keywords().iter().filter(|keyword| keyword.releases.contains(INSTALLED));
    // LLVM prints an expression that is not valid as numbers.
    let list = |items: Vec<String>| format!("!all = !{{!0}}\n!0 = !{{!DIExpression(1, {})}}", items.join(", "));
    let by_keyword = list(operations.clone().map(|keyword| keyword.text.into()).collect());
    let printed = tool("opt-22", &["-S", "-disable-verify"], &by_keyword);
    let by_number = list(operations.map(|keyword| keyword.number.to_string()).collect());
    assert_eq!(printed.lines().last(), by_number.lines().last());

    let (standard, extensions) = (header("BinaryFormat/Dwarf.def"), header("BinaryFormat/Dwarf.h"));
    let standard = standard.lines().filter_map(|line| line.strip_prefix("HANDLE_DW_OP(")?.split(", ").nth(1));
    let extensions =
        extensions.lines().filter_map(|line| Some(line.trim().strip_prefix("DW_OP_")?.split_once(" =")?.0));
    let names: Vec<_> = standard.chain(extensions).map(|name| format!("DW_OP_{name}")).collect();
    assert!(names.len() > 150);
    for name in names.iter().filter(|name| Vocabulary::Operation.find(name.as_bytes()).is_none()) {
        assert!(!llvm_reads(format!("!DIExpression({name})")), "{name} has no row");
    }
}
