; llvm.fptosi.sat is not the instruction fptosi, and has no constrained form.
; RUN: inline
@big = global double 1.0e10
declare i32 @llvm.fptosi.sat.i32.f64(double)

define internal i32 @clamp(double %x) {
  %r = call i32 @llvm.fptosi.sat.i32.f64(double %x)
  ret i32 %r
}

define i32 @main() strictfp {
  %x = load volatile double, ptr @big
  %r = call i32 @clamp(double %x) strictfp
  %bad = icmp ne i32 %r, 2147483647
  %code = zext i1 %bad to i32
  ret i32 %code
}
