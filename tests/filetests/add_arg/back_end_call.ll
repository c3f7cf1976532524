; llc turns this frem into a call of fmodf128, so that name keeps its signature, also in a whole program.
; RUN: add-arg --name c --type i64 --value 7 --whole-program
target triple = "x86_64-pc-linux-gnu"

define fp128 @fmodf128(fp128 %x, fp128 %y) {
  ret fp128 %x
}

define fp128 @remainder_of(fp128 %x, fp128 %y) {
  %r = frem fp128 %x, %y
  ret fp128 %r
}
