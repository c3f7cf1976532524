; With AVX a wide vector travels in other registers. So @passes keeps its features, and @calls, which hands it one, must too.
; RUN: not multiversion -f wide --features +avx
; RUN: not multiversion -f calls --features +avx
; RUN: not multiversion -f variadic --features +avx
; RUN: not multiversion -f bare --features +avx
; RUN: not multiversion -f outside --features +avx
; RUN: not multiversion -f narrow --features +avx3
; RUN: multiversion -f narrow --features +popcnt
target triple = "x86_64-pc-windows-msvc"

declare void @outside(<8 x float>)

define <8 x float> @wide(<8 x float> %v) {
  ret <8 x float> %v
}

define internal void @passes(<8 x float> %v) {
  call void @outside(<8 x float> %v)
  ret void
}

define void @calls() {
  call void @passes(<8 x float> zeroinitializer)
  ret void
}

define void @variadic(ptr byval(i64) %p, ...) {
  ret void
}

define void @bare() naked {
  unreachable
}

define void @narrow() {
  call void @calls()
  ret void
}
