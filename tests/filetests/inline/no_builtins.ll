; Code marked "no-builtins" must not end up in a function that lacks the mark: its loop would become a call of memset,
; which calls it.
; RUN: inline
target triple = "x86_64-pc-linux-gnu"
@count = global i64 40
@buffer = global [64 x i8] zeroinitializer
define void @fill(ptr %p, i8 %byte, i64 %n) "no-builtins" {
entry:
  %none = icmp eq i64 %n, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %p, i64 %i
  store i8 %byte, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
define void @clear(ptr %p, i8 %byte, i64 %n) noinline {
  call void @fill(ptr %p, i8 %byte, i64 %n)
  ret void
}
define ptr @memset(ptr %p, i32 %c, i64 %n) {
  %byte = trunc i32 %c to i8
  call void @clear(ptr %p, i8 %byte, i64 %n)
  ret ptr %p
}
define i32 @main() {
  %n = load volatile i64, ptr @count
  call void @clear(ptr @buffer, i8 7, i64 %n)
  %v = load volatile i8, ptr @buffer
  %d = sub i8 %v, 7
  %r = zext i8 %d to i32
  ret i32 %r
}
