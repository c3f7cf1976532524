; `--ignore` lifts one objection at a time.
; RUN: inline
; RUN: inline --ignore builtins,optnone
; RUN: inline --ignore prologue
target triple = "x86_64-pc-linux-gnu"
define void @freestanding() "no-builtin-memset" {
  ret void
}
define void @patched() prologue [2 x i8] c"\FF\C7" {
  ret void
}
define void @plain() {
  ret void
}
define void @top() {
  call void @freestanding()
  call void @patched()
  ret void
}
define void @debugged() noinline optnone {
  call void @plain()
  ret void
}
