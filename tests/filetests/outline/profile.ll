; Of 1000 calls, 800 enter the loop, and a quarter of those leave it early.
; RUN: outline --loops
define i32 @f(i1 %a, i1 %b, i1 %c) !prof !0 {
entry:
  br i1 %a, label %loop, label %done, !prof !1

loop:
  br i1 %b, label %early, label %latch, !prof !2

latch:
  br i1 %c, label %loop, label %done, !prof !3

early:
  ret i32 1

done:
  ret i32 0
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 800, i32 200}
!2 = !{!"branch_weights", i32 200, i32 7800}
!3 = !{!"branch_weights", i32 7200, i32 600}
