; Calls that cannot throw stay calls, and the handler loses the phi entry of the inlined `invoke`.
; RUN: inline -f f

declare void @raise()

declare void @quiet() #0

declare i32 @__CxxFrameHandler3(...)

declare i32 @gxx(...)

declare void @llvm.sideeffect()

define i32 @f() {
  call void @quiet()
  call void @llvm.sideeffect()
  ret i32 1
}

define i32 @g() personality ptr @gxx {
entry:
  invoke void @raise()
          to label %next unwind label %pad

next:
  %r = invoke i32 @f()
          to label %done unwind label %pad

done:
  %v = phi i32 [ %r, %next ]
  ret i32 %v

pad:
  %w = phi i32 [ 2, %entry ], [ 3, %next ]
  %e = landingpad i8
          cleanup
  ret i32 %w
}

attributes #0 = { nounwind }
