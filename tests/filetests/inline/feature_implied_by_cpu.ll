; x86-64 has SSE2, so this call can be inlined. rustc writes such attributes for core::arch.
; RUN: inline
target triple = "x86_64-unknown-linux-gnu"
define internal <2 x i64> @load(ptr %p) "target-cpu"="x86-64" "target-features"="+sse,+sse2" {
  %v = load <2 x i64>, ptr %p
  ret <2 x i64> %v
}
define <2 x i64> @f(ptr %p) "target-cpu"="x86-64" {
  %v = call <2 x i64> @load(ptr %p)
  ret <2 x i64> %v
}
