; Arithmetic on literals may stand wherever a literal must, since LLVM folds it as it reads.
; RUN: print
@kept = global i64 add (i64 ptrtoint (ptr @kept to i64), i64 sub (i64 3, i64 1))

define ptr @f(i32 %x, ptr %p, <2 x i8> %v) {
  %swapped = shufflevector <2 x i8> %v, <2 x i8> poison, <2 x i32> <i32 xor (i32 0, i32 1), i32 0>
  %bits = call i32 @llvm.ctlz.i32(i32 %x, i1 trunc (i8 2 to i1))
  switch i32 %x, label %a [ i32 add (i32 1, i32 2), label %a ]
a:
  %q = getelementptr { i8, i8 }, ptr %p, i32 0, i32 trunc (i64 1 to i32)
  ret ptr %q
}
