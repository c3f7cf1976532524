; LLVM reads the initialiser of a counter's name, so it must be defined beside its function.
; RUN: extract -f f
target triple = "x86_64-pc-linux-gnu"
@__profn_f = private constant [1 x i8] c"f"
declare void @llvm.instrprof.increment(ptr, i64, i32, i32)

define void @f() {
  call void @llvm.instrprof.increment(ptr @__profn_f, i64 0, i32 1, i32 0)
  ret void
}
