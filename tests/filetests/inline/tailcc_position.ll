; Under tailcc a tail call before a ret is guaranteed, so it must stay before a ret. LLVM's inliner loses it.
; RUN: inline
target triple = "x86_64-pc-linux-gnu"
define tailcc i32 @even(i64 %n) {
  %r = tail call tailcc i32 @step(i64 %n)
  ret i32 %r
}
define tailcc i32 @step(i64 %n) {
entry:
  %stop = icmp eq i64 %n, 0
  br i1 %stop, label %done, label %again
done:
  ret i32 0
again:
  %less = sub i64 %n, 1
  %next = load volatile ptr, ptr @continuation
  %r = tail call tailcc i32 %next(i64 %less)
  ret i32 %r
}
@continuation = global ptr @even
define i32 @main() {
  %r = call tailcc i32 @even(i64 10000000)
  ret i32 %r
}
