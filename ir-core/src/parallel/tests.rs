//! The parallel and the serial path of each job give the same result, and a trace shows which path was taken.

use std::cell::{Cell, RefCell};
use std::fs;
use std::path::Path;

use super::MAX_THREADS;
use crate::inst::{InstSet, Opcode};
use crate::ir::Module;
use crate::traits::{OpCode, Operands, RemapClone};
use crate::verify::verify;
use Event::{FellBack, Spawned};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Event {
    /// `join` gave this many tasks to workers.
    Spawned(usize),
    FellBack,
}

thread_local! {
    pub(super) static TRACE: RefCell<Vec<Event>> = const { RefCell::new(Vec::new()) };
    pub(super) static FORCED_CHUNKS: Cell<Option<usize>> = const { Cell::new(None) };
}

/// Cuts every job that `run` starts into `count` chunks, however small the job is.
fn in_chunks<R>(count: usize, run: impl FnOnce() -> R) -> R {
    FORCED_CHUNKS.set(Some(count));
    let result = run();
    FORCED_CHUNKS.set(None);
    result
}

fn trace<R>(job: impl FnOnce() -> R) -> Vec<Event> {
    TRACE.take();
    job();
    TRACE.take()
}

/// Functions of 100 instructions, in clang's order and with each kind of reference that can cross a chunk's end.
fn program(functions: usize) -> String {
    let mut text = String::from("%pair = type { i32, i32 }\n@counter = global %pair zeroinitializer\n");
    let stores = "  store volatile i64 81985529216486895, ptr @counter, align 8, !note !0\n".repeat(98);
    for index in 0..functions {
        let next = (index + 1) % functions;
        text += &format!("define void @f{index}() #0 {{\n{stores}  call void @f{next}() #0\n  ret void\n}}\n");
    }
    text + "attributes #0 = { nounwind }\n!named = !{!0}\n!0 = !{!1, !DIExpression()}\n!1 = distinct !{!0}\n"
}

/// The traces of parsing, verifying, printing, writing bitcode and reading it.
fn traces_of_each_job(text: &str) -> [Vec<Event>; 5] {
    let module = Module::parse(text).unwrap();
    let bitcode = module.to_bitcode().unwrap();
    [
        trace(|| Module::parse(text).unwrap()),
        trace(|| verify(&module).unwrap()),
        trace(|| module.to_string()),
        trace(|| module.to_bitcode().unwrap()),
        trace(|| Module::from_bitcode(&bitcode).unwrap()),
    ]
}

#[test]
fn only_a_large_job_in_a_pool_gets_workers() {
    let pool = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let large = program(900);
    let [parse, verify, print, write, read] = pool(3).install(|| traces_of_each_job(&large));
    // The readers join twice: to read the chunks, and to renumber the workers' bodies.
    assert_eq!(parse, [Spawned(2); 2]);
    assert_eq!(read, [Spawned(2); 2]);
    assert_eq!(verify, [Spawned(2)]);
    assert_eq!(write, [Spawned(3)]);
    // The printer joins once in each round.
    assert_eq!(print, [Spawned(3); 8]);

    assert_eq!(pool(3).install(|| traces_of_each_job(&program(100))).concat(), []);
    assert_eq!(pool(1).install(|| traces_of_each_job(&large)).concat(), []);
    assert_eq!(traces_of_each_job(&large).concat(), []);
    assert_eq!(pool(MAX_THREADS + 1).install(|| super::chunk_count(usize::MAX, 1)), MAX_THREADS);
}

#[test]
fn the_parser_falls_back_on_what_a_worker_cannot_parse() {
    for (last, is_valid) in [
        ("%late = type { i8 }", true),
        ("@0 = global i8 0", true),
        ("@address = global ptr blockaddress(@g, %b)\ndefine void @g() { br label %b\nb: ret void }", true),
        ("define void @f0() { ret void }", false),
        ("nonsense", false),
    ] {
        let events = trace(|| assert_eq!(in_chunks(2, || Module::parse(program(4) + last)).is_ok(), is_valid));
        assert_eq!(events, [Spawned(1), FellBack], "{last}");
    }
}

#[test]
fn custom_instructions_are_parsed_serially() {
    #[derive(Operands, OpCode, RemapClone)]
    #[inst(name = "test.nothing", pure)]
    struct Nothing;

    let mut insts = InstSet::new();
    insts.add(Opcode::of::<Nothing>()).unwrap();
    assert_eq!(trace(|| in_chunks(2, || Module::parse_with(program(4), &insts).unwrap())), []);
}

