//! Shapes of one function with many stack slots.

use std::io::{Result, Write};

use super::PARAMS;

pub fn counted_loops(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "define i32 @root({PARAMS}) {{\nafter0:\n  %sum0 = load float, ptr @scale")?;
    (1..=size).try_for_each(|n| writeln!(out, "  %array{n} = alloca [4 x float]"))?;
    for (before, n) in (0..size).zip(1..) {
        writeln!(
            out,
            "  call void @llvm.lifetime.start.p0(ptr %array{n})
  br label %loop{n}
loop{n}:
  %i{n} = phi i32 [ 0, %after{before} ], [ %next{n}, %loop{n} ]
  %old{n} = phi float [ %sum{before}, %after{before} ], [ %new{n}, %loop{n} ]
  %new{n} = fadd float %old{n}, 0.5
  %element{n} = getelementptr [4 x float], ptr %array{n}, i32 0, i32 %i{n}
  store float %new{n}, ptr %element{n}
  %next{n} = add i32 %i{n}, 1
  %more{n} = icmp ult i32 %next{n}, 4
  br i1 %more{n}, label %loop{n}, label %after{n}
after{n}:
  %first{n} = load float, ptr %array{n}
  %sum{n} = fadd float %first{n}, %new{n}
  call void @llvm.lifetime.end.p0(ptr %array{n})"
        )?;
    }
    writeln!(
        out,
        "  %result = fptosi float %sum{size} to i32
  ret i32 %result
}}
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)"
    )
}

pub fn aggregates(size: usize, out: &mut impl Write) -> Result<()> {
    writeln!(out, "define i32 @root({PARAMS}) {{\n  %wide = alloca [{size} x i32]")?;
    (0..=size).try_for_each(|n| writeln!(out, "  %slot{n} = alloca %pair\n  %holder{n} = alloca ptr"))?;
    writeln!(out, "  call void @llvm.memcpy.p0.p0.i64(ptr %slot0, ptr %p, i64 16, i1 false)")?;
    for (before, n) in (0..size).zip(1..) {
        writeln!(
            out,
            "  store ptr %slot{before}, ptr %holder{n}
  %from{n} = load ptr, ptr %holder{n}
  call void @llvm.memcpy.p0.p0.i64(ptr %slot{n}, ptr %from{n}, i64 16, i1 false)
  %field{n} = load i32, ptr %slot{n}
  %element{n} = getelementptr [{size} x i32], ptr %wide, i32 0, i32 {before}
  store i32 %field{n}, ptr %element{n}"
        )?;
    }
    writeln!(
        out,
        "  %result = load i32, ptr %element{size}
  ret i32 %result
}}
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)"
    )
}
