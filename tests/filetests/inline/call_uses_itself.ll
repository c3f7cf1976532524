; A call in unreachable code may use its own result, which becomes `poison`.
; RUN: inline -f f

define i32 @f(i32 %x) {
  ret i32 %x
}

define i32 @g() {
  ret i32 0

dead:
  %r = call i32 @f(i32 %r)
  ret i32 %r
}
