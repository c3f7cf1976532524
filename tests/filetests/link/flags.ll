; What differs and does not stop a link is a warning.
; RUN: link - other.ll other.ll
target datalayout = "e-i64:64"
target triple = "x86_64-pc-linux-gnu"

!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 2, !"style", i32 1}
!1 = !{i32 5, !"all", !{i32 1}}
!2 = !{i32 8, !"cf-protection-return", i32 1}
;--- other.ll
target datalayout = "e-i64:32"
target triple = "x86_64-unknown-linux-gnu"

!llvm.module.flags = !{!0, !1, !2}
!0 = !{i32 2, !"style", i32 2}
!1 = !{i32 5, !"all", !{i32 2}}
!2 = !{i32 7, !"PIE Level", i32 2}
