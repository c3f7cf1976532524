//! Building a module from the rows of a snapshot, with every id checked.
//!
//! The tables are loaded in dependency order: types, comdats, the declarations of globals, constants, attributes,
//! nodes, named metadata, and last the initialisers and bodies. A type or a constant can refer only to earlier rows, so
//! neither can be cyclic. The cost is linear.

use hashbrown::HashSet;
use num_bigint::BigInt;

use super::checks::{self, Checked, require};
use super::load_body;
use super::schema::*;
use crate::inst::Inst;
use crate::ir::dialect::Dialect;
use crate::ir::{
    AssemblyLine, AttrListId, BlockId, ConstExpr, Constant, GlobalId, GlobalKind, GlobalOperand, InlineAsm, Integer,
    MdField, MdId, MdOperandId, Module, Symbol, Type, TypeId, Value, ValueKind,
};
use crate::release::Spellings;
use crate::spec::history::Feature;
use crate::spec::release::{LlvmRelease, Releases};
use crate::traits::{Field, Mapper, RemapClone};

/// Maps a snapshot's ids to the module's. An id of a row that is not loaded yet is an error.
#[derive(Default)]
pub(super) struct Resolver {
    types: Vec<TypeId>,
    constants: Vec<Value>,
    attributes: Vec<AttrListId>,
    globals: usize,
    nodes: usize,
    pub locals: LocalCounts,
    fault: Option<String>,
}

/// The sizes of the current function. Its ids are the snapshot's, with the metadata operands after the instructions.
#[derive(Default)]
pub(super) struct LocalCounts {
    pub params: usize,
    pub blocks: usize,
    pub insts: usize,
    pub md_operands: usize,
}

impl Resolver {
    pub fn resolve<T: Field>(&mut self, field: &T) -> Checked<T> {
        let resolved = field.remap(self);
        self.fault.take().map_or(Ok(resolved), Err)
    }

    pub fn resolve_inst(&mut self, inst: &Inst) -> Checked<Inst> {
        let resolved = inst.remap_clone(self);
        self.fault.take().map_or(Ok(resolved), Err)
    }

    /// Records an error for a dangling id, and returns a placeholder. `resolve` then discards the result.
    fn dangling<T>(&mut self, what: &str, number: usize, placeholder: T) -> T {
        self.fault.get_or_insert_with(|| format!("there is no {what} {number} that it can refer to"));
        placeholder
    }
}

impl Mapper for Resolver {
    fn value(&mut self, value: Value) -> Value {
        let (number, locals) = (value.index(), &self.locals);
        let (what, found) = match value.kind() {
            ValueKind::Inst(_) => ("instruction", (number < locals.insts).then_some(value)),
            ValueKind::Param(_) => ("parameter", (number < locals.params).then_some(value)),
            ValueKind::Metadata(_) => (
                "metadata operand",
                (number < locals.md_operands).then(|| MdOperandId::new(locals.insts + number).into()),
            ),
            ValueKind::Global(_) => ("global", (number < self.globals).then_some(value)),
            ValueKind::Constant => ("constant", self.constants.get(number).copied()),
        };
        found.unwrap_or_else(|| self.dangling(what, number, value))
    }

    fn block(&mut self, block: BlockId) -> BlockId {
        if block.index() < self.locals.blocks { block } else { self.dangling("block", block.index(), block) }
    }

    fn ty(&mut self, ty: TypeId) -> TypeId {
        self.types.get(ty.index()).copied().unwrap_or_else(|| self.dangling("type", ty.index(), ty))
    }

    fn attrs(&mut self, attrs: AttrListId) -> AttrListId {
        let Some(number) = attrs.index().checked_sub(1) else { return attrs };
        self.attributes.get(number).copied().unwrap_or_else(|| self.dangling("attribute list", number, attrs))
    }

    fn node(&mut self, node: MdId) -> MdId {
        if node.index() < self.nodes { node } else { self.dangling("node", node.index(), node) }
    }
}

/// Treats an empty name as no name.
pub(super) fn non_empty(module: &Module, name: Option<Symbol>) -> Option<Symbol> {
    name.filter(|&name| !module.symbol(name).is_empty())
}

/// Loads each row of a list, and prefixes an error with the row's path, as in `globals[3]`.
pub(super) fn each<T>(
    list: &str,
    rows: impl IntoIterator<Item = T>,
    mut load: impl FnMut(usize, T) -> Checked,
) -> Checked {
    let mut rows = rows.into_iter().enumerate();
    rows.try_for_each(|(index, row)| load(index, row).map_err(|fault| format!("{list}[{index}]: {fault}")))
}

