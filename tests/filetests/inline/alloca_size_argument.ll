; A constant argument makes an `alloca` static. With any other, the stack is saved and restored.
; RUN: inline -f f constant.ll
; RUN: inline -f f variable.ll

;--- constant.ll
declare void @use(ptr)

define void @f(i32 %n) {
  %a = alloca i8, i32 %n
  call void @use(ptr %a)
  ret void
}

define void @g(i32 %n) {
  call void @f(i32 8)
  ret void
}

;--- variable.ll
declare void @use(ptr)

define void @f(i32 %n) {
  %a = alloca i8, i32 %n
  call void @use(ptr %a)
  ret void
}

define void @g(i32 %n) {
  call void @f(i32 %n)
  ret void
}
