; A float travels as an integer if a caller has no SSE registers, and `bfloat` always does on x86.
; RUN: undo-byval
target triple = "x86_64-pc-linux-gnu"
define internal void @shared(ptr byval({ double, float, float }) %p) {
  ret void
}
define internal void @own(ptr byval({ double, half, bfloat, float }) %p) {
  ret void
}
define void @kernel_code(ptr %p) "target-features"="-sse,-x87" {
  call void @shared(ptr byval({ double, float, float }) %p)
  ret void
}
define void @user_code(ptr %p) "target-features"="+avx" {
  call void @own(ptr byval({ double, half, bfloat, float }) %p)
  ret void
}
