; A prologue that measures from the function's address stays with the forwarder, which has that address.
; RUN: add-arg --name ctx --type i64 --value 7 --whole-program

define void @f() prologue i64 ptrtoint (ptr @f to i64) {
  ret void
}
