; Where a parameter sits in an alloca, nothing folds, and the summary says what would help.
; RUN: specialize --auto
; RUN: specialize -f twice --bind x=4
define internal i32 @twice(i32 %x) {
  %x.addr = alloca i32
  store i32 %x, ptr %x.addr
  %value = load i32, ptr %x.addr
  %r = mul i32 %value, 2
  ret i32 %r
}

define i32 @caller() {
  %r = call i32 @twice(i32 3)
  ret i32 %r
}
