; The callee's own handler says nothing of the funclet around the site: the call of @second must unwind to %nested.
; RUN: inline

declare i32 @__CxxFrameHandler3(...)
declare void @first()
declare void @second()

define void @f() personality ptr @__CxxFrameHandler3 {
  invoke void @first() to label %fine unwind label %own

fine:
  call void @second()
  ret void

own:
  %inner = cleanuppad within none []
  cleanupret from %inner unwind to caller
}

define void @g() personality ptr @__CxxFrameHandler3 {
  invoke void @first() to label %done unwind label %cleanup

cleanup:
  %outer = cleanuppad within none []
  invoke void @f() [ "funclet"(token %outer) ] to label %cleaned unwind label %nested

cleaned:
  cleanupret from %outer unwind to caller

nested:
  %stop = cleanuppad within %outer []
  unreachable

done:
  ret void
}
