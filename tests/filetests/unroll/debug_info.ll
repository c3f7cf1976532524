; Each copy has its own atoms and assign ids, and a duplication factor for sample profiles. The loop keeps its location.
; RUN: unroll --count 2
; RUN: unroll --full
define i32 @f(ptr %p) !dbg !3 {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %i, ptr %p, !DIAssignID !6, !dbg !DILocation(line: 2, scope: !3, atomGroup: 1, atomRank: 1)
    #dbg_assign(i32 %i, !4, !DIExpression(), !6, ptr %p, !DIExpression(), !5)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done, !llvm.loop !7
done:
    #dbg_value(i32 %next, !4, !DIExpression(), !5)
  ret i32 %next
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug, debugInfoForProfiling: true)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition, keyInstructions: true)
!4 = !DILocalVariable(name: "v", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = distinct !DIAssignID()
!7 = distinct !{!7, !5}
