; Memory behind a bound pointer is no longer argument memory, on the copy or on its call.
; RUN: specialize -f f --bind 0=@cell --as g --redirect

@cell = global i32 1

define void @f(ptr %p) #0 {
  store i32 0, ptr %p
  ret void
}

define i32 @main() {
  call void @f(ptr @cell) #1
  %r = load i32, ptr @cell
  ret i32 %r
}

attributes #0 = { noinline nounwind willreturn memory(argmem: write) }
attributes #1 = { memory(argmem: write) }
