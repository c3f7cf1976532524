; The call through %fp needs no location, but the direct call that it becomes does.
; RUN: inline
; RUN: specialize --auto
define internal void @leaf() !dbg !4 {
  ret void
}

define internal void @apply(ptr %fp) !dbg !5 {
  call void %fp()
  ret void
}

define void @top() !dbg !6 {
  call void @apply(ptr @leaf), !dbg !7
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "leaf", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "apply", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!6 = distinct !DISubprogram(name: "top", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!7 = !DILocation(line: 1, scope: !6)
