//! The inputs of the linking benchmark: a C++ program of any number of units, which are renamed copies of a few.
//!
//! Clang compiles each source once. A copy is that bitcode with other digits in each [`PLACEHOLDER`], so it is what
//! clang would write, at the cost of writing a file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

/// The namespace of a unit's own symbols and types, and the name of its file.
const PLACEHOLDER: &str = "unit00000";
pub const MOST_UNITS: u32 = 100_000;

/// The sources that are copied, each with its level of optimisation.
const SOURCES: [(&str, &str); 4] = [
    (include_str!("../units/words.cpp"), "-O0"),
    (include_str!("../units/routes.cpp"), "-O2"),
    (include_str!("../units/events.cpp"), "-O0"),
    (include_str!("../units/shapes.cpp"), "-O2"),
];

/// Writes `count` units into `folder`, and returns a file that lists them. The first has `main`.
pub fn write(folder: &Path, count: u32, debug_info: bool) -> Result<PathBuf> {
    let shell = Shell::new()?;
    let folder = shell.create_dir(folder)?;
    shell.change_dir(&folder);
    shell.write_file("shared.h", include_str!("../units/shared.h"))?;
    let compile = |name: &str, source: &str, level: &str| -> Result<Vec<u8>> {
        shell.write_file(format!("{name}.cpp"), source)?;
        let debug_flag = debug_info.then_some("-g");
        cmd!(shell, "clang++-22 -c -emit-llvm {level} {debug_flag...} {name}.cpp").quiet().run()?;
        Ok(shell.read_binary_file(format!("{name}.bc"))?)
    };
    compile("main", include_str!("../units/main.cpp"), "-O2")?;
    let mut templates = Vec::new();
    for (source, level) in SOURCES {
        templates.push(Template::new(compile(PLACEHOLDER, source, level)?));
    }
    let mut list = format!("{}\n", folder.join("main.bc").display());
    for (number, template) in (1..count).zip(templates.iter().cycle()) {
        let name = format!("unit{number:05}");
        let path = folder.join(&name).with_extension("bc");
        fs::write(&path, template.renamed(&name))?;
        list += &format!("{}\n", path.display());
        if number as usize <= templates.len() {
            let text = cmd!(shell, "llvm-dis-22 {name}.bc -o -").read()?;
            ensure!(!text.contains(PLACEHOLDER), "{} still has `{PLACEHOLDER}`", path.display());
        }
    }
    shell.write_file("list", list)?;
    Ok(folder.join("list"))
}

/// The ways in which bitcode holds a string.
#[derive(Clone, Copy)]
enum Encoding {
    Fixed8,
    Fixed7,
    Char6,
    Vbr6,
}

impl Encoding {
    /// The bits of a text of lowercase letters and digits, in the order of the stream. Their number depends only on the
    /// length of the text.
    fn bits(self, text: &str) -> Vec<bool> {
        let encode = |byte: u8| match self {
            Self::Fixed8 => (u16::from(byte), 8),
            Self::Fixed7 => (u16::from(byte), 7),
            Self::Char6 if byte.is_ascii_digit() => (u16::from(byte - b'0' + 52), 6),
            Self::Char6 => (u16::from(byte - b'a'), 6),
            Self::Vbr6 => (u16::from(byte & 31 | 32) | u16::from(byte >> 5) << 6, 12),
        };
        text.bytes().map(encode).flat_map(|(code, width)| (0..width).map(move |bit| code >> bit & 1 == 1)).collect()
    }
}

/// A compiled unit, with the offset in bits of each placeholder.
struct Template {
    bitcode: Vec<u8>,
    placeholders: Vec<(Encoding, Vec<usize>)>,
}

impl Template {
    fn new(bitcode: Vec<u8>) -> Self {
        let stream: Vec<bool> = bitcode.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1 == 1)).collect();
        let find = |encoding: Encoding| {
            let wanted = encoding.bits(PLACEHOLDER);
            let found = stream.windows(wanted.len()).enumerate().filter(|(_, window)| *window == wanted);
            (encoding, found.map(|(offset, _)| offset).collect())
        };
        let placeholders = [Encoding::Fixed8, Encoding::Fixed7, Encoding::Char6, Encoding::Vbr6].map(find).into();
        Self { bitcode, placeholders }
    }

    fn renamed(&self, name: &str) -> Vec<u8> {
        let mut copy = self.bitcode.clone();
        for (encoding, offsets) in &self.placeholders {
            let bits = encoding.bits(name);
            for (position, &bit) in offsets.iter().flat_map(|&offset| (offset..).zip(&bits)) {
                let byte = &mut copy[position / 8];
                *byte = *byte & !(1 << (position % 8)) | u8::from(bit) << (position % 8);
            }
        }
        copy
    }
}
