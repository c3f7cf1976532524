; Convergent operations are unrolled only if no iterations are left over. The loop keeps its one heart.
; RUN: unroll --count 2
; RUN: not unroll --count 3 -f f
; RUN: unroll --full
declare void @barrier(i32) convergent

define void @f() convergent {
entry:
  %outside = call token @llvm.experimental.convergence.entry()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %heart = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outside) ]
  call void @barrier(i32 %i) [ "convergencectrl"(token %heart) ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.loop()
