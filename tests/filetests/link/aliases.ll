; An alias means the code of its own module, even where another module's definition takes that code's symbol.
; A user's appending list is joined too, and code that names it sees the whole.
; RUN: link - strong.ll
@list = appending global [1 x i32] [i32 1]
@fallback = alias i32 (), ptr @hook

define weak i32 @hook() {
  ret i32 1
}

define i32 @main() {
  %own = call i32 @fallback()
  %strong = call i32 @hook()
  %sum = add i32 %own, %strong
  %second = load i32, ptr getelementptr (i32, ptr @list, i32 1)
  %status = sub i32 %sum, %second
  ret i32 %status
}
;--- strong.ll
@list = appending global [1 x i32] [i32 3]

define i32 @hook() {
  ret i32 2
}
