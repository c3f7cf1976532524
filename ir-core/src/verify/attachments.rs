//! The metadata on instructions that optimisers rely on.

use smallvec::SmallVec;

use super::attributes::is_among;
use super::profiles::check_call_stack;
use super::tbaa::{TbaaFormat, integer_at};
use super::{Verifier, may_predate_23};
use crate::inst::Inst;
use crate::inst::rules::{Checked, require};
use crate::ir::{
    Access, Align, Attachment, Constant, FunctionRef, InstId, Integer, MdField, MdId, MdKind, MdValue, Module, Node,
    Symbol, Type, TypeId,
};
use crate::spec::attachments::AttachmentKind as Kind;

const CAPTURE_COMPONENTS: [&str; 4] = ["address", "address_is_null", "provenance", "read_provenance"];

/// What a node has been checked as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Attachment(Kind),
    AliasScope,
    TbaaScalar,
    TbaaStruct(TbaaFormat),
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn check_attachments(&mut self, function: FunctionRef<'_>, id: InstId) {
        let module = self.module;
        for &Attachment { kind, node } in module.attachments(function.attachments(id)) {
            let name = module.symbol(kind);
            let node = module.node(node);
            let known = Kind::from_keyword(name);
            let checked = match known {
                // LLVM drops it along with the debug info.
                Some(Kind::AssignId) if !self.debug.is_kept => continue,
                // LLVM 22 does not know the name.
                Some(Kind::Nofpclass) if may_predate_23(module) => continue,
                Some(known) if !may_carry(function, id, known) => {
                    self.fault(format!("this instruction cannot have `!{name}`"));
                    continue;
                }
                Some(Kind::Dbg) => require(false, "it must be set as the location, not as an attachment"),
                Some(Kind::Range) => {
                    check_ranges(module, node, module.ty(module.scalar_type(function.result_type(id))))
                }
                Some(Kind::Prof) => self.check_profile(function.inst(id), node),
                Some(Kind::Loop) => self.check_loop_properties(node),
                Some(Kind::AssignId) => self.check_assign_id(function, node),
                _ if !self.is_first_use(kind, known, node.id()) => continue,
                _ => self.check_shape(known, node),
            };
            if let Err(error) = checked {
                self.fault(format!("in its `!{name}`, {error}"));
            }
        }
    }

    fn check_loop_properties(&mut self, id: Node<'_>) -> Checked {
        let module = self.module;
        for property in id.children().map(|child| module.node(child)) {
            if property.kind() == MdKind::Location {
                self.check_owned(property.id())?;
            } else if property.operand_string(0).is_some_and(|name| name == "llvm.loop.estimated_trip_count") {
                let fits =
                    property.fields().len() == 2 && integer_at(module, property, 1).is_some_and(|it| it.bits() <= 32);
                require(fits, "an estimated trip count is one integer of at most 32 bits")?;
            }
        }
        Ok(())
    }

    /// The rules that do not depend on the instruction.
    #[inline(never)]
    fn check_shape(&mut self, kind: Option<Kind>, node: Node<'_>) -> Checked {
        let module = self.module;
        let count = node.fields().len();
        let all_nodes = |fits: fn(&Module, Node<'_>) -> bool| {
            node.fields().all(|field| field.value.as_node().is_some_and(|child| fits(module, module.node(child))))
        };
        let sole_i64 = || integer_at(module, node, 0).filter(|number| count == 1 && number.bits() == 64)?.to_u64();
        let has_location = node.children().any(|child| module.node(child).kind() == MdKind::Location);
        require(!has_location, "there cannot be a `DILocation`")?;
        let Some(kind) = kind else { return Ok(()) };
        match kind {
            Kind::Tbaa => self.check_tbaa_attachment(node),
            Kind::AliasScope | Kind::Noalias => self.check_scope_list(node),
            Kind::NoaliasAddrspace => check_ranges(module, node, &Type::Int(32)),
            Kind::Memprof => self.check_memory_profile(node),
            Kind::Callsite => check_call_stack(module, node),
            Kind::Nonnull | Kind::Nofree => require(count == 0, "the node must be empty"),
            Kind::Align => {
                require(sole_i64().and_then(Align::new).is_some(), "the node must be one `i64` that is an alignment")
            }
            Kind::Dereferenceable | Kind::DereferenceableOrNull => {
                require(sole_i64().is_some(), "the node must be one `i64`")
            }
            Kind::AccessGroup => require(
                all_nodes(|_, group| group.is_distinct() && group.fields().len() == 0),
                "an access group must be `distinct !{}`",
            ),
            Kind::Annotation => {
                let is_entry = |field: MdField| match field.value {
                    MdValue::Node(list) => is_string_tuple(module.node(list)),
                    other => matches!(other, MdValue::String(_)),
                };
                require(count > 0 && node.fields().all(is_entry), "the node must list strings, or tuples of strings")
            }
            Kind::Mmra => {
                let is_tag = |_: &Module, tag: Node<'_>| tag.fields().len() == 2 && is_string_tuple(tag);
                require(
                    is_tag(module, node) || all_nodes(is_tag),
                    "the node must be a pair of strings, or list such pairs",
                )
            }
            Kind::Captures => {
                let is_component = |index| {
                    node.operand_string(index).is_some_and(|word| CAPTURE_COMPONENTS.iter().any(|&it| word == it))
                };
                require(count > 0 && (0..count).all(is_component), "the node must list components of `captures`")
            }
            Kind::AllocToken => require(
                count == 2 && node.operand_string(0).is_some() && integer_at(module, node, 1).is_some(),
                "the node must be a string and an integer",
            ),
            Kind::CalleeType => require(all_nodes(is_callee_type), "the node must list generalized type identifiers"),
            Kind::Fpmath => {
                let accuracy = node.operand(0).and_then(MdValue::as_constant).filter(|_| count == 1);
                let is_float = |value| {
                    module.type_of(value) == TypeId::FLOAT
                        && matches!(module.constant(value), Some(Constant::Float(1..0x7f80_0000)))
                };
                require(accuracy.is_some_and(is_float), "the node must be one positive `float`")
            }
            _ => Ok(()),
        }
    }

    #[inline]
    fn is_first_use(&mut self, kind: Symbol, known: Option<Kind>, node: MdId) -> bool {
        match (&mut self.reached.shapes[node.index()], known.map(Shape::Attachment)) {
            (first @ None, Some(shape)) => first.replace(shape).is_none(),
            (first, shape) => (*first != shape || shape.is_none()) && self.shaped.insert((kind, node)),
        }
    }

    pub(super) fn check_scope_list(&mut self, list: Node<'_>) -> Checked {
        list.fields().try_for_each(|field| {
            let shape = field.value.as_node().map(|scope| &mut self.reached.shapes[scope.index()]);
            if shape.as_deref() != Some(&Some(Shape::AliasScope)) {
                check_scope(self.module, field.value)?;
                shape.into_iter().for_each(|shape| _ = shape.get_or_insert(Shape::AliasScope));
            }
            Ok(())
        })
    }
}

