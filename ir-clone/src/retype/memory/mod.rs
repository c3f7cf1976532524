//! Which memory changes its layout, and whether all that touches it can follow.
//!
//! Pointers are opaque, so this works out what each may point into. `scan` and `calls` read the module into a `graph`.
//! `targets` spreads *anchors* along it, from objects and from typed `getelementptr`s: a type and an offset in it. Memory
//! from the heap or from another module has the largest type that it is taken for. All memory in which nothing changes
//! is one target, *plain*. Each use of a pointer is then checked against each of its targets, by `layout`.
//!
//! A node keeps a bounded number of anchors and each comparison is remembered, so the time is nearly linear.

mod addresses;
mod calls;
mod factor;
mod graph;
mod layout;
mod scan;
mod targets;
mod tbaa;

use hashbrown::HashMap;
use ir_core::{Align, FunctionId, IdSet, InstId, Module, TypeId, Value};

use self::factor::known_factor;
use self::graph::{Action, Site, Use};
use self::layout::{Anchor, Layouts, Route};
use self::scan::Scanner;
use self::targets::Targets;
use self::tbaa::Tbaa;
use super::error::{Cause, Obstacle, Place};
use super::types::{Bytes, TypeMap};

/// How an instruction or a parameter follows the new layout.
#[derive(Clone, Copy, Debug)]
pub(super) enum Edit {
    /// The new index of a `getelementptr i8`.
    Offset(i64),
    /// The index of a `getelementptr i8` is a multiple of the size of this old type, and will count values of the new.
    Stride(TypeId),
    /// The argument at this position is a multiple of the old size, and becomes that multiple of the new.
    Length { position: usize, unit: Bytes },
    /// It accesses a value of this old type. The address is a multiple of `natural` if it used to have the alignment of
    /// that type, and else of `least`.
    Access { ty: TypeId, natural: Align, least: Align },
    /// The `align` that the parameter at this position can still promise.
    Promise(usize, Align),
}

#[derive(Default)]
pub(super) struct MemoryPlan {
    pub edits: HashMap<(FunctionId, InstId), Edit>,
    /// The new offsets of constant `getelementptr i8`s.
    pub offsets: Vec<(Value, i64)>,
    /// The parameters that keep an `align`, by their positions.
    pub promises: HashMap<(FunctionId, usize), Align>,
    /// The functions that have a pointer to memory which changes.
    pub functions: IdSet<FunctionId>,
    pub obstacles: Vec<Obstacle>,
    /// The constants that are obstacles wherever they are used.
    pub unfit_constants: HashMap<Value, Cause>,
}

pub(super) fn plan(module: &Module, types: &TypeMap) -> MemoryPlan {
    let layouts = Layouts { module, types };
    let mut scanner = Scanner::new(layouts);
    let mut nodes_of_functions = Vec::new();
    for global in module.globals() {
        let start = scanner.graph.len();
        scanner.scan_global(global);
        let definition = global.as_function().filter(|_| !global.is_declaration());
        nodes_of_functions.extend(definition.map(|id| (id, start..scanner.graph.len())));
    }
    let mut graph = scanner.finish();
    let targets = targets::solve(layouts, &mut graph);

    let mut plan = MemoryPlan::default();
    for (id, nodes) in nodes_of_functions {
        if targets[nodes].iter().any(Targets::is_affected) {
            plan.functions.insert(id);
        }
    }
    let mut checker = Checker { layouts, targets: &targets, verdicts: HashMap::new(), tbaa: Tbaa::new(module, types) };
    for used in &graph.uses {
        match (checker.check(used), used.site) {
            (Ok(Some(edit)), Site::Place(Place::Inst(function, inst))) => {
                plan.functions.insert(function);
                plan.edits.insert((function, inst), edit);
            }
            (Ok(Some(Edit::Offset(offset))), Site::Constant(value)) => plan.offsets.push((value, offset)),
            (Ok(Some(Edit::Promise(position, align))), Site::Place(Place::Global(global))) => {
                plan.promises.extend(module.as_function(global).map(|function| ((function, position), align)));
            }
            (Ok(_), _) => {}
            (Err(cause), Site::Place(place)) => plan.obstacles.push(Obstacle { place, cause }),
            (Err(cause), Site::Constant(value)) => _ = plan.unfit_constants.entry(value).or_insert(cause),
        }
    }
    plan
}

/// How many values of a type are taken to lie at a pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    Count(u64),
    /// As many as an index may reach.
    Indexed,
    /// As many as a length may cover.
    Measured,
}

struct Checker<'a> {
    layouts: Layouts<'a>,
    targets: &'a [Targets],
    verdicts: HashMap<(Anchor, TypeId, Extent), bool>,
    tbaa: Tbaa,
}

