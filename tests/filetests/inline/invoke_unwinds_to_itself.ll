; An `invoke` may unwind to its own block. The `resume` then feeds new phis after the pad.
; RUN: inline -f f

declare void @raise()

declare void @quiet() #0

declare i32 @__CxxFrameHandler3(...)

declare i32 @gxx(...)

define void @f() personality ptr @gxx {
  invoke void @raise()
          to label %a unwind label %b

a:
  ret void

b:
  %e = landingpad i8
          cleanup
  resume i8 %e
}

define i32 @g() personality ptr @gxx {
entry:
  invoke void @raise()
          to label %done unwind label %retry

retry:
  %tries = phi i32 [ 0, %entry ], [ %more, %retry ]
  %x = landingpad i8
          cleanup
  %more = add i32 %tries, 1
  invoke void @f()
          to label %done unwind label %retry

done:
  ret i32 0
}

attributes #0 = { nounwind }
