//! The folder against `opt -passes=instsimplify`, on edge values and on generated ones.
#![cfg(feature = "llvm")]

use std::fmt::Write;

use ir_core::FloatKind;
use ir_core::prelude::*;
use ir_tests::llvm::tool;
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

const INTEGER_OPS: &str = "add,add nsw,add nuw,sub,sub nsw nuw,mul,mul nsw,udiv,udiv exact,sdiv,urem,srem,shl,shl nuw nsw,\
    lshr,lshr exact,ashr,and,or,or disjoint,xor";
const INTEGER_TESTS: &str = "eq,ne,ugt,uge,ult,ule,sgt,sge,slt,sle";
const FLOAT_OPS: &str = "fadd,fsub,fmul,fdiv,frem";
const FLOAT_TESTS: &str = "false,oeq,ogt,oge,olt,ole,one,ord,uno,ueq,ugt,uge,ult,ule,une,true";
const WIDTHS: [u32; 8] = [1, 8, 33, 64, 65, 128, 129, 300];
/// Each type with its width, and the place of its exponent.
const FLOATS: [(&str, u32, u32); 6] = [
    ("half", 16, 10),
    ("bfloat", 16, 7),
    ("float", 32, 23),
    ("double", 64, 52),
    ("x86_fp80", 80, 64),
    ("fp128", 128, 112),
];

fn random() -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32])
}

fn integers(bits: u32) -> Vec<String> {
    let (mut random, digits) = (random(), bits.div_ceil(4) as usize);
    let sign = 1 << ((bits - 1) % 4);
    let mut values: Vec<String> = ["undef", "poison", "0", "-1"].map(String::from).into();
    if bits > 1 {
        values.extend([1, 2, -2, bits as i32 - 1, bits as i32].map(|number| number.to_string()));
        values.push(format!("u0x{sign:x}{}", "0".repeat(digits - 1)));
        values.push(format!("u0x{:x}{}", sign - 1, "f".repeat(digits - 1)));
        for top in [0, sign] {
            let low: String = (1..digits).map(|_| format!("{:x}", random.random_range(0..16))).collect();
            values.push(format!("u0x{top:x}{low}"));
        }
    }
    values
}

/// Spelled as casts of integers, which LLVM folds as it reads.
fn floats((ty, bits, point): (&str, u32, u32)) -> Vec<String> {
    let (mut random, sign) = (random(), 1u128 << (bits - 1));
    let top = (sign - 1) >> point;
    let lead = if ty == "x86_fp80" { 1 << 63 } else { 0 };
    let fraction = if lead == 0 { (1 << point) - 1 } else { lead - 1 };
    let number = |exponent: u128, low: u128| exponent << point | low & fraction | if exponent == 0 { 0 } else { lead };
    let (one, infinity) = (number(top / 2, 0), number(top, 0));
    let mut values = vec![0, sign, 1, sign | fraction, number(1, 0), one, sign | one, number(top - 1, !0), infinity];
    values.extend([
        sign | infinity,
        number(top, !0),
        number(top, 1),
        number(top / 2 - 1, 0),
        sign | number(top / 2 + 7, 0),
    ]);
    values.extend([3, 63, 127, 200].map(|power| number((top / 2 + power).min(top - 1), random.random())));
    let spelled = values.into_iter().map(|raw| format!("bitcast (i{bits} {raw} to {ty})"));
    spelled.chain(["undef".into(), "poison".into()]).collect()
}

fn pairs(values: &[String]) -> impl Iterator<Item = (&String, &String)> {
    values.iter().flat_map(move |left| values.iter().map(move |right| (left, right)))
}

fn vector(ty: &str, lanes: impl Iterator<Item = impl std::fmt::Display>) -> String {
    format!("<{}>", lanes.map(|lane| format!("{ty} {lane}")).collect::<Vec<_>>().join(", "))
}

/// A value, spelled so that equal ones are equal text in any module, with every NaN the same.
fn spell(module: &mut Module, value: Value) -> String {
    let Some(constant) = module.constant(value).cloned() else {
        return value
            .as_global()
            .map_or_else(|| format!("{value:?}"), |global| module.global(global).name().to_string());
    };
    let ty = module.ty(module.type_of(value)).clone();
    let members = (0..).map_while(|index| ty.member(index));
    let members: Vec<Value> = match (constant, &ty) {
        (Constant::Float(raw), &Type::Float(kind)) if is_nan(kind, raw) => return "NaN".into(),
        (Constant::Aggregate(members), _) => members.into(),
        (Constant::Splat(lane), _) => members.map(|_| lane).collect(),
        (Constant::Bytes(bytes), _) => bytes.iter().map(|&byte| module.const_int(TypeId::I8, byte)).collect(),
        (same, ty) if ty.member(0).is_some() => members.map(|ty| module.intern_constant(ty, same.clone())).collect(),
        (scalar, _) => return format!("{scalar:?}"),
    };
    format!("[{}]", members.into_iter().map(|member| spell(module, member)).collect::<Vec<_>>().join(", "))
}

