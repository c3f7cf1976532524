; Neighbours with one target are one test, weights are shared out, and each target's phis follow its new edges.
; RUN: lower-switch
define i32 @weights(i32 %x) {
entry:
  switch i32 %x, label %other [ i32 1, label %low  i32 2, label %low  i32 3, label %three  i32 9, label %low  i32 7, label %other ], !prof !0, !unpredictable !{}
low:
  %a = phi i32 [ 5, %entry ], [ 5, %entry ], [ 5, %entry ]
  ret i32 %a
three:
  br label %other
other:
  %b = phi i32 [ 0, %entry ], [ 0, %entry ], [ 1, %three ]
  ret i32 %b
}

; With an unreachable default, the gaps between cases need no test.
define i32 @complete(i128 %x) {
  switch i128 %x, label %never [ i128 -170141183460469231731687303715884105728, label %a  i128 5, label %a  i128 18446744073709551616, label %b ]
a:
  ret i32 1
b:
  ret i32 2
never:
  unreachable
}

define void @latch(i8 %x) {
  br label %loop
loop:
  switch i8 %x, label %loop [], !llvm.loop !1
}

define void @suspends() presplitcoroutine {
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [ i8 0, label %end ]
end:
  ret void
}

!0 = !{!"branch_weights", i32 30, i32 100, i32 200, i32 40, i32 5, i32 6}
!1 = distinct !{!1, !{!"llvm.loop.unroll.disable"}}
