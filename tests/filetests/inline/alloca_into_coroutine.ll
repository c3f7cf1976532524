; A coroutine's frame cannot hold an escaping alloca of variable size.
; RUN: inline
target triple = "x86_64-pc-linux-gnu"
@size = global i64 8
@last = global ptr null
declare ptr @malloc(i64)
declare i32 @puts(ptr)

define internal void @scratch(i64 %n) {
  %p = alloca i8, i64 %n
  store i8 0, ptr %p
  store volatile ptr %p, ptr @last
  call i32 @puts(ptr %p)
  ret void
}

define ptr @task(i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %bytes = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %bytes)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @scratch(i64 %n)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %leave [ i8 0, label %again ]
again:
  call void @scratch(i64 %n)
  br label %leave
leave:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %n = load volatile i64, ptr @size
  %handle = call ptr @task(i64 %n)
  ret i32 0
}
