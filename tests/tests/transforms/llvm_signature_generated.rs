//! Seeded C programs that pass padded structs, unions and over-aligned types by value.
#![cfg(feature = "llvm")]

use ir_clone::signature::Rewriter;
use ir_tests::checked::read;
use ir_tests::llvm::{build_and_run, tool};
use ir_tests::signature::checked_text;

const TYPES: usize = 8;
const FUNCTIONS: usize = 12;
const SCALARS: [&str; 10] =
    ["char", "short", "int", "long", "float", "double", "long double", "void *", "__int128", "float3"];

/// `digest` reads every byte, padding too, through a pointer that the optimiser cannot follow.
const PRELUDE: &str = r#"
int printf(const char *, ...);
typedef float float3 __attribute__((ext_vector_type(3)));
static void fill(void *to, unsigned long size, unsigned seed) {
    for (volatile unsigned char *byte = to; size--; byte++) *byte = (seed = seed * 1103515245 + 12345) >> 16;
}
static unsigned long digest(void *volatile from, unsigned long size, unsigned long align) {
    unsigned long sum = (unsigned long)from % align;
    for (volatile unsigned char *byte = from; size--; byte++) sum = sum * 31 + *byte, *byte ^= 0x5a;
    return sum;
}
#define DIGEST(x) digest(&x, sizeof x, _Alignof(__typeof__(x)))
"#;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.below(choices.len())]
    }
}

/// Each type is too large for registers, where C would not keep its padding.
fn type_definition(random: &mut Random, index: usize) -> String {
    let mut fields = String::new();
    for field in 0..2 + random.below(4) {
        let nested = index > 0 && random.below(6) == 0;
        let ty = if nested { format!("T{}", random.below(index.min(3))) } else { random.pick(&SCALARS).to_owned() };
        fields += &format!("{ty} m{field}{}; ", random.pick(&["", "", "", "[2]", "[3]"]));
    }
    let attribute = random.pick(&["", "", "", "packed", "aligned(32)", "aligned(64)"]);
    let keyword = random.pick(&["struct", "struct", "union"]);
    format!("typedef {keyword} __attribute__(({attribute})) {{ {fields}char tail[17]; }} T{index};\n")
}

fn program(seed: u64) -> String {
    let mut random = Random(seed);
    let mut source = PRELUDE.to_owned();
    source.extend((0..TYPES).map(|index| type_definition(&mut random, index) + &format!("T{index} g{index};\n")));
    let mut main: String = (0..TYPES).map(|index| format!("fill(&g{index}, sizeof g{index}, {index});\n")).collect();
    let mut signatures: Vec<[usize; 2]> = Vec::new();
    for index in 0..FUNCTIONS {
        let [a, b] = [(); 2].map(|()| random.below(TYPES));
        let mut body = "DIGEST(a) * n + DIGEST(b)".to_owned();
        if index > 0 {
            let callee = random.below(index);
            let own = |ty| {
                if ty == a {
                    "a".into()
                } else if ty == b {
                    "b".into()
                } else {
                    format!("g{ty}")
                }
            };
            let [first, second]: [String; 2] = signatures[callee].map(own);
            body = format!("f{callee}({first}, n + 1, {second}); sum += {body}");
        }
        let linkage = random.pick(&["static", ""]);
        source += &format!(
            "{linkage} __attribute__((noinline)) unsigned long f{index}(T{a} a, int n, T{b} b) {{
                unsigned long sum = {body};
                return sum + DIGEST(a);
            }}\n"
        );
        main += &format!("printf(\"%lx\\n\", f{index}(g{a}, {index}, g{b}));\n");
        if random.below(2) == 0 {
            source += &format!("__typeof__(f{index}) *volatile p{index} = f{index};\n");
            main += &format!("printf(\"%lx\\n\", p{index}(g{a}, 3, g{b}));\n");
        }
        signatures.push([a, b]);
    }
    source + "int main(void) {\n" + &main + "}\n"
}

#[test]
fn generated_programs_print_the_same_without_byval() {
    let seeds = std::env::var("SIGNATURE_SEEDS").map_or(6, |count| count.parse().unwrap());
    for seed in 0..seeds {
        let (level, whole_program) = (["-O0", "-O2"][seed as usize % 2], seed % 3 == 0);
        let before = tool("clang-22", &["-x", "c", "-w", level, "-S", "-emit-llvm", "-o-", "-"], &program(seed));
        let mut module = read(&before);
        let (rewriter, functions) = (Rewriter::new(&module).whole_program(whole_program), module.definitions());
        let report = rewriter.plan_undo_byval(&mut module, &functions).apply_accepted();
        assert_eq!(report.rewritten.len(), FUNCTIONS, "seed {seed}: {:?}", report.refusals);
        let after = checked_text(&module);
        let is_direct_byval = |line: &str| line.contains("call ") && line.contains(" @f") && line.contains("byval(");
        assert!(!after.lines().any(is_direct_byval), "seed {seed}");
        let wanted = build_and_run(&[&before], "-O0");
        assert!(wanted.lines().count() >= FUNCTIONS);
        assert_eq!(build_and_run(&[&after], level), wanted, "seed {seed}");
    }
}
