; What only metadata names is not declared.
; RUN: import -f f --from source.ll

;--- source.ll
@seen = global i32 0

declare void @one()

declare void @other()

define void @f(ptr %callee) !note !1 {
  call void %callee(), !callees !0
  call void @one()
  ret void
}

!0 = !{ptr @one, ptr @other}
!1 = !{ptr @one, ptr getelementptr (i8, ptr @seen, i64 1), ptr dso_local_equivalent @other}
