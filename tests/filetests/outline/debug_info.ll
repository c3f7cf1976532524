; `n` has one value, and `kept` one address, so both are described in the new function. The caller's `i` must not seem
; to be 0 after the loop. `late` is declared in the loop and lives on after it. The store has an assign id of its own.
; RUN: outline --loops
define i32 @f(i32 %n) !dbg !3 {
entry:
  %kept = alloca i32
  %late = alloca i32
    #dbg_value(i32 %n, !6, !DIExpression(), !11)
    #dbg_value(i32 0, !7, !DIExpression(), !11)
    #dbg_declare(ptr %kept, !8, !DIExpression(), !11)
  %unused = add i32 %n, 1, !dbg !11
  store i32 0, ptr %kept, !dbg !11, !DIAssignID !17
  br label %loop, !dbg !11

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
    #dbg_label(!16, !12)
    #dbg_value(!DIArgList(i32 %i, i32 %unused), !7, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !11)
    #dbg_declare(ptr %late, !9, !DIExpression(), !12)
  store i32 %i, ptr %kept, !dbg !12, !DIAssignID !17
  store i32 %i, ptr %late, !dbg !12
  %next = add i32 %i, 1, !dbg !13
  %more = icmp ult i32 %next, %n, !dbg !12
  br i1 %more, label %loop, label %done, !dbg !12, !llvm.loop !18

done:
  %r = load i32, ptr %late, !dbg !12
  ret i32 %r, !dbg !11
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 5, type: !4, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0)
!4 = !DISubroutineType(types: !{!5, !5})
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocalVariable(name: "n", arg: 1, scope: !3, type: !5)
!7 = !DILocalVariable(name: "i", scope: !3, type: !5)
!8 = !DILocalVariable(name: "kept", scope: !3, type: !5)
!9 = !DILocalVariable(name: "late", scope: !10, type: !5)
!10 = distinct !DILexicalBlock(scope: !3, file: !1, line: 7)
!11 = !DILocation(line: 6, scope: !3)
!12 = !DILocation(line: 8, scope: !10)
!13 = !DILocation(line: 2, scope: !14, inlinedAt: !15)
!14 = distinct !DISubprogram(name: "bump", scope: !1, file: !1, line: 1, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!15 = distinct !DILocation(line: 9, scope: !10)
!16 = !DILabel(scope: !10, name: "top", file: !1, line: 7)
!17 = distinct !DIAssignID()
!18 = distinct !{!18, !12}
