; With no return, the result is `poison`.
; RUN: inline -f f

define i32 @f() {
  unreachable
}

define i32 @g() {
  %r = call i32 @f()
  ret i32 %r
}
