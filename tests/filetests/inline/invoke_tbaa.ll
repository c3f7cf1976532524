; A call that becomes an invoke loses the metadata that no invoke may have.
; RUN: inline
declare void @may_throw(ptr)
declare i32 @__gxx_personality_v0(...)

define internal void @inner(ptr %p) {
  call void @may_throw(ptr %p), !tbaa !0
  ret void
}

define void @outer(ptr %p) personality ptr @__gxx_personality_v0 {
  invoke void @inner(ptr %p) to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
