; Each recursive call gets the body that the function had at the start, so there are four stores and nine calls.
; RUN: inline

@v = global i32 0

define void @f(i32 %x) {
  store volatile i32 %x, ptr @v
  call void @f(i32 1)
  call void @f(i32 2)
  call void @f(i32 3)
  ret void
}
