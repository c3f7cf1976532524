//! The types of debug info, with the sizes and offsets of the new layout.
//!
//! A base type follows the LLVM type of its size and kind. A struct takes its offsets from the LLVM struct that had its
//! old ones. One that has no such twin, as a union or a struct with bit-fields, becomes a declaration with no members.

use hashbrown::HashMap;
use ir_core::{MdField, MdId, MdKey, MdKind, MdValue, Module, Node, Type, TypeId};

use super::outside::float_names;
use super::types::TypeMap;

/// What becomes of a type of debug info. Sizes are in bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Stays,
    Follows {
        old: u64,
        new: u64,
    },
    /// Its new layout is not known.
    Lost,
}

/// The size of a struct, and the offset and size of each field, in bits.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Shape(u64, Vec<(u64, u64)>);

struct Follower<'a> {
    module: &'a Module,
    types: &'a TypeMap,
    /// The integers, floats and pointers that change.
    scalars: Vec<TypeId>,
    /// The structs that change, by their old shapes, with their new ones.
    structs: HashMap<Shape, Vec<(TypeId, Option<Shape>)>>,
    fates: HashMap<MdId, Fate>,
    numbers: Vec<(MdId, MdKey, u64)>,
    names: Vec<(MdId, &'static str)>,
    emptied: Vec<MdId>,
}

/// Changes the nodes in place, and gives the fate of each type that does not stay.
pub(super) fn follow(module: &mut Module, types: &TypeMap) -> HashMap<MdId, Fate> {
    let reshaped = || types.old_types(module).filter(|&ty| types.is_reshaped(ty));
    let is_scalar = |&ty: &TypeId| matches!(module.ty(ty), Type::Int(_) | Type::Float(_) | Type::Ptr(_));
    let mut follower = Follower {
        module,
        types,
        scalars: reshaped().filter(is_scalar).collect(),
        structs: HashMap::new(),
        fates: HashMap::new(),
        numbers: Vec::new(),
        names: Vec::new(),
        emptied: Vec::new(),
    };
    for ty in reshaped().filter(|&ty| types.size(ty).is_some()) {
        if let Some(old) = follower.shape(ty) {
            let new = follower.shape(types.get(ty));
            let twins = follower.structs.entry(old).or_default();
            if types.is_chosen(module, ty) || twins.iter().all(|(_, known)| *known != new) {
                twins.push((ty, new));
            }
        }
    }
    let is_type =
        |node: &Node<'_>| matches!(node.kind(), MdKind::BasicType | MdKind::DerivedType | MdKind::CompositeType);
    module.nodes().filter(is_type).for_each(|node| follower.visit(node));

    let Follower { mut fates, numbers, names, emptied, .. } = follower;
    for (node, key, number) in numbers {
        set_field(module, node, key, (number != 0).then_some(MdValue::Int(number.into())));
    }
    for (node, name) in names {
        let name = MdValue::String(module.intern_symbol(name));
        set_field(module, node, MdKey::Name, Some(name));
    }
    for node in emptied {
        [MdKey::Size, MdKey::Elements, MdKey::Flags].into_iter().for_each(|key| set_field(module, node, key, None));
        let flag = MdValue::Keyword(module.intern_symbol("DIFlagFwdDecl"));
        set_field(module, node, MdKey::Flags, Some(flag));
    }
    fates.retain(|_, fate| *fate != Fate::Stays);
    fates
}

pub(super) fn set_field(module: &mut Module, node: MdId, key: MdKey, value: Option<MdValue>) {
    module.edit_node(node, |fields| {
        let position = fields.iter().position(|field| field.key == Some(key)).unwrap_or(fields.len());
        fields.retain(|field| field.key != Some(key));
        fields.splice(position..position, value.map(|value| MdField::keyed(key, value)));
    });
}

fn bits(node: Node<'_>, key: MdKey) -> u64 {
    node.int(key).and_then(|bits| bits.try_into().ok()).unwrap_or(0)
}

fn has_tag(node: Node<'_>, tags: &[&str]) -> bool {
    tags.iter().any(|tag| node.has_keyword(MdKey::Tag, tag))
}

fn is_pointer(node: Node<'_>) -> bool {
    has_tag(
        node,
        &["DW_TAG_pointer_type", "DW_TAG_reference_type", "DW_TAG_rvalue_reference_type", "DW_TAG_ptr_to_member_type"],
    )
}

/// The members and base classes that take room in a struct, and the variants of one of Rust's enums.
fn members(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let elements =
        node.child(MdKey::Elements).into_iter().flat_map(Node::children).map(move |id| node.module().node(id));
    let takes_room =
        |member: &Node<'_>| has_tag(*member, &["DW_TAG_member", "DW_TAG_inheritance", "DW_TAG_variant_part"]);
    elements.filter(takes_room).filter(|member| !member.has_keyword(MdKey::Flags, "DIFlagStaticMember"))
}

impl<'a> Follower<'a> {
    fn size(&self, ty: TypeId) -> Option<u64> {
        Some(self.types.facts(self.module, ty)?.alloc_size() * 8)
    }

    fn shape(&self, ty: TypeId) -> Option<Shape> {
        let fields = self.module.ty(ty).struct_body()?.fields.iter();
        let facts = self.types.facts(self.module, ty)?;
        let fields = fields.zip(facts.field_offsets()).map(|(&field, offset)| Some((offset * 8, self.size(field)?)));
        Some(Shape(facts.alloc_size() * 8, fields.collect::<Option<_>>()?))
    }

