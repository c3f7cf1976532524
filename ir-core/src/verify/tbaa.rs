//! The access tags and type nodes of `!tbaa`.
//!
//! A tag names a base type, an access type and an offset. The *path* goes from the base type down to the field at that
//! offset, again and again, and must come to the access type at offset 0. In the usual format a type is a name and then
//! pairs of a field and its offset; a scalar has its parent as its one field. In the *sized* format
//! (`-new-struct-path-tbaa`) it is a parent, a size and a name, and then triples of a field, its offset and its size.
//!
//! Each tag and each type is checked once, and a field is found by binary search.

use smallvec::SmallVec;

use super::attachments::Shape;
use super::{MAX_CHAIN, Verifier};
use crate::inst::rules::{Checked, require};
use crate::ir::{Integer, MdId, Module, Node};
use crate::traits::TypeError;

/// Where the fields of a type are among its operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct TbaaFormat {
    first_field: u8,
    per_field: u8,
}

impl TbaaFormat {
    const USUAL: Self = Self { first_field: 1, per_field: 2 };
    const SIZED: Self = Self { first_field: 3, per_field: 3 };

    fn field_count(self, ty: Node<'_>) -> usize {
        ty.fields().len().saturating_sub(self.first_field.into()) / usize::from(self.per_field)
    }

    /// The position of a field's type, which its offset follows.
    fn position(self, field: usize) -> usize {
        usize::from(self.first_field) + field * usize::from(self.per_field)
    }
}

fn node_at<'m>(module: &'m Module, node: Node<'_>, index: usize) -> Option<Node<'m>> {
    Some(module.node(node.operand(index)?.as_node()?))
}

pub(super) fn integer_at<'m>(module: &'m Module, node: Node<'_>, index: usize) -> Option<&'m Integer> {
    module.integer(node.operand(index)?.as_constant()?)
}

fn is_root(ty: Node<'_>) -> bool {
    ty.fields().len() < 2
}

