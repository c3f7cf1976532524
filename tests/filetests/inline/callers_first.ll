; The wrappers are inlined before the larger function that they call, and the copies of that call afterwards.
; With --into, the calls in other functions are not among those to take, so their copies stay.
; RUN: inline
; RUN: inline --into top

define i32 @top(i32 %x) {
  %r = call i32 @outer(i32 %x)
  ret i32 %r
}

define i32 @outer(i32 %x) {
  %r = call i32 @inner(i32 %x)
  ret i32 %r
}

define i32 @inner(i32 %x) {
  %r = call i32 @work(i32 %x)
  ret i32 %r
}

define i32 @work(i32 %x) {
  %square = mul i32 %x, %x
  %sum = add i32 %square, %x
  ret i32 %sum
}
