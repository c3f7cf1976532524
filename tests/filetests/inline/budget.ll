; A budget of five instructions goes to the smaller callee, although its calls come later.
; RUN: inline --max-growth 1.00011
; RUN: not inline --max-growth 1 -f small

@v = global i32 0

define void @top() {
  call void @large()
  call void @small()
  call void @small()
  ret void
}

define void @large() {
  store volatile i32 1, ptr @v
  store volatile i32 2, ptr @v
  store volatile i32 3, ptr @v
  ret void
}

define void @small() {
  store volatile i32 4, ptr @v
  ret void
}
