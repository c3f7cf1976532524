//! What stays the same in a build's files when the module goes through bitcode and gains an unused constant.
//!
//! The bytes do not: LLVM's choices follow the order of uses, which is lost, and it numbers new names otherwise.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;

use crate::conform::process;

/// The constant that the step adds, and the stem of its file.
pub const MARK: &str = "wrap_mark";

/// How the object files of ELF, Mach-O, WebAssembly, XCOFF and COFF for three architectures start.
const OBJECT_MAGICS: [&[u8]; 8] =
    [b"\x7FELF", b"\xCF\xFA", b"\xCE\xFA", b"\0asm", b"\x01\xF7", b"\x64\x86", b"\x64\xAA", b"\x4C\x01"];

pub fn of(name: &str, contents: &[u8], clang: &Path) -> Result<Vec<u8>> {
    let text = String::from_utf8_lossy(contents);
    let words = if contents.starts_with(b"BC\xC0\xDE") {
        // Before clang 17, a split unit cannot be read back.
        [blocks(contents)?, ir(contents, clang).unwrap_or_else(|error| vec![error.to_string()])].concat()
    } else if name.ends_with(".ll") {
        ir(contents, clang)?
    } else if OBJECT_MAGICS.iter().any(|magic| contents.starts_with(magic)) {
        object(contents)?
    } else if name.ends_with(".d") || name == "deps" || text.starts_with("unit.o:") {
        text.split_whitespace().filter(|word| *word != "\\" && !word.contains(MARK)).map(String::from).collect()
    } else if name.ends_with(".yaml") {
        text.lines().filter(|line| line.starts_with("Pass:") || line.starts_with("Name:")).map(String::from).collect()
    } else if name.ends_with(".s") {
        text.lines().filter_map(|line| line.strip_prefix('\t')?.split_whitespace().next()).map(String::from).collect()
    } else {
        // `/showIncludes` lists the step's file.
        let has_mark = |line: &[u8]| String::from_utf8_lossy(line).contains(MARK);
        return Ok(contents
            .split_inclusive(|&byte| byte == b'\n')
            .filter(|line| !has_mark(line))
            .flatten()
            .copied()
            .collect());
    };
    let mut counts = BTreeMap::<String, usize>::new();
    for word in words {
        *counts.entry(word).or_default() += 1;
    }
    Ok(counts.iter().flat_map(|(word, count)| format!("{count} of {word}\n").into_bytes()).collect())
}

/// Of a time trace, which of the main phases it has.
pub fn of_trace(trace: &[u8]) -> Vec<u8> {
    let text = String::from_utf8_lossy(trace);
    let has = |phase| format!("{phase}: {}\n", text.contains(&format!("\"name\":\"{phase}\"")));
    ["Frontend", "Source", "Optimizer", "CodeGenPasses"].map(has).concat().into_bytes()
}

fn printed_by(tool: impl AsRef<Path>, args: &[&str], input: &[u8]) -> Result<String> {
    Ok(String::from_utf8_lossy(&process::stdout(process::tool(tool.as_ref()).args(args), input)?).into_owned())
}

fn without_digits(word: &str) -> String {
    word.replace(|char: char| char.is_ascii_digit() || char == '.', "")
}

/// The symbols, the sections, the operation of each instruction, and the names of sources.
fn object(file: &[u8]) -> Result<Vec<String>> {
    let mut words = Vec::new();
    for symbol in printed_by("llvm-nm-22", &["--format=posix", "--quiet", "-"], file)?.lines() {
        words.push(without_digits(&symbol.split(' ').take(2).collect::<Vec<_>>().join(" ")));
    }
    let listing = printed_by("llvm-objdump-22", &["-h", "-d", "--no-show-raw-insn", "--no-addresses", "-"], file)?;
    let (sections, code) = listing.split_once("Disassembly").unwrap_or((&listing, ""));
    words.extend(sections.lines().filter_map(|line| line.split_whitespace().nth(1)).map(without_digits));
    // Padding depends on the registers that were chosen.
    let operations = code.lines().filter_map(|line| line.split('\t').nth(1)).filter(|it| !it.contains("nop"));
    words.extend(operations.map(String::from));
    let text = String::from_utf8_lossy(file);
    words.extend(
        ["unit.c", "<stdin>", "ir-wrap-", "-###"].into_iter().filter(|name| text.contains(name)).map(String::from),
    );
    // XCOFF has a symbol for each declaration, and RISC-V one with no name for each label in debug info.
    words.retain(|word| !word.contains(MARK) && !word.starts_with(' '));
    Ok(words)
}

/// The modules of bitcode, and the kinds of their summaries.
fn blocks(file: &[u8]) -> Result<Vec<String>> {
    let dump = printed_by("llvm-bcanalyzer-22", &["--dump"], file)?;
    let tags = dump.lines().filter_map(|line| line.trim_start().strip_prefix('<')?.split(' ').next());
    Ok(tags
        .filter(|tag| *tag == "MODULE_BLOCK" || tag.ends_with("SUMMARY_BLOCK") && !tag.starts_with('/'))
        .map(String::from)
        .collect())
}

/// The keywords of IR, the names of its globals, and its strings.
fn ir(file: &[u8], clang: &Path) -> Result<Vec<String>> {
    let args = ["-w", "-x", "ir", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-o", "-", "-"];
    let text = printed_by(clang, &args, file)?;
    let code = text.lines().filter(|line| !line.contains(MARK));
    let words = code.filter_map(|line| line.split(';').next()).flat_map(|line| line.split([' ', '(', ')', ',']));
    let is_kept =
        |word: &&str| word.starts_with(['@', '"']) || word.starts_with("!\"") || word.chars().all(char::is_alphabetic);
    Ok(words.filter(|word| !word.is_empty()).filter(is_kept).map(without_digits).collect())
}
