//! Random accesses of a few slots give the same values before and after splitting, as LLVM runs or folds them.
#![cfg(feature = "llvm")]

use std::fmt::Write;

use ir_core::passes::scalar_replace_aggregates;
use ir_tests::checked::read;
use ir_tests::llvm::tool;

const SLOT_SIZE: u64 = 80;
const SLOT_TYPES: [&str; 3] = ["[80 x i8]", "{ ptr, i64, [2 x ptr], [12 x i32] }", "[20 x float]"];

/// Each type, its size, and the instructions that turn `%x` into the integer `%y`.
const TYPES: &[(&str, u64, &str)] = &[
    ("i8", 1, "%y = bitcast i8 %x to i8"),
    ("i16", 2, "%y = bitcast i16 %x to i16"),
    ("i24", 3, "%y = bitcast i24 %x to i24"),
    ("i32", 4, "%y = bitcast i32 %x to i32"),
    ("i64", 8, "%y = bitcast i64 %x to i64"),
    ("i128", 16, "%y = bitcast i128 %x to i128"),
    ("float", 4, "%y = bitcast float %x to i32"),
    ("double", 8, "%y = bitcast double %x to i64"),
    ("ptr", 8, "%y = ptrtoint ptr %x to i64"),
    ("<4 x i8>", 4, "%y = bitcast <4 x i8> %x to i32"),
    ("<4 x i16>", 8, "%y = bitcast <4 x i16> %x to i64"),
    ("<2 x float>", 8, "%y = bitcast <2 x float> %x to i64"),
    ("<1 x i64>", 8, "%y = bitcast <1 x i64> %x to i64"),
    ("<4 x i32>", 16, "%y = bitcast <4 x i32> %x to i128"),
    ("<2 x ptr>", 16, "%x.n = ptrtoint <2 x ptr> %x to <2 x i64>  %y = bitcast <2 x i64> %x.n to i128"),
    ("[2 x i32]", 8, "%x.m = extractvalue [2 x i32] %x, 1  %y = zext i32 %x.m to i64"),
    (
        "<{ i8, { i16, i16 }, [3 x i8] }>",
        8,
        "%x.m = extractvalue <{ i8, { i16, i16 }, [3 x i8] }> %x, 1, 1  %y = zext i16 %x.m to i64",
    ),
];

/// Writes one random function after another.
struct Generator {
    state: u64,
    text: String,
    names: u32,
    /// Whether all that the code reads is constant, and it writes no global, so that LLVM can fold it.
    is_foldable: bool,
    /// What offsets are multiples of, in this function.
    stride: u64,
}

