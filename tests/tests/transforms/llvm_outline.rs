//! Outlined code, as LLVM reads and runs it, and as gdb sees it.
#![cfg(feature = "llvm")]

use ir_clone::outline::{OutlineOptions, outline_blocks, outline_loops};
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_in_order, read};
use ir_tests::llvm::{build_and_run, normalize, tool, try_tool};
use ir_tests::regions::analyse;

/// Each function has one shape of exception in a loop, and `main` sends every kind of exception through each.
const EXCEPTIONS: &str = r#"
extern "C" int printf(const char *, ...);
struct Guard { int id; ~Guard() { printf("~%d ", id); } };
struct Other {};
static volatile int kind;
__attribute__((noinline)) int step(int i) {
  if (i == 3 && kind == 1) throw 1;
  if (i == 3 && kind == 2) throw 2L;
  if (i == 3 && kind == 3) throw 3.0;
  if (i == 3 && kind == 4) throw Other();
  return i * i + 1;
}
#define LOOP _Pragma("nounroll") for (int i = 0; i < 6; i++)

// The handler needs the values of the iteration that threw, and shares its pad with a call before the loop.
int current_values() {
  int sum = 0, last = -1;
  try { sum = step(0); LOOP { last = i; sum += step(i); } } catch (long) { return sum * 100 + last; }
  return sum;
}
// The first call throws straight to the caller, and must not run the cleanup.
int plain_call_and_cleanup(int at) {
  int sum = 0;
  LOOP { sum += step(at ? 0 : i); Guard guard{sum}; sum += step(at ? i : 0); }
  return sum;
}
// Pads with different clauses. An `int` from the second call must pass this frame.
int different_clauses(int at) {
  Guard outer{50};
  int sum = 0;
  LOOP {
    try { sum += step(at ? 0 : i); } catch (int) { return -sum; }
    try { Guard inner{i}; sum += step(at ? i : 0); } catch (double) { return -2 * sum; } catch (long) { return -3; }
  }
  return sum;
}
// The pad is in the loop, and its selector is compared on both sides. The first `try` takes the low numbers.
int selector_on_both_sides() {
  int sum = 0;
  try { sum = step(1); } catch (Other) { sum = 7; } catch (double) { sum = 8; }
  LOOP try { sum += step(i); } catch (int) { sum += 1000; } catch (long) { sum += 2000; break; } catch (...) { return -1; }
  return sum;
}
int specification() throw(int, long, double, Other) {
  Guard guard{60};
  int sum = 0;
  LOOP sum += step(i);
  return sum;
}
int scoped_arrays() {
  int sum = 0;
  char kept[32];
  LOOP {
    int lanes[i + 1];
    char own[32];
    __builtin_snprintf(own, sizeof own, "%d", i);
    __builtin_snprintf(kept, sizeof kept, "%s!", own);
    lanes[i] = own[0];
    asm volatile("" : : "r"(lanes) : "memory");
    sum += lanes[i];
  }
  return sum + kept[0];
}
// LLVM may inline the callers of outlined code here, where their `resume`s become branches.
#define RUN(call) try { printf("%d\n", call); } catch (int) { printf("int\n"); } catch (double) { printf("double\n"); } \
  catch (long) { printf("long\n"); } catch (...) { printf("other\n"); }
int main() {
  for (kind = 0; kind < 5; kind = kind + 1) {
    RUN(current_values()) RUN(plain_call_and_cleanup(0)) RUN(plain_call_and_cleanup(1)) RUN(different_clauses(0))
    RUN(different_clauses(1)) RUN(selector_on_both_sides()) RUN(specification()) RUN(scoped_arrays())
  }
}
"#;

