; The caller adopts the personality and the garbage collector.
; RUN: inline -f f

declare void @p()

define void @f() gc "erlang" personality ptr @p {
  ret void
}

define void @g() {
  call void @f()
  ret void
}
