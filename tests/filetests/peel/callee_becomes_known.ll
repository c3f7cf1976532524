; A call with no location that becomes direct, by peeling or by an inlined result, gets line 0.
; RUN: peel
; RUN: inline -f get
define void @leaf() !dbg !4 {
  ret void
}
define ptr @get() {
  ret ptr @leaf
}
define void @top() !dbg !5 {
entry:
  br label %loop
loop:
  %f = phi ptr [ @leaf, %entry ], [ %next, %loop ]
  call void %f()
  %next = call ptr @get()
  call void %next()
  br label %loop
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "leaf", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "top", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