const SUM: &str = "
__attribute__((noinline)) void show(int value) { asm volatile(\"\" : : \"r\"(value)); }
__attribute__((noinline)) int sum(int limit) {
  int total = 1000;
  _Pragma(\"nounroll\") for (int i = 0; i < limit; i++) {
    int square = i * i;
    show(square + i + total);
    total += square;
  }
  return total;
}
int main(int count, char **words) { return sum(count + 6) != 1091; }
";

fn compile(source: &str, flags: &[&str]) -> Module {
    read(&tool("clang-22", &[&["-w", "-S", "-emit-llvm", "-o", "-"], flags, &["-"]].concat(), source))
}

/// Outlines the loops of every function, all of which must move, and returns how many there were.
fn outline_all(module: &mut Module, options: &OutlineOptions) -> usize {
    let reports: Vec<_> = module.definitions().into_iter().map(|id| outline_loops(module, id, options)).collect();
    reports.iter().for_each(|report| assert_eq!(report.refusals, []));
    reports.iter().map(|report| report.outlined.len()).sum()
}

/// Outlines from each function what some of its blocks dominate, as far as that has one entry.
fn outline_subtrees(module: &mut Module) -> usize {
    let mut taken = 0;
    for id in module.definitions() {
        for round in [5, 3, 2, 0] {
            let function = module.function(id);
            let (tree, _) = analyse(&function);
            let order: Vec<BlockId> = tree.preorder().collect();
            let header = order[order.len() * round / 8];
            let blocks: Vec<BlockId> = order.into_iter().filter(|&block| tree.dominates(header, block)).collect();
            taken += usize::from(outline_blocks(module, id, &blocks, &OutlineOptions::new()).is_ok());
        }
    }
    taken
}

#[test]
fn exceptions_take_the_same_way() {
    let original = compile(EXCEPTIONS, &["-xc++", "-std=c++14", "-O1", "-g", "-Xclang", "-disable-llvm-passes"]);
    let expected = build_and_run(&[&original.to_string()], "-O0");
    assert_holds(&expected, &["\n903\n", "~3 ~50 int\n", "~3 ~50 -24\n", "\n2010\n"]);
    let in_registers = read(&tool("opt-22", &["-S", "-passes=sroa,simplifycfg"], &original.to_string()));

    for (mut module, level, struct_inputs) in [(original.clone(), "-O0", true), (in_registers.clone(), "-O2", false)] {
        assert_eq!(outline_all(&mut module, &OutlineOptions::new().struct_inputs(struct_inputs)), 7);
        assert_eq!(build_and_run(&[&module.to_string()], level), expected);
    }

    // Here the new functions stay apart, while their callers are inlined and have their `resume`s pruned.
    let mut module = in_registers.clone();
    let originals = module.definitions();
    outline_all(&mut module, &OutlineOptions::new());
    assert!(outline_subtrees(&mut module) > 20);
    for id in module.definitions() {
        let is_free = !module.function(id).attrs(AttrSlot::Function).has(AttrKind::NoInline);
        let kind = if is_free && originals.contains(&id) { AttrKind::AlwaysInline } else { AttrKind::NoInline };
        module.edit(id).add_attr(AttrSlot::Function, kind);
    }
    assert_eq!(build_and_run(&[&module.to_string()], "-O1"), expected);
}

#[test]
fn gdb_prints_the_variables_of_an_outlined_loop() {
    for (level, struct_inputs) in [("-O0", false), ("-O0", true), ("-O1", false)] {
        let mut module = compile(SUM, &["-xc", "-g", level]);
        assert_eq!(outline_all(&mut module, &OutlineOptions::new().struct_inputs(struct_inputs)), 1);
        let folder = tempfile::tempdir().unwrap();
        let program = folder.path().join("sum").to_str().unwrap().to_owned();
        let flags = ["-w", level, "-Xclang", "-disable-llvm-passes", "-xir", "-", "-o", &program];
        tool("clang-22", &flags, &module.to_string());

        let commands =
            ["break show", "run", "continue 3", "up", "print i", "print total", "print square", "print limit", "bt"];
        let mut args = vec!["-nx", "-batch", "-iex", "set debuginfod enabled off"];
        args.extend(commands.iter().flat_map(|&command| ["-ex", command]).chain([&*program]));
        let shown = String::from_utf8(try_tool("gdb", &args, "").stdout).unwrap();
        assert_in_order(
            &shown,
            &["$1 = 3\n", "$2 = 1005\n", "$3 = 9\n", "$4 = 7\n", "in sum.outlined (", "in sum (", "in main ("],
        );
    }
}

#[test]
fn debug_info_does_not_change_the_code() {
    let mut described = compile(EXCEPTIONS, &["-xc++", "-std=c++14", "-O2", "-g"]);
    let mut bare = described.clone();
    bare.clear_debug_info();
    for module in [&mut described, &mut bare] {
        module.definitions().into_iter().for_each(|id| _ = outline_loops(module, id, &OutlineOptions::new()));
        outline_subtrees(module);
    }
    normalize(&described.to_string());
    described.clear_debug_info();
    for (one, other) in described.functions().zip(bare.functions()) {
        assert_eq!(ir_core::analysis::compare_functions(one, other).err().map(|it| it.to_string()), None);
    }
}
