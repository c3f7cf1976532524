//! Variables, functions, aliases and ifuncs, and the names that their records refer to.

use hashbrown::HashMap;

use super::Writer;
use super::table::Table;
use crate::format::bitcode::codes::{CODE_MODELS, module as code, variable};
use crate::format::bitcode::encoding::Encoded;
use crate::format::bitcode::error::{Written, unrepresentable};
use crate::format::bitcode::stream::write::Block;
use crate::ir::{GlobalKind, GlobalOperand, GlobalRef, Module, Symbol};

/// The minimum numbers of operands in the records of a variable and of a function. Further zeros are left out.
const SHORTEST_VARIABLE: usize = 8;
const SHORTEST_FUNCTION: usize = 19;

/// The string table, and the lists of names that global records refer to by index.
struct Names<'n> {
    module: &'n Module,
    strings: &'n mut Vec<u8>,
    /// Where each name is in `strings`.
    offsets: HashMap<Symbol, u64>,
    sections: Table<Symbol>,
    collectors: Table<Symbol>,
    comdats: Table<Symbol>,
}

impl Names<'_> {
    /// Adds a name to the string table, and returns its offset and length.
    fn add_string(&mut self, name: Option<Symbol>) -> [u64; 2] {
        let Some((name, text)) = name.map(|name| (name, self.module.symbol(name))) else { return [0, 0] };
        let offset = self.offsets.entry(name).or_insert_with(|| {
            self.strings.extend_from_slice(&text);
            (self.strings.len() - text.len()) as u64
        });
        [*offset, text.len() as u64]
    }
}

impl Writer<'_> {
    pub(super) fn globals(&self, out: &mut Block<'_>, strings: &mut Vec<u8>) -> Written {
        let (module, operands) = (self.module, &mut Vec::new());
        let offsets = HashMap::with_capacity(self.numbers.globals.len());
        let [sections, collectors, comdats] = Default::default();
        let names = &mut Names { module, strings, offsets, sections, collectors, comdats };
        for &(name, kind) in module.comdats() {
            let [offset, len] = names.add_string(Some(name));
            names.comdats.add(name);
            out.record(code::COMDAT, &[offset, len, kind.encode()]);
        }
        for global in self.numbers.globals.iter().map(|&id| module.global(id)) {
            if global.comdat.is_some_and(|name| module.comdat(name).is_none()) {
                return unrepresentable(format_args!("@{} is in a comdat that is not defined", global.name()));
            }
            if let Some(section) = global.section.filter(|&section| names.sections.add(section)) {
                out.text_record(code::SECTION_NAME, operands, &module.symbol(section));
            }
            if let Some(collector) = global.gc.filter(|&collector| names.collectors.add(collector)) {
                out.text_record(code::GC_NAME, operands, &module.symbol(collector));
            }
            operands.extend(names.add_string(module.globals[global.id().index()].name));
            operands.push(self.numbers.types.number(global.value_type()));
            match global.kind() {
                GlobalKind::Variable => self.variable(global, names, operands)?,
                GlobalKind::Function => self.function_header(global, names, operands),
                GlobalKind::Alias | GlobalKind::IFunc => self.alias_or_ifunc(global, names, operands)?,
            }
            let (code, shortest) = match global.kind() {
                GlobalKind::Variable => (code::VARIABLE, SHORTEST_VARIABLE),
                GlobalKind::Function => (code::FUNCTION, SHORTEST_FUNCTION),
                GlobalKind::Alias => (code::ALIAS, operands.len()),
                GlobalKind::IFunc => (code::IFUNC, operands.len()),
            };
            while operands.len() > shortest && operands.pop_if(|last| *last == 0).is_some() {}
            out.record(code, operands);
            operands.clear();
        }
        Ok(())
    }

    /// The value ID of an operand of a global plus one, or 0 if it is absent.
    fn operand_id(&self, global: GlobalRef<'_>, which: GlobalOperand) -> u64 {
        global.operand(which).map_or(0, |value| u64::from(self.numbers.value(value)) + 1)
    }

    fn variable(&self, global: GlobalRef<'_>, names: &mut Names<'_>, operands: &mut Vec<u64>) -> Written {
        let code_model = match global.code_model.map(|name| self.module.symbol(name)) {
            None => 0,
            Some(name) => match CODE_MODELS.iter().position(|known| name == *known) {
                Some(index) => index as u64 + 1,
                None => return unrepresentable(format_args!("@{} has the code model {name:?}", global.name())),
            },
        };
        operands.extend([
            u64::from(global.addr_space().0) << variable::SPACE_SHIFT | variable::HAS_TYPE | global.constant.encode(),
            self.operand_id(global, GlobalOperand::Target),
            global.linkage.encode(),
            global.align.encode(),
            names.sections.number_or_zero(global.section),
            global.visibility.encode(),
            global.thread_local.encode(),
            global.unnamed_addr.encode(),
            global.externally_initialized.encode(),
            global.dll_storage.encode(),
            names.comdats.number_or_zero(global.comdat),
            self.numbers.attrs(global.attrs),
            global.dso_local.encode(),
        ]);
        operands.extend(names.add_string(global.partition));
        operands.extend([global.sanitizers.bits().into(), code_model]);
        Ok(())
    }

    fn function_header(&self, global: GlobalRef<'_>, names: &mut Names<'_>, operands: &mut Vec<u64>) {
        operands.extend([
            global.calling_conv.0.into(),
            global.is_declaration().encode(),
            global.linkage.encode(),
            self.numbers.attrs(global.attrs),
            global.align.encode(),
            names.sections.number_or_zero(global.section),
            global.visibility.encode(),
            names.collectors.number_or_zero(global.gc),
            global.unnamed_addr.encode(),
            self.operand_id(global, GlobalOperand::Prologue),
            global.dll_storage.encode(),
            names.comdats.number_or_zero(global.comdat),
            self.operand_id(global, GlobalOperand::Prefix),
            self.operand_id(global, GlobalOperand::Personality),
            global.dso_local.encode(),
            global.addr_space().0.into(),
        ]);
        operands.extend(names.add_string(global.partition));
        operands.push(global.preferred_align.encode());
    }

    fn alias_or_ifunc(&self, global: GlobalRef<'_>, names: &mut Names<'_>, operands: &mut Vec<u64>) -> Written {
        let Some(target) = self.operand_id(global, GlobalOperand::Target).checked_sub(1) else {
            return unrepresentable(format_args!("the {} @{} has no target", global.kind(), global.name()));
        };
        operands.extend([global.addr_space().0.into(), target, global.linkage.encode(), global.visibility.encode()]);
        if global.kind() == GlobalKind::Alias {
            operands.extend([global.dll_storage.encode(), global.thread_local.encode(), global.unnamed_addr.encode()]);
        }
        operands.push(global.dso_local.encode());
        operands.extend(names.add_string(global.partition));
        Ok(())
    }
}
