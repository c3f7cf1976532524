; @sum is only called, so it can be an ifunc. The address of @scale is taken, so it stays a function. The copies call
; each other, and get their own @step. The weak @hook is only ever called by its symbol.
; RUN: multiversion -f sum -f scale -f hook --features avx2,fma --ifunc -v
target triple = "x86_64-pc-linux-gnu"

@table = global ptr @scale

define internal i32 @step(i32 %x) {
  %y = call i32 @hook(i32 %x)
  ret i32 %y
}

define weak i32 @hook(i32 %x) {
  ret i32 %x
}

define hidden i32 @scale(ptr byval(i32) %p) alwaysinline {
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @sum(i32 %x) "target-features"="+sse2" {
  %p = alloca i32
  %y = call i32 @step(i32 %x)
  store i32 %y, ptr %p
  %z = call i32 @scale(ptr byval(i32) %p)
  ret i32 %z
}

define i32 @main() nosync {
  %status = call i32 @sum(i32 0)
  ret i32 %status
}
