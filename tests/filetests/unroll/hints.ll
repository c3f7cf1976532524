; With no flag, the hints decide. A loop that stays is marked, unless a follow-up lists its properties.
; RUN: unroll
; RUN: not unroll --count 2 -f disabled
; RUN: not unroll --count 2 -f only_if_forced
; RUN: not unroll -f only_if_forced
declare i1 @more()

define void @counted() {
entry:
  br label %loop
loop:
  %more = call i1 @more()
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

define void @followed_up() {
entry:
  br label %loop
loop:
  %more = call i1 @more()
  br i1 %more, label %loop, label %done, !llvm.loop !1
done:
  ret void
}

define void @enabled() {
entry:
  br label %loop
loop:
  %again = phi i1 [ true, %entry ], [ %not, %loop ]
  %not = xor i1 %again, true
  %more = call i1 @more()
  br i1 %again, label %loop, label %done, !llvm.loop !2
done:
  ret void
}

define void @full_without_a_count() {
entry:
  br label %loop
loop:
  %more = call i1 @more()
  br i1 %more, label %loop, label %done, !llvm.loop !3
done:
  ret void
}

define void @disabled() {
entry:
  br label %loop
loop:
  br label %loop, !llvm.loop !4
}

define void @only_if_forced() {
entry:
  br label %loop
loop:
  br label %loop, !llvm.loop !5
}

!0 = distinct !{!0, !6, !7, !8, !{!"llvm.loop.estimated_trip_count", i32 9}}
!1 = distinct !{!1, !6, !7, !{!"llvm.loop.unroll.followup_all", !8}, !{!"llvm.loop.unroll.followup_unrolled", !{!"llvm.loop.vectorize.width", i32 4}}}
!2 = distinct !{!2, !{!"llvm.loop.unroll.enable"}}
!3 = distinct !{!3, !{!"llvm.loop.unroll.full"}}
!4 = distinct !{!4, !{!"llvm.loop.unroll.disable"}}
!5 = distinct !{!5, !7}
!6 = !{!"llvm.loop.unroll.count", i32 2}
!7 = !{!"llvm.loop.disable_nonforced"}
!8 = !{!"llvm.loop.mustprogress"}
