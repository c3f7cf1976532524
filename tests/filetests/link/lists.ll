; A user's appending list is joined too, and code that names it sees the whole.
; RUN: link - more.ll
@list = appending global [1 x i32] [i32 1]

define i32 @second() {
  %entry = load i32, ptr getelementptr (i32, ptr @list, i32 1)
  ret i32 %entry
}
;--- more.ll
@list = appending global [1 x i32] [i32 3]
