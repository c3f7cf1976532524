; The callee's own call passes its double in an SSE register, which a soft-float caller would not.
; RUN: inline
target triple = "x86_64-pc-linux-gnu"
declare void @take(double)
define void @hard() {
  call void @take(double 1.0)
  ret void
}
define void @soft() "use-soft-float"="true" {
  call void @hard()
  ret void
}
