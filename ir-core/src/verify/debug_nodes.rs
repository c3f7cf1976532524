//! The rules of debug-info nodes that their table does not state.

use super::debug_fields::unknown_keyword;
use super::{Extent, Verifier};
use crate::inst::rules::{Checked, require};
use crate::ir::{MdValue, Node};
use crate::spec::debug_info::{MdKey, MdKind};
use crate::spec::dwarf::{self, Vocabulary};

impl Verifier<'_> {
    pub(super) fn check_node(&mut self, node: Node<'_>) {
        let checked = match node.kind() {
            MdKind::Tuple => return,
            MdKind::CompileUnit if self.extent == Extent::Function => return,
            MdKind::Expression => self.check_expression(node),
            _ => self.check_fields(node).and_then(|()| self.check_node_rules(node)),
        };
        self.report(checked);
    }

    fn check_node_rules(&mut self, node: Node<'_>) -> Checked {
        let (module, kind) = (self.module, node.kind());
        let has = |key| node.get(key).is_some_and(|value| value != MdValue::Null);
        match kind {
            MdKind::Enumerator if node.get(MdKey::IsUnsigned) == Some(MdValue::Bool(true)) => {
                let is_negative = match node.get(MdKey::Value) {
                    Some(MdValue::WideInt(digits)) => module.symbol(digits).starts_with(b"-"),
                    _ => node.int(MdKey::Value).is_some_and(i128::is_negative),
                };
                require(!is_negative, "an unsigned enumerator cannot be negative")
            }
            MdKind::GlobalVariable if node.string(MdKey::Name).is_some_and(|name| name.is_empty()) => {
                require(false, "its `name` cannot be empty")
            }
            MdKind::Subrange if matches!(node.get(MdKey::Count), Some(MdValue::Null | MdValue::Int(..-1))) => {
                require(false, "its `count` cannot be `null` or under -1")
            }
            _ if !self.debug.checks_nodes => Ok(()),
            MdKind::Location
            | MdKind::LocalVariable
            | MdKind::Label
            | MdKind::LexicalBlock
            | MdKind::LexicalBlockFile => {
                require(self.debug.scope_root(module, node).is_some(), "its `scope` must lead to a `DISubprogram`")
            }
            MdKind::Subprogram => self.check_subprogram(node),
            MdKind::CompileUnit => {
                // `opt` takes an unlisted unit and other tools do not, so input may have one, and no edit may add one.
                let is_listed =
                    self.debug.listed_units.contains(&node.id()) || module.nodes.number(node.id()).is_some();
                require(node.is_distinct(), "it must be distinct")
                    .and(require(is_listed, "it must be listed in `!llvm.dbg.cu`"))
            }
            MdKind::AssignId => require(node.is_distinct(), "it must be distinct"),
            MdKind::GlobalVariableExpression => require(has(MdKey::Var), "it needs a `var`"),
            MdKind::CompositeType => require(
                ![MdKey::Allocated, MdKey::Associated, MdKey::DataLocation, MdKey::Rank].into_iter().any(has)
                    || self.number_in(node, MdKey::Tag, Vocabulary::Tag) == Some(dwarf::TAG_ARRAY_TYPE),
                "only an array type has `allocated`, `associated`, `dataLocation` or `rank`",
            ),
            MdKind::Subrange | MdKind::GenericSubrange => {
                require(!(has(MdKey::Count) && has(MdKey::UpperBound)), "it cannot have both `count` and `upperBound`")
                    .and(require(
                        kind == MdKind::Subrange || has(MdKey::LowerBound) && has(MdKey::Stride),
                        "it needs `lowerBound` and `stride`",
                    ))
            }
            _ => Ok(()),
        }
    }

    /// The number of a field's keyword, or all its flags.
    fn number_in(&mut self, node: Node<'_>, key: MdKey, vocabulary: Vocabulary) -> Option<u32> {
        let values = node.fields().filter(|field| field.key == Some(key)).map(|field| field.value);
        values.filter_map(|value| self.debug.keywords.number(self.module, vocabulary, value)).reduce(|a, b| a | b)
    }

    fn check_subprogram(&mut self, node: Node<'_>) -> Checked {
        let module = self.module;
        let is_definition = match self.number_in(node, MdKey::SpFlags, Vocabulary::SubprogramFlag) {
            Some(flags) => flags & dwarf::SP_FLAG_DEFINITION != 0,
            None => node.get(MdKey::IsDefinition) != Some(MdValue::Bool(false)),
        };
        require(!is_definition || node.is_distinct(), "a definition must be distinct")?;
        require(
            is_definition == node.child(MdKey::Unit).is_some(),
            "a definition has a `unit`, and a declaration has none",
        )?;
        let list = node.child(MdKey::RetainedNodes).filter(|_| node.is_distinct());
        let retained = list.into_iter().flat_map(Node::children).map(|id| module.node(id));
        // LLVM takes out a type of another subprogram as it reads.
        let mut locals = retained.filter_map(|local| match local.kind() {
            MdKind::LocalVariable | MdKind::Label => Some(local),
            _ => local.child(MdKey::Var),
        });
        let are_own = locals.all(|local| self.debug.scope_root(module, local) == Some(node.id()));
        require(are_own, "one of its `retainedNodes` belongs to another subprogram")
    }

    fn check_expression(&mut self, node: Node<'_>) -> Checked {
        let (module, count) = (self.module, node.fields().len());
        let mut first = None;
        for (index, value) in node.fields().map(|field| field.value).enumerate() {
            let MdValue::Keyword(word) = value else {
                let fits = matches!(value, MdValue::Int(number) if u64::try_from(number).is_ok());
                require(fits, "the numbers of an expression are unsigned, and of 64 bits")?;
                continue;
            };
            let Some(operation) = self.debug.keywords.number(module, Vocabulary::Operation, value) else {
                match self.debug.keywords.number(module, Vocabulary::Encoding, value) {
                    Some(_) => continue,
                    None => return unknown_keyword(module, word, "an expression"),
                }
            };
            let first = *first.get_or_insert(operation);
            let is_placed = match operation {
                dwarf::OP_FRAGMENT => index + 3 == count,
                dwarf::OP_STACK_VALUE => index + 1 == count || index + 4 == count,
                dwarf::OP_LLVM_ENTRY_VALUE => index == 0 || index == 2 && first == dwarf::OP_ARG,
                _ => operation != dwarf::OP_ENTRY_VALUE,
            };
            require(is_placed || !self.debug.checks_nodes, "an operation is out of place")?;
        }
        Ok(())
    }
}
