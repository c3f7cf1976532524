; Prints what each part computes, each object as it is destroyed, and how many calls started and returned.

%pair = type { i32, i32 }

@calls = global i32 0
@table = constant [4 x i32] [i32 5, i32 -3, i32 40, i32 7]
@format = private constant [4 x i8] c"%d\0A\00"
@_ZTIi = external constant ptr

declare i32 @printf(ptr, ...) nounwind
declare ptr @__cxa_allocate_exception(i64) nounwind
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr) nounwind
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

define void @show(i32 %n) nounwind {
  %written = call i32 (ptr, ...) @printf(ptr @format, i32 %n)
  ret void
}

define void @destroy(ptr %object) nounwind {
  %place = getelementptr %pair, ptr %object, i32 0, i32 1
  %tag = load i32, ptr %place
  call void @show(i32 %tag)
  ret void
}

define i32 @at(i32 %index, i32 %unused) {
entry:
  rt.bounds i32 %index below 4, label %inside, label %outside

inside:
  %place = getelementptr i32, ptr @table, i32 %index
  %item = load i32, ptr %place
  rt.return i32 %item, owned = []

outside:
  rt.abort
}

define i32 @positive(i32 %n) {
entry:
  %is_negative = icmp slt i32 %n, 0
  br i1 %is_negative, label %throw, label %fine

throw:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  store i32 %n, ptr %exception
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable

fine:
  rt.return i32 %n, owned = []
}

define i32 @weigh(ptr byval(%pair) %object, i32 %index) {
entry:
  %item = rt.call i32 @at(i32 %index, i32 0), counting ptr @calls
  %weight = rt.call i32 @positive(i32 %item), counting ptr @calls
  %sum = rt.reduce sum i32 %weight, [i32 %index, i32 10]
  %max = rt.reduce max i32 %weight, [i32 %index, i32 10]
  %again = rt.reduce sum i32 %weight, [i32 %index, i32 10]
  %all = rt.reduce sum i32 %sum, [i32 %max, i32 %again]
  %is_large = icmp sgt i32 %all, 50
  br i1 %is_large, label %large, label %small

large:
  rt.retain ptr %object
  rt.return i32 %all, owned = [{ ptr %object, ptr @destroy }]

small:
  rt.return i32 %sum, owned = [{ ptr %object, ptr @destroy }]
}

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  %object = alloca %pair
  store %pair { i32 1, i32 77 }, ptr %object
  br label %loop

loop:
  %index = phi i32 [ 0, %entry ], [ %next, %join ]
  %weight = rt.invoke i32 @weigh(ptr byval(%pair) %object, i32 %index) to label %join unwind label %caught, counting ptr @calls

caught:
  %failed = phi i32 [ %index, %loop ]
  %pad = landingpad { ptr, i32 }
          catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  %thrown = call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  %code = sub i32 0, %failed
  br label %join

join:
  %result = phi i32 [ %weight, %loop ], [ %code, %caught ]
  call void @show(i32 %result)
  %next = add i32 %index, 1
  rt.bounds i32 %next below 4, label %loop, label %done

done:
  %third = rt.call i32 @at(i32 2, i32 0) #0, counting ptr @calls
  call void @show(i32 %third)
  rt.release ptr %object with ptr @destroy
  %count = load i32, ptr @calls
  call void @show(i32 %count)
  ret i32 0
}

attributes #0 = { cold }