fn dialect(DialectRow { oldest, newest, floats }: DialectRow) -> Checked<Dialect> {
    let (first, last) = (LlvmRelease::OLDEST, LlvmRelease::NEWEST.number());
    let release = |number| {
        LlvmRelease::new(number).ok_or_else(|| format!("it is for LLVM {number}, and {first} to {last} can be read"))
    };
    require(oldest <= newest, "its oldest release of LLVM is later than its newest")?;
    Ok(Dialect { releases: Releases { oldest: release(oldest)?, newest: release(newest)? }, floats })
}

/// `module` already has the strings and the nodes, which were added while deserialising.
pub(super) fn module(mut module: Module, tables: Tables) -> Checked<Module> {
    module.source_filename = tables.source_filename.map(|name| name.0);
    module.data_layout = tables.data_layout.unwrap_or_default().0;
    module.target_triple = tables.target_triple.unwrap_or_default().0;
    module.has_lto_summary = tables.has_lto_summary;
    let (lines, targets) = (tables.assembly.0, tables.assembly_targets.0);
    require(targets.len() <= lines.len(), "there are more `assembly_targets` than lines")?;
    let targets = targets.into_iter().chain(std::iter::repeat(Default::default()));
    module.assembly = lines.into_iter().zip(targets).map(|(line, target)| AssemblyLine::new(line.0, target)).collect();
    let dialect = tables.llvm.map(dialect).transpose()?;
    tables.last_node_number.into_iter().for_each(|number| module.nodes.take_numbers_up_to(number));
    let mut loader = Loader { ids: Resolver { nodes: module.node_capacity(), ..Resolver::default() }, module };
    loader.types(tables.types.0)?;
    each("comdats", tables.comdats.0, |_, row| {
        require(loader.module.comdat(row.name).is_none(), "an earlier comdat has its name")?;
        loader.module.set_comdat(row.name, row.kind);
        Ok(())
    })?;
    each("globals", &tables.globals.0, |_, row| loader.declare(row))?;
    each("constants", tables.constants.0, |_, row| loader.constant(row))?;
    each("attributes", tables.attributes.0, |_, row| {
        let unpacked = loader.ids.resolve(&row)?;
        unpacked.sets().flatten().try_for_each(|attribute| checks::attribute(&loader.module, attribute))?;
        loader.ids.attributes.push(unpacked.intern(&mut loader.module));
        Ok(())
    })?;
    loader.nodes()?;
    each("named_metadata", tables.named_metadata.0, |index, row| {
        require(!row.name.0.is_empty(), "its name is empty")?;
        *loader.module.named_metadata_mut(row.name.0) = loader.ids.resolve(&row.nodes)?;
        require(loader.module.all_named_metadata().len() > index, "earlier named metadata has its name")
    })?;
    each("globals", tables.globals.0, |index, row| loader.define(GlobalId::new(index), row))?;
    match dialect {
        Some(dialect) => loader.module.set_dialect(dialect),
        None => {
            // A snapshot with no `llvm` member is from a version of this library that printed floats only in
            // hexadecimal.
            let mut spellings = Spellings::default();
            spellings.add(Feature::HexFloat);
            loader.module.infer_release(spellings);
        }
    }
    loader.module.nodes.settle();
    Ok(loader.module)
}

struct Loader {
    module: Module,
    ids: Resolver,
}

impl Loader {
    fn types(&mut self, rows: Vec<Type>) -> Checked {
        each("types", &rows, |_, row| {
            let ty = match *row {
                Type::Identified { name, .. } => Type::Identified { name: non_empty(&self.module, name), body: None },
                _ => self.ids.resolve(row)?,
            };
            checks::ty(&self.module, &ty)?;
            self.ids.types.push(self.module.intern_type(ty));
            Ok(())
        })?;
        each("types", &rows, |index, row| {
            let Type::Identified { body: Some(body), .. } = row else { return Ok(()) };
            let ty = self.ids.types[index];
            self.module.define_struct(ty, self.ids.resolve(body)?);
            checks::ty(&self.module, self.module.ty(ty))
        })
    }

    fn declare(&mut self, row: &GlobalRow) -> Checked {
        let name = non_empty(&self.module, row.name);
        let ty = self.ids.resolve(&row.ty)?;
        let is_free = name.is_none_or(|name| !self.module.global_names.contains_key(&name));
        require(is_free, "an earlier global has its name")?;
        let body = if row.kind == GlobalKind::Function {
            Some(load_body::skeleton(&self.module, ty, row)?)
        } else {
            let has_body = !(row.params.is_empty() && row.blocks.0.is_empty() && row.md_operands.0.is_empty());
            require(!has_body, "only a function has parameters, blocks or metadata operands")?;
            None
        };
        let pointer_type = self.module.ptr_type(row.addr_space);
        checks::ty(&self.module, self.module.ty(pointer_type))?;
        let id = self.module.reserve_global(name, pointer_type);
        self.module.place_global(id, row.kind, ty, body);
        self.ids.globals += 1;
        Ok(())
    }

