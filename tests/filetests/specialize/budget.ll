; A budget of five instructions goes to the smaller function, and each copy costs only what it keeps.
; RUN: specialize --auto --max-growth 1.00011

define i32 @large(i32 %x) {
  %a = add i32 %x, 1
  %b = mul i32 %a, %a
  %c = sub i32 %b, %x
  ret i32 %c
}

define i32 @small(i32 %x) {
  %a = add i32 %x, 1
  ret i32 %a
}

define void @top() {
  %a = call i32 @large(i32 1)
  %b = call i32 @small(i32 1)
  %c = call i32 @small(i32 2)
  %d = call i32 @small(i32 3)
  ret void
}