impl Verifier<'_> {
    /// The tag of an instruction may be in the oldest format, which is a scalar type and perhaps the flag of
    /// immutability.
    pub(super) fn check_tbaa_attachment(&mut self, tag: Node<'_>) -> Checked {
        let module = self.module;
        match (node_at(module, tag, 0), tag.fields().len()) {
            (Some(_), 3..) => self.check_access_tag(tag),
            (None, 3) => {
                let parent = node_at(module, tag, 1).filter(|_| tag.operand_string(0).is_some());
                require(
                    parent.is_some_and(|parent| is_root(parent) || self.is_scalar(parent)),
                    "its type must be a scalar",
                )?;
                check_immutability(module, tag, 2)
            }
            _ => require(self.is_scalar(tag), "its type must be a scalar"),
        }
    }

    pub(super) fn check_access_tag(&mut self, tag: Node<'_>) -> Checked {
        let module = self.module;
        let (Some(base), Some(access), Some(offset)) =
            (node_at(module, tag, 0), node_at(module, tag, 1), integer_at(module, tag, 2))
        else {
            return require(false, "a tag starts with a base type, an access type and an offset");
        };
        let is_sized = access.fields().len() >= 3 && node_at(module, access, 0).is_some();
        require(!is_sized || integer_at(module, tag, 3).is_some(), "a tag of a sized type needs a size")?;
        check_immutability(module, tag, 3 + usize::from(is_sized))?;
        require(is_sized || self.is_scalar(access), "its access type must be a scalar")?;
        self.check_path(base, access.id(), offset, if is_sized { TbaaFormat::SIZED } else { TbaaFormat::USUAL })
    }

    fn check_path(&mut self, base: Node<'_>, access: MdId, start: &Integer, format: TbaaFormat) -> Checked {
        let module = self.module;
        let Some(mut offset) = start.to_u64() else { return Ok(()) };
        let mut ty = module.node(base.id());
        let mut path = SmallVec::<[MdId; 8]>::new();
        while path.len() < MAX_CHAIN {
            require(!is_root(ty), "the path from the base type does not come to the access type")?;
            require(!path.contains(&ty.id()), "the path from the base type is a cycle")?;
            path.push(ty.id());
            let is_scalar = self.is_scalar(ty);
            if !is_scalar {
                self.check_struct_type(ty, format)?;
            }
            require(offset == 0 || !is_scalar && ty.id() != access, "the offset leads into the middle of the access")?;
            let first_offset = integer_at(module, ty, format.position(0) + 1);
            require(first_offset.is_none_or(|own| own.bits() == start.bits()), "all offsets must have one width")?;
            if ty.id() == access {
                break;
            }
            let position = match first_offset {
                Some(_) => format.position(field_at(ty, format, offset)?),
                // A type with no fields leads to its parent.
                None => usize::from(is_scalar),
            };
            offset -= first_offset.and(ty.operand_u64(position + 1)).unwrap_or(0);
            let Some(next) = node_at(module, ty, position) else { return require(false, "a type needs a parent") };
            ty = next;
        }
        Ok(())
    }

    /// Whether a type is a name, a parent and perhaps the offset 0, and so is each of its parents but the root.
    fn is_scalar(&mut self, start: Node<'_>) -> bool {
        let module = self.module;
        let mut ty = module.node(start.id());
        let mut chain = SmallVec::<[MdId; 8]>::new();
        while self.reached.shapes[ty.id().index()] != Some(Shape::TbaaScalar) && chain.len() < MAX_CHAIN {
            let count = ty.fields().len();
            let has_form = (count == 2 || count == 3 && ty.operand_u64(2) == Some(0)) && ty.operand_string(0).is_some();
            let Some(parent) = node_at(module, ty, 1).filter(|_| has_form && !chain.contains(&ty.id())) else {
                return false;
            };
            chain.push(ty.id());
            if is_root(parent) {
                break;
            }
            ty = parent;
        }
        for ty in chain {
            self.reached.shapes[ty.index()].get_or_insert(Shape::TbaaScalar);
        }
        true
    }

    fn check_struct_type(&mut self, ty: Node<'_>, format: TbaaFormat) -> Checked {
        let module = self.module;
        if self.reached.shapes[ty.id().index()] == Some(Shape::TbaaStruct(format)) {
            return Ok(());
        }
        let is_sized = format == TbaaFormat::SIZED;
        let has_header = if is_sized { integer_at(module, ty, 1).is_some() } else { ty.operand_string(0).is_some() };
        let count = format.field_count(ty);
        require(
            has_header && format.position(count) == ty.fields().len(),
            "a type must be a header and then whole fields",
        )?;
        let mut previous: Option<&Integer> = None;
        for position in (0..count).map(|field| format.position(field)) {
            let has_rest = node_at(module, ty, position).is_some()
                && (!is_sized || integer_at(module, ty, position + 2).is_some());
            let Some(offset) = integer_at(module, ty, position + 1).filter(|_| has_rest) else {
                return require(false, "a field needs a type and an offset, and in a sized type a size");
            };
            require(previous.is_none_or(|it| it.bits() == offset.bits()), "all offsets must have one width")?;
            require(previous.is_none_or(|it| it.to_u64() <= offset.to_u64()), "the offsets of a type cannot fall")?;
            previous = Some(offset);
        }
        self.reached.shapes[ty.id().index()].get_or_insert(Shape::TbaaStruct(format));
        Ok(())
    }
}

/// The last field that starts at or before an offset.
fn field_at(ty: Node<'_>, format: TbaaFormat, offset: u64) -> Result<usize, TypeError> {
    let mut fields = 0..format.field_count(ty);
    while !fields.is_empty() {
        let middle = fields.start.midpoint(fields.end);
        if ty.operand_u64(format.position(middle) + 1).is_some_and(|start| start <= offset) {
            fields.start = middle + 1;
        } else {
            fields.end = middle;
        }
    }
    fields.start.checked_sub(1).ok_or_else(|| TypeError::new("the offset is before the first field of a type"))
}

/// A tag may end with one more operand at this position.
fn check_immutability(module: &Module, tag: Node<'_>, position: usize) -> Checked {
    let count = tag.fields().len();
    let is_flag = || matches!(integer_at(module, tag, position).and_then(Integer::to_u64), Some(0 | 1));
    require(
        count == position || count == position + 1 && is_flag(),
        "a tag can end only with a 0 or a 1 for immutability",
    )
}
