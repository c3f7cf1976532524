; A private name that an assembler would leave out of the symbol table loses that prefix when it is shared.
; RUN: extract -f f
@.Ltable = private constant i8 1
define ptr @f() {
  ret ptr @.Ltable
}
