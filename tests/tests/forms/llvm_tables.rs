//! The written tables of ir-core's `spec` against the installed LLVM. `cargo xtask tables --check` does the same for
//! the generated ones.
#![cfg(feature = "llvm")]

use std::collections::BTreeSet;
use std::fs;

use ir_core::AddrSpace;
use ir_core::prelude::*;
use ir_core::spec::attachments::AttachmentKind;
use ir_core::spec::attributes::{Argument, Inline, KeywordInfo, StringAttr};
use ir_core::spec::calling_conv::Convention;
use ir_core::spec::targets::Triple;
use ir_tests::{intrinsic_names, llvm};
use serde_json::Value as Json;

fn include_folder() -> String {
    llvm::tool("llvm-config-22", &["--includedir"], "").trim().to_owned()
}

fn header(path: &str) -> String {
    fs::read_to_string(format!("{}/llvm/{path}", include_folder())).unwrap()
}

/// The number of each `NAME = NUMBER,` whose name starts so.
fn enumerators(text: &str, start: &str) -> BTreeSet<u16> {
    let pairs = text.lines().filter_map(|line| line.trim().strip_prefix(start)?.split_once(" = "));
    pairs.filter_map(|(_, number)| number.split(',').next()?.parse().ok()).collect()
}

#[test]
fn every_attribute_has_its_row() {
    let records = llvm::tool("llvm-tblgen-22", &["--dump-json"], &header("IR/Attributes.td"));
    let records: Json = serde_json::from_str(&records).unwrap();
    let all = |class: &str| {
        records["!instanceof"][class].as_array().unwrap().iter().map(|name| &records[name.as_str().unwrap()])
    };
    let key = |record: &Json| record["AttrString"].as_str().unwrap().to_owned();
    for record in all("Attr") {
        let (key, is) =
            (key(record), |class: &str| record["!superclasses"].as_array().unwrap().contains(&class.into()));
        if is("StrBoolAttr") || is("ComplexStrAttr") {
            assert!(StringAttr::from_keyword(&key).is_some(), "\"{key}\" has no row");
            continue;
        }
        let row = KeywordInfo::of(AttrKind::from_keyword(&key).unwrap_or_else(|| panic!("`{key}` has no row")));
        let on = |property: &str| record["Properties"].as_array().unwrap().iter().any(|found| found["def"] == property);
        assert_eq!((row.on.result, row.on.param), (on("RetAttr"), on("ParamAttr")), "{key}");
        // The table also has the places that earlier releases allowed on functions.
        assert!(row.on.function || !on("FnAttr"), "{key}");
        assert_eq!(row.argument == Argument::Type, is("TypeAttr"), "{key}");
        assert!(row.argument != Argument::None || is("EnumAttr"), "{key}");
    }

    let rule = |key: &str| match AttrKind::from_keyword(key) {
        Some(kind) => KeywordInfo::of(kind).rules.inline,
        None => StringAttr::from_keyword(key).unwrap_or_else(|| panic!("\"{key}\" has no row")).info().rules.inline,
    };
    let mut count = 0;
    for record in all("CompatRule").chain(all("MergeRule")) {
        let function = record["CompatFunc"].as_str().or(record["MergeFunc"].as_str()).unwrap();
        let (function, key) = match function.strip_suffix("Attr>").and_then(|rest| rest.split_once('<')) {
            Some((function, name)) => (function, key(&records[name])),
            None if function == "isEqual" => (function, record["AttrName"].as_str().unwrap().into()),
            None => continue,
        };
        let wanted = match function {
            "isEqual" => &[Inline::Same][..],
            "setAND" => &[Inline::And, Inline::Assumes],
            "setOR" => &[Inline::Or],
            other => panic!("LLVM has a new kind of rule, {other}"),
        };
        assert!(wanted.contains(&rule(&key)), "{key}");
        count += 1;
    }
    assert!(count > 20);

    let codes: BTreeSet<u16> = KeywordInfo::all().map(|(_, row)| row.bitcode.into()).collect();
    assert_eq!(codes.len(), KeywordInfo::all().count());
    assert!(codes.is_superset(&enumerators(&header("Bitcode/LLVMBitCodes.h"), "ATTR_KIND_")));
}

#[test]
fn every_fixed_attachment_has_its_row() {
    let text = header("IR/FixedMetadataKinds.def");
    let entries: Vec<_> = text.split("\nLLVM_FIXED_MD_KIND(").skip(1).collect();
    assert!(entries.len() > 40);
    for entry in entries {
        let parts: Vec<_> = entry.split([',', ')']).map(|part| part.trim().trim_matches('"')).collect();
        let kind = AttachmentKind::from_keyword(parts[1]).unwrap_or_else(|| panic!("`!{}` has no row", parts[1]));
        assert_eq!(kind.info().id, parts[2].parse().ok(), "{kind}");
    }
}

#[test]
fn every_calling_convention_has_its_row_and_its_spelling() {
    let mut numbers = enumerators(&header("IR/CallingConv.h"), "");
    numbers.remove(&1023);
    assert!(numbers.len() > 60 && numbers.is_subset(&Convention::all().iter().map(|row| row.number).collect()));

    let text: String = numbers.iter().map(|number| format!("declare cc{number} void @f{number}()\n")).collect();
    let declarations =
        |text: String| text.lines().filter(|line| line.starts_with("declare")).map(String::from).collect::<Vec<_>>();
    let theirs = llvm::tool("opt-22", &["-S", "-disable-verify"], &text);
    assert_eq!(declarations(Module::parse(&text).unwrap().to_string()), declarations(theirs.clone()));
    assert_eq!(declarations(Module::parse(&theirs).unwrap().to_string()), declarations(theirs));
}

