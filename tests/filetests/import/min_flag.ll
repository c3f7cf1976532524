; A module that lacks a Min flag counts as 0, on either side. Else the object claims branch protection that @callback
; lacks.
; RUN: import --from from.ll
target triple = "aarch64-unknown-linux-gnu"
declare void @callback()

define ptr @get() "branch-target-enforcement" {
  ret ptr @callback
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"branch-target-enforcement", i32 2}
;--- from.ll
target triple = "aarch64-unknown-linux-gnu"

define void @callback() {
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
