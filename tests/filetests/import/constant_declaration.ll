; A variable that only one module declares constant is not constant.
; RUN: import --from from.ll
target triple = "x86_64-pc-linux-gnu"
@opterr = external constant i32
declare i32 @quieten()
define i32 @main() {
  %r = call i32 @quieten()
  ret i32 %r
}
;--- from.ll
target triple = "x86_64-pc-linux-gnu"
@opterr = external global i32
define i32 @quieten() {
  store i32 0, ptr @opterr
  %v = load volatile i32, ptr @opterr
  ret i32 %v
}
