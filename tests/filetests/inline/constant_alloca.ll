; An alloca whose size only became constant must not take its 256 MB when the call never runs.
; RUN: inline
target triple = "x86_64-pc-linux-gnu"
@roomy = global i1 false
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define void @keep(ptr %p) noinline {
  call void asm sideeffect "", "r,~{memory}"(ptr %p)
  ret void
}
define void @scratch(i64 %bytes) {
  %buffer = alloca i8, i64 %bytes
  call void @keep(ptr %buffer)
  ret void
}
define i32 @main() {
entry:
  call void @keep(ptr null)
  %go = load volatile i1, ptr @roomy
  br i1 %go, label %rare, label %done
rare:
  call void @scratch(i64 268435456)
  br label %done
done:
  ret i32 0
}
