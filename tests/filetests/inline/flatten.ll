; Only @top changes. It gets all levels of its callees, and a cycle of calls once.
; RUN: inline --flatten --into top
; RUN: not inline --flatten --into top -f middle --max-growth 1
declare void @effect(i32)

define void @leaf(i32 %x) {
  call void @effect(i32 %x)
  ret void
}

define void @middle(i32 %x) {
  call void @leaf(i32 %x)
  call void @leaf(i32 2)
  call void @kept()
  ret void
}

define void @kept() noinline {
  ret void
}

define void @ping() {
  call void @effect(i32 3)
  call void @pong()
  ret void
}

define void @pong() {
  call void @effect(i32 4)
  call void @ping()
  ret void
}

define void @top() {
  call void @middle(i32 1)
  call void @ping()
  call void @top()
  ret void
}