impl Checker<'_> {
    fn check(&mut self, used: &Use) -> Result<Option<Edit>, Cause> {
        let Layouts { module, types } = self.layouts;
        let targets = &self.targets[used.node.index()];
        let anchors = || targets.anchors.iter().copied();
        let require = |holds: bool, cause| if holds { Ok(None) } else { Err(cause) };
        match used.action {
            Action::View(ty) => require(self.holds(targets, ty, Extent::Count(1)), Cause::Punning),
            Action::Step(ty) => {
                let counts_bytes = self.layouts.innermost(ty) == TypeId::I8;
                require(
                    self.holds(targets, ty, Extent::Indexed),
                    if counts_bytes { Cause::ByteOffset } else { Cause::Punning },
                )
            }
            Action::Stride(ty) => {
                require(self.holds(targets, ty, Extent::Indexed), Cause::ByteOffset)?;
                Ok(Some(Edit::Stride(ty)))
            }
            Action::Access(ty) => {
                require(self.holds(targets, ty, Extent::Count(1)), Cause::Punning)?;
                if let (true, Site::Place(Place::Inst(function, inst))) = (targets.is_plain, used.site) {
                    require(!self.tbaa.names_moved_field(module.function(function), inst), Cause::ByteOffset)?;
                }
                let alignment = |view| anchors().map(|anchor| self.layouts.alignment(anchor, view)).min();
                let Some(natural) = alignment(Some(ty)) else { return Ok(None) };
                let natural = natural.min(types.abi_align(module, types.get(ty)));
                let is_whole = module.ty(ty).children().next().is_none();
                let least = if is_whole { natural } else { alignment(None).unwrap_or(natural) };
                Ok(Some(Edit::Access { ty, natural, least }))
            }
            Action::Offset(_) | Action::Compare if targets.is_lost => Err(Cause::ByteOffset),
            Action::Offset(old) => {
                let moved = anchors().map(|anchor| Some(self.layouts.moved(anchor, old)?.1));
                let mut offsets = moved.chain(targets.is_plain.then_some(Some(old)));
                match offsets.next() {
                    None => Ok(None),
                    Some(Some(new)) if offsets.all(|other| other == Some(new)) => {
                        Ok((new != old).then_some(Edit::Offset(new)))
                    }
                    Some(_) => Err(Cause::ByteOffset),
                }
            }
            Action::Length { positions, source, is_allocation } => {
                let source = source.map_or(targets, |source| &self.targets[source.index()]);
                if !targets.is_affected() && !source.is_affected() {
                    return Ok(None);
                }
                let Site::Place(Place::Inst(function, inst)) = used.site else { unreachable!("no constant is a call") };
                let function = module.function(function);
                let args = function.inst(inst).call_site().expect("only a call has a length").args;
                require(
                    !(is_allocation && anchors().any(|anchor| self.layouts.is_open_ended(anchor.holder))),
                    Cause::Length,
                )?;
                for &position in positions {
                    let exact = module
                        .integer(args[position])
                        .and_then(|length| length.to_u64())
                        .filter(|_| positions.len() == 1);
                    let factor = known_factor(function, args[position]);
                    if let Some(unit) = self.unit_of_length([targets, source], exact, factor) {
                        return Ok(Some(Edit::Length { position, unit }));
                    }
                }
                Err(Cause::Length)
            }
            Action::Promise(position, old) => {
                let was_natural = |anchor: Anchor| old >= types.abi_align(module, anchor.holder);
                let new = |anchor| {
                    if was_natural(anchor) { self.layouts.alignment(anchor, Some(anchor.holder)) } else { Align::ONE }
                };
                let align = anchors().map(new).chain(targets.is_plain.then_some(old)).min().unwrap_or(old);
                Ok(Some(Edit::Promise(position, if targets.is_lost { Align::ONE } else { align })))
            }
            Action::Compare => require(anchors().all(|anchor| anchor.route != Route::AddressOrEnd), Cause::ByteOffset),
            Action::Leave(ref cause) => {
                // An integer may be moved on to any other member.
                let is_confined = |anchor: Anchor| anchor.route == Route::PlainMember && *cause != Cause::Address;
                let stays = |anchor: Anchor| is_confined(anchor) || !types.is_reshaped(anchor.holder);
                require(!targets.is_lost && anchors().all(stays), cause.clone())
            }
        }
    }

    /// Whether every target holds values of the type, in both layouts.
    fn holds(&mut self, targets: &Targets, ty: TypeId, extent: Extent) -> bool {
        let layouts = self.layouts;
        if targets.is_lost || targets.is_plain && layouts.types.is_reshaped(ty) {
            return false;
        }
        targets.anchors.iter().all(|&anchor| {
            *self.verdicts.entry((anchor, ty, extent)).or_insert_with(|| match extent {
                Extent::Count(count) => layouts.agrees(anchor, ty, count),
                Extent::Indexed | Extent::Measured => layouts.allows_steps(anchor, ty, extent == Extent::Measured),
            })
        })
    }

    /// The size of a type that both sides hold, and of which the length is a multiple.
    fn unit_of_length(&mut self, sides: [&Targets; 2], exact: Option<u64>, factor: u64) -> Option<Bytes> {
        let layouts = self.layouts;
        if exact == Some(0) {
            return Some(Bytes { old: 1, new: 1 });
        }
        for anchor in sides.iter().filter_map(|side| side.anchors.first()) {
            for part in layouts.parts(anchor.holder, anchor.offset) {
                let extent = exact.map_or(Extent::Measured, |length| Extent::Count(length / part.size.old));
                let divides = part.start.old == anchor.offset && factor.is_multiple_of(part.size.old);
                if divides && sides.iter().all(|side| self.holds(side, part.ty, extent)) {
                    return Some(part.size);
                }
            }
        }
        None
    }
}
