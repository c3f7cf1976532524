; The loop was entered 100 times, and ran 11 iterations each time. The first three copies then run 300 times, and the
; fourth 200 times. The calls share their count.
; RUN: unroll --count 4
declare void @work()

define void @f() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @work(), !prof !{!"branch_weights", i32 1100}
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 11
  br i1 %more, label %loop, label %done, !prof !{!"branch_weights", i32 1000, i32 100}
done:
  ret void
}
