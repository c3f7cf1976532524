; A large frame is taken only when the call runs, and not at all into each level of a recursion.
; RUN: inline -f large
; RUN: not inline -f medium
target triple = "x86_64-pc-linux-gnu"
declare void @use(ptr)
define void @large() {
  %buffer = alloca { i8, [1000000 x i8] }
  call void @use(ptr %buffer)
  ret void
}
define void @rarely(i1 %go) {
  br i1 %go, label %rare, label %done
rare:
  call void @large()
  br label %done
done:
  ret void
}
define void @medium() {
  %buffer = alloca [2000 x i8]
  call void @use(ptr %buffer)
  ret void
}
define void @recursive() {
  call void @medium()
  call void @recursive()
  ret void
}