#[inline]
fn may_carry(function: FunctionRef<'_>, id: InstId, kind: Kind) -> bool {
    let module = function.module();
    let inst = function.inst(id);
    // What a user's instruction may carry is for its author to say.
    let Some(carrier) = inst.carrier() else { return true };
    kind.info().on.contains(carrier)
        && is_among(module, function.result_type(id), kind.info().result)
        && match (kind, inst) {
            (Kind::AssignId, Inst::Call(_)) => inst.is_intrinsic_call(module),
            (Kind::Captures, Inst::Store(store)) => matches!(module.ty(function.type_of(store.value)), Type::Ptr(_)),
            (Kind::Mmra, _) => inst.call_site().is_none_or(|call| call.memory(module).overall() != Access::None),
            _ => true,
        }
}

fn is_string_tuple(node: Node<'_>) -> bool {
    node.kind() == MdKind::Tuple && node.fields().all(|field| matches!(field.value, MdValue::String(_)))
}

/// LLVM 22 has an offset of 0 and a generalized identifier, and LLVM 23 only an identifier.
fn is_callee_type(module: &Module, ty: Node<'_>) -> bool {
    match ty.fields().len() {
        1 => ty.operand_string(0).is_some() && module.dialect.releases.newest.number() > 22,
        2 => ty.operand_u64(0) == Some(0) && ty.operand_string(1).is_some_and(|name| name.ends_with(b".generalized")),
        _ => false,
    }
}

fn check_scope(module: &Module, scope: MdValue) -> Checked {
    // A scope or a domain is itself or a string, then `rest` more operands, then perhaps a description.
    let is_named = |node: Node<'_>, rest: usize| {
        (node.operand(0) == Some(node.id().into()) || node.operand_string(0).is_some())
            && (node.fields().len() == rest + 1
                || node.fields().len() == rest + 2 && node.operand_string(rest + 1).is_some())
    };
    let node_in = |value: Option<MdValue>| value?.as_node().map(|id| module.node(id));
    let scope = node_in(Some(scope)).filter(|&scope| is_named(scope, 1));
    require(scope.is_some(), "a scope must be itself or a name, a domain, and perhaps a description")?;
    let domain = scope.and_then(|scope| node_in(scope.operand(1)));
    require(
        domain.is_some_and(|domain| is_named(domain, 0)),
        "a domain must be itself or a name, and perhaps a description",
    )
}

/// Checks a list of half-open ranges, as `!range` has.
pub(super) fn check_ranges(module: &Module, node: Node<'_>, ty: &Type) -> Checked {
    let end = |field: MdField| module.integer(field.value.as_constant()?).filter(|end| *ty == Type::Int(end.bits()));
    let ends: SmallVec<[_; 4]> = node.fields().map_while(end).collect();
    let are_pairs = !ends.is_empty() && ends.len() % 2 == 0 && ends.len() == node.fields().len();
    require(are_pairs, "there must be pairs of integers of the right type")?;
    require(ends.chunks(2).all(|pair| pair[0] != pair[1]), "the ends of a range must differ")?;
    let [first, .., last_start, last_end] = ends[..] else { return Ok(()) };
    let is_below =
        |low: &Integer, high: &Integer| low.to_i128().zip(high.to_i128()).is_none_or(|(low, high)| low < high);
    // Only the last range can wrap around, and then it must end before the first starts.
    let are_apart = ends[..ends.len() - 1].windows(2).all(|pair| is_below(pair[0], pair[1]))
        && (is_below(last_start, last_end) || is_below(last_end, first));
    require(are_apart, "the ranges must rise and not touch")
}