fn is_nan(kind: FloatKind, raw: u128) -> bool {
    let (_, bits, point) = FLOATS.into_iter().find(|(name, ..)| *name == kind.keyword()).unwrap();
    let magnitude = (1u128 << (bits - 1)) - 1;
    raw & magnitude > magnitude >> point << point | if kind == FloatKind::X86Fp80 { 1 << 63 } else { 0 }
}

/// Instructions that the folder and LLVM must both simplify, to the same value.
#[derive(Default)]
struct Batch {
    text: String,
    lines: Vec<String>,
}

impl Batch {
    fn add_in(&mut self, header: &str, ty: &str, inst: String) {
        writeln!(self.text, "define {ty} @f{}{header} {{\n %r = {inst}\n ret {ty} %r\n}}", self.lines.len()).unwrap();
        self.lines.push(format!("{header} {inst}"));
    }

    fn add(&mut self, ty: &str, inst: String) {
        self.add_in("()", ty, inst);
    }

    fn check(self) {
        let mut ours = Module::parse(tool("opt-22", &["-S"], &self.text)).unwrap();
        let mut theirs = Module::parse(tool("opt-22", &["-S", "-passes=instsimplify"], &self.text)).unwrap();
        let mut faults = Vec::new();
        for ((line, id), their_id) in self.lines.iter().zip(ours.definitions()).zip(theirs.definitions()) {
            let inst = ours.function(id).inst(ours.function(id).insts().next().unwrap()).clone();
            let folded = ir_core::fold(&mut ours.edit(id), &inst).map(|value| spell(&mut ours, value));
            let returned = theirs.function(their_id).insts_of::<Ret>().next().unwrap().1.value.unwrap();
            let wanted = spell(&mut theirs, returned);
            if folded.as_ref() != Some(&wanted) {
                faults.push(format!("{line}: {folded:?}, and LLVM {wanted}"));
            }
        }
        assert_eq!(ours.definitions().len(), self.lines.len());
        assert!(
            faults.is_empty(),
            "{} of {}:\n{}",
            faults.len(),
            self.lines.len(),
            faults[..faults.len().min(40)].join("\n")
        );
    }
}

#[test]
fn integer_operations() {
    let mut batch = Batch::default();
    for bits in WIDTHS {
        let ty = format!("i{bits}");
        for (left, right) in pairs(&integers(bits)) {
            INTEGER_OPS.split(',').for_each(|op| batch.add(&ty, format!("{op} {ty} {left}, {right}")));
            INTEGER_TESTS.split(',').for_each(|test| batch.add("i1", format!("icmp {test} {ty} {left}, {right}")));
        }
    }
    batch.check();
}

#[test]
fn float_operations() {
    let mut batch = Batch::default();
    for format @ (ty, ..) in FLOATS {
        let values = floats(format);
        values.iter().for_each(|value| batch.add(ty, format!("fneg {ty} {value}")));
        for (place, (left, right)) in pairs(&values).enumerate() {
            FLOAT_OPS.split(',').for_each(|op| batch.add(ty, format!("{op} {ty} {left}, {right}")));
            let tests = FLOAT_TESTS.split(',').skip(place % 3).step_by(3);
            tests.for_each(|test| batch.add("i1", format!("fcmp {test} {ty} {left}, {right}")));
        }
    }
    batch.check();
}

#[test]
fn flushed_denormals() {
    let mut batch = Batch::default();
    let modes = ["\"=\"preserve-sign", "\"=\"positive-zero,ieee", "\"=\"ieee,preserve-sign", "-f32\"=\"positive-zero"];
    for (mode, format @ (ty, ..)) in modes.iter().flat_map(|mode| [(mode, FLOATS[2]), (mode, FLOATS[3])]) {
        let header = format!("() \"denormal-fp-math{mode}\"");
        for (left, right) in pairs(&floats(format)[..7]) {
            FLOAT_OPS.split(',').for_each(|op| batch.add_in(&header, ty, format!("{op} {ty} {left}, {right}")));
            batch.add_in(&header, "i1", format!("fcmp oeq {ty} {left}, {right}"));
        }
    }
    batch.check();
}

