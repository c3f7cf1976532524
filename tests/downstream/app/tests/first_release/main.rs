//! Code that the first release generated, and a user committed, must work with every later one.

mod generated;

use dsp::{Fir, Route, SatAdd};
use generated::{DspBuilder, DspInst, inst_set};
use ir_core::prelude::*;

#[test]
fn old_generated_code_reads_matches_and_builds() {
    let text = "define i32 @f(i32 %x) {\n  %y = dsp.sat_add exact = false, i32 %x, i32 1\n  ret i32 %y\n}";
    let mut module = Module::parse_with(text, &inst_set()).unwrap();
    let mut function = module.edit(module.find_function("f").unwrap());
    let sum = function.insts().next().unwrap();
    let fir = function.at(Position::after(sum)).dsp_fir([sum], [3i16]);

    assert!(matches!(DspInst::of(function.inst(sum)), Some(DspInst::SatAdd(_))));
    assert!(matches!(DspInst::of(function.inst(fir)), Some(DspInst::Fir(fir)) if fir.weights == [3]));
}
