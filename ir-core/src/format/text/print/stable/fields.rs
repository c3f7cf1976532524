//! One spelling for each debug node: its fields in LLVM's order, with no defaults and no older forms.

use smallvec::SmallVec;

use crate::format::text::print::Printer;
use crate::ir::{MdField, MdKey, MdKind, MdValue, Node, Symbol};
use crate::spec::debug_info::{Absent, FieldSpec, FieldType, NodeSpec, Printed};
use crate::spec::release::LlvmRelease;

impl Printer<'_> {
    pub(super) fn stable_contents(&mut self, node: Node<'_>) {
        let spec = NodeSpec::of(node.kind());
        let mut fields = SmallVec::<[(&FieldSpec, u64, MdValue); 16]>::new();
        for MdField { key, value } in node.fields() {
            match key.and_then(|key| spec.field(key)) {
                Some((field, position)) if field.ty != FieldType::Operands => fields.push((field, position, value)),
                _ => return self.node_contents(node.id()),
            }
        }
        if spec.fields.is_empty() {
            return self.node_contents(node.id());
        }
        if let Some((field, position)) = spec.field(MdKey::SpFlags).filter(|_| node.get(MdKey::SpFlags).is_none()) {
            fields.push((field, position, MdValue::Int(self.older_flags(node).into())));
        }
        // Every edit of a file changes its checksum and its embedded source, and all the file's functions name it.
        let is_of_contents = |key| node.kind() == MdKind::File && !matches!(key, MdKey::Filename | MdKey::Directory);
        fields.retain(|(field, ..)| field.printed != Printed::Never && !is_of_contents(field.key));
        fields.sort_by_key(|&(_, position, _)| position);

        self.node_kind(node.kind());
        let mut previous = None;
        for run in fields.chunk_by(|left, right| left.1 == right.1) {
            let field = run[0].0;
            let number = run.iter().try_fold(0, |all, &(_, _, value)| Some(all | self.number_in(field, value)?));
            let is_default = match (field.absent, number, run[0].2) {
                (_, _, MdValue::Null) => true,
                (Absent::Unset | Absent::Unless(_), ..) => false,
                (Absent::Number(default), ..) => number == Some(default),
                (_, _, value) => number == Some(0) || value == MdValue::String(Symbol::EMPTY),
            };
            if is_default {
                continue;
            }
            self.start_field(previous, Some(field.key));
            previous = Some(Some(field.key));
            if let (FieldType::Word(words) | FieldType::Flags(words), Some(number)) = (field.ty, number) {
                let (keywords, rest) = words.spell(number, LlvmRelease::NEWEST);
                let rest = rest.map(|rest| rest.to_string());
                let words: SmallVec<[&str; 4]> = keywords.iter().map(|word| word.text).chain(rest.as_deref()).collect();
                self.put(&words.join(" | "));
                continue;
            }
            for (index, &(_, _, value)) in run.iter().enumerate() {
                self.put_if(index > 0, " | ");
                match value {
                    MdValue::String(text) if field.ty == FieldType::Text => self.string_symbol(text),
                    _ => self.md_value(value),
                }
            }
        }
        self.put(")");
    }

    /// A small number, a truth value or a known keyword, as a number.
    fn number_in(&self, field: &FieldSpec, value: MdValue) -> Option<u32> {
        match (value, field.ty) {
            (MdValue::Int(number), _) => number.try_into().ok(),
            (MdValue::Bool(truth), _) => Some(truth.into()),
            (MdValue::Keyword(word), FieldType::Word(words) | FieldType::Flags(words)) => {
                Some(words.find(self.symbol_bytes(word))?.number)
            }
            _ => None,
        }
    }

    /// The `spFlags` of a subprogram that has `isLocal` and the like in its place.
    fn older_flags(&self, node: Node<'_>) -> u64 {
        let older = NodeSpec::of(node.kind()).fields.iter().filter(|field| field.printed == Printed::Never);
        older.fold(0, |flags, field| {
            let default = if let Absent::Number(default) = field.absent { default } else { 0 };
            let number = node.get(field.key).and_then(|value| self.number_in(field, value)).unwrap_or(default);
            field.slot.with(flags, number.into()).unwrap_or(flags)
        })
    }
}
