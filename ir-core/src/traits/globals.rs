//! `GlobalId` and `FunctionId` as fields. Each is an operand, so that uses, replacement and import find it.

use crate::inst::rules::Checked;
use crate::ir::{FunctionId, GlobalId, Module, Value};
use crate::traits::{Data, Field, Mapper, Shape, TypeError};

macro_rules! global_field {
    ($ty:ty, $shape:ident, $wrap:expr, $($value:tt)*) => {
        #[diagnostic::do_not_recommend]
        impl Field for $ty {
            const SHAPE: Shape = Shape::$shape;

            fn remap<M: Mapper + ?Sized>(&self, mapper: &mut M) -> Self {
                $wrap(GlobalId(mapper.value(self $($value)*)))
            }

            fn to_data(&self) -> Data {
                Data::Value(self $($value)*)
            }

            fn from_data(data: Data) -> Option<Self> {
                Value::from_data(data)?.as_global().map($wrap)
            }

            traverse_parts!(self => self $($value)*);
        }
    };
}

global_field!(GlobalId, Global, std::convert::identity, .0);
global_field!(FunctionId, Function, FunctionId, .0 .0);

/// Whether such fields still hold what their types say. Replacing an operand can put any value there.
pub(super) fn check(fields: &[(&str, Shape)], data: &[Data], module: &Module) -> Checked {
    fields.iter().zip(data).try_for_each(|((name, shape), data)| check_field(name, shape, data, module))
}

fn check_field(name: &str, shape: &Shape, data: &Data, module: &Module) -> Checked {
    match (shape, data) {
        (Shape::Global, Data::Value(value)) if value.as_global().is_none() => {
            Err(TypeError::new(format!("`{name}` must be a global")))
        }
        (Shape::Function, Data::Value(value)) if module.as_function(*value).is_none() => {
            Err(TypeError::new(format!("`{name}` must be a function")))
        }
        (Shape::Option(shape), Data::Option(Some(item))) => check_field(name, shape, item, module),
        (Shape::List(shape), Data::List(items)) => {
            items.iter().try_for_each(|item| check_field(name, shape, item, module))
        }
        (Shape::Struct(fields), Data::Struct(data)) => check(fields, data, module),
        (Shape::Enum(variants), Data::Variant(index, data)) if let Some((_, fields)) = variants.get(*index) => {
            check(fields, data, module)
        }
        _ => Ok(()),
    }
}
