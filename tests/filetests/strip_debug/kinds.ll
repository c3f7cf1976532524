; A loop keeps its hints. With the line tables, a location keeps its scope, and a unit that asks for no debug info gets none.
; RUN: strip-debug
; RUN: strip-debug --keep-lines
@count = global i32 0, !dbg !20
declare !dbg !22 ptr @allocate()

define void @f(i1 %c) !dbg !4 {
entry:
  %slot = alloca i32, !DIAssignID !19
    #dbg_assign(i32 poison, !9, !DIExpression(), !19, ptr %slot, !DIExpression(), !10)
  %p = call ptr @allocate(), !dbg !10, !heapallocsite !7, !annotation !{!"kept"}
  br label %plain
plain:
  br i1 %c, label %plain, label %hinted, !dbg !12, !llvm.loop !13
hinted:
    #dbg_value(i32 1, !9, !DIExpression(), !10)
  br i1 %c, label %hinted, label %done, !dbg !12, !llvm.loop !14
done:
  ret void
}

!llvm.dbg.cu = !{!0, !1}
!llvm.module.flags = !{!16, !17, !18}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug, globals: !{!20}, retainedTypes: !{!7})
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, emissionKind: NoDebug)
!2 = !DIFile(filename: "a.c", directory: "")
!3 = !DIFile(filename: "body.inc", directory: "")
!4 = distinct !DISubprogram(name: "f", linkageName: "_Z1f", scope: !8, file: !2, line: 1, type: !5, spFlags: DISPFlagDefinition, unit: !0, retainedNodes: !{!9})
!5 = !DISubroutineType(types: !{null, !7})
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DINamespace(name: "space", scope: null)
!9 = !DILocalVariable(name: "x", scope: !4, type: !7)
!10 = !DILocation(line: 2, scope: !4)
!11 = !DILexicalBlockFile(scope: !4, file: !3, discriminator: 2)
!12 = !DILocation(line: 3, scope: !11)
!13 = distinct !{!13, !10, !12}
!14 = distinct !{!14, !10, !15}
!15 = !{!"llvm.loop.vectorize.followup_all", !23}
!16 = !{i32 2, !"Debug Info Version", i32 3}
!17 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!18 = !{i32 8, !"PIC Level", i32 2}
!19 = distinct !DIAssignID()
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "count", scope: !0, type: !7, isLocal: false, isDefinition: true)
!22 = !DISubprogram(name: "allocate", type: !5, spFlags: 0)
!23 = distinct !{!23, !12, !{!"llvm.loop.unroll.disable"}}
