; Locals that only dead code or each other use go. `-f` leaves the globals, and `--discardable` takes more of them.
; RUN: dce -v
; RUN: dce -f user
; RUN: dce --discardable
; UNLIKE LLVM: @placed stays, as a program can reach it through the bounds of its section.
$group = comdat any

@only_dead_code = internal global i32 0
@listed = internal global i32 0
@placed = internal global i32 0, section "table"
@beside = internal global i32 0, comdat($group)
@llvm.used = appending global [1 x ptr] [ptr @listed], section "llvm.metadata"

declare void @unused()

define internal void @ping() {
  call void @pong()
  ret void
}

define internal void @pong() {
  call void @ping()
  ret void
}

define linkonce_odr void @group() comdat {
  ret void
}

define void @user(ptr %p) {
  %dead = load i32, ptr @only_dead_code
  %kept = load volatile i32, ptr %p
  ret void
}
