; Neither request takes any time.
; RUN: not unroll --full -f f
; RUN: not unroll --count 4000000000 -f f
define void @f() {
entry:
  br label %loop
loop:
  %i = phi i128 [ 0, %entry ], [ %next, %loop ]
  %next = add i128 %i, 1
  %more = icmp ne i128 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}
