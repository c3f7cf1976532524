; These are -mthumb and -marm builds of one target, and link.
; RUN: import --from from.ll
target triple = "thumbv7-unknown-linux-gnueabihf"
declare void @f()
;--- from.ll
target triple = "armv7-unknown-linux-gnueabihf"

define void @f() "target-features"="+armv7-a,-thumb-mode" {
  ret void
}
