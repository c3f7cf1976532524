//! The data layout string.

use std::collections::BTreeMap;

use crate::ir::{AddrSpace, Align};

/// Why a module has no usable data layout.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DataLayoutError {
    /// A part of the string breaks the grammar.
    #[error("bad data layout at `{part}`: {reason}")]
    #[non_exhaustive]
    Malformed {
        /// The text between two `-`.
        part: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// The module leaves its layout to a triple whose layout is not known here.
    #[error("the layout of the target `{triple}` is not known: add a `target datalayout` line, as `opt -S` does")]
    #[non_exhaustive]
    UnknownTriple {
        /// The module's `target triple`.
        triple: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Aligns {
    pub abi: Align,
    pub preferred: Align,
}

impl Aligns {
    /// The smallest power of two that is no less than the size.
    pub fn natural(bytes: u64) -> Self {
        let align = Align::new(bytes.min(1 << 32).next_power_of_two()).unwrap_or(Align::ONE);
        Self { abi: align, preferred: align }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PointerSpec {
    pub bits: u32,
    pub index_bits: u32,
    pub aligns: Aligns,
    /// The bits are unstable, or are not all of the pointer.
    pub opaque_bits: bool,
}

/// Alignments are by width in bits. Floats and vectors with no entry are aligned naturally.
#[derive(Clone, Debug)]
pub(super) struct Spec {
    pub big_endian: bool,
    pub alloca_space: AddrSpace,
    pub program_space: AddrSpace,
    pub global_space: AddrSpace,
    pub space_names: BTreeMap<String, AddrSpace>,
    pub ints: BTreeMap<u64, Aligns>,
    pub floats: BTreeMap<u64, Aligns>,
    pub vectors: BTreeMap<u64, Aligns>,
    pub aggregates: Aligns,
    pub has_external_state: bool,
    /// Always has address space 0, which stands in for those that are missing.
    pointers: BTreeMap<AddrSpace, PointerSpec>,
}

impl Default for Spec {
    fn default() -> Self {
        let aligns = |abi, preferred| Aligns { abi: Aligns::natural(abi).abi, ..Aligns::natural(preferred) };
        let pointer = PointerSpec { bits: 64, index_bits: 64, aligns: aligns(8, 8), opaque_bits: false };
        Self {
            big_endian: false,
            has_external_state: false,
            alloca_space: AddrSpace::DEFAULT,
            program_space: AddrSpace::DEFAULT,
            global_space: AddrSpace::DEFAULT,
            space_names: BTreeMap::new(),
            ints: [(8, aligns(1, 1)), (16, aligns(2, 2)), (32, aligns(4, 4)), (64, aligns(4, 8))].into(),
            floats: BTreeMap::new(),
            vectors: BTreeMap::new(),
            aggregates: aligns(1, 8),
            pointers: [(AddrSpace::DEFAULT, pointer)].into(),
        }
    }
}

type Parsed<T> = Result<T, &'static str>;

impl Spec {
    pub fn pointer(&self, addr_space: AddrSpace) -> PointerSpec {
        self.pointers.get(&addr_space).copied().unwrap_or_else(|| self.pointers[&AddrSpace::DEFAULT])
    }

    pub fn parse(text: &str) -> Result<Self, DataLayoutError> {
        let (mut spec, mut non_integral) = (Self::default(), Vec::new());
        for part in text.split('-').filter(|_| !text.is_empty()) {
            let parsed = spec.parse_part(part, &mut non_integral);
            parsed.map_err(|reason| DataLayoutError::Malformed { part: part.into(), reason })?;
        }
        // `ni` may come before the `p` that it qualifies.
        for addr_space in non_integral {
            spec.pointers.insert(addr_space, PointerSpec { opaque_bits: true, ..spec.pointer(addr_space) });
        }
        Ok(spec)
    }

    fn parse_part(&mut self, part: &str, non_integral: &mut Vec<AddrSpace>) -> Parsed<()> {
        let mut chars = part.chars();
        let letter = chars.next().ok_or("a part is empty")?;
        let rest = chars.as_str();
        match (letter, rest.split(':').collect::<Vec<_>>().as_slice()) {
            ('e' | 'E', [""]) => self.big_endian = letter == 'E',
            ('A', _) => self.alloca_space = addr_space(rest)?,
            ('P', _) => self.program_space = addr_space(rest)?,
            ('G', _) => self.global_space = addr_space(rest)?,
            ('S', _) => _ = align(rest)?,
            ('F', _) => _ = align(rest.strip_prefix(['i', 'n']).ok_or("`F` is followed by `i` or `n`")?)?,
            ('m', ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) => {}
            // LLVM still skips this long-dead part.
            ('s', _) => {}
            ('n', ["i", spaces @ ..]) if !spaces.is_empty() => {
                for space in spaces {
                    let space = Some(addr_space(space)?).filter(|&space| space != AddrSpace::DEFAULT);
                    non_integral.push(space.ok_or("address space 0 cannot be non-integral")?);
                }
            }
            ('n', widths) => widths.iter().try_for_each(|text| width(text).map(drop))?,
            ('a', [size, abi, preferred @ ..]) if size.bytes().all(|digit| digit == b'0') => {
                self.aggregates = aligns(if number(abi, 16) == Some(0) { "8" } else { abi }, preferred)?;
            }
            ('i' | 'f' | 'v', [size, abi, preferred @ ..]) => {
                let (bits, aligns) = (width(size)?, aligns(abi, preferred)?);
                let table = match letter {
                    'i' if bits == 8 && aligns.abi != Align::ONE => return Err("`i8` is aligned to 8 bits"),
                    'i' => &mut self.ints,
                    'f' => &mut self.floats,
                    _ => &mut self.vectors,
                };
                table.insert(bits.into(), aligns);
            }
            ('p', [head, size, abi, rest @ ..]) if rest.len() <= 2 => {
                let (preferred, index) = rest.split_at(rest.len().min(1));
                let (bits, aligns) = (width(size)?, aligns(abi, preferred)?);
                let index_bits = index.first().map_or(Ok(bits), |text| width(text))?;
                if index_bits > bits {
                    return Err("the index is wider than the pointer");
                }
                let (addr_space, opaque_bits) = self.parse_pointer_head(head)?;
                self.pointers.insert(addr_space, PointerSpec { bits, index_bits, aligns, opaque_bits });
            }
            _ => return Err("no part of a data layout has this form"),
        }
        Ok(())
    }

    /// Reads `[flags][address space][(name)]`, and returns the address space and whether it has flags.
    fn parse_pointer_head(&mut self, head: &str) -> Parsed<(AddrSpace, bool)> {
        let unflagged = head.trim_start_matches(['u', 'e']);
        let has_flags = unflagged.len() < head.len();
        let named = unflagged.strip_suffix(')').and_then(|text| text.split_once('('));
        let digits = named.map_or(unflagged, |(digits, _)| digits);
        let space = if digits.is_empty() { AddrSpace::DEFAULT } else { addr_space(digits)? };
        if has_flags && space == AddrSpace::DEFAULT {
            return Err("address space 0 cannot be non-integral");
        }
        if let Some((_, name)) = named
            && (matches!(name, "" | "A" | "G" | "P") || self.space_names.insert(name.into(), space).is_some())
        {
            return Err("the name of the address space is empty or taken");
        }
        self.has_external_state |= head[..head.len() - unflagged.len()].contains('e');
        Ok((space, has_flags))
    }
}

fn number(text: &str, bits: u32) -> Option<u32> {
    text.parse().ok().filter(|number| number >> bits == 0 && !text.starts_with('+'))
}

fn addr_space(text: &str) -> Parsed<AddrSpace> {
    number(text, 24).map(AddrSpace).ok_or("an address space is a number below 2^24")
}

fn width(text: &str) -> Parsed<u32> {
    number(text, 24).filter(|&bits| bits > 0).ok_or("a size is a number from 1 to 2^24 - 1")
}

fn align(text: &str) -> Parsed<Align> {
    let bytes = number(text, 16).filter(|bits| bits % 8 == 0).map(|bits| u64::from(bits / 8));
    bytes.and_then(Align::new).ok_or("an alignment is 8 times a power of two, below 2^16")
}

fn aligns(abi: &str, preferred: &[&str]) -> Parsed<Aligns> {
    let abi = align(abi)?;
    let preferred = match preferred {
        [] => abi,
        [text] => align(text)?,
        _ => return Err("it has too many numbers"),
    };
    if preferred < abi {
        Err("the preferred alignment is below the required one")
    } else {
        Ok(Aligns { abi, preferred })
    }
}
