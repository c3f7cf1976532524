//! `Save` and `Load`: counterparts of serde's traits that pass a module along, for its strings and its `InstSet`.
//! Every `Field` implements them through its shape, and `record!` implements them for the rows of the schema.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{DeserializeSeed, Error as _, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserializer, Serialize, Serializer};

use super::decode::{Decode, Reader, Word};
use super::encode::{Encode, Members, Style, empty};
use crate::inst::Inst;
use crate::ir::Module;
use crate::traits::{Data, Field, Shape};

pub(super) trait Save {
    fn save<S: Serializer>(&self, module: &Module, serializer: S) -> Result<S::Ok, S::Error>;

    /// Whether a record omits this value.
    fn is_empty(&self) -> bool {
        false
    }
}

pub(super) trait Load: Sized {
    fn load<'de, D: Deserializer<'de>>(reader: &mut Reader, deserializer: D) -> Result<Self, D::Error>;

    /// The value of a member that a record omits. `None` if the member is required.
    fn empty() -> Option<Self> {
        None
    }
}

pub(super) struct Saving<'a, T>(pub &'a Module, pub &'a T);

impl<T: Save> Serialize for Saving<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.1.save(self.0, serializer)
    }
}

pub(super) struct Loading<'a, T>(pub &'a mut Reader, PhantomData<T>);

impl<'a, T> Loading<'a, T> {
    pub fn new(reader: &'a mut Reader) -> Self {
        Self(reader, PhantomData)
    }
}

impl<'de, T: Load> DeserializeSeed<'de> for Loading<'_, T> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        T::load(self.0, deserializer)
    }
}

/// Defines a struct that is a JSON object with these keys. `read_only` omits `Save`, for an object that is streamed.
macro_rules! record {
    ($(#[$doc:meta])* struct $name:ident { $($key:literal $field:ident: $ty:ty,)* }) => {
        record! { read_only $(#[$doc])* struct $name { $($key $field: $ty,)* } }

        impl Save for $name {
            fn save<S: serde::Serializer>(&self, module: &Module, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let mut object = serializer.serialize_map(None)?;
                $(if !Save::is_empty(&self.$field) {
                    object.serialize_entry($key, &Saving(module, &self.$field))?;
                })*
                object.end()
            }
        }
    };
    (read_only $(#[$doc:meta])* struct $name:ident { $($key:literal $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        pub(super) struct $name { $(pub $field: $ty,)* }

        impl Load for $name {
            fn load<'de, D: serde::Deserializer<'de>>(reader: &mut Reader, from: D) -> Result<Self, D::Error> {
                from.deserialize_map(Loading::<Self>::new(reader))
            }
        }

        impl<'de> serde::de::Visitor<'de> for Loading<'_, $name> {
            type Value = $name;

            fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(formatter, "an object with the members {}", [$($key),*].join(", "))
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, mut object: A) -> Result<$name, A::Error> {
                use serde::de::Error;
                const KEYS: &[(&str, ())] = &[$(($key, ())),*];
                $(let mut $field: Option<$ty> = None;)*
                while let Some(index) = object.next_key_seed(one_of("member", KEYS))? {
                    match KEYS[index].0 {
                        $($key if $field.is_none() => $field = Some(object.next_value_seed(Loading::new(self.0))?),)*
                        key => return Err(Error::duplicate_field(key)),
                    }
                }
                Ok($name { $($field: $field.or_else(Load::empty).ok_or_else(|| Error::missing_field($key))?,)* })
            }
        }
    };
}

impl<T: Field> Save for T {
    fn save<S: Serializer>(&self, module: &Module, serializer: S) -> Result<S::Ok, S::Error> {
        Encode { module, style: Style::Sparse, shape: T::SHAPE, data: &self.to_data() }.serialize(serializer)
    }

    fn is_empty(&self) -> bool {
        empty(T::SHAPE).is_some_and(|empty| empty == self.to_data())
    }
}

impl<T: Field> Load for T {
    fn load<'de, D: Deserializer<'de>>(reader: &mut Reader, deserializer: D) -> Result<Self, D::Error> {
        reader.omitted.clear();
        let data = Decode { reader, style: Style::Sparse, shape: T::SHAPE }.deserialize(deserializer)?;
        T::from_data(data).ok_or_else(|| D::Error::custom(reader.misfit()))
    }

    fn empty() -> Option<Self> {
        empty(T::SHAPE).and_then(T::from_data)
    }
}

/// A list of records.
pub(super) struct Rows<T>(pub Vec<T>);

impl<T: Save> Save for Rows<T> {
    fn save<S: Serializer>(&self, module: &Module, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|row| Saving(module, row)))
    }

    fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Load> Load for Rows<T> {
    fn load<'de, D: Deserializer<'de>>(reader: &mut Reader, deserializer: D) -> Result<Self, D::Error> {
        let mut rows = Vec::new();
        each_row(reader, deserializer, |_, row| {
            rows.push(row);
            Ok(())
        })?;
        rows.shrink_to_fit();
        Ok(Self(rows))
    }

    fn empty() -> Option<Self> {
        Some(Self(Vec::new()))
    }
}

/// Reads a list, and passes each row to `take` as soon as it is read.
pub(super) fn each_row<'de, T: Load, D: Deserializer<'de>>(
    reader: &mut Reader,
    deserializer: D,
    take: impl FnMut(&mut Module, T) -> Result<(), String>,
) -> Result<(), D::Error> {
    struct Each<'a, T, F>(Loading<'a, T>, F);

    impl<'de, T: Load, F: FnMut(&mut Module, T) -> Result<(), String>> Visitor<'de> for Each<'_, T, F> {
        type Value = ();

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut rows: A) -> Result<(), A::Error> {
            let Self(Loading(reader, _), mut take) = self;
            while let Some(row) = rows.next_element_seed(Loading::new(reader))? {
                take(&mut reader.module, row).map_err(A::Error::custom)?;
            }
            Ok(())
        }
    }

    deserializer.deserialize_seq(Each(Loading::new(reader), take))
}

