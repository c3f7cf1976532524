; Loads and stores that overlap, or differ in type.
; RUN: sroa
target datalayout = "e-i64:64-f80:128-ni:10"

declare void @use(...)

define i32 @fields(i32 %x, i1 %c) {
entry:
  %s = alloca { i32, i32 }
  %second = getelementptr { i32, i32 }, ptr %s, i64 0, i32 1
  store i32 1, ptr %s
  store i32 2, ptr %second
  br i1 %c, label %then, label %exit
then:
  store i32 %x, ptr %second
  br label %exit
exit:
  %a = load i32, ptr %s
  %b = load i32, ptr %second
  %r = add i32 %a, %b
  ret i32 %r
}

; A struct that the ABI passes as one integer.
define i64 @coerced(i64 %in) {
  %s = alloca { float, i32 }, align 8
  %second = getelementptr i8, ptr %s, i64 4
  store i64 %in, ptr %s
  %f = load float, ptr %s
  call void (...) @use(float %f)
  store i32 7, ptr %second
  %out = load i64, ptr %s
  ret i64 %out
}

; The old poison must not reach the byte that is written after it.
define i8 @narrow_store_over_poison(i8 %x) {
  %s = alloca i32
  store i32 poison, ptr %s
  store i8 %x, ptr %s
  %r = load i8, ptr %s
  ret i8 %r
}

define i16 @half_written(i8 %x) {
  %s = alloca i16
  store i8 %x, ptr %s
  %r = load i16, ptr %s
  ret i16 %r
}

; One lane may be poison alone, so the slot must not become an integer.
define <2 x i32> @lanes_and_an_integer(i1 %c, <2 x i32> %v, i64 %x) {
entry:
  %s = alloca i64
  store i64 %x, ptr %s
  br i1 %c, label %then, label %exit
then:
  store <2 x i32> %v, ptr %s
  br label %exit
exit:
  %r = load <2 x i32>, ptr %s
  ret <2 x i32> %r
}

define <4 x float> @one_lane(<4 x float> %v, float %x) {
  %s = alloca <4 x float>
  %lane = getelementptr float, ptr %s, i64 1
  store <4 x float> %v, ptr %s
  store float %x, ptr %lane
  %r = load <4 x float>, ptr %s
  ret <4 x float> %r
}

; The pointer does not pass through the integer.
define ptr @pointer_and_integer(ptr %p) {
  %s = alloca i64
  store ptr %p, ptr %s
  %bits = load i64, ptr %s
  call void (...) @use(i64 %bits)
  %r = load ptr, ptr %s
  ret ptr %r
}

define { i8, [2 x i32] } @aggregate({ i8, [2 x i32] } %in) {
  %s = alloca { i8, [2 x i32] }
  %last = getelementptr i8, ptr %s, i64 8
  store { i8, [2 x i32] } %in, ptr %s
  store i32 5, ptr %last
  %r = load { i8, [2 x i32] }, ptr %s
  ret { i8, [2 x i32] } %r
}

define i8 @padding_is_overwritten({ i8, i16 } %in) {
  %s = alloca i32
  %padding = getelementptr i8, ptr %s, i64 1
  store i32 poison, ptr %s
  store { i8, i16 } %in, ptr %s
  %r = load i8, ptr %padding
  ret i8 %r
}

; What cannot be converted stays in memory, and the field beside it does not.
define void @not_convertible(ptr addrspace(10) %p, i1 %b, x86_fp80 %f, i32 %x) {
  %s = alloca [48 x i8], align 16
  %bit = getelementptr i8, ptr %s, i64 8
  %plain = getelementptr i8, ptr %s, i64 12
  %long = getelementptr i8, ptr %s, i64 16
  store ptr addrspace(10) %p, ptr %s
  store i1 %b, ptr %bit
  store i32 %x, ptr %plain
  store x86_fp80 %f, ptr %long
  %address = load i64, ptr %s
  %byte = load i8, ptr %bit
  %same = load i32, ptr %plain
  %mantissa = load i64, ptr %long
  call void (...) @use(i64 %address, i8 %byte, i32 %same, i64 %mantissa)
  ret void
}

define void @not_convertible_but_alike(ptr addrspace(10) %p, i1 %b) {
  %s = alloca { ptr addrspace(10), i1 }
  %bit = getelementptr i8, ptr %s, i64 8
  store ptr addrspace(10) %p, ptr %s
  store i1 %b, ptr %bit
  %q = load ptr addrspace(10), ptr %s, !nonnull !{}
  %c = load i1, ptr %bit
  call void (...) @use(ptr addrspace(10) %q, i1 %c)
  ret void
}

define i32 @counted_and_cast(i32 %x) {
entry:
  br label %later
use:
  %second = getelementptr i32, ptr addrspace(1) %last, i64 -1
  store i32 %x, ptr addrspace(1) %second
  %again = getelementptr i32, ptr %s, i64 1
  %r = load i32, ptr %again
  ret i32 %r
later:
  %s = alloca i32, i32 3
  %cast = addrspacecast ptr %s to ptr addrspace(1)
  %last = getelementptr i32, ptr addrspace(1) %cast, i64 2
  br label %use
}

define i32 @address_in_a_field(i32 %x) {
  %inner = alloca { i32, i32 }
  %outer = alloca { i64, ptr }
  %field = getelementptr i8, ptr %outer, i64 8
  store ptr %inner, ptr %field
  %p = load ptr, ptr %field
  %second = getelementptr i8, ptr %p, i64 4
  store i32 %x, ptr %second
  %r = load i32, ptr %second
  ret i32 %r
}
