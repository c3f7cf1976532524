//! The table of types.

use hashbrown::HashMap;

use super::Reader;
use super::fields::{Fields, lookup, narrow};
use super::limits::Extent;
use crate::format::bitcode::codes::types as code;
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::error::{BitcodeError, Read, require, unknown};
use crate::format::bitcode::stream::read::{Record, Span};
use crate::ir::{AddrSpace, FloatKind, FunctionType, StructBody, Symbol, TargetExtType, Type, TypeId, VectorLen};
use crate::verify::types::check_type;

#[derive(Clone, Default)]
pub struct Types {
    by_number: Vec<TypeId>,
    /// By `TypeId`.
    extents: Vec<Extent>,
    /// Forward references to identified structs, by type ID. Typed pointers make them necessary.
    forward_refs: HashMap<u64, TypeId>,
    /// The name of the next struct or target type.
    name: Option<Symbol>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn ty(&self, fields: &mut Fields<'_>) -> Read<TypeId> {
        lookup(&self.types.by_number, fields.next()?, "type")
    }

    pub(super) fn type_block(&mut self, span: Span, record: &mut Record<'a>) -> Read<()> {
        self.records(span, record, |reader, record| match record.code {
            code::COUNT => Ok(()),
            code::NAME => reader.symbol(&record.operands).map(|name| reader.types.name = Some(name)),
            code => reader.type_record(code, &mut Fields(&record.operands)),
        })?;
        require(self.types.forward_refs.is_empty(), "a type is used before its record, and is no struct with a name")
    }

    fn member_type(&mut self, number: u64) -> Read<TypeId> {
        if let Some(&ty) = usize::try_from(number).ok().and_then(|index| self.types.by_number.get(index)) {
            return Ok(ty);
        }
        Ok(*self.types.forward_refs.entry(number).or_insert_with(|| self.module.declare_struct("")))
    }

    fn member_types(&mut self, numbers: &[u64]) -> Read<Box<[TypeId]>> {
        numbers.iter().map(|&number| self.member_type(number)).collect()
    }

    fn struct_body(&mut self, fields: &mut Fields<'_>) -> Read<StructBody> {
        Ok(StructBody { packed: fields.decode()?, fields: self.member_types(fields.rest())? })
    }

    fn type_record(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<()> {
        let ty = self.decode_type(code, fields)?;
        fields.end()?;
        check_type(&self.module, &ty).map_err(BitcodeError::new)?;
        let id = if let Type::Identified { .. } = ty {
            match self.types.forward_refs.remove(&(self.types.by_number.len() as u64)) {
                Some(id) => {
                    *self.module.types.pushed_mut(id.index()) = ty;
                    id
                }
                None => {
                    let known = self.thin_module.as_ref().and_then(|thin| thin.structs.get(&ty).copied());
                    known.unwrap_or_else(|| self.module.intern_type(ty))
                }
            }
        } else {
            let extents = &mut self.types.extents;
            let members = ty.children().map(|member| extents.get(member.index()).copied().unwrap_or_default());
            let extent = self.limits.check(members.fold(Extent::default(), Extent::with), "type")?;
            let id = self.module.intern_type(ty);
            extents.resize(extents.len().max(id.index() + 1), Extent::default());
            extents[id.index()] = extent;
            id
        };
        self.types.by_number.push(id);
        Ok(())
    }

    fn decode_type(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<Type> {
        Ok(match code {
            code::VOID => Type::Void,
            code::LABEL => Type::Label,
            code::METADATA => Type::Metadata,
            code::TOKEN => Type::Token,
            code::X86_AMX => Type::X86Amx,
            code::X86_MMX => Type::X86Mmx,
            code::INTEGER => Type::Int(narrow(fields.next()?)?),
            code::BYTE => Type::Byte(narrow(fields.next()?)?),
            code::POINTER => Type::Ptr(AddrSpace(narrow(fields.next()?)?)),
            code::TYPED_POINTER => {
                let _pointee = fields.next()?;
                Type::Ptr(AddrSpace(narrow(fields.or_zero())?))
            }
            code::ARRAY => Type::Array { len: fields.next()?, element: self.member_type(fields.next()?)? },
            code::VECTOR => {
                let len = narrow(fields.next()?)?;
                let element = self.ty(fields)?;
                let len = if fields.decode_or_zero()? { VectorLen::Scalable(len) } else { VectorLen::Fixed(len) };
                Type::Vector { len, element }
            }
            code::LITERAL_STRUCT => Type::Struct(self.struct_body(fields)?),
            code::IDENTIFIED_STRUCT | code::OPAQUE => {
                let body = if code == code::OPAQUE { None } else { Some(self.struct_body(fields)?) };
                Type::Identified { name: self.types.name.take().filter(|&name| name != Symbol::EMPTY), body }
            }
            code::FUNCTION => Type::Function(FunctionType {
                variadic: fields.decode()?,
                ret: self.member_type(fields.next()?)?,
                params: self.member_types(fields.rest())?,
            }),
            code::TARGET => Type::TargetExt(Box::new(TargetExtType {
                name: self.types.name.take().unwrap_or(Symbol::EMPTY),
                types: self.member_types(fields.counted()?)?,
                ints: fields.rest().iter().map(|&number| narrow(number)).collect::<Read<_>>()?,
            })),
            _ => return FloatKind::decode(code.into()).map(Type::Float).map_or_else(|| unknown("type", code), Ok),
        })
    }
}
