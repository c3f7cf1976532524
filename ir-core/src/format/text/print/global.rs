//! The sections of a module, and its variables, aliases and ifuncs.

use std::io;

use super::attribute::Groups;
use super::cache::TextCache;
use super::summary::summarized;
use super::{BUFFER_LEN, Printer, Sink};
use crate::format::text::spelling::is_untyped_target;
use crate::ir::{
    AddrSpace, AssemblyTarget, AttrSetId, AttrSlot, ComdatKind, Constant, FunctionRef, GlobalKind, GlobalOperand,
    GlobalProps, GlobalRef, Linkage, Module, SanitizerFlags, Symbol, TlsModel, Type, TypeId, Visibility,
};
use crate::spec::history::Feature;

impl<'m> Printer<'m> {
    pub(crate) fn whole_module(module: &Module, sink: &mut Sink<'_>) -> io::Result<()> {
        let summary = module.has_lto_summary.then(|| summarized(module));
        let module = if let Some(Ok((named, _))) = &summary { named } else { module };
        let mut printer = Printer::definitions(module, sink)?;
        match &summary {
            Some(Ok((_, summary))) => printer.summary(summary, sink)?,
            &Some(Err(refusal)) => printer.summary_placeholder(refusal),
            None => {}
        }
        sink(&printer.out)
    }

    /// Writes all but the LTO summary. The returned printer holds the text that is not flushed yet.
    fn definitions(module: &'m Module, sink: &mut Sink<'_>) -> io::Result<Self> {
        let mut printer = Self::new(module);
        printer.out.reserve(2 * BUFFER_LEN);
        printer.nodes.track_reach(module);
        printer.cache = TextCache::for_module(module);
        printer.number_groups();
        printer.names.name_blocks_addressed_late(module);
        printer.preamble(sink)?;
        let of_kind = |kind| module.globals().filter(move |global| global.kind() == kind);
        printer.section(of_kind(GlobalKind::Variable), sink, Self::variable)?;
        printer.section(of_kind(GlobalKind::Alias), sink, Self::alias_or_ifunc)?;
        printer.section(of_kind(GlobalKind::IFunc), sink, Self::alias_or_ifunc)?;
        let functions: Vec<_> = module.functions().collect();
        let first = functions.first().map(|function| function.id()).filter(|_| printer.out.is_empty());
        let weight = |function: &FunctionRef<'_>| 1 + function.inst_capacity();
        printer.write_each(&functions, weight, sink, |printer, function, mut sink| {
            printer.put_if(Some(function.id()) != first, "\n");
            printer.function_lines(function, |printer| sink.as_mut().map_or(Ok(()), |sink| printer.drain(sink)))
        })?;
        printer.group_definitions();
        printer.metadata_definitions(sink)?;
        Ok(printer)
    }

    /// As in LLVM, the groups of variables come first, then those of functions, then those of calls.
    fn number_groups(&mut self) {
        let mut groups = Groups::default();
        for kind in [GlobalKind::Variable, GlobalKind::Function] {
            let globals = self.module.globals().filter(|global| global.kind() == kind);
            let sets = globals.map(|global| self.attr_sets(global.attrs).get(AttrSlot::Function));
            sets.filter(|&set| set != AttrSetId::EMPTY).for_each(|set| _ = groups.number(set));
        }
        self.groups = Some(groups);
    }

    /// Leaves an empty line, except at the start.
    pub(super) fn paragraph(&mut self) {
        self.put_if(!self.out.is_empty(), "\n");
    }

