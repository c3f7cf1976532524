//! Variables, functions, aliases and ifuncs, and the names that their records refer to.

use std::sync::Arc;

use super::Reader;
use super::fields::{Fields, lookup, narrow};
use super::split_unit::DuplicateGlobal;
use crate::format::bitcode::codes::{CODE_MODELS, module as code, variable};
use crate::format::bitcode::error::{Read, fail, require, unknown};
use crate::ir::{
    AddrSpace, Body, CallingConv, FunctionId, GlobalId, GlobalKind, GlobalOperand, GlobalProps, Linkage,
    SanitizerFlags, Symbol, TypeId, Visibility,
};

#[derive(Clone, Default)]
pub struct Globals {
    sections: Vec<Symbol>,
    collectors: Vec<Symbol>,
    comdats: Vec<Symbol>,
    /// Initialisers, aliasees and the like, by the value IDs of constants that come later in the file.
    operands: Vec<(GlobalId, GlobalOperand, u64)>,
    /// In the order of their bodies.
    definitions: Vec<FunctionId>,
}

/// The contents of a global's record.
pub(super) struct Header {
    kind: GlobalKind,
    space: u64,
    /// All but the comdat and the attributes.
    pub props: GlobalProps,
    /// An index plus one, or 0 if it has none.
    pub comdat: u64,
    attrs: u64,
    /// For each operand, its value ID plus one, or 0 if it is absent.
    pub operands: [u64; GlobalOperand::ALL.len()],
    has_body: bool,
}

impl Header {
    pub fn is_definition(&self) -> bool {
        self.has_body || self.operands[GlobalOperand::Target as usize] != 0
    }
}

/// `None` if the record is of no global.
pub(super) fn kind_of_record(code: u32) -> Option<GlobalKind> {
    match code {
        code::VARIABLE => Some(GlobalKind::Variable),
        code::FUNCTION => Some(GlobalKind::Function),
        code::ALIAS => Some(GlobalKind::Alias),
        code::IFUNC => Some(GlobalKind::IFunc),
        _ => None,
    }
}

/// Looks up a name by its index plus one. 0 means none.
fn optional<T: Copy>(names: &[T], operand: u64, what: &str) -> Read<Option<T>> {
    operand.checked_sub(1).map(|index| lookup(names, index, what)).transpose()
}

