; Loop phis fold once all edges are known, and the dead cycle at %spin goes.
; RUN: specialize -f f --bind 0=6 --as g --redirect

declare i1 @more()

define i32 @f(i32 %k) {
entry:
  br label %loop

loop:
  %same = phi i32 [ %k, %entry ], [ %same, %latch ]
  %odd = trunc i32 %same to i1
  br i1 %odd, label %spin, label %latch

spin:
  %n = phi i32 [ 0, %loop ], [ %m, %spin ]
  %m = add i32 %n, 1
  %on = call i1 @more()
  br i1 %on, label %spin, label %latch

latch:
  %r = phi i32 [ %same, %loop ], [ %m, %spin ]
  %again = call i1 @more()
  br i1 %again, label %loop, label %done

done:
  ret i32 %r
}
