; The copy of a kernel is a kernel, with its launch bounds, also where !nvvm.annotations marks it.
; RUN: duplicate
target triple = "nvptx64-nvidia-cuda"
define void @k(ptr %p, i32 %n) {
  store i32 %n, ptr %p
  ret void
}
!nvvm.annotations = !{!0, !1}
!0 = !{ptr @k, !"kernel", i32 1}
!1 = !{ptr @k, !"maxntidx", i32 64}
