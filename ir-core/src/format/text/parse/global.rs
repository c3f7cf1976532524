//! Variables, aliases, ifuncs, and the headers of functions.

use super::names::{ForwardRef, Key};
use super::{Parsed, Parser};
use crate::format::text::spelling::is_untyped_target;
use crate::inst::Opcode;
use crate::ir::{
    AddrSpace, AttrKind, AttrSetId, Attribute, Body, DllStorage, FunctionId, GlobalId, GlobalKind, GlobalOperand,
    GlobalProps, Linkage, SanitizerFlags, Symbol, TlsModel, Type, TypeId, UnnamedAddr, Value, Visibility,
};

/// The parts of a global that have been read so far.
#[derive(Default)]
struct Header {
    props: GlobalProps,
    operands: [Option<Value>; GlobalOperand::ALL.len()],
    /// Whether the text says `external` or `extern_weak`, so that a variable has no initialiser.
    external: bool,
}

impl Parser<'_> {
    /// Reads from the linkage to the DLL storage class.
    fn linkage(&mut self) -> Header {
        let mut props = GlobalProps::default();
        let linkage = self.keyword(Linkage::from_keyword);
        props.linkage = linkage.unwrap_or_default();
        props.dso_local = !self.eat_word("dso_preemptable") && self.eat_word("dso_local");
        props.visibility = self.keyword(Visibility::from_keyword).unwrap_or_default();
        props.dll_storage = self.keyword(DllStorage::from_keyword);
        Header {
            props,
            external: matches!(linkage, Some(Linkage::External | Linkage::ExternWeak)),
            ..Header::default()
        }
    }

    /// Reads the name of a global that is being defined.
    fn global_name(&mut self) -> Parsed<(usize, Key)> {
        if self.peek() != b'@' {
            return self.expected("the name of the function, such as `@f`");
        }
        let at = self.at;
        let key = self.sigil_key()?;
        let (key, next) = self.defined_key(at, Some(key), self.names.next_global_number)?;
        self.names.next_global_number = next;
        Ok((at, key))
    }

    fn define_global(&mut self, (at, key): (usize, Key), pointer: TypeId) -> Parsed<GlobalId> {
        let global = self.names.globals.get(key).unwrap_or_else(|| self.module.reserve_global(key.name(), pointer));
        self.names.globals.set(key, global);
        match self.module.type_of(global) {
            _ if self.module.has_global(global) => self.fail_token(at, "is defined twice"),
            used if used != pointer => self.used_as_other_type(at, pointer, used),
            _ => Ok(global),
        }
    }

    /// Adds a global to the module, with the attachments on the stack.
    fn add_global(&mut self, global: GlobalId, kind: GlobalKind, ty: TypeId, header: Header, body: Option<Body>) {
        let attachments = self.take_attachments();
        self.groups.assign(global, None, header.props.attrs);
        self.module.place_global(global, kind, ty, body);
        let row = self.module.global_row_mut(global);
        row.props = header.props;
        row.operands = header.operands;
        row.attachments = attachments;
    }

    /// Reads `@name = ...`.
    pub(super) fn global_definition(&mut self) -> Parsed<()> {
        let name = self.global_name()?;
        self.expect(b'=')?;
        let mut header = self.linkage();
        if self.eat_word("thread_local") {
            let model =
                if self.peek() == b'(' { self.in_parentheses(Self::enum_keyword)? } else { TlsModel::GeneralDynamic };
            header.props.thread_local = Some(model);
        }
        header.props.unnamed_addr = self.keyword(UnnamedAddr::from_keyword);
        let is_indirect = |kind: &GlobalKind| matches!(kind, GlobalKind::Alias | GlobalKind::IFunc);
        match self.keyword(|word| GlobalKind::from_keyword(word).filter(is_indirect)) {
            Some(kind) => self.alias_or_ifunc(name, kind, header),
            None => self.variable(name, header),
        }
    }

    fn variable(&mut self, name: (usize, Key), mut header: Header) -> Parsed<()> {
        let space = self.addr_space()?.unwrap_or_default();
        header.props.externally_initialized = self.eat_word("externally_initialized");
        header.props.constant = self.eat_word("constant");
        if !header.props.constant && !self.eat_word("global") {
            return self.expected("`global`, `constant`, `alias` or `ifunc`");
        }
        let pointer = self.module.ptr_type(space);
        let global = self.define_global(name, pointer)?;
        let type_at = self.at;
        let ty = self.ty()?;
        if matches!(self.module.ty(ty), Type::Void | Type::Label | Type::Metadata | Type::Token | Type::Function(_)) {
            return self.fail_at(type_at, "a variable cannot have this type");
        }
        if !header.external {
            header.operands[GlobalOperand::Target as usize] = Some(self.constant(ty)?);
        }
        while self.eat(b',') {
            let sanitizers: SanitizerFlags = self.flags();
            if !sanitizers.is_empty() {
                header.props.sanitizers |= sanitizers;
            } else if self.eat_word("code_model") {
                header.props.code_model = Some(self.string_symbol()?);
            } else if !self.object_property(name.1, &mut header.props)? {
                return self.expected("a property of the variable, such as `align` or `section`");
            }
        }
        while self.attribute_or_group()? {}
        let attributes = self.take_attr_set();
        header.props.attrs = self.module.intern_attr_sets(&[attributes]);
        self.add_global(global, GlobalKind::Variable, ty, header, None);
        Ok(())
    }

    /// Reads a section, a partition, a comdat, an alignment or an attachment, if one is there.
    fn object_property(&mut self, key: Key, props: &mut GlobalProps) -> Parsed<bool> {
        let at = self.at;
        if self.peek() == b'!' {
            self.attachment()?;
        } else if self.eat_word("align") {
            props.align = Some(self.alignment()?);
        } else if self.eat_word("section") {
            props.section = Some(self.string_symbol()?);
        } else if self.eat_word("partition") {
            props.partition = Some(self.string_symbol()?);
        } else if self.eat_word("comdat") {
            let (at, name) = match key.name() {
                _ if self.peek() == b'(' => self.in_parentheses(|parser| Ok((parser.at, parser.comdat_name()?)))?,
                Some(name) => (at, name),
                None => return self.fail_at(at, "a numbered global must name its comdat: `comdat($name)`"),
            };
            if self.module.comdat(name).is_none() {
                self.expect_definition(at, ForwardRef::Comdat(name));
            }
            props.comdat = Some(name);
        }
        Ok(self.at != at)
    }

    pub(super) fn comdat_name(&mut self) -> Parsed<Symbol> {
        if self.peek() == b'$' { self.sigil_name() } else { self.expected("the name of a comdat, such as `$c`") }
    }

    fn alias_or_ifunc(&mut self, name: (usize, Key), kind: GlobalKind, mut header: Header) -> Parsed<()> {
        let ty = self.ty()?;
        self.expect(b',')?;
        let at = self.at;
        let target = match self.keyword(|word| Opcode::from_mnemonic(word).filter(|&found| is_untyped_target(found))) {
            Some(opcode) => self.expression(at, opcode)?,
            None => self.typed_constant()?,
        };
        let pointer = self.module.type_of(target);
        if !matches!(self.module.ty(pointer), Type::Ptr(_)) {
            return self.fail_at(at, format_args!("the target of an {kind} must be a pointer"));
        }
        let global = self.define_global(name, pointer)?;
        header.operands[GlobalOperand::Target as usize] = Some(target);
        while self.eat(b',') {
            if self.eat_word("partition") {
                header.props.partition = Some(self.string_symbol()?);
            } else if kind == GlobalKind::IFunc && self.peek() == b'!' {
                self.attachment()?;
            } else {
                return self.expected_word("partition");
            }
        }
        self.add_global(global, kind, ty, header, None);
        Ok(())
    }

    /// Reads what follows `declare`.
    pub(super) fn function_declaration(&mut self) -> Parsed<()> {
        while self.peek() == b'!' {
            self.attachment()?;
        }
        let (global, ty, header) = self.function_header()?;
        let body = self.body.take_exact();
        self.add_global(global, GlobalKind::Function, ty, header, Some(body));
        Ok(())
    }

    /// Reads what follows `define`.
    pub(super) fn function_definition(&mut self) -> Parsed<()> {
        let (global, ty, header) = self.function_header()?;
        while self.peek() == b'!' {
            self.attachment()?;
        }
        // The function is added before its body is read, since the type of an instruction may depend on the function's.
        self.add_global(global, GlobalKind::Function, ty, header, None);
        self.function_body()?;
        self.module.global_row_mut(global).body = Some(self.body.take_exact().owned_by(FunctionId(global)).into());
        Ok(())
    }

    /// Reads up to a function's attachments. The parameters go to the body.
    fn function_header(&mut self) -> Parsed<(GlobalId, TypeId, Header)> {
        let mut header = self.linkage();
        header.props.calling_conv = self.calling_conv()?;
        let result_attrs = self.attr_set()?;
        let type_at = self.at;
        let ret = self.ty()?;
        self.check_return_type(type_at, ret)?;
        let name = self.global_name()?;

        let mut names = Vec::new();
        self.types.push(ret);
        self.attr_sets.extend([AttrSetId::EMPTY, result_attrs]);
        let form = self.parameter_list(|parser| {
            let ty = parser.parameter_type()?;
            let attrs = parser.attr_set()?;
            let at = parser.at;
            parser.types.push(ty);
            parser.attr_sets.push(attrs);
            let key = if parser.peek() == b'%' { Some(parser.sigil_key()?) } else { None };
            names.push((at, key, ty));
            Ok(())
        })?;
        let ty = self.composite(0, form);

        header.props.unnamed_addr = self.keyword(UnnamedAddr::from_keyword);
        let space: AddrSpace = self.addr_space()?.unwrap_or(self.program_space);
        let pointer = self.module.ptr_type(space);
        let global = self.define_global(name, pointer)?;
        self.enter_function(FunctionId(global));
        let mut params = Vec::with_capacity(names.len());
        for (at, key, ty) in names {
            let param = self.body.new_param(ty);
            self.define_parameter(at, key, param.into(), ty)?;
            params.push(param);
        }
        self.body.set_params(&params);
        self.function_properties(name.1, &mut header)?;
        Ok((global, ty, header))
    }

    fn function_properties(&mut self, key: Key, header: &mut Header) -> Parsed<()> {
        while self.attribute_or_group()? {
            // A function's alignment is spelled like the attribute, and may stand among the attributes.
            if let Some(&Attribute::Int(AttrKind::Align, bytes)) = self.attributes.last() {
                header.props.align = crate::ir::Align::new(bytes);
                self.attributes.pop();
            }
        }
        self.attr_sets[0] = self.take_attr_set();
        header.props.attrs = self.take_attr_list();
        while self.peek() != b'!' && self.object_property(key, &mut header.props)? {}
        if self.eat_word("prefalign") {
            header.props.preferred_align = Some(self.in_parentheses(Self::alignment)?);
        }
        if self.eat_word("gc") {
            header.props.gc = Some(self.string_symbol()?);
        }
        for operand in [GlobalOperand::Prefix, GlobalOperand::Prologue, GlobalOperand::Personality] {
            if self.eat_word(operand.keyword()) {
                header.operands[operand as usize] = Some(self.typed_constant()?);
            }
        }
        Ok(())
    }
}
