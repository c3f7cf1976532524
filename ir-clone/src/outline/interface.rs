//! How each value crosses between the caller and the new function.
//!
//! Inputs are parameters and outputs are returned, as far as the target has registers for them. The rest are fields of
//! one struct in the caller's frame. An output there is stored once, just after its definition, so that it is current
//! on every way out, and the code does not grow with the product of outputs and exits.

use ir_core::analysis::DataLayout;
use ir_core::spec::attributes::StringAttr;
use ir_core::spec::targets::Family;
use ir_core::{AttrKind, AttrSlot, FunctionRef, Inst, Module, Type, TypeId, Value, VectorLen};

use super::exits::Exit;
use super::plan::{Input, Output, Plan};
use super::survey::Survey;
use super::unwind::Landing;
use super::{OutlineError, OutlineOptions};
use crate::abi::target::triple;

/// Where a value is as it crosses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    /// It is the parameter, or the member of the result, with this index.
    Direct(usize),
    /// It is the field of the struct with this index.
    Field(usize),
}

#[derive(Default)]
pub(super) struct Interface {
    pub inputs: Vec<Passing>,
    pub outputs: Vec<Passing>,
    /// The direct inputs. The address of the struct comes after them.
    pub params: Vec<TypeId>,
    /// What is returned. The number of the exit comes first, if there is one.
    pub results: Vec<TypeId>,
    pub fields: Vec<TypeId>,
    pub has_struct: bool,
    /// The type of the number of the exit, if there is more than one way out.
    pub exit_type: Option<TypeId>,
    /// The field that has that number when an exception leaves the new function.
    pub exit_field: Option<usize>,
    /// The member of the result that has an exception which was caught for a pad of the caller.
    pub exception_result: Option<usize>,
}

/// What a target can pass and return.
struct Limits {
    params: usize,
    results: usize,
    /// How many of the results may be other than integers and pointers.
    float_results: usize,
    /// Whether it passes nothing but integers of up to 64 bits and pointers.
    only_words: bool,
}

impl Limits {
    fn of(function: FunctionRef<'_>, family: Family) -> Self {
        let usual = Self { params: usize::MAX, results: 4, float_results: 4, only_words: false };
        match family {
            Family::Bpf => Self { params: 5, results: 1, float_results: 0, only_words: true },
            // The x87 stack, which returns the floats that SSE does not, would make a signalling NaN quiet.
            Family::X86 => {
                let features =
                    function.attrs(AttrSlot::Function).string(StringAttr::TargetFeatures).unwrap_or_default();
                let lacks_sse = features.split(|&byte| byte == b',').any(|it| it == b"-sse" || it == b"-sse2");
                Self { float_results: if triple(function.module()).is_x86_64() && !lacks_sse { 2 } else { 0 }, ..usual }
            }
            _ => usual,
        }
    }
}

impl Interface {
    pub fn choose(
        function: FunctionRef<'_>,
        plan: &Plan<'_>,
        survey: &Survey<'_>,
        options: &OutlineOptions,
    ) -> Result<Self, OutlineError> {
        let module = function.module();
        let limits = Limits::of(function, survey.inherited.family);
        let mut interface = Self::default();
        let values = plan.inputs.iter().filter(|input| !matches!(input, Input::Selector(_))).map(|input| input.value());
        let mut values = values.chain(plan.outputs.iter().map(|output| output.inst().into()));
        if let Some(value) = values.find(|&value| !can_cross(function, value)) {
            return Err(OutlineError::CannotCross(value));
        }

        if plan.ways_out() > 1 {
            let ty = if plan.ways_out() == 2 { TypeId::I1 } else { TypeId::I32 };
            interface.exit_type = Some(ty);
            interface.results.push(ty);
        }
        if let Some(landing) = plan.exits.iter().filter_map(|exit| exit.landing).find(|&it| Landing::may_return(it)) {
            interface.exception_result = Some(interface.results.len());
            interface.results.push(landing.ty);
        }
        let returned = interface.choose_results(function, plan, survey, &limits);

        let is_direct = |ty| !options.struct_inputs && (!limits.only_words || is_word(module, ty));
        let needs_struct = options.struct_inputs
            || plan.is_invoked()
            || returned.contains(&None)
            || plan.inputs.len() > limits.params
            || !plan.inputs.iter().all(|input| is_direct(input.ty(function)));
        interface.has_struct = needs_struct;
        for input in &plan.inputs {
            let ty = input.ty(function);
            let passing = if is_direct(ty) && interface.params.len() + usize::from(needs_struct) < limits.params {
                interface.params.push(ty);
                Passing::Direct(interface.params.len() - 1)
            } else {
                interface.add_field(module, survey, ty, input.value())?
            };
            interface.inputs.push(passing);
        }
        for (output, returned) in plan.outputs.iter().zip(returned) {
            let inst = output.inst();
            let passing = match returned {
                Some(index) => Passing::Direct(index),
                None => interface.add_field(module, survey, function.result_type(inst), inst.into())?,
            };
            interface.outputs.push(passing);
        }
        if plan.is_invoked() {
            interface.exit_field = Some(interface.fields.len());
            interface.fields.extend(interface.exit_type);
        }
        Ok(interface)
    }

