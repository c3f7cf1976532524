//! One seed: a program, its transforms and the comparison.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Output;

use anyhow::{Result, anyhow, ensure};
use fastrand::Rng;
use xshell::Shell;

const UNTOUCHED_SECONDS: u32 = 3;
/// Inlining can grow a program to where `-O2` takes minutes.
const MAX_OPTIMISED_BYTES: usize = 30_000_000;
/// Any other command that takes this long has hung.
const HANG_SECONDS: u32 = 120;
/// How `timeout` exits when the time is up.
const TIMED_OUT: i32 = 124;
/// By default Csmith hardly ever passes a struct that is large enough to be `byval`.
const LARGE_STRUCTS: &str = "--no-pointers --no-bitfields --no-volatiles --max-struct-fields 20 --max-funcs 20";
/// Csmith writes no `switch`. This sends each condition through one, by a value that the optimiser cannot know.
const SWITCHES: &str = "static volatile int zero;
#define if(c) if (({ int way = 0; switch (((c) ? __LINE__ % 7 + 3 : __LINE__ % 23 - 20) + zero) { \
    case 3 ... 5: case 8: way++; case 6: way++; break; case 7: case 9: way = zero + 5; case -9 ... -7: break; } way; }))
";
/// With these, every operation on floats has one result, whichever pass computes it.
const EXACT_FLOATS: &str = "-Wno-incompatible-pointer-types -fno-strict-float-cast-overflow -ffp-contract=off";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Transform {
    Duplicate,
    Mem2reg,
    Simplify,
    Cse,
    Dce,
    Reg2mem,
    LowerSwitch,
    StripDebug,
    Internalize,
    Specialize,
    Peel,
    Unroll,
    UnrollFull,
    Outline,
    Sroa,
    UndoByval,
    AddArg,
    Inline,
    /// Moves a function to a module of its own and imports it back.
    Import,
    /// Cuts a module in two, and links the halves as bitcode.
    Link,
    /// Makes two modules of one. The transforms after it see each half alone.
    Split,
}

pub const TRANSFORMS: [Transform; 21] = {
    use Transform::*;
    [
        Duplicate,
        Mem2reg,
        Simplify,
        Cse,
        Dce,
        Reg2mem,
        LowerSwitch,
        StripDebug,
        Internalize,
        Specialize,
        Peel,
        Unroll,
        UnrollFull,
        Outline,
        Sroa,
        UndoByval,
        AddArg,
        Inline,
        Import,
        Link,
        Split,
    ]
};

/// A target whose programs can be run here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    X86_64,
    I386,
    AArch64,
}

impl Target {
    pub fn of_seed(seed: u64) -> Self {
        [Self::X86_64, Self::I386, Self::AArch64][(seed % 3) as usize]
    }

    fn clang(self) -> &'static str {
        match self {
            Self::X86_64 => "clang-22 -w -fuse-ld=lld",
            Self::I386 => "clang-22 -w -fuse-ld=lld -m32",
            Self::AArch64 => "clang-22 -w -fuse-ld=lld --target=aarch64-linux-gnu -static",
        }
    }

    fn emulator(self) -> &'static str {
        if self == Self::AArch64 { "qemu-aarch64" } else { "" }
    }
}

pub enum Outcome {
    /// Untouched, the program runs for too long or crashes, so there is nothing to compare with.
    NoChecksum,
    Same {
        changed_by: BTreeSet<Transform>,
    },
}

pub struct Trial<'a> {
    shell: Shell,
    rng: Rng,
    target: Target,
    ir_clone: &'a Path,
    /// The commands so far, each of which can be typed in the trial's folder.
    log: Vec<String>,
    is_split: bool,
}

impl<'a> Trial<'a> {
    /// Works in `folder`, which stays only after a failure.
    pub fn run(seed: u64, folder: &Path, ir_clone: &'a Path) -> Result<Outcome> {
        let shell = Shell::new()?;
        shell.remove_path(folder)?;
        shell.change_dir(shell.create_dir(folder)?);
        let mut trial = Self {
            shell,
            rng: Rng::with_seed(seed),
            target: Target::of_seed(seed),
            ir_clone,
            log: Vec::new(),
            is_split: false,
        };
        let outcome = trial
            .compare(seed)
            .map_err(|error| anyhow!("in {}:\n  {}\n{error:#}", folder.display(), trial.log.join("\n  ")))?;
        trial.shell.remove_path(folder)?;
        Ok(outcome)
    }

