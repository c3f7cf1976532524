; An intrinsic has its attributes whatever its declaration says. This one is pure, so equal calls merge.
; RUN: cse
define i32 @f(i32 %x, i32 %y) {
  %a = call i32 @llvm.smax.i32(i32 %x, i32 %y)
  %b = call i32 @llvm.smax.i32(i32 %x, i32 %y)
  %r = add i32 %a, %b
  ret i32 %r
}
