; The forms of LLVM 18: calls for debug records, and lifetime markers with a size.
; RUN: sroa
define void @f(i32 %a, ptr %p) !dbg !10 {
  %s = alloca [64 x i32]
  %holder = alloca ptr
  call void @llvm.lifetime.start.p0(i64 256, ptr %s)
  call void @llvm.dbg.declare(metadata ptr %s, metadata !11, metadata !DIExpression()), !dbg !19
  store ptr %s, ptr %holder
  %same = load ptr, ptr %holder
  call void @llvm.memset.p0.i64(ptr %same, i8 0, i64 256, i1 false)
  store i32 %a, ptr %same
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %s, i64 256, i1 false)
  call void @llvm.lifetime.end.p0(i64 256, ptr %s)
  ret void
}

; The end of one field's life is not that of the array.
define void @partial_marker(i32 %a, ptr %p) {
  %s = alloca [64 x i32]
  call void @llvm.lifetime.start.p0(i64 256, ptr %s)
  call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 256, i1 false)
  store i32 %a, ptr %s
  call void @llvm.lifetime.end.p0(i64 4, ptr %s)
  %array = getelementptr i8, ptr %s, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %array, i64 252, i1 false)
  ret void
}

declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{null})
!4 = !DICompositeType(tag: DW_TAG_structure_type, name: "large", size: 2048)
!10 = distinct !DISubprogram(name: "f", file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!11 = !DILocalVariable(name: "s", scope: !10, type: !4)
!19 = !DILocation(line: 1, scope: !10)
