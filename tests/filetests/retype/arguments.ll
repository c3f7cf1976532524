; Pairs are applied at once, and a type that is mistyped or absent is an error.
; RUN: retype --from double --to float --from i64 --to i32
; RUN: retype --from %pair --to %wide
; RUN: not retype --from doubel --to float
; RUN: not retype --from %triple --to %pair
; RUN: retype --from half --to float
; RUN: not retype --from double --to void
; RUN: not retype --from double --to double
; RUN: not retype --from double --from i64 --to float
; RUN: not retype --from double --to float --from double --to half
; RUN: not retype --from double --to i64

%pair = type { i64, double }
%wide = type { i64, double, i8 }

@pairs = internal global [2 x %pair] zeroinitializer, align 8

define double @scaled(i64 %index) {
  %field = getelementptr inbounds %pair, ptr @pairs, i64 %index, i32 1
  %x = load double, ptr %field, align 8
  %y = fmul double %x, 0.1
  ret double %y
}
