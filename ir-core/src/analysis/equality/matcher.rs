//! Deciding whether an id of one function means the same as an id of another.

use std::array::from_fn;

use hashbrown::{HashMap, HashSet};

use super::skeleton::{AnyId, Skeleton};
use super::{Aspect, DebugInfo, positions};
use crate::ir::{
    Attachment, AttachmentsId, AttrListId, Attribute, BlockId, Constant, FunctionId, FunctionRef, GlobalId, MdField,
    MdId, MdKey, MdKind, Module, Type, TypeId, Value, ValueKind,
};
use crate::spec::attachments::{AttachmentInfo, Merge};
use crate::spec::debug_info::{FieldType, NodeSpec, Ownership};
use crate::traits::{Field, RemapClone};

type Checked = Result<(), Aspect>;

pub(super) fn require(holds: bool, aspect: Aspect) -> Checked {
    if holds { Ok(()) } else { Err(aspect) }
}

/// Every pair is left, then right.
pub(super) struct Matcher<'m> {
    functions: [FunctionRef<'m>; 2],
    modules: [&'m Module; 2],
    is_one_module: bool,
    pub debug_info: DebugInfo,
    positions: [HashMap<Value, (usize, usize)>; 2],
    /// The number of each block, of the two functions and of those whose block addresses they use.
    block_numbers: [HashMap<FunctionId, HashMap<BlockId, usize>>; 2],
    /// For what matches one to one, its partner on the other side.
    partners: [HashMap<AnyId, AnyId>; 2],
    /// The pairs that are taken to match, which ends cycles. A wrong assumption fails the whole comparison.
    assumed: HashSet<[AnyId; 2]>,
    /// The pairs still to compare, each with the aspect of the pair that holds it, if any.
    pending: Vec<([AnyId; 2], Option<Aspect>)>,
    /// The aspect of the pair that is being compared, which its parts inherit.
    within: Option<Aspect>,
}

fn is_only_debug_info(module: &Module, Attachment { kind, node }: Attachment) -> bool {
    let node = module.node(node);
    if node.is_loop_id(kind) {
        return !node.has_loop_hints();
    }
    // BPF's accesses name a debug type, which decides their result.
    node.is_debug_info() && AttachmentInfo::of(module.symbol(kind)).merge != Merge::Identity
}

impl<'m> Matcher<'m> {
    pub fn new(left: FunctionRef<'m>, right: FunctionRef<'m>, debug_info: DebugInfo) -> Self {
        Self {
            functions: [left, right],
            modules: [left.module(), right.module()],
            is_one_module: std::ptr::eq(left.module(), right.module()),
            debug_info,
            positions: [left, right].map(|function| positions(function, debug_info)),
            block_numbers: Default::default(),
            partners: Default::default(),
            assumed: HashSet::new(),
            pending: Vec::new(),
            within: None,
        }
    }

    /// Compares two ids and all that they lead to.
    pub fn check(&mut self, pair: [AnyId; 2]) -> Checked {
        self.pending.push((pair, None));
        self.finish()
    }

    pub fn check_optional(&mut self, pair: [Option<AnyId>; 2], aspect: Aspect) -> Checked {
        match pair {
            [Some(left), Some(right)] => self.check([left, right]),
            [left, right] => require(left == right, aspect),
        }
    }

    pub fn check_fields<T: RemapClone + PartialEq>(&mut self, both: [&T; 2], aspect: Aspect) -> Checked {
        self.split(aspect, |side, skeleton| both[side].remap_clone(skeleton))?;
        self.finish()
    }

    /// Compares what `copy` makes of each side, and leaves the ids in that for later.
    fn split<T: PartialEq>(&mut self, aspect: Aspect, copy: impl Fn(usize, &mut Skeleton) -> T) -> Checked {
        let [mut left, mut right] = <[Skeleton; 2]>::default();
        require(copy(0, &mut left) == copy(1, &mut right) && left.0.len() == right.0.len(), aspect)?;
        self.pending.extend(left.0.into_iter().zip(right.0).rev().map(|(left, right)| ([left, right], self.within)));
        Ok(())
    }

    fn finish(&mut self) -> Checked {
        while let Some((pair, within)) = self.pending.pop() {
            let own = match pair[0] {
                AnyId::Value(_) => Aspect::Operand,
                AnyId::Block(_) => Aspect::Block,
                AnyId::Type(_) => Aspect::Type,
                AnyId::Attrs(_) => Aspect::Attribute,
                AnyId::Node(_) | AnyId::Attachments(_) => Aspect::Metadata,
                AnyId::Symbol(_) => Aspect::Field,
            };
            let aspect = within.unwrap_or(own);
            self.within = Some(aspect);
            self.step(pair, aspect)?;
        }
        self.within = None;
        Ok(())
    }

    fn step(&mut self, pair: [AnyId; 2], aspect: Aspect) -> Checked {
        if !self.assumed.insert(pair) {
            return Ok(());
        }
        match pair {
            [AnyId::Value(left), AnyId::Value(right)] => self.values([left, right], aspect),
            [AnyId::Block(left), AnyId::Block(right)] => {
                self.blocks([(self.functions[0].id(), left), (self.functions[1].id(), right)], aspect)
            }
            [AnyId::Node(left), AnyId::Node(right)] => self.nodes([left, right], aspect),
            [AnyId::Attachments(left), AnyId::Attachments(right)] => self.attachments([left, right], aspect),
            [left, right] if self.is_one_module && left == right => Ok(()),
            [AnyId::Type(left), AnyId::Type(right)] => self.types([left, right], aspect),
            [AnyId::Attrs(left), AnyId::Attrs(right)] => self.attributes([left, right], aspect),
            [AnyId::Symbol(left), AnyId::Symbol(right)] => {
                require(self.modules[0].symbol(left) == self.modules[1].symbol(right), aspect)
            }
            _ => Err(aspect),
        }
    }

    fn one_to_one(&mut self, pair: [AnyId; 2], aspect: Aspect) -> Checked {
        let mut is_partner =
            |side: usize| *self.partners[side].entry(pair[side]).or_insert(pair[1 - side]) == pair[1 - side];
        require(is_partner(0) && is_partner(1), aspect)
    }

    fn values(&mut self, values: [Value; 2], aspect: Aspect) -> Checked {
        let (functions, modules) = (self.functions, self.modules);
        match values.map(Value::kind) {
            [ValueKind::Global(left), ValueKind::Global(right)] => self.globals([left, right], aspect),
            [ValueKind::Metadata(left), ValueKind::Metadata(right)] => self
                .split(aspect, |side, skeleton| functions[side].md_operand([left, right][side]).remap_clone(skeleton)),
            [ValueKind::Constant, ValueKind::Constant] => {
                let constants = from_fn(|side| modules[side].constant(values[side]).expect("its kind says so"));
                self.split(aspect, |side, skeleton| modules[side].type_of(values[side]).remap(skeleton))?;
                let [
                    &Constant::BlockAddress { function: left, block: here },
                    &Constant::BlockAddress { function: right, block: there },
                ] = constants
                else {
                    return self.split(aspect, |side, skeleton| constants[side].remap_clone(skeleton));
                };
                // An address of its own block means something else than one of another function's.
                require((left == functions[0].id()) == (right == functions[1].id()), aspect)?;
                self.globals([left.into(), right.into()], aspect)?;
                self.blocks([(left, here), (right, there)], aspect)
            }
            _ => {
                let [left, right] = from_fn(|side| self.positions[side].get(&values[side]));
                require(left.is_some() && left == right, aspect)
            }
        }
    }

    fn globals(&mut self, ids: [GlobalId; 2], aspect: Aspect) -> Checked {
        if ids == self.functions.map(|function| function.id().global()) {
            return Ok(());
        }
        if self.is_one_module {
            return require(ids[0] == ids[1], aspect);
        }
        let [left, right] = from_fn(|side| self.modules[side].global(ids[side]));
        require(left.name() == right.name() && left.addr_space() == right.addr_space(), aspect)?;
        self.one_to_one(ids.map(|id| AnyId::Value(id.into())), aspect)
    }

    fn blocks(&mut self, blocks: [(FunctionId, BlockId); 2], aspect: Aspect) -> Checked {
        let [left, right] = from_fn(|side| {
            let (function, block) = blocks[side];
            let number_all = || self.modules[side].function(function).blocks().zip(0..).collect();
            self.block_numbers[side].entry(function).or_insert_with(number_all).get(&block).copied()
        });
        require(left.is_some() && left == right, aspect)
    }

    fn types(&mut self, types: [TypeId; 2], aspect: Aspect) -> Checked {
        let modules = self.modules;
        self.split(aspect, |side, skeleton| match modules[side].ty(types[side]) {
            Type::Identified { body, .. } => Type::Identified { name: None, body: body.clone() }.remap_clone(skeleton),
            other => other.remap_clone(skeleton),
        })
    }

    /// In a set, order does not count.
    fn attributes(&mut self, lists: [AttrListId; 2], aspect: Aspect) -> Checked {
        let modules = self.modules;
        self.split(aspect, |side, skeleton| {
            let module = modules[side];
            let sets = module.attr_slots(lists[side]).map(|(slot, set)| {
                let mut attributes = module.attr_set(set).as_slice().to_vec();
                attributes.sort_by_key(|attribute| match attribute {
                    Attribute::String(key, _) => (None, Some(module.symbol(*key))),
                    other => (other.kind(), None),
                });
                (slot, attributes.remap(skeleton))
            });
            sets.collect::<Vec<_>>()
        })
    }

    fn attachments(&mut self, lists: [AttachmentsId; 2], aspect: Aspect) -> Checked {
        let (modules, debug_info) = (self.modules, self.debug_info);
        self.split(aspect, |side, skeleton| {
            let mut attachments = modules[side].attachments(lists[side]).to_vec();
            attachments.retain(|&it| debug_info == DebugInfo::Compared || !is_only_debug_info(modules[side], it));
            attachments.sort_by_key(|attachment| modules[side].symbol(attachment.kind));
            attachments.remap(skeleton)
        })
    }

    fn nodes(&mut self, ids: [MdId; 2], aspect: Aspect) -> Checked {
        let nodes @ [left, right] = from_fn(|side| self.modules[side].node(ids[side]));
        require(left.kind() == right.kind() && left.storage() == right.storage(), aspect)?;
        if left.is_distinct() {
            self.one_to_one(ids.map(AnyId::Node), aspect)?;
        }
        // A shared node is equal to itself. Those that belong to code are followed all the same, since one that
        // leads to the left function's scope on both sides is a fault. A shared local type rightly does that.
        let spec = NodeSpec::of(left.kind());
        let belongs_to_code = matches!(spec.ownership, Ownership::Owned | Ownership::WithScope);
        if self.is_one_module && ids[0] == ids[1] && (left.is_distinct() || !belongs_to_code) {
            return Ok(());
        }
        let is_own_subprogram = self.functions[0].subprogram() == Some(ids[0]);
        let is_ignored = |key| match left.kind() {
            MdKind::CompileUnit => spec.field(key).is_some_and(|(field, _)| matches!(field.ty, FieldType::List(_))),
            _ => is_own_subprogram && matches!(key, MdKey::Name | MdKey::LinkageName),
        };
        let skips_locations = self.debug_info == DebugInfo::Ignored;
        self.split(aspect, |side, skeleton| {
            let is_location = |child| nodes[side].module().node(child).kind() == MdKind::Location;
            let fields = nodes[side].fields().filter(|field| match field.key {
                Some(key) => !is_ignored(key),
                None => !(skips_locations && field.value.as_node().is_some_and(is_location)),
            });
            fields.map(|field| field.remap_clone(skeleton)).collect::<Vec<MdField>>()
        })
    }
}
