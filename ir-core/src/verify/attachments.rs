//! The metadata on instructions that optimisers rely on.

use super::Verifier;
use super::attributes::is_among;
use crate::inst::Inst;
use crate::inst::rules::{Checked, require};
use crate::ir::{Attachment, Constant, FunctionRef, InstId, MdId, MdKind, MdValue, Module, Node, Symbol, TypeId};
use crate::spec::attachments::AttachmentKind as Kind;
use crate::traits::Operands;

/// What a node has been checked as.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Attachment(Kind),
    Scope,
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn check_attachments(&mut self, function: FunctionRef<'_>, id: InstId) {
        let module = self.module;
        for &Attachment { kind, node } in module.attachments(function.attachments(id)) {
            let (name, node) = (module.symbol(kind), module.node(node));
            let known = Kind::from_keyword(name);
            if known.is_some_and(|known| !may_carry(function, id, known)) {
                self.fault(format!("this instruction cannot have `!{name}`"));
                continue;
            }
            let checked = match known {
                Some(Kind::Tbaa) => Ok(()),
                Some(Kind::Dbg) => require(false, "it must be set as the location, not as an attachment"),
                Some(Kind::Range) => check_range(module, node, module.scalar_type(function.result_type(id))),
                Some(Kind::Prof) => check_weights(function.inst(id), node),
                Some(Kind::Loop) => self.check_loop_locations(node),
                Some(Kind::AssignId) => self.check_assign_id(function, node),
                _ if !self.is_first_use(kind, known, node.id()) => Ok(()),
                Some(Kind::AliasScope | Kind::Noalias) => {
                    check_shape(module, None, node).and_then(|()| self.check_scope_list(node))
                }
                _ => check_shape(module, known, node),
            };
            if let Err(error) = checked {
                self.fault(format!("in its `!{name}`, {error}"));
            }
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
            if shape.as_deref() != Some(&Some(Shape::Scope)) {
                check_scope(self.module, field.value)?;
                shape.into_iter().for_each(|shape| _ = shape.get_or_insert(Shape::Scope));
            }
            Ok(())
        })
    }
}

fn may_carry(function: FunctionRef<'_>, id: InstId, kind: Kind) -> bool {
    // What a user's instruction may carry is for its author to say.
    function.inst(id).carrier().is_none_or(|carrier| {
        kind.info().on.contains(carrier) && is_among(function.module(), function.result_type(id), kind.info().result)
    })
}

/// The rules that do not depend on the instruction.
fn check_shape(module: &Module, kind: Option<Kind>, node: Node<'_>) -> Checked {
    let count = node.fields().len();
    let all_nodes = || node.children().count() == count;
    let mut children = node.children().map(|child| module.node(child));
    let sole_i64 = || {
        let number = module.integer(node.operand(0)?.as_constant()?)?;
        number.to_u64().filter(|_| count == 1 && number.bits() == 64)
    };
    require(children.clone().all(|child| child.kind() != MdKind::Location), "there cannot be a `DILocation`")?;
    let Some(kind) = kind else { return Ok(()) };
    match kind {
        Kind::Nonnull => require(count == 0, "the node must be empty"),
        Kind::Align => require(
            sole_i64().and_then(crate::ir::Align::new).is_some(),
            "the node must be one `i64` that is an alignment",
        ),
        Kind::Dereferenceable | Kind::DereferenceableOrNull => {
            require(sole_i64().is_some(), "the node must be one `i64`")
        }
        Kind::AccessGroup => {
            let is_group = |node: Node<'_>| node.is_distinct() && node.fields().len() == 0;
            require(is_group(node) || all_nodes() && children.all(is_group), "an access group must be `distinct !{}`")
        }
        Kind::Memprof => require(count > 0 && all_nodes(), "the node must list one or more nodes"),
        Kind::Callsite | Kind::Annotation => require(count > 0, "the node cannot be empty"),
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

fn check_range(module: &Module, node: Node<'_>, ty: TypeId) -> Checked {
    let end =
        |field: crate::ir::MdField| module.integer(field.value.as_constant().filter(|&end| module.type_of(end) == ty)?);
    let ends: smallvec::SmallVec<[_; 4]> = node.fields().map_while(end).collect();
    let are_pairs = !ends.is_empty() && ends.len() % 2 == 0 && ends.len() == node.fields().len();
    require(are_pairs, "there must be pairs of integers of the result's type")?;
    require(ends.chunks(2).all(|pair| pair[0] != pair[1]), "the ends of a range must differ")?;
    // Only the last range can wrap around, so every end before its upper one rises.
    let rising = ends[..ends.len() - 1]
        .windows(2)
        .all(|pair| pair[0].to_i128().zip(pair[1].to_i128()).is_none_or(|(a, b)| a < b));
    require(rising, "the ranges must rise and not touch")
}

fn check_weights(inst: &Inst, node: Node<'_>) -> Checked {
    let name = node.operand_string(0);
    require(name.is_some(), "the node must start with a name")?;
    if name.is_some_and(|name| name != "branch_weights") {
        return Ok(());
    }
    let weights = node.fields().len() - 1 - usize::from(node.operand_string(1).is_some());
    let fits = match inst {
        Inst::Call(_) => weights == 1,
        Inst::Invoke(_) => weights == 1 || weights == 2,
        Inst::Select(_) => weights == 2,
        Inst::Custom(_) => true,
        _ => inst.opcode().is_terminator() && weights == inst.successors().count(),
    };
    ensure!(fits, "{weights} branch weights do not match the ways that the instruction can go");
    Ok(())
}
