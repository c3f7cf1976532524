; ARM code must not move into a Thumb function. A feature that the callee turns off can matter as much as one that it
; turns on.
; RUN: inline
target triple = "thumbv7-unknown-linux-gnueabihf"

define internal i32 @reverse(i32 %x) "target-features"="+armv7-a,-thumb-mode" {
  %r = call i32 asm "rsc $0, $1, #0", "=r,r"(i32 %x)
  ret i32 %r
}

define i32 @top(i32 %x) "target-features"="+armv7-a,+thumb-mode" {
  %r = call i32 @reverse(i32 %x)
  ret i32 %r
}
