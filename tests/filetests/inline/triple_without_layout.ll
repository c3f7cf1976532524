; A module with a triple and no layout has the layout of that triple, for every target of LLVM.
; RUN: inline
target triple = "i686-pc-windows-msvc"
define i32 @get(ptr byval(i32) %p) {
  %v = load i32, ptr %p
  ret i32 %v
}
define i32 @use(ptr %p) {
  %v = call i32 @get(ptr byval(i32) %p)
  ret i32 %v
}
