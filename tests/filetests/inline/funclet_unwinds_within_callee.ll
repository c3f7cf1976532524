; A call in a funclet that unwinds within the callee stays a call.
; RUN: inline -f f

declare void @raise()

declare void @quiet() #0

declare i32 @__CxxFrameHandler3(...)

declare i32 @gxx(...)

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
  invoke void @raise()
          to label %fine unwind label %inner

fine:
  call void @raise()
  call void @quiet()
  ret void

inner:
  %c = cleanuppad within none []
  call void @raise() [ "funclet"(token %c) ]
  cleanupret from %c unwind label %last

last:
  %d = cleanuppad within none []
  cleanupret from %d unwind to caller
}

define void @g(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @f(i32 %n)
          to label %done unwind label %outer

done:
  ret void

outer:
  %from = phi i32 [ 7, %entry ]
  %o = cleanuppad within none []
  cleanupret from %o unwind to caller
}

attributes #0 = { nounwind }