impl Reader<'_> {
    pub(super) fn global_record(&mut self, code: u32, fields: &mut Fields<'_>) -> Read<()> {
        let kind = match code {
            code::SECTION_NAME => return self.symbol(fields.rest()).map(|name| self.globals.sections.push(name)),
            code::GC_NAME => return self.symbol(fields.rest()).map(|name| self.globals.collectors.push(name)),
            code::COMDAT => {
                let name = self.table_name(fields.next()?, fields.next()?)?.unwrap_or(Symbol::EMPTY);
                self.module.set_comdat(name, fields.decode()?);
                self.globals.comdats.push(name);
                return fields.end();
            }
            _ => kind_of_record(code).map_or_else(|| unknown("record", code), Ok)?,
        };
        let name = self.table_name(fields.next()?, fields.next()?)?;
        let ty = self.ty(fields)?;
        let mut header = self.global_header(kind, fields)?;
        header.props.comdat = optional(&self.globals.comdats, header.comdat, "comdat")?;
        header.props.attrs = self.attrs(header.attrs)?;
        self.add_global(name, ty, header)
    }

    /// Reads what follows the name and the type.
    #[inline]
    pub(super) fn global_header(&mut self, kind: GlobalKind, fields: &mut Fields<'_>) -> Read<Header> {
        let props = GlobalProps::default();
        let mut header = Header { kind, space: 0, props, comdat: 0, attrs: 0, operands: [0; _], has_body: false };
        match kind {
            GlobalKind::Variable => self.variable(&mut header, fields)?,
            GlobalKind::Function => self.function_header(&mut header, fields)?,
            GlobalKind::Alias | GlobalKind::IFunc => self.alias_or_ifunc(&mut header, fields)?,
        }
        fields.end()?;
        Ok(header)
    }

    fn partition(&mut self, fields: &mut Fields<'_>) -> Read<Option<Symbol>> {
        self.table_name(fields.or_zero(), fields.or_zero())
    }

    fn variable(&mut self, header: &mut Header, fields: &mut Fields<'_>) -> Read<()> {
        let Header { space, props, comdat, attrs, operands, .. } = header;
        let bits = fields.next()?;
        require(bits & variable::HAS_TYPE != 0, "a variable does not give its type")?;
        *space = bits >> variable::SPACE_SHIFT;
        props.constant = bits & variable::CONSTANT != 0;
        operands[GlobalOperand::Target as usize] = fields.next()?;
        props.linkage = fields.decode()?;
        props.align = fields.decode()?;
        props.section = optional(&self.globals.sections, fields.next()?, "section")?;
        props.visibility = fields.decode_or_zero()?;
        props.thread_local = fields.decode_or_zero()?;
        props.unnamed_addr = fields.decode_or_zero()?;
        props.externally_initialized = fields.decode_or_zero()?;
        props.dll_storage = fields.decode_or_zero()?;
        *comdat = fields.or_zero();
        *attrs = fields.or_zero();
        props.dso_local = fields.decode_or_zero()?;
        props.partition = self.partition(fields)?;
        let sanitizers = fields.or_zero();
        let model = fields.or_zero();
        props.sanitizers = SanitizerFlags::from_bits(narrow(sanitizers)?)
            .map_or_else(|| unknown("set of sanitizers", sanitizers), Ok)?;
        let model = optional(&CODE_MODELS, model, "code model")?;
        props.code_model = model.map(|name| self.module.intern_symbol(name));
        Ok(())
    }

    fn function_header(&mut self, header: &mut Header, fields: &mut Fields<'_>) -> Read<()> {
        let Header { space, props, comdat, attrs, operands, has_body, .. } = header;
        props.calling_conv = CallingConv(narrow(fields.next()?)?);
        *has_body = !fields.decode::<bool>()?;
        props.linkage = fields.decode()?;
        *attrs = fields.next()?;
        props.align = fields.decode()?;
        props.section = optional(&self.globals.sections, fields.next()?, "section")?;
        props.visibility = fields.decode()?;
        props.gc = optional(&self.globals.collectors, fields.or_zero(), "garbage collector")?;
        props.unnamed_addr = fields.decode_or_zero()?;
        operands[GlobalOperand::Prologue as usize] = fields.or_zero();
        props.dll_storage = fields.decode_or_zero()?;
        *comdat = fields.or_zero();
        operands[GlobalOperand::Prefix as usize] = fields.or_zero();
        operands[GlobalOperand::Personality as usize] = fields.or_zero();
        props.dso_local = fields.decode_or_zero()?;
        *space = fields.next()?;
        props.partition = self.partition(fields)?;
        props.preferred_align = fields.decode_or_zero()?;
        Ok(())
    }

    fn alias_or_ifunc(&mut self, header: &mut Header, fields: &mut Fields<'_>) -> Read<()> {
        let Header { kind, space, props, operands, .. } = header;
        *space = fields.next()?;
        operands[GlobalOperand::Target as usize] = fields.next()?.saturating_add(1);
        props.linkage = fields.decode()?;
        props.visibility = fields.decode_or_zero()?;
        if *kind == GlobalKind::Alias {
            props.dll_storage = fields.decode_or_zero()?;
            props.thread_local = fields.decode_or_zero()?;
            props.unnamed_addr = fields.decode_or_zero()?;
        }
        props.dso_local = fields.decode_or_zero()?;
        props.partition = self.partition(fields)?;
        Ok(())
    }

    fn add_global(&mut self, name: Option<Symbol>, ty: TypeId, header: Header) -> Read<()> {
        let is_definition = header.is_definition();
        let Header { kind, space, mut props, operands, has_body, .. } = header;
        // As in text, `dso_local` is dropped where the linkage or the visibility implies it.
        let is_hidden = props.visibility != Visibility::Default && props.linkage != Linkage::ExternWeak;
        props.dso_local &= !props.linkage.is_local() && !is_hidden;
        let body = match self.module.ty(ty).as_function() {
            _ if kind != GlobalKind::Function => None,
            Some(signature) => {
                self.limits.spend(signature.params.len())?;
                Some(Body::with_params(&signature.params))
            }
            None => return fail("a function does not have a function type"),
        };
        let pointer = self.module.ptr_type(AddrSpace(narrow(space)?));
        let taken = name.and_then(|name| Some((name, *self.module.global_names.get(&name)?)));
        let duplicate = match taken {
            Some((name, old)) => {
                Some((self.resolve_duplicate(name, pointer, is_definition.then_some(props.linkage))?, old))
            }
            None => None,
        };
        let global = match duplicate {
            Some((DuplicateGlobal::Redundant, old)) => {
                self.globals.definitions.extend(has_body.then_some(FunctionId(old)));
                self.push_value(Some(old.into()));
                return Ok(());
            }
            Some((DuplicateGlobal::Definition, old)) => {
                let row = self.module.global_row_mut(old);
                row.kind = kind;
                row.value_type = ty;
                row.body = body.map(Arc::new);
                old
            }
            Some((DuplicateGlobal::List, _)) | None => {
                let new = self.module.reserve_global(name.filter(|_| taken.is_none()), pointer);
                self.module.place_global(new, kind, ty, body);
                new
            }
        };
        *self.module.global_mut(global) = props;
        let given = GlobalOperand::ALL.iter().zip(operands).filter(|&(_, operand)| operand != 0);
        self.globals.operands.extend(given.map(|(&which, operand)| (global, which, operand - 1)));
        self.globals.definitions.extend(has_body.then_some(FunctionId(global)));
        self.push_value(Some(global.into()));
        Ok(())
    }

    /// Resolves the operands of the globals, and returns the functions that have a body.
    pub(super) fn finish_globals(&mut self) -> Read<Vec<FunctionId>> {
        let Globals { operands, definitions, .. } = std::mem::take(&mut self.globals);
        for (global, which, number) in operands {
            self.module.global_row_mut(global).operands[which as usize] = Some(self.constant_numbered(number)?);
        }
        Ok(definitions)
    }
}
