; The entry block and the `ret` stay. A region with no exit never returns.
; RUN: outline -f whole --blocks entry,positive
; RUN: outline -f numbered --blocks 3 --as fail
; RUN: not outline -f whole --blocks missing
; RUN: not outline -f numbered --blocks 3,4
declare void @abort()

define i32 @whole(i32 %x) {
entry:
  %slot = alloca i32
  store i32 %x, ptr %slot
  %is.positive = icmp sgt i32 %x, 0
  br i1 %is.positive, label %positive, label %rest

positive:
  %y = load i32, ptr %slot
  ret i32 %y

rest:
  ret i32 0
}

define void @numbered(i32 %0) {
  %2 = icmp eq i32 %0, 0
  br i1 %2, label %3, label %4

3:
  call void @abort()
  unreachable

4:
  ret void
}