    fn fate(&self, node: Node<'_>) -> Fate {
        self.fates.get(&node.id()).copied().unwrap_or(Fate::Stays)
    }

    /// Parts first, without recursion.
    fn visit(&mut self, root: Node<'a>) {
        let mut pending = vec![(root, false)];
        while let Some((node, parts_done)) = pending.pop() {
            if parts_done {
                let fate = self.decide(node);
                self.fates.insert(node.id(), fate);
                if let (Fate::Follows { new, .. }, Some(_)) = (fate, node.get(MdKey::Size)) {
                    self.numbers.push((node.id(), MdKey::Size, new));
                }
            } else if self.fates.try_insert(node.id(), Fate::Stays).is_ok() {
                pending.push((node, true));
                let base = node.child(MdKey::BaseType).filter(|_| !is_pointer(node));
                pending.extend(base.into_iter().chain(members(node)).map(|part| (part, false)));
            }
        }
    }

    fn decide(&mut self, node: Node<'a>) -> Fate {
        let size = bits(node, MdKey::Size);
        if is_pointer(node) {
            // Which of LLVM's address spaces it means is not known.
            let moves = self.scalars.iter().any(|&ty| matches!(self.module.ty(ty), Type::Ptr(_)));
            return if moves { Fate::Lost } else { Fate::Stays };
        }
        if let Some(base) = node.child(MdKey::BaseType) {
            return match self.fate(base) {
                Fate::Follows { .. } if node.has_keyword(MdKey::Flags, "DIFlagBitField") => Fate::Lost,
                // An array is a multiple of its element, and all else is as large as its base.
                Fate::Follows { old, new } if size != 0 && old != 0 => {
                    Fate::Follows { old: size, new: (size / old).saturating_mul(new) }
                }
                other => other,
            };
        }
        if node.kind() == MdKind::BasicType || has_tag(node, &["DW_TAG_enumeration_type"]) {
            return self.decide_scalar(node, size);
        }
        let fate = self.decide_struct(node, size);
        if fate == Fate::Lost && has_tag(node, &["DW_TAG_structure_type", "DW_TAG_class_type", "DW_TAG_union_type"]) {
            self.emptied.push(node.id());
        }
        fate
    }

    fn decide_scalar(&mut self, node: Node<'_>, size: u64) -> Fate {
        let module = self.module;
        let parts = if node.has_keyword(MdKey::Encoding, "DW_ATE_complex_float") { 2 } else { 1 };
        let is_float = parts == 2 || node.has_keyword(MdKey::Encoding, "DW_ATE_float");
        let is_of_kind = |ty| matches!((module.ty(ty), is_float), (Type::Float(_), true) | (Type::Int(_), false));
        let mut candidates = self.scalars.iter().copied();
        let Some(old) = candidates.find(|&ty| is_of_kind(ty) && self.size(ty) == Some(size / parts)) else {
            return Fate::Stays;
        };
        let new = self.types.get(old);
        if let Some((before, after)) = float_names(module, old).zip(float_names(module, new)) {
            // Only these two are the one format of their size.
            let is_named = |name| node.string(MdKey::Name).is_some_and(|own| own == name);
            if old != TypeId::FLOAT && old != TypeId::DOUBLE && !is_named(before.in_c) && !is_named(before.keyword) {
                return Fate::Lost;
            }
            self.names.extend((parts == 1).then_some((node.id(), after.in_c)));
        }
        let is_unpadded = |ty| is_float || module.ty(ty).scalar_bits().map(u64::from) == self.size(ty);
        match self.size(new).filter(|_| is_of_kind(new) && is_unpadded(old) && is_unpadded(new)) {
            Some(new) => Fate::Follows { old: size, new: new * parts },
            None => Fate::Lost,
        }
    }

    fn decide_struct(&mut self, node: Node<'_>, size: u64) -> Fate {
        let members: Vec<_> = members(node).collect();
        let old = Shape(
            size,
            members.iter().map(|&member| (bits(member, MdKey::Offset), bits(member, MdKey::Size))).collect(),
        );
        let twins = self.structs.get(&old).map_or(&[][..], Vec::as_slice);
        if twins.iter().any(|&(ty, _)| self.types.is_chosen(self.module, ty)) {
            return Fate::Lost;
        }
        if members.iter().all(|&member| self.fate(member) == Fate::Stays) {
            return Fate::Stays;
        }
        let new_size = |&member: &Node<'_>| match self.fate(member) {
            Fate::Stays => Some(bits(member, MdKey::Size)),
            Fate::Follows { new, .. } => Some(new),
            Fate::Lost => None,
        };
        let has_sizes = |shape: &&Shape| shape.1.iter().map(|&(_, size)| Some(size)).eq(members.iter().map(new_size));
        let mut shapes = twins.iter().filter_map(|(_, new)| new.as_ref()).filter(has_sizes);
        let (Some(new), None) = (shapes.next(), shapes.next()) else { return Fate::Lost };
        let offsets: Vec<_> =
            members.iter().zip(&new.1).map(|(member, &(offset, _))| (member.id(), MdKey::Offset, offset)).collect();
        let fate = Fate::Follows { old: size, new: new.0 };
        self.numbers.extend(offsets);
        fate
    }
}