    fn compare(&mut self, seed: u64) -> Result<Outcome> {
        let mut modules = vec![self.compile(seed)?];
        let clang = self.target.clang();
        let emulator = self.target.emulator();
        self.tool(&format!("{clang} {} -o untouched", modules[0]))?;
        let untouched = self.run_with_limit(UNTOUCHED_SECONDS, &format!("{emulator} ./untouched"))?;
        let was_killed = untouched.status.code().is_none_or(|code| code == TIMED_OUT || code > 128);
        if was_killed {
            return Ok(Outcome::NoChecksum);
        }
        let expected = Printed::of(untouched)?;
        ensure!(expected.stdout.starts_with("checksum = "), "the untouched program prints no checksum");

        let mut changed_by = BTreeSet::new();
        let mut sequence = TRANSFORMS;
        self.rng.shuffle(&mut sequence);
        for transform in sequence {
            for module in std::mem::take(&mut modules) {
                let before = self.ir_clone(&format!("print {module}"))?;
                for result in self.apply(transform, &module)? {
                    let complaints = self.tool(&format!("opt-22 -disable-output {result}"))?.stderr;
                    ensure!(complaints.is_empty(), "LLVM warns: {complaints}");
                    if self.shell.read_file(&result)? != self.shell.read_file(&before)? {
                        changed_by.insert(transform);
                    }
                    modules.push(result);
                }
            }
        }

        // Wrong flags and alias scopes show only once optimised.
        let bytes = modules.iter().map(|module| Ok(self.shell.read_file(module)?.len())).sum::<Result<usize>>()?;
        let levels: &[&str] = if bytes <= MAX_OPTIMISED_BYTES { &["-O0", "-O2"] } else { &["-O0"] };
        for level in levels {
            self.tool(&format!("{clang} {level} {} -o transformed", modules.join(" ")))?;
            let printed = self.tool(&format!("{emulator} ./transformed"))?.stdout;
            ensure!(printed == expected.stdout, "it prints {printed:?}, and untouched {:?}", expected.stdout);
        }
        Ok(Outcome::Same { changed_by })
    }

    fn compile(&mut self, seed: u64) -> Result<String> {
        let style = self.pick(["", LARGE_STRUCTS]);
        let (numbers, float_flags) = match (self.rng.u32(..3) == 0, self.target) {
            // The x87 rounds when it spills, so moving code changes results. Integers may still pass through it.
            (true, Target::I386) => ("--float", format!("{EXACT_FLOATS} -msse2 -mfpmath=sse")),
            (true, _) => ("--float", EXACT_FLOATS.into()),
            (false, Target::I386) => ("", "-march=i686".into()),
            (false, _) => ("", String::new()),
        };
        self.tool(&format!("csmith --seed {seed} --unions {style} {numbers} --output program.c"))?;
        let level = self.pick(["-O0 -Xclang -disable-O0-optnone", "-O1", "-O2", "-O3", "-Os"]);
        let debug = self.pick(["", "-g"]);
        // Left to itself, the optimiser leaves few calls to work on.
        let calls = self.pick(["", "-fno-inline-functions", "-fno-inline-functions"]);
        let names = self.pick(["", "-fno-discard-value-names"]);
        let switches = self.pick(["", "-include switches.h"]);
        self.shell.write_file("switches.h", SWITCHES)?;
        let flags = format!("{level} {debug} {calls} {names} {switches} {float_flags}");
        self.tool(&format!(
            "{} -I/usr/include/csmith -S -emit-llvm {flags} program.c -o program.ll",
            self.target.clang()
        ))?;
        Ok("program.ll".into())
    }

