//! The usual nodes, each with the fields that a debugger needs of it.

use std::ops::Range;

use super::draft::Draft;
use super::generated::*;
use super::sets::{DILocalScope, DIType};
use crate::ir::{MdKey, MdValue, Module};

impl DIBasicType {
    /// An integer, a float or the like, of this many bits.
    #[doc(alias = "createBasicType")]
    pub fn scalar(name: impl AsRef<[u8]>, size: u64, encoding: Encoding) -> Draft<Self> {
        Self::new().name(name).size(size).encoding(encoding)
    }
}

impl DIDerivedType {
    /// A pointer of this many bits; to `void`, for `None`.
    #[doc(alias = "createPointerType")]
    pub fn pointer(pointee: impl Into<Option<DIType>>, size: u64) -> Draft<Self> {
        Self::new(Tag::POINTER_TYPE, pointee).size(size)
    }

    /// A `typedef`: another name for a type.
    #[doc(alias = "createTypedef")]
    pub fn typedef(name: impl AsRef<[u8]>, ty: impl Into<Option<DIType>>) -> Draft<Self> {
        Self::new(Tag::TYPEDEF, ty).name(name)
    }

    /// A member that takes up these bits of a struct or a union. List it in that type's `elements`.
    #[doc(alias = "createMemberType")]
    pub fn member(name: impl AsRef<[u8]>, ty: impl Into<DIType>, bits: Range<u64>) -> Draft<Self> {
        Self::new(Tag::MEMBER, ty.into()).name(name).offset(bits.start).size(bits.end.saturating_sub(bits.start))
    }
}

impl DICompositeType {
    /// A struct of this many bits. Its `elements` can be given later through [`edit`](Self::edit), and then point to
    /// it.
    #[doc(alias("createStructType", "createReplaceableCompositeType"))]
    pub fn structure(name: impl AsRef<[u8]>, size: u64) -> Draft<Self> {
        Self::new(Tag::STRUCTURE_TYPE).name(name).size(size)
    }

    /// An array of this many bits in all, with its outermost dimension first.
    #[doc(alias = "createArrayType")]
    pub fn array(
        element: impl Into<DIType>,
        size: u64,
        dimensions: impl IntoIterator<Item = DISubrange>,
    ) -> Draft<Self> {
        Self::new(Tag::ARRAY_TYPE).base_type(element.into()).size(size).elements(dimensions)
    }

    /// An enum of this many bits, which is stored as the type `base`.
    #[doc(alias = "createEnumerationType")]
    pub fn enumeration(
        name: impl AsRef<[u8]>,
        base: impl Into<DIType>,
        size: u64,
        enumerators: impl IntoIterator<Item = DIEnumerator>,
    ) -> Draft<Self> {
        Self::new(Tag::ENUMERATION_TYPE).name(name).base_type(base.into()).size(size).elements(enumerators)
    }
}

impl DIGlobalVariable {
    /// A variable that this unit defines. [`DICompileUnit::attach_globals`] ties it to its global.
    pub fn definition(unit: DICompileUnit, name: impl AsRef<[u8]>, ty: impl Into<DIType>) -> Draft<Self> {
        Self::new().scope(unit).name(name).ty(ty.into())
    }
}

impl DILocation {
    /// A position in the file of a scope. Line 0 is for code that has none, and column 0 for a whole line.
    pub fn at(scope: impl Into<DILocalScope>, line: u32, column: u16) -> Draft<Self> {
        Self::new(scope).line(line).column(column)
    }
}

impl DISubprogram {
    /// The subprogram of a function that has a body, with the unit as its scope. [`attach`](Self::attach) it to the
    /// function.
    #[doc(alias = "createFunction")]
    pub fn definition(unit: DICompileUnit, name: impl AsRef<[u8]>, ty: DISubroutineType) -> Draft<Self> {
        Self::new(ty).name(name).scope(unit).unit(unit).sp_flags(DISubprogramFlags::DEFINITION)
    }

    /// Whether it is a definition, in today's form or the old one.
    pub fn is_definition(self, module: &Module) -> bool {
        match self.sp_flags(module) {
            Some(flags) => flags.contains(DISubprogramFlags::DEFINITION),
            None => module.node(self.0).get(MdKey::IsDefinition) != Some(MdValue::Bool(false)),
        }
    }
}
