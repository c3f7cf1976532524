//! The signatures of intrinsics, which are written as the result and the parameters, each in prefix notation.

use super::word_and_numbers;

/// What an intrinsic takes and returns, in terms of its overloaded types.
#[derive(Clone, Debug)]
pub struct Signature {
    /// The result.
    pub ret: Pattern,
    /// The fixed parameters.
    pub params: Vec<Pattern>,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// One type of a [`Signature`]. `of` is the number of an overloaded type.
#[derive(Clone, Debug)]
pub enum Pattern {
    /// A type that is one word in the text, or the name of a target's type.
    Named(&'static str),
    Int(u32),
    Ptr(u32),
    Vector {
        len: u32,
        is_scalable: bool,
        element: Box<Self>,
    },
    Struct(Vec<Self>),
    /// Where an overloaded type is given.
    Overloaded {
        of: usize,
        class: Class,
    },
    Same {
        of: usize,
    },
    /// With elements twice as wide.
    Extended {
        of: usize,
    },
    /// With elements half as wide.
    Truncated {
        of: usize,
    },
    /// A vector of `element` as long as that one, or `element` for a scalar.
    Lanes {
        of: usize,
        element: Box<Self>,
    },
    Element {
        of: usize,
    },
    /// With each element cut into so many.
    Subdivided {
        of: usize,
        parts: u32,
    },
    /// With integers as wide as its elements.
    Bits {
        of: usize,
    },
    /// One of so many parts of a vector.
    Part {
        of: usize,
        parts: u32,
    },
}

/// The types that an overloaded type may be.
#[derive(Clone, Copy, Debug)]
pub enum Class {
    Any,
    /// An integer, or a vector of them.
    Ints,
    /// A float, or a vector of them.
    Floats,
    Vector,
    Ptr,
    /// A vector of pointers, as long as this overloaded type.
    PtrsLike(usize),
}

impl Signature {
    pub(super) fn parse(text: &'static str) -> Self {
        let fixed = text.strip_suffix(" ...");
        let mut tokens = fixed.unwrap_or(text).split(' ');
        let ret = Pattern::parse(&mut tokens).expect("a signature has a result");
        Self { ret, params: std::iter::from_fn(|| Pattern::parse(&mut tokens)).collect(), variadic: fixed.is_some() }
    }
}

impl Pattern {
    fn parse(tokens: &mut impl Iterator<Item = &'static str>) -> Option<Self> {
        let (word, numbers) = word_and_numbers(tokens.next()?);
        let [first, second] = [0, 1].map(|index| numbers.get(index).map_or(0, |&number| number as u32));
        let of = first as usize;
        Some(match word {
            "i" => Self::Int(first),
            "p" => Self::Ptr(first),
            "v" | "nxv" => {
                Self::Vector { len: first, is_scalable: word == "nxv", element: Self::parse(tokens)?.into() }
            }
            "struct" => Self::Struct((0..first).map(|_| Self::parse(tokens)).collect::<Option<_>>()?),
            "any" => Self::Overloaded { of, class: Class::Any },
            "anyint" => Self::Overloaded { of, class: Class::Ints },
            "anyfloat" => Self::Overloaded { of, class: Class::Floats },
            "anyvector" => Self::Overloaded { of, class: Class::Vector },
            "anyptr" => Self::Overloaded { of, class: Class::Ptr },
            "anyptrs" => Self::Overloaded { of, class: Class::PtrsLike(second as usize) },
            "same" => Self::Same { of },
            "extended" => Self::Extended { of },
            "truncated" => Self::Truncated { of },
            "lanes" => Self::Lanes { of, element: Self::parse(tokens)?.into() },
            "element" => Self::Element { of },
            "subdivided" => Self::Subdivided { of, parts: second },
            "bits" => Self::Bits { of },
            "part" => Self::Part { of, parts: second },
            name => Self::Named(name),
        })
    }
}
