; A `byval` argument is copied at the call, into an aligned slot of the entry, even when it is `readonly`.
; RUN: inline -f f

declare void @use(ptr)

define void @f(ptr readonly byval({ i8, i32 }) align 32 %p) #0 {
  call void @use(ptr %p)
  ret void
}

define void @g(ptr %q) {
entry:
  br label %later

later:
  call void @f(ptr byval({ i8, i32 }) align 32 %q)
  ret void
}

attributes #0 = { memory(read) }
