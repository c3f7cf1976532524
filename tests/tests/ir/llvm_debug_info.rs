//! LLVM takes all the debug info that can be built.
#![cfg(feature = "llvm")]

use ir_core::debug_info::*;
use ir_core::spec::debug_info::{FieldType, Kinds, NodeSpec, Printed};
use ir_core::{LlvmRelease, MdId, MdKey, MdValue, Module, TypeId};
use ir_tests::llvm::tool;

use crate::debug_info::described;

#[test]
fn types_and_variables_reach_the_object_file() {
    let folder = tempfile::tempdir().unwrap();
    let object = folder.path().join("a.o").to_str().unwrap().to_owned();
    for (release, compiler) in [(14, "clang-15"), (15, "clang-15"), (15, "clang-22"), (22, "clang-22")] {
        let args = ["-x", "ir", "-", "-c", "-Wno-override-module", "-o", &object];
        tool(compiler, &args, &described(release).to_string());
        assert!(tool("llvm-dwarfdump-22", &["--verify", &object], "").contains("No errors."));
        let dump = tool("llvm-dwarfdump-22", &[&object], "");
        for entry in ["head", "node *", "color[3]", "blue", "local", "again", "x"] {
            assert!(dump.contains(&format!("\"{entry}\")")), "{release}: {entry} is not in {dump}");
        }
    }
}

/// Builds a draft with each value in each field, and keeps what is not refused.
type Vary = Box<dyn Fn(&mut Module, MdKey, MdValue) -> Option<MdId>>;

/// A node of each kind, and of some several.
fn samples(module: &mut Module) -> Vec<(MdId, Vary)> {
    let mut all: Vec<(MdId, Vary)> = Vec::new();
    macro_rules! sample {
        ($draft:expr) => {{
            let draft = $draft;
            let node = draft.clone().try_build(module);
            let vary = move |module: &mut Module, key, value| draft.clone().field(key, value).try_build(module).ok();
            all.extend(node.iter().map(|node| -> (_, Vary) {
                let vary = vary.clone();
                (node.id(), Box::new(move |module, key, value| Some(vary(module, key, value)?.id())))
            }));
            node
        }};
    }
    let file = sample!(DIFile::new("a", "b")).unwrap();
    let unit = sample!(DICompileUnit::new(Language::C, file)).unwrap();
    let int = sample!(DIBasicType::scalar("int", 32, Encoding::SIGNED)).unwrap();
    let range = sample!(DISubrange::new().count(1)).unwrap();
    let item = sample!(DIEnumerator::new("a", 1)).unwrap();
    let signature = sample!(DISubroutineType::new([None])).unwrap();
    let function = sample!(DISubprogram::definition(unit, "f", signature)).unwrap();
    let global = sample!(DIGlobalVariable::definition(unit, "g", int)).unwrap();
    let expression = sample!(DIExpression::new()).unwrap();
    let usual = [
        sample!(DISubprogram::new(signature)).is_ok(),
        sample!(DIDerivedType::pointer(int, 64)).is_ok(),
        sample!(DIDerivedType::member("m", int, 0..32)).is_ok(),
        sample!(DIDerivedType::new(Tag::SET_TYPE, int)).is_ok(),
        sample!(DICompositeType::structure("s", 8).identifier("s")).is_ok(),
        sample!(DICompositeType::array(int, 32, [range])).is_ok(),
        sample!(DICompositeType::enumeration("e", int, 32, [item])).is_ok(),
        sample!(DICompositeType::new(Tag::VARIANT_PART)).is_ok(),
        sample!(DILexicalBlock::new(function)).is_ok(),
        sample!(DILexicalBlockFile::new(function, 1)).is_ok(),
        sample!(DILocalVariable::new(function)).is_ok(),
        sample!(DILocation::new(function)).is_ok(),
        sample!(DILabel::new(function, "l", file, 1)).is_ok(),
        sample!(DIGlobalVariableExpression::new(global, expression)).is_ok(),
        sample!(DIGenericSubrange::new().count(1).lower_bound(1).stride(1)).is_ok(),
        sample!(DIImportedEntity::new(Tag::IMPORTED_MODULE, unit)).is_ok(),
        sample!(DICommonBlock::new(function)).is_ok(),
        sample!(DIMacro::new(MacinfoKind::DEFINE, "m")).is_ok(),
        sample!(DIMacroFile::new(file)).is_ok(),
        sample!(DIModule::new(unit, "m")).is_ok(),
        sample!(DINamespace::new(unit)).is_ok(),
        sample!(DIObjCProperty::new()).is_ok(),
        sample!(DIStringType::new()).is_ok(),
        sample!(DITemplateTypeParameter::new(int)).is_ok(),
        sample!(DITemplateValueParameter::new(MdValue::Null)).is_ok(),
        sample!(GenericDINode::new(Tag::LABEL)).is_ok(),
    ];
    assert_eq!(usual.iter().position(|is_built| !is_built), None);
    let newer = [
        sample!(DIAssignID::new()).is_ok(),
        sample!(DISubrangeType::new()).is_ok(),
        sample!(DIFixedPointType::new().encoding(Encoding::SIGNED_FIXED)).is_ok(),
    ];
    assert_eq!(newer, [16, 21, 21].map(|since| module.llvm_release().number() >= since));
    all
}

