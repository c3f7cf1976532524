//! Reading what constant variables hold: strings, and the annotations of globals.

use super::DataLayout;
use crate::ir::{Constant, GlobalId, GlobalKind, GlobalOperand, Module, Type, Value};
use crate::spec::instrumentation::ANNOTATIONS;

/// An entry of `@llvm.global.annotations`, which clang writes for `__attribute__((annotate("text", ...)))`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct GlobalAnnotation {
    /// The function or variable that has the attribute.
    pub global: GlobalId,
    /// The attribute's string.
    pub text: Vec<u8>,
    /// The constants after the string.
    pub args: Vec<Value>,
    /// The source file.
    pub file: Vec<u8>,
    /// The line in it.
    pub line: u32,
}

impl Module {
    /// The C string that a constant pointer points to, without its zero.
    ///
    /// `None` unless it points into a `constant` variable whose initialiser no linker or loader can replace, and
    /// integers of one byte lead from there to a zero.
    ///
    /// ```
    /// let module = ir_core::Module::parse(r#"@s = constant [6 x i8] c"hello\00""#)?;
    /// assert_eq!(module.constant_string(module.find_global("s").unwrap()).unwrap(), b"hello");
    /// # Ok::<(), ir_core::ParseError>(())
    /// ```
    #[doc(alias = "getConstantStringInfo")]
    pub fn constant_string(&self, pointer: impl Into<Value>) -> Option<Vec<u8>> {
        let layout = DataLayout::of(self).ok()?;
        self.string_at(&layout, self.base_and_offset(&layout, pointer))
    }

    pub(super) fn string_at(&self, layout: &DataLayout, address: (Value, i64)) -> Option<Vec<u8>> {
        let mut text = Vec::new();
        for byte in self.bytes_at(layout, address)? {
            if byte == 0 {
                return Some(text);
            }
            text.push(byte);
        }
        None
    }

    /// Like [`constant_string`](Self::constant_string), for a string that has a length and no zero, as Rust's do.
    pub fn constant_bytes(&self, pointer: impl Into<Value>, len: usize) -> Option<Vec<u8>> {
        let layout = DataLayout::of(self).ok()?;
        let bytes: Vec<u8> = self.bytes_at(&layout, self.base_and_offset(&layout, pointer))?.take(len).collect();
        (bytes.len() == len).then_some(bytes)
    }

    fn bytes_at(&self, layout: &DataLayout, (base, offset): (Value, i64)) -> Option<impl Iterator<Item = u8>> {
        let data = self.fixed_initializer(base.as_global()?)?;
        let end = layout.type_layout(self, self.type_of(data)).ok()?.alloc_size();
        Some((u64::try_from(offset).ok()?..end).map_while(move |offset| self.byte_of(layout, data, offset)))
    }

    /// The initialiser of a `constant` variable, if no linker or loader can replace it.
    pub(crate) fn fixed_initializer(&self, id: GlobalId) -> Option<Value> {
        let global = self.global(id);
        let is_fixed = global.constant && !global.externally_initialized && !global.is_interposable();
        global.operand(GlobalOperand::Target).filter(|_| global.kind() == GlobalKind::Variable && is_fixed)
    }

    fn byte_of(&self, layout: &DataLayout, mut data: Value, mut offset: u64) -> Option<u8> {
        loop {
            let ty = self.type_of(data);
            let members = match self.constant(data)? {
                Constant::Bytes(bytes) => return bytes.get(usize::try_from(offset).ok()?).copied(),
                Constant::Zero => return Some(0),
                Constant::Int(byte) | Constant::Byte(byte) if byte.bits() == 8 && offset == 0 => {
                    return byte.to_u64()?.try_into().ok();
                }
                Constant::Aggregate(members) => members,
                _ => return None,
            };
            let (index, start) = match *self.ty(ty) {
                Type::Array { element, .. } => {
                    let stride = layout.type_layout(self, element).ok()?.alloc_size();
                    let index = offset.checked_div(stride)?;
                    (usize::try_from(index).ok()?, index * stride)
                }
                _ => {
                    let fields = layout.type_layout(self, ty).ok()?;
                    let index = fields.field_offsets().partition_point(|&start| start <= offset).checked_sub(1)?;
                    (index, fields.field_offsets()[index])
                }
            };
            data = *members.get(index)?;
            offset -= start;
        }
    }

    /// The entries of the list of this name, as far as its initialiser spells them out.
    pub(crate) fn list_entries(&self, name: &str) -> &[Value] {
        let array =
            self.find_global(name).and_then(|list| self.constant(self.global(list).operand(GlobalOperand::Target)?));
        if let Some(Constant::Aggregate(entries)) = array { entries } else { &[] }
    }

    /// The entries of `@llvm.global.annotations`, in order.
    #[doc(alias = "llvm.global.annotations")]
    pub fn global_annotations(&self) -> Vec<GlobalAnnotation> {
        self.list_entries(ANNOTATIONS).iter().filter_map(|&entry| self.global_annotation(entry)).collect()
    }

    fn global_annotation(&self, entry: Value) -> Option<GlobalAnnotation> {
        let Constant::Aggregate(fields) = self.constant(entry)? else { return None };
        let &[global, text, file, line, ref rest @ ..] = &fields[..] else { return None };
        // A GPU's front end casts each pointer to the list's address space.
        let string = |pointer| self.constant_string(self.base_global(pointer)?);
        let args = rest.first().and_then(|&args| self.fixed_initializer(self.base_global(args)?));
        Some(GlobalAnnotation {
            global: self.base_global(global)?,
            text: string(text)?,
            args: args.map_or_else(Vec::new, |args| self.struct_fields(args)),
            file: string(file).unwrap_or_default(),
            line: self.integer(line)?.to_u64()?.try_into().ok()?,
        })
    }

    fn struct_fields(&self, constant: Value) -> Vec<Value> {
        match self.constant(constant) {
            Some(Constant::Aggregate(fields)) => fields.to_vec(),
            _ => self.ty(self.type_of(constant)).children().filter_map(|ty| self.known_zero(ty)).collect(),
        }
    }
}
