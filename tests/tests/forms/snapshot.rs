//! Snapshots keep a whole module, old ones keep opening, and damaged ones are errors.

use std::collections::HashSet;

use ir_core::prelude::*;
use ir_core::snapshot::SnapshotError;
use ir_core::{MdId, verify};
use ir_tests::{case_names, case_text};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

/// Written once by the first release. Never regenerate it: it stands for the files that users have.
const FORMAT_1: &str = include_str!("../../fixtures/snapshot/format-1.json");
const FORMAT_1_TEXT: &str = include_str!("../../fixtures/snapshot/format-1.ll");
const FORMAT_1_PRINTED: &str = include_str!("../../fixtures/snapshot/format-1.printed.ll");
/// The instructions that came after that file.
const ADDED_LATER: &[Opcode] = &[];

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "sample.mix", pure, result = i32)]
struct Mix {
    inputs: Vec<Value>,
    seed: u64,
    gain: f32,
    mode: Mode,
    label: Option<String>,
    note: MdId,
}

#[derive(Field)]
enum Mode {
    Plain,
    Scaled { by: i8 },
}

fn set_of<T: OpCode>() -> InstSet {
    let mut set = InstSet::new();
    set.add(Opcode::of::<T>()).unwrap();
    set
}

fn save(module: &Module) -> String {
    let mut json = Vec::new();
    module.write_json(&mut json).unwrap();
    String::from_utf8(json).unwrap()
}

fn load(json: impl AsRef<[u8]>) -> Result<Module, SnapshotError> {
    Module::from_json_with(json, &set_of::<Mix>())
}

fn sample() -> Module {
    Module::parse_with(FORMAT_1_TEXT, &set_of::<Mix>()).unwrap()
}

#[track_caller]
fn assert_survives(module: &Module) {
    let json = save(module);
    let loaded = load(&json).unwrap();
    assert_eq!(loaded.to_string(), module.to_string());
    assert_eq!(save(&loaded), json);
}

/// The error for the sample with `old`, which it must have, replaced once.
#[track_caller]
fn error_after(old: &str, new: &str) -> String {
    let json = save(&sample());
    assert!(json.contains(old), "{old}");
    load(json.replacen(old, new, 1)).unwrap_err().to_string()
}

#[test]
fn format_1_opens() {
    let module = load(FORMAT_1).unwrap();
    assert_eq!(module.to_string(), FORMAT_1_PRINTED);
    assert_eq!(sample().to_string(), FORMAT_1_PRINTED);
    verify(&module).unwrap();
    let insts =
        module.functions().flat_map(|function| function.body().insts().map(move |id| function.inst(id).opcode()));
    let opcodes: HashSet<Opcode> = insts.collect();
    let released = Opcode::BUILTIN.iter().copied().filter(|opcode| !ADDED_LATER.contains(opcode));
    assert_eq!(opcodes, released.chain([Opcode::of::<Mix>()]).collect());
}

#[test]
fn format_1_is_what_is_written() {
    /// A later release may write more members.
    fn is_within(old: &Json, new: &Json) -> bool {
        match (old, new) {
            (Json::Object(old), Json::Object(_)) => old.iter().all(|(key, old)| is_within(old, &new[key])),
            (Json::Array(old), Json::Array(new)) => {
                old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_within(old, new))
            }
            _ => old == new,
        }
    }
    assert!(is_within(&serde_json::from_str(FORMAT_1).unwrap(), &serde_json::to_value(sample()).unwrap()));
}

#[test]
fn a_byte_order_mark_makes_no_difference() {
    assert_eq!(load(format!("\u{feff}{FORMAT_1}")).unwrap().to_string(), FORMAT_1_PRINTED);
}

#[test]
fn every_case_prints_the_same_after() {
    assert_survives(&sample());
    assert_survives(&Module::new());
    case_names().iter().for_each(|name| assert_survives(&Module::parse(case_text(name)).unwrap()));
}

#[test]
fn edits_leave_no_trace() {
    let mut module = sample();
    let (before, source) = (save(&module), module.find_function("arithmetic").unwrap());
    let copy = ir_clone::clone_function(&mut module, source, "copy").unwrap().function;
    assert_survives(&module);
    module.erase_globals(&[copy.into()]).unwrap();
    let mut function = module.edit(source);
    let first = function.insts().next().unwrap();
    let unused = function.at(Position::before(first)).add(123_456i32, 7i32);
    function.erase(unused).unwrap();
    assert_eq!(save(&module), before);
    assert!(!before.contains("nothing refers to this"));
}

#[test]
fn the_order_of_keys_does_not_matter() {
    fn write(json: &Json, reversed: bool) -> String {
        match json {
            Json::Array(items) => {
                format!("[{}]", items.iter().map(|item| write(item, reversed)).collect::<Vec<_>>().join(","))
            }
            Json::Object(members) => {
                let mut members: Vec<_> =
                    members.iter().map(|(key, value)| format!("{key:?}:{}", write(value, reversed))).collect();
                members.sort_by(|left, right| if reversed { right.cmp(left) } else { left.cmp(right) });
                format!("{{{}}}", members.join(","))
            }
            other => other.to_string(),
        }
    }
    let json: Json = serde_json::from_str(FORMAT_1).unwrap();
    for reversed in [false, true] {
        assert_eq!(save(&load(write(&json, reversed)).unwrap()), save(&sample()));
    }
}

