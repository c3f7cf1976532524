; Phis that swap their values, and one whose old value is used after the loop has stored the next.
; RUN: reg2mem
define i32 @f(i32 %n) {
entry:
  %buffer = alloca i32
  %limit = add i32 %n, 1
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  store i32 %limit, ptr %buffer
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  %sum = add i32 %a, %i
  ret i32 %sum
}