/// A module with every variation of every sample that is not refused, and how many were.
fn variations(release: u32) -> (Module, usize) {
    let mut module = Module::new();
    module.set_llvm_release(LlvmRelease::new(release).unwrap()).unwrap();
    let samples = samples(&mut module);
    let mut metadata = vec![MdValue::Null, module.const_int(TypeId::I64, 1).into()];
    metadata.extend(["", "text"].map(|text| MdValue::String(module.intern_symbol(text))));
    metadata.extend(samples.iter().map(|&(node, _)| MdValue::Node(node)));
    metadata.extend(metadata.clone().into_iter().map(|item| MdValue::Node(module.intern_tuple([item]))));
    let (mut built, mut refused) = (Vec::new(), 0);
    for (node, vary) in &samples {
        for field in NodeSpec::of(module.node(*node).kind()).fields.iter().filter(|it| it.printed != Printed::Never) {
            let numbers = |numbers: &[i128]| numbers.iter().map(|&number| MdValue::Int(number)).collect::<Vec<_>>();
            let values = match field.ty {
                FieldType::Word(words) | FieldType::Flags(words) => {
                    let keywords = words.keywords().iter().map(|keyword| keyword.number.into());
                    numbers(&keywords.chain([0, 0x6000, 0x1800_0000, words.max().into()]).collect::<Vec<_>>())
                }
                FieldType::Bool => vec![MdValue::Bool(false), MdValue::Bool(true)],
                FieldType::Unsigned(max) => numbers(&[0, 1, max.into()]),
                FieldType::Signed(_) | FieldType::AnyInteger => numbers(&[-2, 0, 1]),
                FieldType::Text => metadata[2..4].to_vec(),
                _ => [numbers(&[-2, 0, 1]), metadata.clone()].concat(),
            };
            for value in values {
                match vary(&mut module, field.key, value) {
                    Some(node) => built.push(node),
                    None => refused += 1,
                }
            }
        }
    }
    let kinds = |kind| samples.iter().any(|&(node, _)| module.node(node).kind() == kind);
    assert!(release < 22 || Kinds::ALL.iter().filter(|&kind| !kinds(kind)).eq([ir_core::MdKind::Tuple]));
    *module.named_metadata_mut("all") = built;
    (module, refused)
}

#[test]
fn no_value_of_any_field_gives_a_node_that_llvm_rejects() {
    for release in [15, 22] {
        let (module, refused) = variations(release);
        assert!(module.named_metadata("all").len() > 3000 && refused > 3000);
        ir_core::verify(&module).unwrap();
        tool(&format!("llvm-as-{release}"), &["-o", "/dev/null"], &module.to_string());
    }
}
