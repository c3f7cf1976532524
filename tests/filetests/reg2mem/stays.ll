; What must not go through memory stays. An `alloca` that does loses its lifetime markers, which cannot name a load.
; RUN: reg2mem
; RUN: not reg2mem -f coroutine
target datalayout = "A5"
declare void @use(...)

define void @moving(ptr addrspace(1) %p) gc "statepoint-example" {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 8
  %n = ptrtoint ptr addrspace(1) %p to i64
  br label %next
next:
  call void (...) @use(ptr addrspace(1) %q, i64 %n)
  ret void
}

define void @late_alloca() {
  br label %first
first:
  %slot = alloca i8, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %slot)
  br label %second
second:
  call void (...) @use(ptr addrspace(5) %slot)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %slot)
  ret void
}

define i8 @coroutine() presplitcoroutine {
  %x = add i8 1, 1
  br label %next
next:
  ret i8 %x
}
