; The result of an `invoke` is stored on its edge. A `catchswitch` has room for no load or store, so it gets a cleanup.
; RUN: reg2mem
target triple = "x86_64-pc-windows-msvc"
declare i32 @__CxxFrameHandler3(...)
declare i8 @g()
declare void @use(i8)

define i8 @f() personality ptr @__CxxFrameHandler3 {
entry:
  %a = invoke i8 @g() to label %second unwind label %inner
second:
  %b = invoke i8 @g() to label %end unwind label %inner
inner:
  %first = phi i8 [ 0, %entry ], [ %a, %second ]
  %switch = catchswitch within none [label %handler] unwind label %outer
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  catchret from %pad to label %end
outer:
  %later = phi i8 [ %first, %inner ]
  %cleanup = cleanuppad within none []
  call void @use(i8 %later) [ "funclet"(token %cleanup) ]
  cleanupret from %cleanup unwind to caller
end:
  %r = phi i8 [ %b, %second ], [ %first, %handler ]
  ret i8 %r
}