#[test]
fn a_fault_in_the_chunk_of_a_worker_is_reported_by_a_serial_run() {
    let invalid = Module::parse(program(4) + "define void @last() { ret i8 0 }").unwrap();
    assert_eq!(trace(|| in_chunks(2, || verify(&invalid).unwrap_err())), [Spawned(1), FellBack]);

    // The file ends with the last body, and then a short string table.
    let mut damaged = Module::parse(program(4)).unwrap().to_bitcode().unwrap();
    let end = damaged.len();
    damaged[end - 200..end - 100].fill(0xff);
    assert_eq!(trace(|| in_chunks(2, || Module::from_bitcode(&damaged).unwrap_err())), [Spawned(1), FellBack]);
}

#[test]
#[cfg(debug_assertions)]
fn the_bodies_that_workers_read_belong_to_their_functions() {
    let text = program(4);
    let bitcode = Module::parse(&text).unwrap().to_bitcode().unwrap();
    for module in in_chunks(2, || [Module::parse(&text).unwrap(), Module::from_bitcode(&bitcode).unwrap()]) {
        for function in module.functions() {
            assert_eq!(function.owner, crate::ir::owner::Owner::of(function.id()));
        }
    }
}

type Seen = (String, Option<String>, Option<Vec<u8>>, String);

/// All that can be seen of reading, verifying and writing a file. Snapshots and bitcode show ids too.
fn outcome(file: &[u8]) -> Result<Seen, String> {
    let module = Module::read(file).map_err(|error| error.to_string())?;
    let ids = module
        .functions()
        .flat_map(|it| it.body().insts().map(move |inst| (it.id(), it.body().inst(inst), it.location(inst))));
    let faults = verify(&module).err().map(|faults| faults.to_string());
    let ids = format!("{:?}", Vec::from_iter(ids));
    let bitcode = faults.is_none().then(|| module.to_bitcode().ok()).flatten();
    Ok((module.to_string(), faults, bitcode, ids))
}

#[track_caller]
fn assert_same_in_chunks(name: &str, file: &[u8]) {
    let alone = in_chunks(1, || outcome(file));
    for count in [2, 3, 7] {
        assert!(in_chunks(count, || outcome(file)) == alone, "{name} in {count} chunks");
    }
    if let Ok((.., Some(mut bitcode), _)) = alone
        && !file.starts_with(&bitcode[..4])
    {
        assert_same_in_chunks(name, &bitcode);
        let offset = bitcode.len() * 3 / 4;
        bitcode[offset] ^= 0x55;
        assert_same_in_chunks(name, &bitcode);
    }
}

#[test]
fn cases_and_fixtures_give_the_same() {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests");
    let fixtures = ["bitcode", "llvm23", "old", "printed", "typed"].map(|name| tests.join("fixtures").join(name));
    let (mut files, mut parsed_in_parallel) = (0, 0);
    for folder in fixtures.into_iter().chain([tests.join("cases")]) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let text = fs::read(&path).unwrap();
            assert_same_in_chunks(&path.to_string_lossy(), &text);
            let events = trace(|| in_chunks(3, || Module::parse(&text)));
            files += 1;
            parsed_in_parallel += usize::from(!events.is_empty() && !events.contains(&FellBack));
        }
    }
    // Some files are too short to cut, or in an order that no compiler writes.
    assert!(2 * parsed_in_parallel > files, "only {parsed_in_parallel} of {files} files took the parallel path");
}

#[test]
fn mistakes_that_span_chunks_give_the_same_error() {
    let body = |name: &str, code: &str| format!("define void @{name}() {{\n{code}\nret void\n}}\n");
    let padding = body("padding", &"fence seq_cst\n".repeat(20));
    for (first, last) in [
        (body("f", ""), body("f", "")),
        (body("f", "call void @g()"), body("h", "call addrspace(1) void @g()")),
        (body("f", ""), body("g", "call void @missing()")),
        (body("f", ""), body("g", "store %late zeroinitializer, ptr null") + "%late = type { i8 }"),
        (body("f", "br label %b\nb:"), body("g", "store ptr blockaddress(@f, %b), ptr null")),
        (body("f", "store ptr blockaddress(@g, %b), ptr null"), body("g", "br label %a\na: br label %b\nb:")),
        (body("1", ""), body("0", "")),
        (body("f", "") + "!0 = !{}\n", "!1 = !{!0}\n!0 = !{}\n".into()),
        (body("f", "") + "/*\n", body("hidden", "") + "*/"),
    ] {
        assert_same_in_chunks(&last, format!("{first}{padding}{last}").as_bytes());
    }
}
