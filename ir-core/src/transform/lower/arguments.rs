//! Encoding the fields of an instruction as the arguments of a call, and decoding them again.
//!
//! An operand is passed as it is, and every other field as constants. An option starts with a presence flag, a list
//! with its length and an enum with the index of its variant, so decoding is unambiguous.

use hashbrown::HashMap;

use super::{NODES, TYPE_CARRIER};
use crate::format::lto::identity::Guid;
use crate::ir::{Constant, MdId, MdValue, Module, TargetExtType, Type, TypeId, UnpackedAttrs, Value};
use crate::traits::{Data, Field, Shape};

type Fields = &'static [(&'static str, Shape)];

/// Whether a field of this shape needs any constant argument.
pub(super) fn has_constants(shape: &Shape) -> bool {
    match shape {
        Shape::Value => false,
        Shape::Struct(fields) => fields.iter().any(|(_, field)| has_constants(field)),
        _ => true,
    }
}

/// The type of the argument for a number. A float other than `f32` and `f64` is passed as an integer of its bits.
fn number_type(module: &mut Module, shape: Shape) -> Option<TypeId> {
    match shape {
        Shape::Float(32) => Some(TypeId::FLOAT),
        Shape::Float(64) => Some(TypeId::DOUBLE),
        Shape::Flags(_) => Some(TypeId::I32),
        Shape::Signed(bits @ 1..=128) | Shape::Unsigned(bits @ 1..=128) | Shape::Float(bits @ 1..=128) => {
            Some(module.int_type(bits))
        }
        _ => None,
    }
}

/// Encodes fields. It only interns, which no output shows, so a later refusal leaves the module unchanged.
pub(super) struct Packer {
    /// The entries to add to the `NODES` list: `!{i64 KEY, !NODE}` for each node. The call passes the key.
    pub entries: Vec<MdId>,
    keys: HashMap<MdId, Value>,
    /// Keys count up from a hash of the module's names, so that they stay distinct when linking merges the lists.
    next_key: i64,
}

impl Packer {
    pub fn new(module: &Module) -> Self {
        let names = module.globals().map(|global| global.name().as_bytes()).chain(module.source_filename.as_deref());
        let Guid(hash) = Guid::of_name(&names.collect::<Vec<_>>().join(&0));
        Self { entries: Vec::new(), keys: HashMap::new(), next_key: hash.cast_signed() }
    }

    /// `None` if a hand-written `Field` does not keep to its shape.
    pub fn fields(&mut self, module: &mut Module, fields: Fields, data: &[Data], args: &mut Vec<Value>) -> Option<()> {
        if fields.len() != data.len() {
            return None;
        }
        fields.iter().zip(data).try_for_each(|(&(_, shape), data)| self.field(module, shape, data, args))
    }

    fn field(&mut self, module: &mut Module, shape: Shape, data: &Data, args: &mut Vec<Value>) -> Option<()> {
        let count = |module: &mut Module, count: usize| module.const_int(TypeId::I32, count as u64);
        match (shape.plain(), data) {
            (Shape::Value, Data::Value(value)) => args.push(*value),
            (Shape::Bool, Data::Bool(truth)) => args.push(module.const_int(TypeId::I1, *truth)),
            (Shape::String, Data::Bytes(bytes)) => args.push(module.const_bytes(bytes)),
            (Shape::Symbol, Data::Symbol(symbol)) => {
                let bytes = module.symbol(*symbol).to_vec();
                args.push(module.const_bytes(bytes));
            }
            (_, Data::Int(number)) => args.push(match number_type(module, shape)? {
                ty @ (TypeId::FLOAT | TypeId::DOUBLE) => {
                    module.intern_constant(ty, Constant::Float(number.cast_unsigned()))
                }
                ty => module.const_int(ty, *number),
            }),
            (Shape::Type, Data::Type(ty)) => {
                let carrier =
                    TargetExtType { name: module.intern_symbol(TYPE_CARRIER), types: [*ty].into(), ints: [].into() };
                let carrier = module.intern_type(Type::TargetExt(Box::new(carrier)));
                args.push(module.const_poison(carrier));
            }
            (Shape::Node, Data::Node(node)) => {
                args.push(*self.keys.entry(*node).or_insert_with(|| {
                    let key = module.const_int(TypeId::I64, self.next_key);
                    self.next_key = self.next_key.wrapping_add(1);
                    self.entries.push(module.intern_tuple([MdValue::Constant(key), MdValue::Node(*node)]));
                    key
                }));
            }
            (Shape::Attrs, Data::Attrs(list)) => {
                self.field(module, UnpackedAttrs::SHAPE, &UnpackedAttrs::of(module, *list).to_data(), args)?;
            }
            (Shape::Option(shape), Data::Option(item)) => {
                args.push(module.const_int(TypeId::I1, item.is_some()));
                item.iter().try_for_each(|item| self.field(module, *shape, item, args))?;
            }
            (Shape::List(shape), Data::List(items)) => {
                args.push(count(module, items.len()));
                for item in items {
                    let before = args.len();
                    self.field(module, *shape, item, args)?;
                    if args.len() == before {
                        args.push(module.const_int(TypeId::I1, false));
                    }
                }
            }
            (Shape::Struct(fields), Data::Struct(data)) => self.fields(module, fields, data, args)?,
            (Shape::Enum(variants), Data::Variant(index, data)) => {
                args.push(count(module, *index));
                self.fields(module, variants.get(*index)?.1, data, args)?;
            }
            _ => return None,
        }
        Some(())
    }
}

