; Lifetime markers take the form that the module declares, and a slot that has one gets no more.
; RUN: inline -f f

declare void @llvm.lifetime.start.p0(i64, ptr)

define void @f() {
  %a = alloca i32
  %b = alloca i32
  call void @llvm.lifetime.start.p0(i64 4, ptr %a)
  ret void
}

define void @g() {
entry:
  br label %later

later:
  call void @f()
  ret void
}
