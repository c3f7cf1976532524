; An imported kernel keeps its annotations, and flags that are lists are joined.
; RUN: import --from from.ll
target triple = "nvptx64-nvidia-cuda"
@x = global i8 0
!llvm.module.flags = !{!0, !1}
!0 = !{i32 5, !"all", !{!"a"}}
!1 = !{i32 6, !"set", !{!"a"}}
;--- from.ll
target triple = "nvptx64-nvidia-cuda"
define void @k() {
  ret void
}
!nvvm.annotations = !{!2}
!llvm.module.flags = !{!0, !1}
!0 = !{i32 5, !"all", !{!"a"}}
!1 = !{i32 6, !"set", !{!"a", !"b"}}
!2 = !{ptr @k, !"kernel", i32 1}
