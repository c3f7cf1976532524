; No engine loads a module with two exports of one name, so a copy is not exported.
; RUN: duplicate
target triple = "wasm32-unknown-unknown"

define i32 @twice(i32 %x) "wasm-export-name"="twice" {
  %r = add i32 %x, %x
  ret i32 %r
}

define i32 @four() "wasm-export-name"="four" {
  %r = call i32 @twice(i32 2)
  ret i32 %r
}