impl Generator {
    fn below(&mut self, bound: u64) -> u64 {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.state >> 33) % bound
    }

    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "  {}", line.as_ref()).unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn define(&mut self, inst: impl AsRef<str>) -> String {
        let name = self.name();
        self.line(format!("{name} = {}", inst.as_ref()));
        name
    }

    /// A pointer to `size` bytes of a slot. Some reach their user through another slot, or through two.
    fn in_slot(&mut self, size: u64) -> String {
        let slot = self.below(3);
        let offset = (self.below(32) / self.stride * self.stride).min(SLOT_SIZE - size);
        let mut pointer = self.define(format!("getelementptr i8, ptr %s{slot}, i64 {offset}"));
        let depth = self.below(24).saturating_sub(21);
        for _ in 0..depth {
            let holder = self.define("alloca { ptr, ptr }");
            self.line(format!("store ptr {pointer}, ptr {holder}"));
            pointer = holder;
        }
        (0..depth).fold(pointer, |holder, _| self.define(format!("load ptr, ptr {holder}")))
    }

    fn in_data(&mut self) -> String {
        let global = if self.is_foldable || self.below(2) == 0 { "@fixed" } else { "@data" };
        format!("getelementptr (i8, ptr {global}, i64 {})", self.below(64))
    }

    fn length(&mut self) -> u64 {
        let most = if self.below(4) == 0 { SLOT_SIZE } else { 24 };
        self.below(most + 1) / self.stride * self.stride
    }

    fn access(&mut self) {
        let (ty, size, to_integer) = TYPES[self.below(TYPES.len() as u64) as usize];
        let length = self.length();
        match self.below(12) {
            0..=3 => {
                let pointer = self.in_slot(size);
                let value = self.define(format!("load {ty}, ptr {pointer}, align 1"));
                let integer = self.name();
                self.line(to_integer.replace("%x", &value).replace("%y", &integer));
                let wide = self.define(format!("zext i{} {integer} to i192", 8 * size));
                self.line(format!("call void @observe(i192 {wide})"));
            }
            4..=6 => {
                let (pointer, data) = (self.in_slot(size), self.in_data());
                let value = self.define(format!("load {ty}, ptr {data}, align 1"));
                self.line(format!("store {ty} {value}, ptr {pointer}, align 1"));
            }
            7 => self.fill(length),
            8 => {
                let (target, data) = (self.in_slot(length), self.in_data());
                self.line(format!(
                    "call void @llvm.memcpy.p0.p0.i64(ptr {target}, ptr {data}, i64 {length}, i1 false)"
                ));
            }
            9 if !self.is_foldable => {
                let source = self.in_slot(length);
                self.line(format!("call void @llvm.memcpy.p0.p0.i64(ptr @out, ptr {source}, i64 {length}, i1 false)"));
                self.line("call void @observe_out()");
            }
            _ => {
                let (target, source) = (self.in_slot(length), self.in_slot(length));
                self.line(format!(
                    "call void @llvm.memmove.p0.p0.i64(ptr {target}, ptr {source}, i64 {length}, i1 false)"
                ));
            }
        }
    }

    fn fill(&mut self, length: u64) {
        let (target, data) = (self.in_slot(length), self.in_data());
        let byte = match self.below(3) {
            0 => "0".into(),
            1 => "-91".into(),
            _ => self.define(format!("load i8, ptr {data}")),
        };
        self.line(format!("call void @llvm.memset.p0.i64(ptr {target}, i8 {byte}, i64 {length}, i1 false)"));
    }

    fn function(&mut self, number: u32) {
        self.stride = [1, 4, 8, 8][self.below(4) as usize];
        writeln!(self.text, "define void @f{number}() {{").unwrap();
        for (slot, ty) in SLOT_TYPES.iter().enumerate() {
            self.line(format!("%s{slot} = alloca {ty}, align 16"));
        }
        for slot in 0..SLOT_TYPES.len() {
            let data = self.in_data();
            let fill = format!("call void @llvm.memset.p0.i64(ptr %s{slot}, i8 {slot}, i64 {SLOT_SIZE}, i1 false)");
            let copy = format!("call void @llvm.memcpy.p0.p0.i64(ptr %s{slot}, ptr {data}, i64 {SLOT_SIZE}, i1 false)");
            let initialise = if self.below(3) == 0 { copy } else { fill };
            self.line(initialise);
        }
        for step in 0..2 + self.below(14) {
            if self.is_foldable || self.below(5) > 0 {
                self.access();
                continue;
            }
            let data = self.in_data();
            let byte = self.define(format!("load i8, ptr {data}"));
            let test = self.define(format!("trunc i8 {byte} to i1"));
            self.line(format!("br i1 {test}, label %then{step}, label %next{step}\nthen{step}:"));
            self.access();
            self.line(format!("br label %next{step}\nnext{step}:"));
        }
        self.text += "  ret void\n}\n";
    }

    /// The functions `@f0` and so on, and the data that they read.
    fn module(seed: u64, functions: u32, is_foldable: bool) -> String {
        let mut generator = Self { state: seed, text: String::new(), names: 0, is_foldable, stride: 1 };
        let words: Vec<String> = (0..40).map(|_| format!("i32 {}", generator.below(1 << 31))).collect();
        writeln!(generator.text, "@fixed = constant [40 x i32] [{}]", words.join(", ")).unwrap();
        writeln!(generator.text, "@data = global [40 x i32] [{}]", words.join(", ")).unwrap();
        (0..functions).for_each(|number| generator.function(number));
        generator.text
    }
}

