; A value that comes from a declaration is at line 0 of the declaration's scope, inlined where that was. So is one that
; stands in for a missing `#dbg_assign`. A `#dbg_assign` that becomes a value keeps its own location.
; RUN: mem2reg
; UNLIKE LLVM: @never_written keeps its variable by a `#dbg_value` of poison, and LLVM by a `#dbg_declare` of poison.
define i32 @inlined(i1 %c) !dbg !10 {
entry:
  %x = alloca i32
    #dbg_declare(ptr %x, !6, !DIExpression(), !11)
  store i32 1, ptr %x, !dbg !12
  br i1 %c, label %then, label %exit

then:
  store i32 2, ptr %x, !dbg !13
  br label %exit

exit:
  %r = load i32, ptr %x, !dbg !12
  ret i32 %r
}

define void @never_written() !dbg !20 {
  %x = alloca i32
    #dbg_declare(ptr %x, !21, !DIExpression(), !22)
  ret void
}

define i32 @assigned(i1 %c) !dbg !30 {
entry:
  %x = alloca i32, !DIAssignID !32
    #dbg_assign(i1 poison, !31, !DIExpression(), !32, ptr %x, !DIExpression(), !34)
  store i32 1, ptr %x, !DIAssignID !33
    #dbg_assign(i32 1, !31, !DIExpression(), !33, ptr %x, !DIExpression(), !35)
  br i1 %c, label %then, label %exit

then:
  store i32 2, ptr %x
  br label %exit

exit:
  %r = load i32, ptr %x
  ret i32 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "locations.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = distinct !DISubprogram(name: "callee", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocalVariable(name: "x", scope: !7, type: !4)
!7 = distinct !DILexicalBlock(scope: !5, file: !1, line: 2)
!10 = distinct !DISubprogram(name: "inlined", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocation(line: 3, column: 9, scope: !7, inlinedAt: !14)
!12 = !DILocation(line: 11, column: 1, scope: !10)
!13 = !DILocation(line: 4, column: 5, scope: !5, inlinedAt: !14)
!14 = distinct !DILocation(line: 12, column: 3, scope: !10)
!20 = distinct !DISubprogram(name: "never_written", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!21 = !DILocalVariable(name: "x", scope: !20, type: !4)
!22 = !DILocation(line: 21, column: 7, scope: !20)
!30 = distinct !DISubprogram(name: "assigned", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!31 = !DILocalVariable(name: "x", scope: !30, type: !4)
!32 = distinct !DIAssignID()
!33 = distinct !DIAssignID()
!34 = !DILocation(line: 31, column: 7, scope: !30)
!35 = !DILocation(line: 32, column: 5, scope: !30)
