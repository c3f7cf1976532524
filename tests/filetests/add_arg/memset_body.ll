; LLVM spares this loop only because its function is named memset. Under another name it becomes a call of memset.
; RUN: add-arg --name c --type i64 --value 7 -f memset
target triple = "x86_64-pc-linux-gnu"
@buffer = global [64 x i8] zeroinitializer
@size = global i64 64

define ptr @memset(ptr %p, i32 %c, i64 %n) noinline {
entry:
  %byte = trunc i32 %c to i8
  %none = icmp eq i64 %n, 0
  br i1 %none, label %done, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %q = getelementptr inbounds i8, ptr %p, i64 %i
  store i8 %byte, ptr %q
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret ptr %p
}

define i32 @main() {
  %n = load volatile i64, ptr @size
  call ptr @memset(ptr @buffer, i32 7, i64 %n)
  %v = load volatile i8, ptr @buffer
  %bad = icmp ne i8 %v, 7
  %code = zext i1 %bad to i32
  ret i32 %code
}
