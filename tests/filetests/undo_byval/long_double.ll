; LLVM 22 miscompiles an x86_fp80 that travels as [16 x i8]; as i128 or [2 x i64] it arrives.
; RUN: undo-byval
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
%M = type { x86_fp80 }
define internal i32 @m(ptr byval(%M) align 16 %p) {
  %d = load x86_fp80, ptr %p, align 16
  %i = fptosi x86_fp80 %d to i32
  ret i32 %i
}
define i32 @main() {
  %x = alloca %M, align 16
  store x86_fp80 0xK4000C000000000000000, ptr %x, align 16 ; 3.0
  %i = call i32 @m(ptr byval(%M) align 16 %x)
  %r = sub i32 %i, 3
  ret i32 %r
}
