//! The flags that a user's pass declares, and the values that one run gives them.
//!
//! A value stays text and is parsed again when the pass asks for it, so its type needs nothing but `FromStr`.

use std::any::{TypeId, type_name};
use std::fmt::Display;
use std::str::FromStr;

use clap::{Arg, ArgAction, ArgMatches};

#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: OptionKind,
}

#[derive(Clone, Copy, Debug)]
pub enum OptionKind {
    Switch,
    /// The name of a file that the pass reads.
    File,
    Value(ValueType, WhenAbsent),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WhenAbsent {
    Unset,
    Default(&'static str),
    Refuse,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueType {
    id: TypeId,
    name: &'static str,
    /// Returns the text if it parses.
    pub check: fn(&str) -> Result<String, String>,
}

impl ValueType {
    pub fn of<T: FromStr<Err: Display> + 'static>() -> Self {
        let check = |text: &str| text.parse::<T>().map(|_| text.to_owned()).map_err(|error| error.to_string());
        Self { id: TypeId::of::<T>(), name: type_name::<T>(), check }
    }
}

impl PassOption {
    /// Keeps a user's option apart from the fields of the shared flags, such as `file`.
    fn id(&self) -> String {
        format!("--{}", self.name)
    }

    pub fn flag(&self) -> Arg {
        let flag = Arg::new(self.id()).long(self.name).help(self.help);
        let with_value = |flag: Arg| flag.value_name("VALUE").allow_negative_numbers(true);
        match self.kind {
            OptionKind::Switch => flag.action(ArgAction::SetTrue),
            OptionKind::File => with_value(flag),
            OptionKind::Value(ty, when_absent) => {
                let flag = with_value(flag).value_parser(ty.check);
                match when_absent {
                    WhenAbsent::Unset => flag,
                    WhenAbsent::Default(text) => flag.default_value(text),
                    WhenAbsent::Refuse => flag.required(true),
                }
            }
        }
    }
}

/// Each option of a pass, with its text if it has any. A switch that is on has the empty text.
#[derive(Clone, Debug)]
pub struct OptionValues(Vec<(PassOption, Option<String>)>);

impl OptionValues {
    pub fn new(options: &[PassOption], flags: &ArgMatches) -> Self {
        let text = |option: &PassOption| match option.kind {
            OptionKind::Switch => flags.get_flag(&option.id()).then(String::new),
            OptionKind::File | OptionKind::Value(..) => flags.get_one::<String>(&option.id()).cloned(),
        };
        Self(options.iter().map(|option| (*option, text(option))).collect())
    }

    pub fn files(&self) -> impl Iterator<Item = &str> {
        let files = self.0.iter().filter(|(option, _)| matches!(option.kind, OptionKind::File));
        files.filter_map(|(_, text)| text.as_deref())
    }

    #[track_caller]
    pub fn find(&self, name: &str) -> (OptionKind, Option<&str>) {
        let Some((option, text)) = self.0.iter().find(|(option, _)| option.name == name) else {
            panic!("the pass has no option `{name}`")
        };
        (option.kind, text.as_deref())
    }

    #[track_caller]
    pub fn parsed<T: FromStr + 'static>(&self, name: &str) -> (WhenAbsent, Option<T>) {
        let (OptionKind::Value(ty, when_absent), text) = self.find(name) else {
            panic!("the option `{name}` is a switch or a file, and has no type")
        };
        assert!(ty.id == TypeId::of::<T>(), "the option `{name}` has the type {}, not {}", ty.name, type_name::<T>());
        (when_absent, text.map(|text| text.parse().ok().expect("it parsed when the flags were read")))
    }
}
