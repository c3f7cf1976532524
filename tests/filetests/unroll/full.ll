; RUN: unroll --full
; RUN: unroll --full --max-trips 3 -f early_exit
; RUN: not unroll --full -f endless
declare i1 @see(i32)

; The inner loop has a constant count only once the outer one is gone.
define void @triangle() {
entry:
  br label %outer
outer:
  %i = phi i32 [ 1, %entry ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner ]
  %shown = call i1 @see(i32 %j)
  %j.next = add i32 %j, 1
  %j.more = icmp ult i32 %j.next, %i
  br i1 %j.more, label %inner, label %latch
latch:
  %i.next = add i32 %i, 1
  %i.more = icmp ule i32 %i.next, 3
  br i1 %i.more, label %outer, label %done
done:
  ret void
}

define i32 @early_exit() {
entry:
  br label %test
test:
  %i = phi i32 [ 2, %entry ], [ %next, %body ]
  %more = icmp sgt i32 %i, 0
  br i1 %more, label %body, label %done
body:
  %found = call i1 @see(i32 %i)
  %next = sub i32 %i, 1
  br i1 %found, label %done, label %test
done:
  ret i32 %i
}

define void @pointer(ptr %first) {
entry:
  %end = getelementptr inbounds i32, ptr %first, i64 3
  br label %loop
loop:
  %at = phi ptr [ %first, %entry ], [ %next, %loop ]
  store i32 0, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %more = icmp ult ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; An even number is never 7.
define void @endless() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %more = icmp ne i8 %next, 7
  br i1 %more, label %loop, label %done
done:
  ret void
}