/// The module after splitting, which must have removed most slots.
fn split(text: &str) -> String {
    let mut module = read(text);
    for id in module.definitions() {
        scalar_replace_aggregates(&mut module.edit(id));
    }
    ir_core::verify(&module).unwrap_or_else(|errors| panic!("{errors}"));
    let after = module.to_string();
    let [before, left] = [text, &after].map(|text| text.matches(" = alloca ").count());
    assert!(0 < left && left < before / 2, "{left} of {before} slots are left");
    after
}

fn seed() -> u64 {
    std::env::var("SEED").map_or(1, |seed| seed.parse().unwrap())
}

const OBSERVERS: &str = r#"
@out = global [10 x i64] zeroinitializer
@format = constant [13 x i8] c"%d: %lx %lx\0A\00"
@current = global i32 0
declare i32 @printf(ptr, ...)

define void @observe(i192 %bits) {
  %shifted = lshr i192 %bits, 64
  %high = trunc i192 %shifted to i64
  %low = trunc i192 %bits to i64
  %function = load i32, ptr @current
  call i32 (ptr, ...) @printf(ptr @format, i32 %function, i64 %high, i64 %low)
  ret void
}

define void @observe_out() {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %pointer = getelementptr i64, ptr @out, i64 %index
  %word = load i64, ptr %pointer
  %bits = zext i64 %word to i192
  call void @observe(i192 %bits)
  %next = add i64 %index, 1
  %is_done = icmp eq i64 %next, 10
  br i1 %is_done, label %exit, label %loop
exit:
  ret void
}
"#;

#[test]
fn random_accesses_run_the_same() {
    const FUNCTIONS: u32 = 150;
    let calls: String =
        (0..FUNCTIONS).map(|it| format!("store i32 {it}, ptr @current\ncall void @f{it}()\n")).collect();
    let functions = Generator::module(seed(), FUNCTIONS, false);
    let before = format!("{functions}{OBSERVERS}define i32 @main() {{\n{calls}ret i32 0\n}}");

    let [expected, printed] = [&before, &split(&before)].map(|text| tool("lli-22", &["-O0"], text));
    assert!(expected.lines().count() > FUNCTIONS as usize);
    expected.lines().zip(printed.lines()).for_each(|(expected, printed)| assert_eq!(expected, printed));
    assert_eq!(expected.len(), printed.len());
}

/// No machine at hand runs this code, so LLVM folds it.
#[test]
fn random_accesses_of_a_big_endian_target_fold_the_same() {
    let functions = Generator::module(seed() + 1, 150, true);
    let before = format!("target datalayout = \"E-i64:64-n8:16:32:64\"\ndeclare void @observe(i192)\n{functions}");

    let passes = "-passes=sroa,instcombine<no-verify-fixpoint>,gvn,instsimplify";
    let [expected, folded] = [&before, &split(&before)].map(|text| tool("opt-22", &["-S", passes], text));
    let observed = |text: &str| -> Vec<Option<String>> {
        let arguments = text.lines().filter_map(|line| line.strip_prefix("  call void @observe(i192 "));
        arguments.map(|it| it.starts_with(|first: char| first.is_ascii_digit()).then(|| it.into())).collect()
    };
    let pairs: Vec<_> = observed(&expected).into_iter().zip(observed(&folded)).collect();
    let known: Vec<_> = pairs.iter().filter_map(|(left, right)| left.as_ref().zip(right.as_ref())).collect();
    assert!(known.len() > 200 && 10 * known.len() > 8 * pairs.len(), "{} of {} are known", known.len(), pairs.len());
    known.into_iter().for_each(|(expected, folded)| assert_eq!(expected, folded));
}