/// Every place in a document, as a JSON pointer.
fn places(json: &Json, at: String, found: &mut Vec<String>) {
    match json {
        Json::Array(items) => {
            items.iter().enumerate().for_each(|(index, item)| places(item, format!("{at}/{index}"), found))
        }
        Json::Object(members) => members.iter().for_each(|(key, value)| places(value, format!("{at}/{key}"), found)),
        _ => {}
    }
    found.push(at);
}

#[test]
fn no_number_is_one_that_a_double_would_round() {
    let (json, mut all) = (serde_json::to_value(sample()).unwrap(), Vec::new());
    places(&json, String::new(), &mut all);
    let numbers: Vec<_> = all.iter().filter_map(|place| json.pointer(place)?.as_number()).collect();
    assert!(
        numbers.len() > 100
            && numbers.iter().all(|number| number.as_i64().is_some_and(|number| number.abs() < 1 << 53))
    );
}

#[test]
fn serde_traits_work_without_a_set() {
    let module = Module::parse(case_text(&case_names()[0])).unwrap();
    let loaded: Module = serde_json::from_value(serde_json::to_value(&module).unwrap()).unwrap();
    assert_eq!(loaded.to_string(), module.to_string());
    let error = serde_json::from_str::<Module>(FORMAT_1).unwrap_err().to_string();
    assert!(error.starts_with("unknown instruction `sample.mix`"), "{error}");
}

#[test]
fn a_field_that_came_later_takes_its_default() {
    #[derive(Operands, OpCode, RemapClone)]
    #[inst(name = "sample.mix", pure, result = i32)]
    struct LaterMix {
        inputs: Vec<Value>,
        seed: u64,
        #[inst(default = Some(4))]
        lanes: Option<u8>,
        gain: f32,
        mode: LaterMode,
        label: Option<String>,
        note: MdId,
    }

    #[derive(Debug, PartialEq, Field)]
    enum LaterMode {
        Inserted,
        Scaled {
            by: i8,
            #[inst(default = true)]
            clamp: bool,
        },
    }

    let module = Module::from_json_with(FORMAT_1, &set_of::<LaterMix>()).unwrap();
    let function = module.function(module.find_function("arithmetic").unwrap());
    let (_, mix) = function.insts_of::<LaterMix>().next().unwrap();
    assert_eq!((mix.lanes, &mix.mode, mix.seed), (Some(4), &LaterMode::Scaled { by: -3, clamp: true }, u64::MAX));
    assert!(load(save(&module)).unwrap_err().to_string().starts_with("unknown field `lanes`"));
}

#[test]
fn a_newer_file_says_so_wherever_its_version_is() {
    for json in [r#"{"format":2,"module":{"later":1}}"#, r#"{"module":{"later":1},"format":2}"#] {
        let error = load(json).unwrap_err();
        assert!(matches!(error, SnapshotError::Newer { format: 2, .. }));
        assert!(error.to_string().starts_with("the snapshot has format 2, and this release reads formats up to 1"));
    }
}

