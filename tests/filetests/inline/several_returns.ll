; Several returns meet in a phi, and a constant argument picks one.
; RUN: inline -f f

define i32 @f(i32 %x) {
entry:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %flip, label %keep

flip:
  %flipped = sub i32 0, %x
  ret i32 %flipped

keep:
  ret i32 %x
}

define i32 @g(i32 %y) {
  %a = call i32 @f(i32 %y)
  %b = call i32 @f(i32 -7)
  %r = add i32 %a, %b
  ret i32 %r
}
