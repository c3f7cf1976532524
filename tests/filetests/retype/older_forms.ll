; Lifetime markers with a size and calls of debug intrinsics follow, and promises about the old type go.
; RUN: retype --from double --to float

define nofpclass(inf) double @f(ptr dereferenceable(8) %p) !dbg !3 {
  %slot = alloca [2 x double], align 16
  call void @llvm.lifetime.start.p0(i64 16, ptr %slot)
  %x = load double, ptr %p, align 8, !tbaa !8
  %y = fdiv double 1.0, %x, !fpmath !7
  call void @llvm.dbg.value(metadata double %y, metadata !4, metadata !DIExpression()), !dbg !5
  call void @llvm.dbg.value(metadata double %y, metadata !4, metadata !DIExpression(DW_OP_LLVM_fragment, 32, 32)), !dbg !5
  call void @llvm.lifetime.end.p0(i64 16, ptr %slot)
  ret double %y
}

declare void @llvm.lifetime.start.p0(i64 immarg, ptr)
declare void @llvm.lifetime.end.p0(i64 immarg, ptr)
declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocalVariable(name: "y", scope: !3, type: !6)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DIBasicType(name: "double", size: 64, encoding: DW_ATE_float)
!7 = !{float 2.5}
!8 = !{!9, !9, i64 0}
!9 = !{!"double", !10, i64 0}
!10 = !{!"root"}
