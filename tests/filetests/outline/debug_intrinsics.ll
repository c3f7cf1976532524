; The forms of LLVM 18: calls for records, and markers with a size.
; RUN: outline --loops --struct
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.lifetime.start.p0(i64, ptr)

define void @f(i32 %n) !dbg !3 {
entry:
  call void @llvm.dbg.value(metadata i32 %n, metadata !6, metadata !DIExpression()), !dbg !8
  call void @llvm.dbg.value(metadata i32 0, metadata !7, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 16)), !dbg !8
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.dbg.value(metadata i32 %i, metadata !7, metadata !DIExpression(DW_OP_LLVM_fragment, 0, 16)), !dbg !8
  %next = add i32 %i, 1, !dbg !8
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 5, type: !4, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DISubroutineType(types: !{null, !5})
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocalVariable(name: "n", arg: 1, scope: !3, type: !5)
!7 = !DILocalVariable(name: "i", scope: !3, type: !5)
!8 = !DILocation(line: 6, scope: !3)