    /// Returns the files that replace `module`.
    fn apply(&mut self, transform: Transform, module: &str) -> Result<Vec<String>> {
        let whole = if self.is_split { "" } else { self.pick(["", "--whole-program"]) };
        let size = self.pick([30, 100, 300, 1000]);
        // At some levels clang forbids unrolling for every loop.
        let forced = self.pick(["", "--ignore-disable", "--ignore-disable"]);
        let command = match transform {
            Transform::Duplicate => "duplicate --redirect".into(),
            Transform::Mem2reg => "mem2reg".into(),
            Transform::Simplify => "simplify".into(),
            Transform::Cse => "cse".into(),
            Transform::Dce => format!("dce {}", self.pick(["", "--discardable"])),
            Transform::Reg2mem => "reg2mem".into(),
            Transform::LowerSwitch => "lower-switch".into(),
            Transform::StripDebug => format!("strip-debug {}", self.pick(["", "--keep-lines"])),
            // Each half of a split needs the other's symbols.
            Transform::Internalize if self.is_split => return Ok(vec![module.into()]),
            Transform::Internalize => "internalize".into(),
            Transform::Specialize => format!("specialize --auto --max-size {size}"),
            Transform::Peel => format!("peel --count {}", self.rng.u32(1..=3)),
            Transform::Unroll => format!("unroll --count {} {forced}", self.pick([2, 3, 3, 4])),
            Transform::UnrollFull => {
                // With the default budget, its copies would take most of the time of every later step.
                format!("unroll --full --max-growth 1.2 --max-trips {} {forced}", self.pick([4, 12, 100]))
            }
            Transform::Outline => format!("outline --loops {}", self.pick(["", "", "--struct"])),
            Transform::Sroa => "sroa".into(),
            Transform::UndoByval => format!("undo-byval {whole}"),
            Transform::AddArg => {
                format!("add-arg --name ctx --type i64 --value 7 {} {whole}", self.pick(["", "--thread"]))
            }
            Transform::Inline => format!("inline --max-size {size} --ignore-noinline"),
            Transform::Import => {
                let Some(name) = self.shuffled_definitions(module)?.pop() else { return Ok(vec![module.into()]) };
                let [moved, rest] = self.split(module, std::slice::from_ref(&name))?;
                return Ok(vec![self.ir_clone(&format!("import {rest} --from {moved} -f {name}"))?]);
            }
            Transform::Link | Transform::Split => {
                let names = self.shuffled_definitions(module)?;
                if names.is_empty() {
                    return Ok(vec![module.into()]);
                }
                let [first, second] = self.split(module, &names[..names.len().div_ceil(2)])?;
                if transform == Transform::Split {
                    self.is_split = true;
                    return Ok(vec![first, second]);
                }
                self.tool(&format!("ir-clone print {second} -o {second}.bc"))?;
                return Ok(vec![self.ir_clone(&format!("link {first} {second}.bc"))?]);
            }
        };
        let input = if self.rng.u32(..4) == 0 { self.snapshot(module)? } else { module.into() };
        Ok(vec![self.ir_clone(&format!("{command} {input}"))?])
    }

    fn snapshot(&mut self, module: &str) -> Result<String> {
        let snapshot = format!("{module}.json");
        self.tool(&format!("ir-clone print --emit json {module} -o {snapshot}"))?;
        Ok(snapshot)
    }

    /// A module with only these functions, and a module with everything else.
    fn split(&mut self, module: &str, names: &[String]) -> Result<[String; 2]> {
        let picks = names.join(" -f ");
        let only = self.ir_clone(&format!("extract {module} -f {picks}"))?;
        Ok([only, self.ir_clone(&format!("extract {module} -f {picks} --delete"))?])
    }

    fn shuffled_definitions(&mut self, module: &str) -> Result<Vec<String>> {
        let text = self.shell.read_file(module)?;
        let headers = text.lines().filter(|line| line.starts_with("define "));
        let mut names: Vec<String> =
            headers.filter_map(|line| Some(line.split_once('@')?.1.split_once('(')?.0.into())).collect();
        self.rng.shuffle(&mut names);
        Ok(names)
    }

    fn pick<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.rng.u32(..N as u32) as usize]
    }

    /// Runs a command of the program, and returns the file that it wrote.
    fn ir_clone(&mut self, args: &str) -> Result<String> {
        let result = format!("{}.ll", self.log.len());
        self.tool(&format!("ir-clone {args} -o {result}"))?;
        Ok(result)
    }

    /// Runs a command line that must succeed.
    fn tool(&mut self, line: &str) -> Result<Printed> {
        let output = self.run_with_limit(HANG_SECONDS, line)?;
        ensure!(output.status.code() != Some(TIMED_OUT), "it ran for over {HANG_SECONDS} seconds");
        Printed::of(output)
    }

    /// Runs a command line, which is split at spaces, for at most `seconds`.
    fn run_with_limit(&mut self, seconds: u32, line: &str) -> Result<Output> {
        let words: Vec<&str> = line.split_whitespace().collect();
        self.log.push(words.join(" "));
        let program = if words[0] == "ir-clone" { self.ir_clone } else { Path::new(words[0]) };
        let command = self.shell.cmd("timeout").arg(seconds.to_string()).arg(program).args(&words[1..]);
        Ok(command.ignore_status().output()?)
    }
}

struct Printed {
    stdout: String,
    stderr: String,
}

impl Printed {
    /// The command must have succeeded.
    fn of(output: Output) -> Result<Self> {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        ensure!(output.status.success(), "{}\n{stderr}", output.status);
        Ok(Self { stdout, stderr })
    }
}