#[test]
fn errors_name_the_cause() {
    let cases = [
        (r#""format":1,"#, "", "missing field `format`"),
        (r#""format":1,"#, r#""format":1,"format":1,"#, "duplicate field `format`"),
        (r#""comdats""#, r#""comdat""#, "unknown member `comdat`"),
        (r#""lhs":{"param":0},"#, "", "`add`: a required field is among those that are missing: `lhs`"),
        (r#""lhs":{"param":0},"#, r#""lhs":{"param":3},"#, "blocks[0]: items[1]: there is no parameter 3"),
        (r#""lhs":{"param":0},"#, r#""lhs":{"param":2},"#, "`add`: both operands must have the same type"),
        (r#""lhs":{"param":0},"#, r#""lhs":{"inst":4294967296},"#, "the number of a value is missing or too large"),
        (r#""nuw","nsw""#, r#""nuw","nsx""#, "unknown flag `nsx`"),
        (r#""name":"lanes""#, r#""name":"floats""#, "an earlier global has its name"),
        (r#""target":{"constant":0}"#, r#""target":{"inst":0}"#, "globals[0]: there is no instruction 0"),
        (r#""target":{"constant":0}"#, r#""target":{"constant":1}"#, "the initialiser has another type"),
        (r#"{"int":"-112"}"#, r#"{"int":"144"}"#, "does not fit its type"),
        (r#""by":-3"#, r#""by":128"#, "expected a signed integer of 8 bits"),
        (r#""align":16"#, r#""align":3"#, "`alloca`: a value is out of its range"),
        (r#""number":9,"#, r#""number":7,"#, "an earlier node has its number"),
        (r#"{"keyword":"FullDebug"}"#, r#"{"keyword":"a, b"}"#, "a keyword is a letter"),
        (r#"{"hex":"6100fe"}"#, r#"{"hex":"6100f"}"#, "two hexadecimal digits"),
    ];
    for (old, new, expected) in cases {
        let error = error_after(old, new);
        assert!(error.contains(expected), "{old} -> {new}: {error}");
    }
}

#[test]
fn a_truncated_or_extended_file_is_an_error() {
    let json = save(&sample());
    assert!((0..json.len() - 1).step_by(97).all(|len| load(&json.as_bytes()[..len]).is_err()));
    assert!(load(json + "{}").is_err());
    assert!(load("[".repeat(100_000)).is_err());
}

#[test]
fn a_half_built_function_cannot_be_saved() {
    let mut module = sample();
    let mut function = module.edit(module.find_function("arithmetic").unwrap());
    let first = function.insts().next().unwrap();
    let undefined = function.reserve(TypeId::I32);
    function.set_operand(first, 0, undefined);
    let error = module.write_json(Vec::new()).unwrap_err();
    assert!(error.to_string().contains("is not defined yet"), "{error}");
}

#[test]
fn long_chains_need_no_deep_stack() {
    let mut module = Module::new();
    let (mut value, mut node) = (module.const_zero(TypeId::I8), module.intern_tuple::<MdId>([]));
    for _ in 0..20_000 {
        let ty = module.array_type(1, module.type_of(value));
        value = module.intern_constant(ty, Constant::Aggregate([value].into()));
        node = module.intern_tuple([node]);
    }
    module.add_variable("deep", module.type_of(value), Some(value)).unwrap();
    module.named_metadata_mut("chain").push(node);
    let json = save(&module);
    assert_eq!(save(&load(&json).unwrap()), json);
}

/// Whatever loads can be verified, printed and saved again, and if it is valid, transformed.
fn exercise(json: &Json) -> bool {
    let Ok(mut module) = load(json.to_string()) else { return false };
    assert_survives(&module);
    if verify(&module).is_ok() {
        module.definitions().into_iter().for_each(|id| _ = ir_clone::clone_function(&mut module, id, ""));
        verify(&module).unwrap();
    }
    true
}

proptest! {
    #![proptest_config(ir_tests::graphs::seeded(1))]

    #[test]
    fn no_damage_causes_a_panic(damages in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index, u8)>(), 300).no_shrink()) {
        let (whole, mut all) = (serde_json::from_str::<Json>(FORMAT_1).unwrap(), Vec::new());
        places(&whole, String::new(), &mut all);
        let mut loaded = 0;
        for (place, donor, choice) in &damages {
            let (mut json, place) = (whole.clone(), place.get(&all));
            let target = json.pointer_mut(place).unwrap();
            // What another place of the same key holds is the most likely to get past the reader.
            let key = place.rsplit('/').next().unwrap();
            let alike: Vec<_> = all.iter().filter(|other| other.ends_with(key)).collect();
            match (choice % 4, target) {
                (0, Json::Array(items)) if !items.is_empty() => _ = items.remove(donor.index(items.len())),
                (0, Json::Object(members)) if !members.is_empty() => {
                    members.remove(&members.keys().nth(donor.index(members.len())).unwrap().clone());
                }
                (0, target) => *target = donor.get(&[json!(null), json!(""), json!(-1), json!(1u64 << 29), json!(u64::MAX)]).clone(),
                (1, target) if target.is_number() => *target = json!(donor.index(40)),
                (_, target) => *target = whole.pointer(alike[donor.index(alike.len())]).unwrap().clone(),
            }
            loaded += usize::from(exercise(&json));
        }
        prop_assert!(loaded > damages.len() / 10 && loaded < damages.len() * 9 / 10, "{loaded} loaded");
    }
}

proptest! {
    #![proptest_config(ir_tests::graphs::seeded(32))]

    #[test]
    fn random_modules_survive(module in ir_tests::random_module::any_module()) {
        assert_survives(&module);
    }
}

#[test]
fn a_repeated_or_misplaced_debug_field_loads_and_does_not_verify() {
    use ir_core::{MdField, MdKey, MdValue};
    for (key, fault) in [(MdKey::Align, "`align` is given twice"), (MdKey::Arg, "a `DIBasicType` has no field `arg`")] {
        let mut module = Module::parse("!named = !{!0}\n!0 = !DIBasicType(align: 8)").unwrap();
        let node = module.named_metadata("named")[0];
        module.edit_node(node, |fields| fields.push(MdField::keyed(key, MdValue::Int(8))));
        let loaded = load(save(&module)).unwrap();
        assert_eq!(loaded.node(loaded.named_metadata("named")[0]).fields().len(), 2);
        assert_eq!(verify(&loaded).unwrap_err().faults()[0].message(), fault);
    }
}