#[test]
fn casts() {
    let mut batch = Batch::default();
    let mut cast = |ops: &str, from: &str, values: &[String], to: &str| {
        for op in ops.split(',') {
            values.iter().for_each(|value| batch.add(to, format!("{op} {from} {value} to {to}")));
        }
    };
    for bits in WIDTHS {
        let (ty, values) = (format!("i{bits}"), integers(bits));
        for other in WIDTHS.into_iter().filter(|&other| other != bits) {
            cast(
                if other < bits { "trunc,trunc nuw nsw" } else { "zext,zext nneg,sext" },
                &ty,
                &values,
                &format!("i{other}"),
            );
        }
        for format in FLOATS {
            cast("uitofp,sitofp", &ty, &values, format.0);
            cast("fptoui,fptosi", format.0, &floats(format), &ty);
        }
    }
    for format @ (ty, bits, _) in FLOATS {
        for (other, other_bits, _) in FLOATS.into_iter().filter(|other| other.1 != bits) {
            cast(if other_bits < bits { "fptrunc" } else { "fpext" }, ty, &floats(format), other);
        }
        cast("bitcast", ty, &floats(format), &format!("i{bits}"));
        let raw = floats(format).into_iter().map(|value| value.split(' ').nth(2).unwrap_or(&value).to_owned());
        cast("bitcast", &format!("i{bits}"), &raw.collect::<Vec<_>>(), ty);
    }
    let vague = ["undef", "poison", "zeroinitializer"].map(String::from);
    cast("ptrtoint,ptrtoaddr", "ptr", &vague, "i64");
    cast("inttoptr", "i64", &vague, "ptr");
    cast("addrspacecast", "ptr", &vague[..2], "ptr addrspace(1)");
    batch.check();
}

#[test]
fn vectors_lane_by_lane() {
    let mut batch = Batch::default();
    let families = [("i8", integers(8), INTEGER_OPS, "icmp ult"), ("half", floats(FLOATS[0]), FLOAT_OPS, "fcmp ole")];
    for (lane, values, ops, test) in families {
        let len = values.len();
        let (ty, truths, all) = (format!("<{len} x {lane}>"), format!("<{len} x i1>"), vector(lane, values.iter()));
        let turned = (0..len).map(|turn| vector(lane, values.iter().cycle().skip(turn).take(len)));
        for other in turned.chain([format!("splat ({lane} {})", values[5])]) {
            ops.split(',').for_each(|op| batch.add(&ty, format!("{op} {ty} {all}, {other}")));
            batch.add(&truths, format!("{test} {ty} {all}, {other}"));
        }
        let (op, to) = if lane == "i8" { ("sitofp", "float") } else { ("fptosi", "i8") };
        batch.add(&format!("<{len} x {to}>"), format!("{op} {ty} {all} to <{len} x {to}>"));
    }
    let ty = "<vscale x 4 x i16>";
    INTEGER_OPS.split(',').for_each(|op| batch.add(ty, format!("{op} {ty} splat (i16 -300), splat (i16 3)")));
    batch.add(ty, format!("sext <vscale x 4 x i8> splat (i8 -3) to {ty}"));
    batch.check();
}

#[test]
fn bitcasts_follow_the_byte_order() {
    let shapes = [
        ("i64", "81985529216486895".to_owned()),
        ("double", "1.5".to_owned()),
        ("<2 x float>", vector("float", ["1.0", "-2.5"].iter())),
        ("<4 x i16>", vector("i16", [1, -2, 3, 400].iter())),
        ("<8 x i8>", vector("i8", -3..5)),
        ("<64 x i1>", vector("i1", (0..64).map(|lane| lane % 5 == 0))),
    ];
    for order in ["e", "E"] {
        let mut batch = Batch { text: format!("target datalayout = \"{order}\"\n"), ..Batch::default() };
        for (from, value) in &shapes {
            shapes.iter().for_each(|(to, _)| batch.add(to, format!("bitcast {from} {value} to {to}")));
        }
        batch.check();
    }
}

