; Each site moves its share of what the callee's calls count by then, so the calls of @work still add up to 1000.
; RUN: inline

declare void @work()

define void @f() !prof !0 {
  call void @work(), !prof !1
  call void @f(), !prof !2
  call void @f(), !prof !3
  ret void
}

!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1000}
!2 = !{!"branch_weights", i32 500}
!3 = !{!"branch_weights", i32 200}
