; With no triple and no layout the size of %entry is not known yet: 12 bytes by default, 16 on x86-64. LLVM's inliner
; copies 12.
; RUN: inline
%entry = type { i32, i64 }
@one = global %entry { i32 1, i64 -1 }
define void @dirty() noinline {
  %a = alloca [256 x i8]
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 256, i1 true)
  ret void
}
define i64 @value(ptr byval(%entry) %e) {
  %at = getelementptr %entry, ptr %e, i32 0, i32 1
  %v = load volatile i64, ptr %at
  ret i64 %v
}
define i32 @check() noinline {
  %v = call i64 @value(ptr byval(%entry) @one)
  %bad = icmp ne i64 %v, -1
  %r = zext i1 %bad to i32
  ret i32 %r
}
define i32 @main() {
  call void @dirty()
  %r = call i32 @check()
  ret i32 %r
}