#[test]
fn choices_and_members() {
    let mut batch = Batch { text: "@g = global i8 0\n".into(), ..Batch::default() };
    let arms = ["undef", "poison", "0", "5"].map(String::from);
    for condition in integers(1) {
        pairs(&arms).for_each(|(left, right)| batch.add("i8", format!("select i1 {condition}, i8 {left}, i8 {right}")));
    }
    let (ty, four) = ("<4 x i8>", "<4 x i8> <i8 1, i8 undef, i8 3, i8 4>");
    batch.add(ty, format!("select <4 x i1> <i1 1, i1 0, i1 0, i1 poison>, {four}, {ty} splat (i8 9)"));
    for whole in [four, "<4 x i8> zeroinitializer", "<4 x i8> poison", "<4 x i8> undef", "<4 x i8> splat (i8 2)"] {
        // Past the end is always poison, which LLVM makes less so for some other vectors.
        for index in ["0", "1", "3", "undef", "poison", "4", "-1"].into_iter().take(if whole == four { 7 } else { 5 }) {
            batch.add("i8", format!("extractelement {whole}, i64 {index}"));
            arms.iter().for_each(|lane| batch.add(ty, format!("insertelement {whole}, i8 {lane}, i64 {index}")));
        }
        for mask in ["<i32 7, i32 0, i32 2>", "zeroinitializer", "poison"] {
            batch.add("<3 x i8>", format!("shufflevector {whole}, {four}, <3 x i32> {mask}"));
        }
    }
    let ty = "{ ptr, [2 x i8] }";
    for whole in ["{ ptr @g, [2 x i8] c\"ab\" }", "zeroinitializer", "undef", "poison"] {
        batch.add("ptr", format!("extractvalue {ty} {whole}, 0"));
        batch.add("i8", format!("extractvalue {ty} {whole}, 1, 1"));
        arms.iter().for_each(|member| batch.add(ty, format!("insertvalue {ty} {whole}, i8 {member}, 1, 0")));
    }
    for (ty, value) in [("i8", "3"), ("ptr", "@g"), ("<2 x float>", "<float 1.0, float 2.0>")] {
        batch.add(ty, format!("freeze {ty} {value}"));
    }
    for (left, right) in [("@g", "null"), ("null", "@g"), ("null", "null"), ("@g", "@g")] {
        INTEGER_TESTS.split(',').take(6).for_each(|test| batch.add("i1", format!("icmp {test} ptr {left}, {right}")));
    }
    batch.check();
}

#[test]
fn identities() {
    let mut batch = Batch::default();
    let integer = "add x 0,add 0 x,sub x 0,sub x x,mul x 1,mul 0 x,udiv x 1,sdiv x x,udiv 0 x,udiv x 0,urem x 1,\
        urem x x,shl x 0,shl 0 x,lshr x 8,ashr -1 x,and x 0,and -1 x,and x x,or x 0,or x -1,or x x,xor x 0,xor x x,\
        add x undef,mul x undef,and undef x,or x undef,shl x undef,sdiv undef x,xor x poison";
    let float = "fadd x -0.0,fadd -0.0 x,fsub x 0.0,fmul x 1.0,fmul 1.0 x,fdiv x 1.0,fadd x undef,frem poison x";
    let tests = "icmp_eq x x,icmp_slt x x,icmp_ult x 0,icmp_ule 0 x,icmp_ugt x -1,icmp_ne x undef,icmp_sge undef x";
    let float_tests = "fcmp_ueq x x,fcmp_olt x x,fcmp_true x 1.0,fcmp_ult x undef";
    for (lane, result, lines) in
        [("i8", "i8", integer), ("float", "float", float), ("i8", "i1", tests), ("float", "i1", float_tests)]
    {
        for is_vector in [false, true] {
            let [ty, result] = [lane, result].map(|ty| if is_vector { format!("<2 x {ty}>") } else { ty.into() });
            let operand = |word: &str| match word {
                "x" => "%x".into(),
                _ if is_vector => format!("splat ({lane} {word})"),
                _ => word.to_owned(),
            };
            for words in lines.split(',').map(|line| line.split(' ').collect::<Vec<_>>()) {
                let inst = format!("{} {ty} {}, {}", words[0].replace('_', " "), operand(words[1]), operand(words[2]));
                batch.add_in(&format!("({ty} %x)"), &result, inst);
            }
        }
    }
    for (ty, inst) in [
        ("ptr", "select i1 %c, ptr %p, ptr %p"),
        ("ptr", "select i1 %c, ptr poison, ptr %p"),
        ("ptr", "select i1 false, ptr null, ptr %p"),
        ("i1", "select i1 %c, i1 true, i1 false"),
        ("i8", "select i1 %c, i8 undef, i8 4"),
        ("ptr", "getelementptr inbounds { i8, [2 x i8] }, ptr %p, i64 0, i32 0"),
        ("ptr", "bitcast ptr %p to ptr"),
    ] {
        batch.add_in("(i1 %c, ptr %p)", ty, inst.into());
    }
    batch.check();
}
