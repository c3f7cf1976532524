; A handler that loses its only edge keeps its phis, with no entries.
; RUN: inline -f f

declare void @raise()

declare void @quiet() #0

declare i32 @__CxxFrameHandler3(...)

declare i32 @gxx(...)

define void @f() {
  ret void
}

define i32 @g(i32 %x) personality ptr @gxx {
entry:
  invoke void @f()
          to label %done unwind label %handler

done:
  ret i32 0

handler:
  %seen = phi i32 [ %x, %entry ]
  %pad = landingpad i8
          cleanup
  ret i32 %seen
}

attributes #0 = { nounwind }
