; In a cycle, each side declares the scope whose declaration is on the other.
; RUN: outline -f f --blocks inside
define void @f(ptr %p, ptr %q, i1 %c) {
entry:
  br label %loop

loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br label %inside

inside:
  store i8 0, ptr %p, !alias.scope !0
  store i8 1, ptr %q, !noalias !0
  call void @llvm.experimental.noalias.scope.decl(metadata !3)
  br label %latch

latch:
  store i8 2, ptr %p, !alias.scope !3
  store i8 3, ptr %q, !noalias !3
  br i1 %c, label %loop, label %done

done:
  ret void
}

!0 = !{!1}
!1 = distinct !{!1, !2, !"outer"}
!2 = distinct !{!2}
!3 = !{!4}
!4 = distinct !{!4, !2, !"inner"}
