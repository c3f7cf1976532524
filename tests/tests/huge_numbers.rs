//! Memory follows the size of the text, not the numbers in it. The one test has its process to itself.
#![cfg(target_os = "linux")]

use ir_core::{Module, verify};

fn peak_kibibytes() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.split("VmPeak:").nth(1).unwrap().split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn huge_numbers_cost_no_memory() {
    let text = "
        %4000000000 = type { i8388608 }
        @4000000000 = global [4000000000 x i8] zeroinitializer
        @wide = global %4000000000 { i8388608 -1 }
        @lanes = global <4000000000 x i8> splat (i8 1)
        define i8 @f(i8 %3000000000) #4000000000 {
          %4000000000 = extractvalue [4000000000 x i8] undef, 3999999999
          br label %4000000001
        4000000001:
          ret i8 %4000000000, !far !4000000000
        }
        attributes #4000000000 = { cold }
        !4000000000 = distinct !{!4000000000}";
    let before = peak_kibibytes();
    let mut module = Module::parse(text).unwrap();
    let function = module.find_function("f").unwrap();
    ir_clone::clone_function(&mut module, function, "copy").unwrap();
    verify(&module).unwrap();
    let printed = module.to_string();
    verify(&Module::parse(&printed).unwrap()).unwrap();
    assert!(printed.len() < 1000, "{printed}");
    assert!(peak_kibibytes() - before < 100 << 10);
}
