; Libraries need each other in any order, and may repeat a definition. As with a linker, a strong one replaces a weak one.
; RUN: link - first.ll second.ll --only-needed
define weak i32 @own() {
  ret i32 1
}

declare i32 @top()

define i32 @main() {
  %status = call i32 @top()
  ret i32 %status
}
;--- first.ll
define i32 @own() {
  ret i32 0
}

define i32 @bottom() {
  %value = call i32 @own()
  ret i32 %value
}

define void @twice() {
  ret void
}
;--- second.ll
declare i32 @bottom()

define i32 @top() {
  %value = call i32 @bottom()
  ret i32 %value
}

define void @twice() {
  ret void
}
