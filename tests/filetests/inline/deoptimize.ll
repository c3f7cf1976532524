; The outer `deopt` state goes first, and deoptimising returns from the caller, with its return type.
; RUN: inline -f f

declare i8 @llvm.experimental.deoptimize.i8(...)

define i8 @f(i1 %c) {
  br i1 %c, label %bail, label %fine

bail:
  %r = call i8 (...) @llvm.experimental.deoptimize.i8() [ "deopt"(i32 2) ]
  ret i8 %r

fine:
  ret i8 0
}

define i32 @g(i1 %c) {
  %a = call i8 @f(i1 %c) [ "deopt"(i32 1) ]
  %b = zext i8 %a to i32
  ret i32 %b
}