    /// Writes a paragraph with a line for each item, if there are any.
    #[inline]
    pub(super) fn section<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        sink: &mut Sink<'_>,
        mut line: impl FnMut(&mut Self, T),
    ) -> io::Result<()> {
        for (index, item) in items.into_iter().enumerate() {
            if index == 0 {
                self.paragraph();
            }
            line(self, item);
            self.put("\n");
            self.drain(sink)?;
        }
        Ok(())
    }

    fn preamble(&mut self, sink: &mut Sink<'_>) -> io::Result<()> {
        let module = self.module;
        self.section(Self::settings(module), sink, Self::setting)?;
        let in_blocks = module.may_use(Feature::AsmBlock) || module.has_assembly_targets();
        self.section(module.assembly.iter().enumerate(), sink, |printer, (index, line)| {
            if in_blocks && (index == 0 || module.assembly[index - 1].target != line.target) {
                printer.assembly_heading(line.target);
                printer.put("\n");
            }
            printer.put(if in_blocks { "    " } else { "module asm " });
            printer.string(&line.text);
        })?;
        self.section(module.identified_structs().iter().copied(), sink, Self::struct_definition)?;
        module.comdats().iter().try_for_each(|&comdat| self.section([comdat], sink, Self::comdat_definition))
    }

    pub(super) fn settings(module: &'m Module) -> impl Iterator<Item = (&'static str, &'m [u8])> {
        let settings = [
            ("source_filename", module.source_filename.as_ref()),
            ("target datalayout", Some(&module.data_layout).filter(|text| !text.is_empty())),
            ("target triple", Some(&module.target_triple).filter(|text| !text.is_empty())),
        ];
        settings.into_iter().filter_map(|(name, text)| Some((name, &text?[..])))
    }

    pub(super) fn setting(&mut self, (name, text): (&str, &[u8])) {
        self.put(name);
        self.put(" = ");
        self.string(text);
    }

    pub(super) fn struct_definition(&mut self, ty: TypeId) {
        self.ty(ty);
        self.put(" = type ");
        self.struct_contents(ty);
    }

    pub(super) fn struct_contents(&mut self, ty: TypeId) {
        match self.find_type(ty).and_then(Type::struct_body) {
            Some(body) => self.struct_body(body),
            None => self.put("opaque"),
        }
    }

    pub(super) fn comdat_name(&mut self, name: Symbol) {
        self.put("$");
        self.name(name);
    }

    pub(super) fn comdat_definition(&mut self, (name, kind): (Symbol, ComdatKind)) {
        self.comdat_name(name);
        self.put(" = comdat");
        self.word(kind.keyword());
    }

    pub(super) fn assembly_heading(&mut self, target: AssemblyTarget) {
        self.put("module asm");
        if target != AssemblyTarget::default() {
            self.in_parentheses(|printer| {
                printer.quoted_property("target_features: ", target.features);
                printer.put_if(target.features.is_some() && target.cpu.is_some(), ", ");
                printer.quoted_property("target_cpu: ", target.cpu);
            });
        }
    }

    /// Writes from the linkage to the DLL storage class.
    pub(super) fn linkage(&mut self, props: &GlobalProps) {
        if props.linkage != Linkage::External {
            self.word(props.linkage.keyword());
        }
        // A local is `dso_local` whether or not it says so.
        self.put_if(props.dso_local && !(self.stable.is_some() && props.linkage.is_local()), " dso_local");
        if props.visibility != Visibility::Default {
            self.word(props.visibility.keyword());
        }
        if let Some(storage) = props.dll_storage {
            self.word(storage.keyword());
        }
    }

    fn global_start(&mut self, global: GlobalRef<'_>) {
        self.global_name(global.id());
        self.put(" =");
        self.put_if(global.linkage == Linkage::External && global.is_declaration(), " external");
        self.linkage(&global);
        if let Some(model) = global.thread_local {
            self.word("thread_local");
            if model != TlsModel::GeneralDynamic {
                self.in_parentheses(|printer| printer.put(model.keyword()));
            }
        }
        if let Some(unnamed_addr) = global.unnamed_addr {
            self.word(unnamed_addr.keyword());
        }
    }

    pub(super) fn quoted_property(&mut self, start: &str, text: Option<Symbol>) {
        if let Some(text) = text {
            self.put(start);
            self.string_symbol(text);
        }
    }

    pub(super) fn comdat_property(&mut self, start: &str, global: GlobalRef<'_>) {
        let Some(comdat) = global.comdat else { return };
        self.put(start);
        if self.module.globals[global.id().index()].name != Some(comdat) {
            self.in_parentheses(|printer| printer.comdat_name(comdat));
        }
    }

    pub(super) fn variable(&mut self, global: GlobalRef<'_>) {
        self.global_start(global);
        if global.addr_space() != AddrSpace::DEFAULT {
            self.addr_space(global.addr_space());
        }
        self.put_if(global.externally_initialized, " externally_initialized");
        self.put(if global.constant { " constant " } else { " global " });
        self.ty(global.value_type());
        if let Some(initializer) = global.operand(GlobalOperand::Target) {
            self.put(" ");
            self.value_of_type(initializer, global.value_type());
        }
        self.quoted_property(", section ", global.section);
        self.quoted_property(", partition ", global.partition);
        self.quoted_property(", code_model ", global.code_model);
        for keyword in super::attribute::keywords_of(SanitizerFlags::KEYWORDS, global.sanitizers.bits().into()) {
            self.put(",");
            self.word(keyword);
        }
        self.comdat_property(", comdat", global);
        self.trailing_align(global.align);
        self.attachments(global.attachments(), ", ");
        self.attr_group(self.attr_sets(global.attrs).get(AttrSlot::Function));
    }

    pub(super) fn alias_or_ifunc(&mut self, global: GlobalRef<'_>) {
        self.global_start(global);
        self.word(global.kind().keyword());
        self.put(" ");
        self.ty(global.value_type());
        self.put(", ");
        match global.operand(GlobalOperand::Target).map(|target| (target, self.find_constant(target))) {
            Some((target, Some((_, Constant::Expr(expr)))))
                if self.stable.is_none() && is_untyped_target(expr.inst.opcode()) =>
            {
                self.value(target)
            }
            Some((target, _)) => self.typed_value(target),
            None => self.put("<missing>"),
        }
        self.quoted_property(", partition ", global.partition);
        self.attachments(global.attachments(), ", ");
    }
}
