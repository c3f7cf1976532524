; %U is clang's type for a union of a double and a long long. The x87 unit changes an integer that looks like a
; signalling NaN.
; RUN: undo-byval
target datalayout = "e-m:e-p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32-n8:16:32-S128"
target triple = "i386-pc-linux-gnu"
%U = type { double }
@u = global i64 u0x7FF0000000000001, align 4

define internal i64 @get(ptr byval(%U) align 4 %u) noinline #0 {
  %r = load i64, ptr %u, align 4
  ret i64 %r
}

define i64 @top() #0 {
  %r = call i64 @get(ptr byval(%U) align 4 @u)
  ret i64 %r
}
attributes #0 = { "target-cpu"="i686" "target-features"="+cmov,+cx8,+x87" }