/// `{"MNEMONIC": {FIELDS}}`. The mnemonic is the key, so the reader knows it before any field.
impl Save for Option<Inst> {
    fn save<S: Serializer>(&self, module: &Module, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_map(Some(self.iter().len()))?;
        if let Some(inst) = self {
            let (info, data) = (inst.opcode().info(), inst.erased().data_erased());
            let fields = Members { module, style: Style::Full, fields: info.fields, data: &data };
            object.serialize_entry(info.mnemonic, &fields)?;
        }
        object.end()
    }

    fn is_empty(&self) -> bool {
        self.is_none()
    }
}

impl Load for Option<Inst> {
    fn load<'de, D: Deserializer<'de>>(reader: &mut Reader, deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Loading::<Inst>::new(reader)).map(Some)
    }

    fn empty() -> Option<Self> {
        Some(None)
    }
}

impl<'de> Visitor<'de> for Loading<'_, Inst> {
    type Value = Inst;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with one member, which has a mnemonic as its key")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Inst, A::Error> {
        let reader = self.0;
        let unknown = |word: &str| format!("unknown instruction `{word}`; load with an `InstSet` that has it");
        let opcode =
            object.next_key_seed(Word(|word: &str| reader.module.inst_set.find(word).ok_or_else(|| unknown(word))))?;
        let info = opcode.ok_or_else(|| A::Error::custom("an instruction needs a mnemonic"))?.info();
        reader.omitted.clear();
        let data = object.next_value_seed(Decode { reader, style: Style::Full, shape: Shape::Struct(info.fields) })?;
        object.next_key_seed(Word(|word: &str| Err::<(), _>(format!("`{word}` is a second mnemonic"))))?;
        let inst = if let Data::Struct(fields) = data { (info.from_data)(fields) } else { None };
        inst.ok_or_else(|| A::Error::custom(format_args!("`{}`: {}", info.mnemonic, reader.misfit())))
    }
}
