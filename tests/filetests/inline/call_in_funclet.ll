; Code inlined in a funclet is within it. If that unwinds to a block, an inner `cleanupret` to the caller is unreachable.
; RUN: inline -f f unwinds-to-caller.ll
; RUN: inline -f f unwinds-to-block.ll

;--- unwinds-to-caller.ll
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
  cleanupret from %c unwind to caller
}

define void @g(i32 %n) personality ptr @__CxxFrameHandler3 {
  invoke void @raise()
          to label %done unwind label %outer

done:
  ret void

outer:
  %o = cleanuppad within none []
  call void @f(i32 %n) [ "funclet"(token %o) ]
  cleanupret from %o unwind to caller
}

attributes #0 = { nounwind }

;--- unwinds-to-block.ll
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
  cleanupret from %c unwind to caller
}

define void @g(i32 %n) personality ptr @__CxxFrameHandler3 {
  invoke void @raise()
          to label %done unwind label %outer

done:
  ret void

outer:
  %o = cleanuppad within none []
  call void @f(i32 %n) [ "funclet"(token %o) ]
  cleanupret from %o unwind label %last

last:
  %l = cleanuppad within none []
  cleanupret from %l unwind to caller
}

attributes #0 = { nounwind }