    /// The member of the result that each output is, if any. Those that cannot be stored have the first claim.
    fn choose_results(
        &mut self,
        function: FunctionRef<'_>,
        plan: &Plan<'_>,
        survey: &Survey<'_>,
        limits: &Limits,
    ) -> Vec<Option<usize>> {
        let module = function.module();
        // What dominates an edge that unwinds may be needed after it, where nothing is returned.
        let unwinding: Vec<&Exit> = plan.exits.iter().filter(|exit| exit.may_resume()).collect();
        let mut order: Vec<usize> = (0..plan.outputs.len()).collect();
        let type_of = |index: usize| function.result_type(plan.outputs[index].inst());
        order.sort_by_key(|&index| can_store(module, survey.layout.as_ref(), type_of(index)));
        let mut returned = vec![None; plan.outputs.len()];
        let mut floats = 0;
        // Only the first few are tried, as each try looks at every exit.
        for index in order.into_iter().take(4 * limits.results) {
            let ty = type_of(index);
            let is_float = !matches!(module.ty(ty), Type::Int(_) | Type::Ptr(_));
            let fits = self.results.len() < limits.results
                && (!is_float || floats < limits.float_results)
                && (!limits.only_words || is_word(module, ty));
            let can_return = || match plan.outputs[index] {
                Output::ExitPhi(_, exit) => !plan.exits[exit].may_resume(),
                Output::Result(inst) => {
                    !function.inst(inst).opcode().is_terminator()
                        && !unwinding.iter().any(|exit| is_defined_at(&function, survey, inst, exit))
                }
            };
            if fits && can_return() {
                floats += if module.ty(ty).is_aggregate() { limits.float_results } else { usize::from(is_float) };
                returned[index] = Some(self.results.len());
                self.results.push(ty);
            }
        }
        returned
    }

    fn add_field(
        &mut self,
        module: &Module,
        survey: &Survey<'_>,
        ty: TypeId,
        value: Value,
    ) -> Result<Passing, OutlineError> {
        if !can_store(module, survey.layout.as_ref(), ty) {
            return Err(OutlineError::CannotStore(value));
        }
        self.fields.push(ty);
        Ok(Passing::Field(self.fields.len() - 1))
    }
}

/// Whether a result of the region, which is no terminator's, is defined on every edge to an exit. If it is not, no path
/// from that exit leads to a use of it without entering the region again.
pub(super) fn is_defined_at(body: &ir_core::Body, survey: &Survey<'_>, inst: ir_core::InstId, exit: &Exit) -> bool {
    let block = body.block_of(inst);
    exit.edges.iter().all(|edge| survey.tree.dominates(block, body.block_of(edge.terminator)))
}

fn is_word(module: &Module, ty: TypeId) -> bool {
    matches!(module.ty(ty), Type::Int(..=64) | Type::Ptr(_))
}

fn can_cross(function: FunctionRef<'_>, value: Value) -> bool {
    let (module, ty) = (function.module(), function.type_of(value));
    let is_special = match value.as_inst().map(|inst| function.inst(inst)) {
        Some(Inst::Alloca(alloca)) => alloca.swifterror,
        // Its result is stored on the one edge that has it.
        Some(inst) => inst.opcode().is_terminator() && inst.normal_successors().count() != 1,
        None => {
            let mut positions = function.params().iter().enumerate();
            module.may_have_attr(AttrKind::SwiftError)
                && positions.any(|(position, &param)| {
                    value == param && function.attrs(AttrSlot::Param(position)).has(AttrKind::SwiftError)
                })
        }
    };
    let has_no_convention = match *module.ty(ty) {
        Type::Int(_) | Type::Ptr(_) | Type::Float(_) => false,
        Type::X86Amx => true,
        // The accumulators of PowerPC's matrix unit.
        Type::Vector { len, element: TypeId::I1 } if len.min() >= 256 => triple(module).arch().starts_with("powerpc"),
        _ => module.is_token_like(ty),
    };
    !is_special && !has_no_convention
}

/// Whether a type can be a field of a struct on the stack, and keeps its meaning there.
fn can_store(module: &Module, layout: Option<&DataLayout>, ty: TypeId) -> bool {
    let mut seen = hashbrown::HashSet::new();
    let mut pending = smallvec::SmallVec::<[TypeId; 8]>::from_slice(&[ty]);
    while let Some(ty) = pending.pop() {
        match module.ty(ty) {
            Type::TargetExt(_) | Type::Vector { len: VectorLen::Scalable(_), .. } => return false,
            Type::Identified { body: None, .. } => return false,
            &Type::Ptr(space) if layout.is_some_and(|layout| layout.is_non_integral(space)) => return false,
            other => pending.extend(other.children().filter(|&child| seen.insert(child))),
        }
    }
    true
}