/// Declares an intrinsic with the first overloaded types that suit it.
fn declare_somehow(module: &mut Module, name: &str) -> FunctionId {
    let info = ir_core::spec::intrinsics::IntrinsicInfo::named(name.as_bytes()).unwrap();
    let count = info.overloaded_types() as u32;
    let far = module.ptr_type(AddrSpace(1));
    let types = [TypeId::I64, TypeId::DOUBLE, far].map(|lane| [module.vector_type(1680, lane), lane]).concat();
    let choice = |number: usize| (0..count).map(|place| types[number / 6usize.pow(place) % 6]).collect::<Vec<_>>();
    let declared = (0..6usize.pow(count)).find_map(|number| module.declare_intrinsic(name, &choice(number)).ok());
    declared.unwrap_or_else(|| panic!("no types suit {name}"))
}

/// LLVM gives a declaration its attributes only if the signature is right, and renames one that is mangled wrongly.
#[test]
fn llvm_takes_every_intrinsic_as_we_declare_it() {
    let (mut module, names) = (Module::new(), intrinsic_names());
    assert!(names.len() >= 16_123);
    // LLVM has rows for these, and yet replaces them on reading.
    let is_replaced = |name: &str| {
        ["llvm.dbg.", "llvm.arm.mve.vrintn", "llvm.x86.avx512.broadcastm"].iter().any(|start| name.starts_with(start))
    };
    let names = names.iter().filter(|name| !is_replaced(name));
    let ours: Vec<FunctionId> = names.map(|name| declare_somehow(&mut module, name)).collect();
    ours.iter().for_each(|&function| module.global_mut(function).attrs = Default::default());
    let theirs = Module::parse(llvm::tool("opt-22", &["-S", "-disable-verify"], &module.to_string())).unwrap();

    let sets = theirs.functions().flat_map(|function| theirs.attr_slots(function.global().attrs));
    let kinds: BTreeSet<_> =
        sets.flat_map(|(_, set)| theirs.attr_set(set).as_slice()).filter_map(Attribute::kind).collect();
    let (mut with_attributes, mut renamed) = (0, Vec::new());
    for name in ours.iter().map(|&function| module.function(function).name()) {
        let Some(function) = theirs.find_function(name).map(|function| theirs.function(function)) else {
            renamed.push(name);
            continue;
        };
        let call = Inst::from(Call::new(function.global().value_type(), function.id().into(), Default::default()));
        let slots =
            [AttrSlot::Function, AttrSlot::Return].into_iter().chain((0..function.params().len()).map(AttrSlot::Param));
        for (slot, kind) in slots.flat_map(|slot| kinds.iter().map(move |&kind| (slot, kind))) {
            assert_eq!(call.call_site().unwrap().attr(&theirs, slot, kind), function.attrs(slot).get(kind), "{name}");
        }
        with_attributes += usize::from(!function.attrs(AttrSlot::Function).as_slice().is_empty());
    }
    assert!(renamed.is_empty(), "LLVM renamed {renamed:?}");
    assert!(with_attributes > 16_000);
}

#[test]
fn a_triple_has_the_layout_that_llvm_gives_it() {
    let triples = "x86_64-pc-linux-gnu x86_64-pc-linux-gnux32 x86_64-pc-windows-msvc x86_64-w64-windows-gnu \
        x86_64-apple-macosx14.0.0 x86_64-unknown-uefi i386-pc-linux-gnu i686-pc-windows-msvc19.33.0 i686-w64-windows-gnu \
        i686-pc-win32 i386-apple-darwin10 i586-intel-elfiamcu i686-pc-windows-elf aarch64-unknown-linux-gnu \
        aarch64_be-none-elf arm64-apple-ios17 arm64e-apple-macos arm64_32-apple-watchos aarch64-pc-windows-msvc \
        arm64ec-pc-windows-msvc aarch64-unknown-linux-gnu_ilp32 armv7-unknown-linux-gnueabihf thumbv7em-unknown-none-eabi \
        armv7-apple-ios thumbv7k-apple-watchos thumbv7-pc-windows-msvc armeb-unknown-linux-gnueabi \
        armv7a-unknown-linux-android21 arm-unknown-netbsd thumbv8m.main-unknown-none-eabi riscv32-unknown-elf \
        riscv64-unknown-linux-gnu powerpc-unknown-linux-gnu powerpc64-ibm-aix7.2 powerpc64-unknown-linux-musl \
        powerpc64le-unknown-linux-gnu s390x-ibm-linux s390x-ibm-zos mips-unknown-linux-gnu mips64el-unknown-linux-gnuabi64 \
        mips64-unknown-linux-gnuabin32 sparc-unknown-linux sparcv9-sun-solaris loongarch64-unknown-linux-gnu \
        hexagon-unknown-elf avr msp430 bpfel bpfeb m68k-unknown-linux-gnu lanai ve-unknown-linux xcore \
        wasm32-unknown-wasip1 wasm32-unknown-emscripten wasm64-unknown-unknown nvptx-nvidia-cuda nvptx64-nvidia-cuda \
        amdgcn-amd-amdhsa r600 spirv64-unknown-unknown spirv64-amd-amdhsa spirv32";
    for triple in triples.split_whitespace() {
        let printed = llvm::normalize(&format!("target triple = \"{triple}\""));
        let theirs = Module::parse(printed).unwrap().data_layout;
        assert_eq!(Triple::new(triple.as_bytes()).data_layout(), str::from_utf8(&theirs).ok(), "{triple}");
        ir_core::analysis::DataLayout::parse(theirs).unwrap();
    }
}
