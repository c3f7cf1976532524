; Two loops share a pad with a call before them. It is entered for a cleanup or for a clause, and needs the current %i.
; RUN: outline --loops
@type = external constant ptr

declare i1 @step()
declare i32 @__gxx_personality_v0(...)

define i32 @f() personality ptr @__gxx_personality_v0 {
entry:
  %go = invoke i1 @step() to label %first unwind label %pad

first:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %more = invoke i1 @step() to label %latch unwind label %pad

latch:
  br i1 %more, label %first, label %second

second:
  %again = invoke i1 @step() to label %second unwind label %pad

pad:
  %at = phi i32 [ -1, %entry ], [ %i, %first ], [ %next, %second ]
  %exception = landingpad { ptr, i32 } cleanup catch ptr @type
  %selector = extractvalue { ptr, i32 } %exception, 1
  %wanted = call i32 @llvm.eh.typeid.for.p0(ptr @type)
  %is.caught = icmp eq i32 %selector, %wanted
  br i1 %is.caught, label %caught, label %resume

caught:
  ret i32 %at

resume:
  resume { ptr, i32 } %exception
}