/// The node for each key. `None` for a key that two linked modules gave to different nodes.
pub(super) type Nodes = HashMap<Value, Option<MdId>>;

pub(super) fn listed_nodes(module: &Module) -> Nodes {
    let mut nodes = Nodes::new();
    for entry in module.named_metadata(NODES).iter().map(|&entry| module.node(entry)) {
        let Some(key) = entry.operand(0).and_then(MdValue::as_constant) else { continue };
        let node = entry.operand(1).and_then(MdValue::as_node);
        nodes.entry(key).and_modify(|known| *known = known.filter(|&known| Some(known) == node)).or_insert(node);
    }
    nodes
}

/// Decodes arguments. Like [`Packer`], it only interns.
pub(super) struct Unpacker<'a> {
    pub module: &'a mut Module,
    pub nodes: &'a Nodes,
    pub args: std::slice::Iter<'a, Value>,
}

impl Unpacker<'_> {
    /// On failure, the name of the field that the arguments do not fit.
    pub fn fields(&mut self, fields: Fields) -> Result<Vec<Data>, &'static str> {
        fields.iter().map(|&(name, shape)| self.field(shape).ok_or(name)).collect()
    }

    fn field(&mut self, shape: Shape) -> Option<Data> {
        Some(match shape {
            Shape::Value | Shape::Global | Shape::Function => Data::Value(*self.args.next()?),
            Shape::Call => self.field(shape.plain())?,
            Shape::Bool => Data::Bool(self.count(TypeId::I1)? == 1),
            Shape::String => Data::Bytes(self.bytes()?),
            Shape::Symbol => {
                let bytes = self.bytes()?;
                Data::Symbol(self.module.intern_symbol(bytes))
            }
            Shape::Signed(_) | Shape::Unsigned(_) | Shape::Float(_) | Shape::Flags(_) => {
                let ty = number_type(self.module, shape)?;
                Data::Int(match self.constant(ty)? {
                    Constant::Float(bits) => bits.cast_signed(),
                    Constant::Int(number) if matches!(shape, Shape::Signed(_)) => number.to_i128()?,
                    Constant::Int(number) => number.to_i128()? & (u128::MAX >> (128 - number.bits())).cast_signed(),
                    _ => return None,
                })
            }
            Shape::Type => match self.any_constant()?.0 {
                Type::TargetExt(carrier) if let [ty] = *carrier.types => {
                    let name = carrier.name;
                    (self.module.symbol(name) == TYPE_CARRIER).then_some(Data::Type(ty))?
                }
                _ => return None,
            },
            Shape::Node => Data::Node((*self.nodes.get(self.args.next()?)?)?),
            Shape::Attrs => {
                Data::Attrs(UnpackedAttrs::from_data(self.field(UnpackedAttrs::SHAPE)?)?.intern(self.module))
            }
            Shape::Option(shape) => match self.count(TypeId::I1)? {
                0 => Data::Option(None),
                _ => Data::Option(Some(Box::new(self.field(*shape)?))),
            },
            Shape::List(shape) => {
                Data::List((0..self.count(TypeId::I32)?).map(|_| self.item(*shape)).collect::<Option<_>>()?)
            }
            Shape::Struct(fields) => Data::Struct(self.fields(fields).ok()?),
            Shape::Enum(variants) => {
                let index = self.count(TypeId::I32)?;
                Data::Variant(index, self.fields(variants.get(index)?.1).ok()?)
            }
            Shape::Successor | Shape::Incoming => return None,
        })
    }

    /// A list item that needs no argument has a filler argument, so that a list cannot be longer than the argument
    /// list.
    fn item(&mut self, shape: Shape) -> Option<Data> {
        let before = self.args.len();
        let item = self.field(shape)?;
        if self.args.len() == before {
            self.count(TypeId::I1)?;
        }
        Some(item)
    }

    fn any_constant(&mut self) -> Option<(&Type, &Constant)> {
        let value = *self.args.next()?;
        self.module.constant(value).map(|constant| (self.module.ty(self.module.type_of(value)), constant))
    }

    fn constant(&mut self, ty: TypeId) -> Option<&Constant> {
        let value = *self.args.next()?;
        self.module.constant(value).filter(|_| self.module.type_of(value) == ty)
    }

    fn count(&mut self, ty: TypeId) -> Option<usize> {
        if let Constant::Int(count) = self.constant(ty)? { count.to_u64()?.try_into().ok() } else { None }
    }

    /// Reads a byte string, which LLVM may have folded to `zeroinitializer` or, if it is empty, to `poison`.
    fn bytes(&mut self) -> Option<Vec<u8>> {
        match self.any_constant()? {
            (_, Constant::Bytes(bytes)) => Some(bytes.to_vec()),
            (Type::Array { len: 0, element: TypeId::I8 }, _) => Some(Vec::new()),
            (&Type::Array { len, element: TypeId::I8 }, Constant::Zero) => {
                Some(vec![0; u32::try_from(len).ok()? as usize])
            }
            _ => None,
        }
    }
}
