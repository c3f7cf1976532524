; convergence.loop must stay the first convergent call of its block when pruning joins blocks. LLVM's inliner gets
; this wrong.
; RUN: inline
declare token @llvm.experimental.convergence.entry()
declare token @llvm.experimental.convergence.loop()
declare void @wave(i32) convergent

define void @f(i32 %n) convergent {
entry:
  %t = call token @llvm.experimental.convergence.entry()
  call void @wave(i32 0) [ "convergencectrl"(token %t) ]
  br label %once
once:
  %l = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %t) ]
  call void @wave(i32 %n) [ "convergencectrl"(token %l) ]
  ret void
}

define void @top() convergent {
  %t = call token @llvm.experimental.convergence.entry()
  call void @f(i32 1) [ "convergencectrl"(token %t) ]
  ret void
}
