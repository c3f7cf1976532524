; The annotations of a kernel follow its parameters. The copies of `--auto` are local, so they are no kernels.
; RUN: specialize -f k --bind n=3
; RUN: specialize --auto
target triple = "nvptx64-nvidia-cuda"
define void @k(i32 %n, ptr byval(i64) %p) {
  ret void
}
define void @parent(ptr %p) {
  call void @k(i32 1, ptr byval(i64) %p)
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{ptr @k, !"kernel", i32 1, !"align", i32 131088, !"grid_constant", !{i32 2}}
