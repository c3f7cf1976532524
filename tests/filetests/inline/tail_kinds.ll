; An inner call gets the weaker of its own tail kind and that of the site, and `notail` stays.
; RUN: inline -f f tail-under-plain.ll
; RUN: inline -f f tail-under-tail.ll
; RUN: inline -f f tail-under-musttail.ll
; RUN: inline -f f tail-under-notail.ll
; RUN: inline -f f musttail-under-plain.ll
; RUN: inline -f f musttail-under-tail.ll
; RUN: inline -f f musttail-under-musttail.ll
; RUN: inline -f f notail-under-musttail.ll
; RUN: inline -f f plain-under-musttail.ll

;--- tail-under-plain.ll
declare i8 @h()

define i8 @f() {
  %r = tail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = call i8 @f()
  ret i8 %s
}

;--- tail-under-tail.ll
declare i8 @h()

define i8 @f() {
  %r = tail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = tail call i8 @f()
  ret i8 %s
}

;--- tail-under-musttail.ll
declare i8 @h()

define i8 @f() {
  %r = tail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = musttail call i8 @f()
  ret i8 %s
}

;--- tail-under-notail.ll
declare i8 @h()

define i8 @f() {
  %r = tail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = notail call i8 @f()
  ret i8 %s
}

;--- musttail-under-plain.ll
declare i8 @h()

define i8 @f() {
  %r = musttail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = call i8 @f()
  ret i8 %s
}

;--- musttail-under-tail.ll
declare i8 @h()

define i8 @f() {
  %r = musttail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = tail call i8 @f()
  ret i8 %s
}

;--- musttail-under-musttail.ll
declare i8 @h()

define i8 @f() {
  %r = musttail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = musttail call i8 @f()
  ret i8 %s
}

;--- notail-under-musttail.ll
declare i8 @h()

define i8 @f() {
  %r = notail call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = musttail call i8 @f()
  ret i8 %s
}

;--- plain-under-musttail.ll
declare i8 @h()

define i8 @f() {
  %r = call i8 @h()
  ret i8 %r
}

define i8 @g() {
  %s = musttail call i8 @f()
  ret i8 %s
}
