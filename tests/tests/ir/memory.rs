//! What instructions access, and the code that finds those bytes at run time.

use ir_core::analysis::{AccessSize, DataLayout, MemoryAccess};
use ir_core::passes::lower_memory_intrinsics;
use ir_core::prelude::*;
use ir_tests::checked::{assert_holds, assert_lacks, checked, named, read};

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "dma.copy", effects(reads, writes))]
struct DmaCopy {
    #[inst(access(write, bytes = len, align = 16, volatile))]
    to: Value,
    #[inst(access(read, bytes = len))]
    from: Value,
    len: Value,
}

#[derive(Operands, OpCode, RemapClone)]
#[inst(name = "rt.bump", effects(reads, writes))]
struct Bump {
    #[inst(access(read, write, type_of = amount, atomic))]
    counter: Value,
    amount: Value,
}

fn describe(function: FunctionRef<'_>, access: MemoryAccess) -> String {
    let name = |value| function.name_of(value).to_string();
    let size = match access.size {
        AccessSize::Fixed(bytes) => bytes.to_string(),
        AccessSize::Scalable(bytes) => format!("vscale*{bytes}"),
        AccessSize::Dynamic { count, unit } => format!("{}*{unit}", name(count)),
    };
    let mut text = format!("{} {} {size} align {}", access.kind, name(access.address), access.align.bytes());
    text.extend(access.ordering.map(|ordering| format!(" {ordering}")));
    text.extend(access.is_volatile.then_some(" volatile"));
    if let Some(lanes) = access.lanes {
        let addresses = format!("{:?}", lanes.addresses);
        text += &format!(" {} if {}", addresses.split('(').next().unwrap(), name(lanes.mask));
        text.extend(lanes.length.map(|length| format!(" below {}", name(length))));
    }
    text
}

#[track_caller]
fn accesses_of(line: &str) -> Vec<String> {
    let mut set = InstSet::new();
    set.add_all([Opcode::of::<DmaCopy>(), Opcode::of::<Bump>()]).unwrap();
    let params = "ptr %p, ptr %q, i64 %n, i32 %evl, <4 x i1> %m, <4 x ptr> %ps, <4 x i16> %v";
    let text = format!("declare void @g(ptr)  define void @f({params}) {{ {line}  ret void }}");
    let module = Module::parse_with(text, &set).unwrap();
    ir_core::verify(&module).unwrap();
    let (function, layout) = (module.function(named(&module, "f")), DataLayout::of(&module).unwrap());
    let first = function.insts().next().unwrap();
    function.memory_accesses(first, &layout).map(|access| describe(function, access)).collect()
}

#[test]
fn each_kind_of_access_is_described() {
    let cases: &[(&str, &[&str])] = &[
        ("load i36, ptr %p, align 1", &["read p 5 align 1"]),
        ("load atomic volatile i32, ptr %p acquire, align 8", &["read p 4 align 8 acquire volatile"]),
        ("store <vscale x 2 x i32> poison, ptr %p", &["write p vscale*8 align 8"]),
        ("atomicrmw add ptr %p, i64 1 monotonic", &["readwrite p 8 align 8 monotonic"]),
        ("cmpxchg ptr %p, i16 0, i16 1 acq_rel monotonic, align 4", &["readwrite p 2 align 4 acq_rel"]),
        (
            "call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %q, i64 %n, i1 true)",
            &["read q n*1 align 1 volatile", "write p n*1 align 4 volatile"],
        ),
        ("call void @llvm.memset.p0.i32(ptr %p, i8 0, i32 -1, i1 false)", &["write p 4294967295 align 1"]),
        (
            "call void @llvm.memmove.element.unordered.atomic.p0.p0.i64(ptr align 4 %p, ptr align 8 %q, i64 8, i32 4)",
            &["read q 8 align 8 unordered", "write p 8 align 4 unordered"],
        ),
        (
            "call void @llvm.experimental.memset.pattern.p0.i24.i64(ptr %p, i24 1, i64 %n, i1 false)",
            &["write p n*4 align 1"],
        ),
        (
            "call <4 x i16> @llvm.masked.load.v4i16.p0(ptr align 2 %p, <4 x i1> %m, <4 x i16> %v)",
            &["read p 2 align 2 Consecutive if m"],
        ),
        (
            "call void @llvm.masked.scatter.v4i16.v4p0(<4 x i16> %v, <4 x ptr> %ps, <4 x i1> %m)",
            &["write ps 2 align 1 Scattered if m"],
        ),
        (
            "call void @llvm.masked.compressstore.v4i16(<4 x i16> %v, ptr %p, <4 x i1> %m)",
            &["write p 2 align 1 Packed if m"],
        ),
        (
            "call void @llvm.experimental.vp.strided.store.v4i16.p0.i64(<4 x i16> %v, ptr %p, i64 %n, <4 x i1> %m, i32 %evl)",
            &["write p 2 align 1 Strided if m below evl"],
        ),
        ("call void @g(ptr byval([3 x i16]) align 2 %p)", &["read p 6 align 2"]),
        ("call void @g(ptr %p)", &[]),
        ("fence seq_cst", &[]),
        ("dma.copy ptr %p, ptr %q, i64 %n", &["read q n*1 align 1", "write p n*1 align 16 volatile"]),
        ("rt.bump ptr %p, i32 1", &["readwrite p 4 align 1 seq_cst"]),
    ];
    for (line, expected) in cases {
        assert_eq!(accesses_of(line), *expected, "{line}");
    }
}

#[test]
fn the_masked_intrinsics_of_older_releases_have_their_alignment_as_an_argument() {
    let module = read(
        "declare void @llvm.masked.store.v4i16.p0(<4 x i16>, ptr, i32, <4 x i1>)
         define void @f(ptr %p, <4 x i1> %m) {
           call void @llvm.masked.store.v4i16.p0(<4 x i16> zeroinitializer, ptr %p, i32 8, <4 x i1> %m)
           ret void
         }",
    );
    let function = module.function(named(&module, "f"));
    let mut accesses = function.memory_accesses(function.insts().next().unwrap(), &DataLayout::default());
    assert_eq!(describe(function, accesses.next().unwrap()), "write p 2 align 8 Consecutive if m");
}

#[test]
fn a_lowered_copy_keeps_what_the_call_said_of_its_accesses() {
    let mut module = read(
        "define void @f(ptr %p, ptr %q, ptr addrspace(1) %far, i32 %n) memory(argmem: readwrite) {
           call void @llvm.memcpy.p0.p0.i32(ptr %p, ptr %q, i32 %n, i1 true), !nosanitize !{}, !tbaa.struct !{}
           call void @llvm.memmove.p0.p1.i32(ptr %p, ptr addrspace(1) %far, i32 %n, i1 false)
           %late = alloca i8
           ret void
         }",
    );
    assert_eq!(lower_memory_intrinsics(&mut module.edit(named(&module, "f")), &DataLayout::default()), 1);
    let text = checked(&module);
    assert_holds(
        &text,
        &[
            "zext i32 %n to i64",
            "load volatile i8",
            "store volatile i8",
            "!nosanitize",
            "call void @llvm.memmove",
            "memory(argmem",
        ],
    );
    assert_lacks(&text, &["call void @llvm.memcpy", "!tbaa.struct"]);
    let function = module.function(named(&module, "f"));
    assert_eq!(function.block_of(function.find_value("late").unwrap().as_inst().unwrap()), function.entry());
}
