; The sum of the numbers below %n.
define i32 @sum(i32 %n) {
entry:
  br label %loop

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %total = phi i32 [ 0, %entry ], [ %grown, %loop ]
  %grown = add nsw i32 %total, %i
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done

done:
  ret i32 %grown
}

define i32 @main() {
  %total = call i32 @sum(i32 10)
  %status = sub i32 %total, 45
  ret i32 %status
}
