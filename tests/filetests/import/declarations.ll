; A declaration has only what a declaration may: no comdat, prefix, personality or profile.
; RUN: import -f f --from source.ll

;--- source.ll
$g = comdat any

@weakly = extern_weak global i32
@pool = common global i32 0

declare i32 @handler(...)

define weak_odr dllexport void @g() comdat prefix i32 1 personality ptr @handler !prof !0 !kcfi_type !1 {
  ret void
}

define void @f() {
  store ptr @weakly, ptr @pool
  call void @g()
  ret void
}

!0 = !{!"function_entry_count", i64 1}
!1 = !{i32 7}
