; Each iteration declares a scope of its own. The store after the loop may follow either, so it can name neither.
; RUN: unroll --count 2
define void @f(ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %more = load i1, ptr %p, !alias.scope !0, !noalias !3, !llvm.access.group !6
  br i1 %more, label %loop, label %done, !llvm.loop !5
done:
  store i1 true, ptr %q, !noalias !0, !alias.scope !3
  ret void
}
declare void @llvm.experimental.noalias.scope.decl(metadata)
!0 = !{!1}
!1 = distinct !{!1, !2, !"iteration"}
!2 = distinct !{!2}
!3 = !{!4}
!4 = distinct !{!4, !2, !"function"}
!5 = distinct !{!5, !{!"llvm.loop.parallel_accesses", !6}}
!6 = distinct !{}
