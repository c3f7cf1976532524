; Block addresses are those of the copy, even for a dead block.
; RUN: specialize -f f --bind 0=true --as g --redirect

define ptr @f(i1 %c) {
  br i1 %c, label %taken, label %dead

taken:
  ret ptr blockaddress(@f, %dead)

dead:
  ret ptr null
}
