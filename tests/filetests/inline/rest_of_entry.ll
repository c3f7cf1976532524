; Splitting the caller's block leaves its static allocas, `localescape` and `convergence.loop` where they must be.
; RUN: inline -f pick
@v = global i1 false
define void @pick() {
  %c = load volatile i1, ptr @v
  br i1 %c, label %a, label %b
a:
  ret void
b:
  ret void
}
define void @frame() {
  call void @pick()
  %slot = alloca i32
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}
define void @heart() convergent {
entry:
  %outer = call token @llvm.experimental.convergence.anchor()
  br label %loop
loop:
  call void @pick()
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  br label %loop
}
