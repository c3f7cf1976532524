; Funclets and throwing calls that unwind to the caller unwind to the handler, whose phi gets an entry for each.
; RUN: inline -f f cleanup.ll
; RUN: inline -f f catch.ll

;--- cleanup.ll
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

;--- catch.ll
declare void @raise()

declare void @quiet() #0

declare i32 @__CxxFrameHandler3(...)

declare i32 @gxx(...)

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
  invoke void @raise()
          to label %fine unwind label %inner

fine:
  ret void

inner:
  %s = catchswitch within none [label %caught] unwind to caller

caught:
  %c = catchpad within %s [ptr null, i32 64, ptr null]
  catchret from %c to label %fine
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
