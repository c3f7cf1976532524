; The first byte is the most significant, and lane 0 still comes first.
; RUN: sroa
target datalayout = "E"

define i32 @integer(i32 %x, i8 %byte) {
  %s = alloca i32
  store i32 %x, ptr %s
  store i8 %byte, ptr %s
  %r = load i32, ptr %s
  ret i32 %r
}

define i8 @part_of_a_lane() {
  %s = alloca <2 x i16>
  %third = getelementptr i8, ptr %s, i64 2
  store <2 x i16> <i16 u0x0102, i16 u0x0304>, ptr %s
  %r = load i8, ptr %third
  ret i8 %r
}
