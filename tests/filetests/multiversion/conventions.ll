; With AVX, a call under `preserve_allcc` keeps all of each `ymm` register, which a function with no AVX does not. With
; AVX-512, `x86_regcallcc` passes a mask in a general register.
; RUN: not multiversion -f keeps_all --features +avx
; RUN: not multiversion -f calls_keeps_all --features +avx
; RUN: not multiversion -f saves_all --features +avx
; RUN: not multiversion -f saves_all --features +egpr
; RUN: not multiversion -f calls_saves_all --features +avx
; RUN: not multiversion -f mask --features +avx512bw
; The callers of an ifunc would not know that it saves no registers.
; RUN: multiversion -f saves_none --features +popcnt --ifunc -v
target triple = "x86_64-pc-linux-gnu"

define preserve_allcc void @keeps_all() {
  ret void
}

define void @calls_keeps_all() {
  call preserve_allcc void @keeps_all()
  ret void
}

define void @saves_all() "no_caller_saved_registers" {
  ret void
}

define void @calls_saves_all() {
  call void @saves_all()
  ret void
}

define x86_regcallcc void @mask(<8 x i1> %mask) {
  ret void
}

define void @saves_none() "no_callee_saved_registers" {
  ret void
}
