//! Sizes, alignments and offsets against those that LLVM computes.
#![cfg(feature = "llvm")]

use std::fmt::Write;

use ir_core::analysis::DataLayout;
use ir_core::{AddrSpace, FloatKind, Module, StructBody, Type, TypeId};
use ir_tests::llvm;

const TRIPLES: &str = "x86_64-pc-linux-gnu x86_64-pc-windows-msvc i686-unknown-linux-gnu i386-apple-darwin wasm32 \
    wasm64 amdgcn-amd-amdhsa aarch64-linux-gnu arm64-apple-macosx aarch64-pc-windows-msvc armv7-linux-gnueabihf \
    thumbv7m-none-eabi riscv32 riscv64 powerpc64le-linux-gnu loongarch64 bpfel s390x avr nvptx nvptx64";

/// Scalars and vectors of many widths, then arrays and structs of those and of each other.
fn sample_types(module: &mut Module) -> Vec<(TypeId, String)> {
    let mut types = Vec::new();
    for bits in [1, 7, 8, 16, 24, 32, 36, 64, 65, 128, 256, 1000] {
        types.push((module.int_type(bits), format!("i{bits}")));
    }
    for name in ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"] {
        types.push((module.intern_type(Type::Float(FloatKind::from_keyword(name).unwrap())), name.into()));
    }
    for space in [0, 1, 3, 5, 6, 7, 8, 9, 10, 270, 999] {
        types.push((module.ptr_type(AddrSpace(space)), format!("ptr addrspace({space})")));
    }
    for (index, (element, text)) in types.clone().into_iter().enumerate() {
        for len in [3, 1 << (index % 6)] {
            types.push((module.vector_type(len, element), format!("<{len} x {text}>")));
        }
    }
    for step in 0..150 {
        let picks: Vec<_> = (1..=step % 5).map(|n| types[(step * 31 + n * n * 17) % types.len()].clone()).collect();
        let (fields, texts): (Vec<_>, Vec<_>) = picks.into_iter().unzip();
        let (packed, list) = (step % 4 == 1, texts.join(", "));
        types.push(if step % 7 == 3 && !fields.is_empty() {
            (module.array_type(step as u64 % 4, fields[0]), format!("[{} x {}]", step % 4, texts[0]))
        } else {
            let ty = module.intern_type(Type::Struct(StructBody { fields: fields.into(), packed }));
            (ty, if packed { format!("<{{ {list} }}>") } else { format!("{{ {list} }}") })
        });
    }
    types
}

fn numbers_after(text: &str, marker: &str) -> Vec<u64> {
    let number = |rest: &str| rest.split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
    text.split(marker).skip(1).map(number).collect()
}

#[test]
fn layouts_agree_with_llvm() {
    let mut module = Module::new();
    let types = sample_types(&mut module);
    for triple in TRIPLES.split_whitespace() {
        let header = format!("target triple = \"{triple}\"\n");
        let filled = llvm::normalize(&header);
        let stated = filled.split("datalayout = \"").nth(1).map_or("", |rest| rest.split('"').next().unwrap());
        module.target_triple = triple.into();
        let layouts = [DataLayout::parse(stated).unwrap(), DataLayout::of(&module).unwrap()];

        let (mut accesses, mut offsets) = (String::new(), String::new());
        let space = layouts[0].alloca_addr_space().0;
        for (ty, text) in &types {
            writeln!(accesses, "alloca {text}, addrspace({space})\nload {text}, ptr %p").unwrap();
            let fields = 0..module.ty(*ty).struct_body().map_or(0, |body| body.fields.len());
            for indices in ["i32 1".into()].into_iter().chain(fields.map(|field| format!("i32 0, i32 {field}"))) {
                let address = format!("getelementptr ({text}, ptr null, {indices})");
                writeln!(offsets, "store i64 ptrtoint (ptr {address} to i64), ptr %p").unwrap();
            }
        }
        let function = |body| format!("{header}define void @f(ptr %p) {{\n{body}ret void\n}}");
        let aligns = numbers_after(&llvm::normalize(&function(accesses)), ", align ");
        let folded =
            llvm::tool("opt-22", &["-S", "-passes=instcombine"], &function(offsets.replace("store", "store volatile")));

        for layout in &layouts {
            let (mut aligns, mut offsets) =
                (aligns.iter().copied(), numbers_after(&folded, "volatile i64 ").into_iter());
            for (ty, text) in &types {
                let ours = layout.type_layout(&module, *ty).unwrap();
                assert_eq!(Some(ours.preferred_align().bytes()), aligns.next(), "{triple}: {text}");
                assert_eq!(Some(ours.abi_align().bytes()), aligns.next(), "{triple}: {text}");
                for offset in [ours.alloc_size()].iter().chain(ours.field_offsets()) {
                    assert_eq!(Some(*offset), offsets.next(), "{triple}: {text}");
                }
            }
            assert_eq!((aligns.next(), offsets.next()), (None, None));
        }
        let facts = |layout: &DataLayout| {
            let spaces = [layout.alloca_addr_space(), layout.program_addr_space(), layout.global_addr_space()];
            let pointer = |space| (layout.index_bits(space), layout.is_non_integral(space));
            (layout.is_big_endian(), spaces, (0..300).map(AddrSpace).map(pointer).collect::<Vec<_>>())
        };
        assert_eq!(facts(&layouts[0]), facts(&layouts[1]), "{triple}");
    }
}

#[test]
fn the_same_strings_are_refused() {
    let strings = "S0 S8 S12 Fi0 Fn8 Fx8 s0:64 a0:0:64 a1:8 a:0 a:0:0 a:64:32 p(x):32:32 pu:32:32 pue1:32:32 p1():32:32 \
        p1(A):8:8 p1(a):8:8-p2(a):8:8 p:32 p:0:8 p:32:32:32:64 p:32:32:32:32:32 px:8:8 ni ni:0 ni:1:2 e- ee E n n8:0 \
        n8:16 i32:0 i8:16 i32 i32:32:32:32 i+8:8 v0:8 f32:65536 m:e m:z m A A16777216 G1 z";
    for string in strings.split_whitespace() {
        let theirs = llvm::try_tool("opt-22", &["-disable-output"], format!("target datalayout = \"{string}\""));
        assert_eq!(DataLayout::parse(string).is_ok(), theirs.status.success(), "{string}");
    }
}
