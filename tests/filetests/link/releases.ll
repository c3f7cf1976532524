; The forms of LLVM 15 that LLVM 22 does not read beside its own are brought up to date.
; RUN: link - new.ll
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@vtable = constant { [2 x ptr] } zeroinitializer
@point = global ptr getelementptr inbounds ({ [2 x ptr] }, ptr @vtable, i32 0, inrange i32 0, i32 1)
@maybe = extern_weak global i8

define <2 x i32> @old(ptr %p, <2 x i1> %mask) !dbg !3 {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr nonnull %slot)
  call void @llvm.dbg.declare(metadata ptr %slot, metadata !5, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.addr(metadata ptr %slot, metadata !5, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 16)), !dbg !7
  %v = call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, i32 8, <2 x i1> %mask, <2 x i32> undef)
  call void @llvm.lifetime.end.p0(i64 4, ptr %slot)
  ret <2 x i32> %v
}

define i32 @expressions(i32 %x, ptr %p) {
entry:
  call void @llvm.lifetime.start.p0(i64 4, ptr %p)
  switch i32 %x, label %done [ i32 0, label %done ]
done:
  %r = phi i32 [ zext (i1 icmp ne (ptr @maybe, ptr null) to i32), %entry ], [ zext (i1 icmp ne (ptr @maybe, ptr null) to i32), %entry ]
  ret i32 %r
}

declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr nocapture)
declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, i32 immarg, <2 x i1>, <2 x i32>)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.addr(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "old.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "old", file: !1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "slot", scope: !3, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
;--- new.ll
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

define void @new() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  ret void
}

declare void @llvm.lifetime.start.p0(ptr captures(none))
