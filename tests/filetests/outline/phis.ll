; The header has two entries from outside, an exit has parallel edges and two values from the loop, and %late is defined
; on the way to only one exit.
; RUN: outline --loops -v
; RUN: outline --loops --struct --as body
define i32 @f(i32 %n, i1 %c) {
entry:
  br i1 %c, label %loop, label %other

other:
  switch i32 %n, label %loop [ i32 0, label %found ]

loop:
  %i = phi i32 [ 0, %entry ], [ %n, %other ], [ %late, %latch ]
  switch i32 %i, label %latch [
    i32 7, label %found
    i32 9, label %found
    i32 11, label %failed
  ]

latch:
  %late = add i32 %i, %n
  switch i32 %late, label %loop [
    i32 100, label %found
    i32 200, label %done
  ]

found:
  %at = phi i32 [ -1, %other ], [ %i, %loop ], [ %i, %loop ], [ %late, %latch ]
  %why = phi i32 [ 0, %other ], [ %n, %loop ], [ %n, %loop ], [ %n, %latch ]
  %sum = add i32 %at, %why
  ret i32 %sum

failed:
  ret i32 0

done:
  ret i32 %late
}
