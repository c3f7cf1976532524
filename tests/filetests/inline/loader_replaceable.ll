; The Windows loader may put another body in the place of @hook, so no command may bypass the symbol.
; RUN: inline
; RUN: duplicate --redirect
target triple = "x86_64-pc-windows-msvc"

define dso_local i32 @hook(i32 %x) "loader-replaceable" {
  ret i32 %x
}

define dso_local i32 @top() {
  %r = call i32 @hook(i32 1)
  ret i32 %r
}
