; Base types, arrays and structs follow. A union becomes a declaration, and a fragment or a constant's bits lose their value.
; RUN: retype --from float --to double

target triple = "x86_64-unknown-linux-gnu"

%point = type { i32, [2 x float] }

@scale = global float 2.0, align 4, !dbg !20

define void @f(float %x, i32 %n) !dbg !3 {
  %point = alloca %point, align 4
  %either = alloca { float }, align 4
    #dbg_declare(ptr %point, !12, !DIExpression(), !5)
    #dbg_declare(ptr %either, !17, !DIExpression(), !5)
    #dbg_value(float %x, !4, !DIExpression(), !5)
    #dbg_value(i32 %n, !18, !DIExpression(), !5)
    #dbg_value(i32 1065353216, !4, !DIExpression(), !5)
    #dbg_value(float %x, !19, !DIExpression(DW_OP_LLVM_fragment, 32, 32), !5)
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug, globals: !{!20, !22})
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocalVariable(name: "x", scope: !3, type: !6)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!8 = !DICompositeType(tag: DW_TAG_array_type, baseType: !6, size: 64, elements: !{!DISubrange(count: 2)})
!9 = !DICompositeType(tag: DW_TAG_structure_type, name: "point", size: 96, elements: !{!10, !11})
!10 = !DIDerivedType(tag: DW_TAG_member, name: "id", baseType: !7, size: 32)
!11 = !DIDerivedType(tag: DW_TAG_member, name: "at", baseType: !8, size: 64, offset: 32)
!12 = !DILocalVariable(name: "point", scope: !3, type: !9)
!14 = !DICompositeType(tag: DW_TAG_union_type, name: "either", size: 32, elements: !{!15, !16})
!15 = !DIDerivedType(tag: DW_TAG_member, name: "number", baseType: !6, size: 32)
!16 = !DIDerivedType(tag: DW_TAG_member, name: "bits", baseType: !7, size: 32)
!17 = !DILocalVariable(name: "either", scope: !3, type: !14)
!18 = !DILocalVariable(name: "n", scope: !3, type: !7)
!19 = !DILocalVariable(name: "split", scope: !3, type: !9)
!20 = !DIGlobalVariableExpression(var: !21, expr: !DIExpression())
!21 = distinct !DIGlobalVariable(name: "scale", scope: !1, type: !6, isLocal: false, isDefinition: true)
!22 = !DIGlobalVariableExpression(var: !23, expr: !DIExpression(DW_OP_constu, 1065353216, DW_OP_stack_value))
!23 = distinct !DIGlobalVariable(name: "one", scope: !1, type: !6, isLocal: true, isDefinition: true)
