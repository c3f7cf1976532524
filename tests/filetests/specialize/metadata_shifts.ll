; Metadata follows the parameters that stay, and the copy has no `!kcfi_type`.
; RUN: specialize -f f --bind 0=4 --as g --redirect

define void @f(i32 %n, ptr %run, ptr %data) !kernel_arg_name !0 !callback !1 !kcfi_type !3 {
  ret void
}

!0 = !{!"n", !"run", !"data"}
!1 = !{!2}
!2 = !{i64 1, i64 2, i64 0, i1 false}
!3 = !{i32 7}
