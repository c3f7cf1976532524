; gcov finds lines by their locations, so only the rest can go. The calls of older releases go as records do.
; RUN: not strip-debug
; RUN: strip-debug --keep-lines
declare void @llvm.dbg.value(metadata, metadata, metadata)

define void @f() !dbg !2 {
  call void @llvm.dbg.value(metadata i32 0, metadata !DILocalVariable(name: "x", scope: !2), metadata !DIExpression()), !dbg !4
  ret void, !dbg !4
}

!llvm.dbg.cu = !{!0}
!llvm.gcov = !{!5}
!llvm.module.flags = !{!3}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !DILocation(line: 2, scope: !2)
!5 = !{!"a.gcno", !"a.gcda", !0}
