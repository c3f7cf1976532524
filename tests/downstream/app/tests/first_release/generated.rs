// What ir-regen 0.1.0 wrote for the package `dsp`. Never regenerate it.

#![cfg_attr(rustfmt, rustfmt::skip)]
#![allow(
    dead_code,
    private_bounds,
    private_interfaces,
    clippy::all,
    clippy::pedantic,
    rustdoc::all
)]
use ::ir_core as ir;
/// This crate's instructions.
pub const OPCODES: &[ir::Opcode] = &[
    ir::Opcode::of::<crate::SatAdd>(),
    ir::Opcode::of::<crate::Fir>(),
    ir::Opcode::of::<crate::Route>(),
];
/// Adds this crate's instructions to a set, unless one has the mnemonic of another in it.
pub fn register(set: &mut ir::inst::InstSet) -> Result<(), ir::inst::MnemonicClash> {
    set.add_all(OPCODES.iter().copied())
}
/// The set of this crate's instructions.
pub fn inst_set() -> ir::inst::InstSet {
    let mut set = ir::inst::InstSet::new();
    register(&mut set).expect("`cargo xtask regen` reports mnemonics that clash");
    set
}
/// Any of this crate's instructions, to match on exhaustively.
#[derive(Clone, Copy)]
pub enum DspInst<'a> {
    /// [`dsp.sat_add`](struct@crate::SatAdd).
    SatAdd(&'a crate::SatAdd),
    /// [`dsp.fir`](struct@crate::Fir).
    Fir(&'a crate::Fir),
    /// [`dsp.route`](struct@crate::Route).
    Route(&'a crate::Route),
}
impl<'a> DspInst<'a> {
    /// The instruction, if it is one of this crate's.
    pub fn of(inst: &'a ir::Inst) -> Option<Self> {
        if !matches!(inst, ir::Inst::Custom(_)) {
            return None;
        }
        if let Some(inst) = inst.get() {
            return Some(Self::SatAdd(inst));
        }
        if let Some(inst) = inst.get() {
            return Some(Self::Fir(inst));
        }
        if let Some(inst) = inst.get() {
            return Some(Self::Route(inst));
        }
        None
    }
}
use ir::__private::FromRequired;
/// A method of `Builder` for each of this crate's instructions. It takes the required fields, or what
/// stands for them (see `IntoField`), and panics if the instruction breaks a rule of its own.
pub trait DspBuilder {
    /// Inserts [`dsp.sat_add`](struct@crate::SatAdd).
    #[track_caller]
    fn dsp_sat_add<F0, F1>(&mut self, lhs: F0, rhs: F1) -> ir::InstId
    where
        crate::SatAdd: FromRequired<(F0, F1)>;
    /// Inserts [`dsp.fir`](struct@crate::Fir).
    #[track_caller]
    fn dsp_fir<F0, F1>(&mut self, samples: F0, weights: F1) -> ir::InstId
    where
        crate::Fir: FromRequired<(F0, F1)>;
    /// Inserts [`dsp.route`](struct@crate::Route).
    #[track_caller]
    fn dsp_route<F0, F1, F2>(
        &mut self,
        level: F0,
        bands: F1,
        otherwise: F2,
    ) -> ir::InstId
    where
        crate::Route: FromRequired<(F0, F1, F2)>;
}
impl DspBuilder for ir::Builder<'_> {
    #[track_caller]
    fn dsp_sat_add<F0, F1>(&mut self, lhs: F0, rhs: F1) -> ir::InstId
    where
        crate::SatAdd: FromRequired<(F0, F1)>,
    {
        let inst = <crate::SatAdd as FromRequired<
            _,
        >>::from_required((lhs, rhs), ir::FunctionMut::module_mut(self));
        ir::Builder::insert(self, inst)
    }
    #[track_caller]
    fn dsp_fir<F0, F1>(&mut self, samples: F0, weights: F1) -> ir::InstId
    where
        crate::Fir: FromRequired<(F0, F1)>,
    {
        let inst = <crate::Fir as FromRequired<
            _,
        >>::from_required((samples, weights), ir::FunctionMut::module_mut(self));
        ir::Builder::insert(self, inst)
    }
    #[track_caller]
    fn dsp_route<F0, F1, F2>(
        &mut self,
        level: F0,
        bands: F1,
        otherwise: F2,
    ) -> ir::InstId
    where
        crate::Route: FromRequired<(F0, F1, F2)>,
    {
        let inst = <crate::Route as FromRequired<
            _,
        >>::from_required((level, bands, otherwise), ir::FunctionMut::module_mut(self));
        ir::Builder::insert(self, inst)
    }
}
