; An alias means the code of its own module, even where another module's definition takes that code's symbol.
; RUN: link - strong.ll
@fallback = alias i32 (), ptr @hook

define weak i32 @hook() {
  ret i32 1
}

define i32 @main() {
  %own = call i32 @fallback()
  %strong = call i32 @hook()
  %sum = add i32 %own, %strong
  %status = sub i32 %sum, 3
  ret i32 %status
}
;--- strong.ll
define i32 @hook() {
  ret i32 2
}
