; The prologue, `inc %edi`, runs once for each call.
; RUN: add-arg --name c --type i64 --value 7 -f f
target triple = "x86_64-pc-linux-gnu"
@pointer = global ptr @f

define i32 @f(i32 %x) noinline prologue [2 x i8] c"\FF\C7" {
  ret i32 %x
}

define i32 @main() {
  %f = load volatile ptr, ptr @pointer
  %r = call i32 %f(i32 0)
  %bad = icmp ne i32 %r, 1
  %code = zext i1 %bad to i32
  ret i32 %code
}
