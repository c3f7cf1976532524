; Constants decide a switch and then a branch, and what is left is joined. An empty block that carries a loop's metadata stays.
; RUN: simplify -v
; UNLIKE LLVM: @latch keeps its latch and the loop's metadata, both of which `simplifycfg` drops here.
declare void @effect(i32)

define i32 @decided(i32 %x) {
entry:
  %two = add i32 1, 1
  switch i32 %two, label %other [ i32 2, label %second ]

other:
  call void @effect(i32 0)
  br label %join

second:
  br label %join

join:
  %is_other = phi i1 [ true, %other ], [ false, %second ]
  br i1 %is_other, label %never, label %exit

never:
  unreachable

exit:
  %same = mul i32 %x, 1
  ret i32 %same
}

define void @latch(i1 %more) {
entry:
  br label %head

head:
  call void @effect(i32 1)
  br i1 %more, label %back, label %empty

back:
  br label %head, !llvm.loop !0

empty:
  br label %exit

exit:
  ret void
}

!0 = distinct !{!0}
