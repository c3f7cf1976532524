; Every copy keeps a test that nothing is known about. A known trip count leaves one. Phis that read each other swap.
; RUN: unroll --count 3
declare void @see(i32)

define i32 @unknown(i32 %n) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 1, %entry ], [ %b, %loop ]
  %b = phi i32 [ 2, %entry ], [ %a, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @see(i32 %a)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret i32 %b
}

define void @ten_times_with_the_test_first() {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 10
  br i1 %more, label %body, label %done
body:
  call void @see(i32 %i)
  %next = add nsw i32 %i, 1
  br label %test
done:
  ret void
}

define void @fewer_than_the_count() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @see(i32 %i)
  %next = add i32 %i, 1
  %last = icmp eq i32 %next, 2
  br i1 %last, label %done, label %loop
done:
  ret void
}
