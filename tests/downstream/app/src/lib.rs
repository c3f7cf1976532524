//! A compiler that uses three crates' instructions, and what its tests share.

use dsp::{Band, DspInst, Fir, Rounding, Route, SatAdd};
use ir_core::prelude::*;
use ir_core::{IntoField, verify};

/// The instructions of all three crates.
pub fn inst_set() -> InstSet {
    let mut set = dsp::inst_set();
    guard::register(&mut set).and_then(|()| rt::register(&mut set)).expect("the crates share no mnemonic");
    set
}

/// A valid module.
#[track_caller]
pub fn parse(text: &str) -> Module {
    let module = Module::parse_with(text, &inst_set()).unwrap_or_else(|error| panic!("{error}"));
    assert_valid(&module);
    module
}

/// Panics with the module's faults, if it has any.
#[track_caller]
pub fn assert_valid(module: &Module) {
    verify(module).unwrap_or_else(|errors| panic!("{errors}\n{module}"));
}

/// Rewrites the `dsp` instructions with LLVM's, which says what they mean. Operands are `i32`.
pub fn expand(module: &mut Module) {
    for id in module.definitions() {
        let original = module.shared_body(id);
        let mut function = module.edit(id);
        for inst in original.insts() {
            let current = function.inst(inst).clone();
            let mut builder = function.at(Position::before(inst));
            let result = match DspInst::of(&current) {
                Some(DspInst::SatAdd(add)) => expand_sat_add(&mut builder, add),
                Some(DspInst::Fir(fir)) => expand_fir(&mut builder, fir),
                Some(DspInst::Route(route)) => {
                    expand_route(&mut builder, inst, route);
                    continue;
                }
                None => continue,
            };
            function.replace_and_erase(inst, result);
        }
    }
}

fn expand_sat_add(builder: &mut Builder<'_>, add: &SatAdd) -> InstId {
    let [lhs, rhs] = [add.lhs, add.rhs].map(|value| builder.sext(value, TypeId::I64));
    let mut sum = builder.add(lhs, rhs);
    for (beyond, end) in [(IntPredicate::Sgt, i64::from(i32::MAX)), (IntPredicate::Slt, i64::from(i32::MIN))] {
        let is_beyond = builder.icmp(beyond, sum, end);
        sum = builder.select(is_beyond, end, sum);
    }
    builder.trunc(sum, TypeId::I32)
}

fn expand_fir(builder: &mut Builder<'_>, fir: &Fir) -> InstId {
    let half: i32 = if fir.rounding == Rounding::Nearest { (1 << fir.shift) / 2 } else { 0 };
    let mut sum: Value = half.into_field(builder.module_mut());
    for (&sample, &weight) in fir.samples.iter().zip(&fir.weights) {
        let product = builder.mul(sample, i32::from(weight));
        sum = builder.add(sum, product).into();
    }
    builder.ashr(sum, i32::from(fir.shift))
}

/// A `switch` has the same edges, so no phi needs mending.
fn expand_route(builder: &mut Builder<'_>, inst: InstId, route: &Route) {
    let mut choice: Value = (-1i32).into_field(builder.module_mut());
    let mut cases = Vec::new();
    for (index, &Band { limit, target }) in route.bands.iter().enumerate().rev() {
        let value: Value = (index as i32).into_field(builder.module_mut());
        let takes = builder.icmp(IntPredicate::Slt, route.level, limit);
        choice = builder.select(takes, value, choice).into();
        cases.push(Case::new(value, target.0));
    }
    builder.replace(inst, Switch::new(choice, route.otherwise, cases.into()));
}
