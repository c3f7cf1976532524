; Copying a bound `byval` argument reads memory, which the copy and its call must allow.
; RUN: specialize -f f --bind 0=@cell --as g --redirect

@cell = global i32 1

define i32 @f(ptr byval(i32) %p) #0 {
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @main() {
  store i32 0, ptr @cell
  %r = call i32 @f(ptr byval(i32) @cell) #1
  store i32 2, ptr @cell
  ret i32 %r
}

attributes #0 = { noinline nounwind willreturn memory(none) }
attributes #1 = { memory(none) }
