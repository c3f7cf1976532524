; Each piece gets its fragment of the variables.
; RUN: sroa
define void @declared(i32 %a, i32 %b, ptr %p) !dbg !10 {
  %pair = alloca { i32, i32 }
    #dbg_declare(ptr %pair, !11, !DIExpression(), !19)
  %shared = alloca { i32, i32, ptr }
  %second = getelementptr i8, ptr %shared, i64 4
    ; A variable that is one piece has no fragment.
    #dbg_declare(ptr %shared, !12, !DIExpression(DW_OP_plus_uconst, 4), !19)
    #dbg_declare(ptr %shared, !13, !DIExpression(DW_OP_LLVM_fragment, 64, 64), !19)
    #dbg_declare(ptr %shared, !14, !DIExpression(DW_OP_plus_uconst, 8, DW_OP_deref), !19)
    ; These are narrower than their piece. Only the first is its low bits.
    #dbg_declare(ptr %second, !15, !DIExpression(), !19)
    #dbg_declare(ptr %second, !16, !DIExpression(DW_OP_plus_uconst, 1), !19)
  %field = getelementptr i8, ptr %pair, i64 4
  %pointer = getelementptr i8, ptr %shared, i64 8
  store i32 %a, ptr %pair
  store i32 %b, ptr %field
  store i32 %b, ptr %shared
  store i32 %a, ptr %second
  store ptr %p, ptr %pointer
    #dbg_value(ptr %second, !17, !DIExpression(DW_OP_deref), !19)
  ret void
}

define void @partly_in_memory(i32 %a, ptr %p) !dbg !20 {
  %s = alloca [64 x i32]
    #dbg_declare(ptr %s, !21, !DIExpression(), !29)
    #dbg_declare(ptr %s, !22, !DIExpression(DW_OP_plus_uconst, 12), !29)
  call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 256, i1 false)
  store i32 %a, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 256, i1 false)
  ret void
}

; The store of 9 is gone, and only its assignment is left. The copy assigns to a slot that escapes.
define void @tracked(i32 %a) !dbg !30 {
  %pair = alloca { i32, i32 }, !DIAssignID !40
    #dbg_assign(i1 poison, !31, !DIExpression(), !40, ptr %pair, !DIExpression(), !39)
  %kept = alloca { i32, i32 }, !DIAssignID !41
    #dbg_assign(i1 poison, !32, !DIExpression(), !41, ptr %kept, !DIExpression(), !39)
  %field = getelementptr i8, ptr %pair, i64 4
  call void @llvm.memset.p0.i64(ptr %pair, i8 0, i64 8, i1 false), !DIAssignID !42
    #dbg_assign(i8 0, !31, !DIExpression(), !42, ptr %pair, !DIExpression(), !39)
    #dbg_assign(i32 9, !31, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !43, ptr %field, !DIExpression(), !39)
  store i32 %a, ptr %field, !DIAssignID !44
    #dbg_assign(i32 %a, !31, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !44, ptr %field, !DIExpression(), !39)
  call void @llvm.memcpy.p0.p0.i64(ptr %kept, ptr %pair, i64 8, i1 false), !dbg !39, !DIAssignID !45
    #dbg_assign(i1 poison, !32, !DIExpression(), !45, ptr %kept, !DIExpression(), !39)
  call void @use(ptr %kept)
  ret void
}

declare void @use(ptr)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !9}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{null})
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!6 = !DICompositeType(tag: DW_TAG_structure_type, name: "pair", size: 64)
!7 = !DICompositeType(tag: DW_TAG_structure_type, name: "quad", size: 128)
!8 = !DICompositeType(tag: DW_TAG_structure_type, name: "large", size: 2048)
!9 = !{i32 7, !"debug-info-assignment-tracking", i1 true}
!10 = distinct !DISubprogram(name: "declared", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocalVariable(name: "pair", scope: !10, type: !6)
!12 = !DILocalVariable(name: "at_offset", scope: !10, type: !4)
!13 = !DILocalVariable(name: "upper_half", scope: !10, type: !7)
!14 = !DILocalVariable(name: "pointed_to", scope: !10, type: !7)
!15 = !DILocalVariable(name: "low_byte", scope: !10, type: !5)
!16 = !DILocalVariable(name: "inner_byte", scope: !10, type: !5)
!17 = !DILocalVariable(name: "read_through", scope: !10, type: !4)
!19 = !DILocation(line: 1, scope: !10)
!20 = distinct !DISubprogram(name: "partly_in_memory", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!21 = !DILocalVariable(name: "large", scope: !20, type: !8)
!22 = !DILocalVariable(name: "element", scope: !20, type: !4)
!29 = !DILocation(line: 2, scope: !20)
!30 = distinct !DISubprogram(name: "tracked", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!31 = !DILocalVariable(name: "pair", scope: !30, type: !6)
!32 = !DILocalVariable(name: "kept", scope: !30, type: !6)
!39 = !DILocation(line: 3, scope: !30)
!40 = distinct !DIAssignID()
!41 = distinct !DIAssignID()
!42 = distinct !DIAssignID()
!43 = distinct !DIAssignID()
!44 = distinct !DIAssignID()
!45 = distinct !DIAssignID()
