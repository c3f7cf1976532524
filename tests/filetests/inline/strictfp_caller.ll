; In a `strictfp` caller, float operations become constrained intrinsics, and calls `strictfp`.
; RUN: inline -f f

declare double @llvm.sqrt.f64(double)

declare void @other()

define i1 @f(double %x, i32 %n) {
  %a = fadd double %x, %x
  %b = call double @llvm.sqrt.f64(double %a)
  %c = sitofp i32 %n to double
  %d = fptosi double %b to i64
  %t = trunc i64 %d to i1
  call void @other()
  %r = fcmp olt double %b, %c
  ret i1 %r
}

define i1 @g(double %x, i32 %n) #0 {
  %r = call i1 @f(double %x, i32 %n) #0
  ret i1 %r
}

attributes #0 = { strictfp }