    fn constant(&mut self, row: ConstantRow) -> Checked {
        let ty = self.ids.resolve(&row.ty)?;
        let constant = match (self.ids.resolve(&row.value)?, row.expr, row.in_range) {
            (Some(plain), None, None) => self.plain_constant(ty, plain)?,
            (None, Some(inst), in_range) => {
                Constant::Expr(Box::new(ConstExpr { inst: self.ids.resolve_inst(&inst)?, in_range }))
            }
            _ => return Err("a constant has either a `value` or an `expr`, and `in_range` only with the latter".into()),
        };
        checks::constant(&self.module, ty, &constant)?;
        self.ids.constants.push(self.module.intern_constant(ty, constant));
        Ok(())
    }

    fn plain_constant(&self, ty: TypeId, plain: PlainConstant) -> Checked<Constant> {
        let global = |value: Value| value.as_global().ok_or("this constant can only name a global");
        Ok(match plain {
            PlainConstant::Int(digits) => {
                let (Type::Int(bits) | Type::Byte(bits)) = *self.module.ty(ty) else {
                    return Err("an integer needs an integer type".into());
                };
                let bytes =
                    digits.parse::<BigInt>().map_err(|error| format!("an integer: {error}"))?.to_signed_bytes_le();
                let integer = Integer::from_signed_bytes_le(bits, &bytes);
                require(integer.to_signed_bytes_le() == bytes, "the integer, read as signed, does not fit its type")?;
                if let Type::Byte(_) = self.module.ty(ty) { Constant::Byte(integer) } else { Constant::Int(integer) }
            }
            PlainConstant::Float(bits) => Constant::Float(bits.0),
            PlainConstant::Null => Constant::Null,
            PlainConstant::None => Constant::None,
            PlainConstant::Undef => Constant::Undef,
            PlainConstant::Poison => Constant::Poison,
            PlainConstant::Zero => Constant::Zero,
            PlainConstant::Aggregate(members) => Constant::Aggregate(members),
            PlainConstant::Bytes(bytes) => Constant::Bytes(bytes.0.into()),
            PlainConstant::Splat(lane) => Constant::Splat(lane),
            PlainConstant::BlockAddress { function, block } => {
                let function = self.module.as_function(function).ok_or("a block address needs a function")?;
                let block_count = self.module.function(function).block_count();
                require((block as usize) < block_count, "the function has no such block")?;
                Constant::BlockAddress { function, block: BlockId::new(block as usize) }
            }
            PlainConstant::DsoLocalEquivalent(value) => Constant::DsoLocalEquivalent(global(value)?),
            PlainConstant::NoCfi(value) => Constant::NoCfi(global(value)?),
            PlainConstant::PtrAuth(operands) => Constant::PtrAuth(operands),
            PlainConstant::Asm { template, constraints, flags } => Constant::InlineAsm(Box::new(InlineAsm {
                template: template.0.into(),
                constraints: constraints.0.into(),
                flags,
            })),
        })
    }

    fn nodes(&mut self) -> Checked {
        let (mut numbers, mut fields) = (HashSet::new(), Vec::new());
        each("nodes", (0..self.ids.nodes).map(MdId::new), |_, id| {
            let node = self.module.node(id);
            let is_free = self.module.nodes.number(id).is_none_or(|number| numbers.insert(number));
            require(is_free, "an earlier node has its number")?;
            fields.clear();
            for field in node.fields() {
                fields.push(MdField { value: self.ids.resolve(&field.value)?, ..field });
            }
            self.module.set_node(id, node.kind(), node.storage(), &fields);
            Ok(())
        })
    }

    fn define(&mut self, id: GlobalId, row: GlobalRow) -> Checked {
        let Self { module, ids } = self;
        let props = ids.resolve(&row.props)?;
        let has_known_comdat = props.comdat.is_none_or(|name| module.comdat(name).is_some());
        require(has_known_comdat, "its comdat is not among the `comdats`")?;
        *module.global_mut(id) = props;
        let attachments = load_body::attachments(module, ids, &row.attachments)?;
        module.set_global_attachments(id, attachments);
        let operands = [
            (GlobalOperand::Target, row.target),
            (GlobalOperand::Prefix, row.prefix),
            (GlobalOperand::Prologue, row.prologue),
            (GlobalOperand::Personality, row.personality),
        ];
        for (which, value) in operands {
            let value = ids.resolve(&value)?;
            checks::global_operand(module, id, which, value)?;
            module.set_global_operand(id, which, value);
        }
        module.as_function(id).map_or(Ok(()), |function| load_body::load(module, ids, function, row))
    }
}
