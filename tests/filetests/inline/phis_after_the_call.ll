; The phis after the call name the block that now ends as its block did.
; RUN: inline -f f

define i32 @f(i32 %x) {
entry:
  %negative = icmp slt i32 %x, 0
  br i1 %negative, label %flip, label %keep

flip:
  %flipped = sub i32 0, %x
  ret i32 %flipped

keep:
  ret i32 %x
}

define i32 @g(i32 %y) {
entry:
  br label %loop

loop:
  %i = phi i32 [ %y, %entry ], [ %a, %loop ]
  %a = call i32 @f(i32 %i)
  br label %loop
}
