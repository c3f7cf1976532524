; A `musttail` call that survives keeps its own `ret`, with no lifetime marker between them.
; RUN: inline -f f

declare i8 @h(i1)

define i8 @f(i1 %c) {
  %slot = alloca i8
  br i1 %c, label %on, label %off

on:
  %r = musttail call i8 @h(i1 %c)
  ret i8 %r

off:
  ret i8 1
}

define i8 @g(i1 %c) {
  %s = musttail call i8 @f(i1 %c)
  ret i8 %s
}
