; A struct that is passed `byval` is followed down to its constants.
; RUN: run --passes undo-byval;sroa -o split.ll
; RUN: specialize split.ll --auto -o -
%box = type { i32, i32, i64 }

@initial = private constant %box { i32 6, i32 1, i64 0 }

define internal i32 @area(ptr byval(%box) %box) {
  %height.addr = getelementptr %box, ptr %box, i32 0, i32 1
  %width = load i32, ptr %box
  %height = load i32, ptr %height.addr
  %r = mul i32 %width, %height
  ret i32 %r
}

define i32 @caller() {
  %box = alloca %box
  call void @llvm.memcpy.p0.p0.i64(ptr %box, ptr @initial, i64 16, i1 false)
  %height.addr = getelementptr %box, ptr %box, i32 0, i32 1
  store i32 7, ptr %height.addr
  %r = call i32 @area(ptr byval(%box) %box)
  ret i32 %r
}
