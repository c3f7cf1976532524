; All that @f leads to comes with it, under its own name. @shared is exported, since the rest uses it too.
; RUN: extract -f f --recursive
; RUN: extract -f f --recursive --delete
; RUN: extract -g table
; RUN: not extract -g missing
@table = internal constant ptr @leaf
@shared = internal global i32 0
@missing = external global i32

define internal void @leaf() {
  store i32 1, ptr @shared
  ret void
}

define void @f() {
  %callee = load ptr, ptr @table
  call void %callee()
  ret void
}

define ptr @other() {
  call void @f()
  ret ptr @shared
}
