; Each call on a cycle is inlined by one level. The call of @count, which is on none, is inlined in every copy.
; RUN: inline

@steps = global i32 0

define i32 @main() {
  %even = call i1 @is_even(i32 7) noinline
  %steps = load i32, ptr @steps
  %wrong = icmp ne i32 %steps, 4
  %failed = or i1 %even, %wrong
  %status = zext i1 %failed to i32
  ret i32 %status
}

define i1 @is_even(i32 %n) {
entry:
  call void @count()
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %yes, label %down

yes:
  ret i1 true

down:
  %less = sub i32 %n, 1
  %even = call i1 @is_odd(i32 %less)
  ret i1 %even
}

define i1 @is_odd(i32 %n) {
entry:
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %no, label %down

no:
  ret i1 false

down:
  %less = sub i32 %n, 1
  %odd = call i1 @is_even(i32 %less)
  ret i1 %odd
}

define void @count() {
  %old = load i32, ptr @steps
  %new = add i32 %old, 1
  store i32 %new, ptr @steps
  ret void
}
