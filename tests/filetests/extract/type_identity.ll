; A distinct node is the identity of a class in an anonymous namespace. After a split, both halves must still mean the
; same class.
; RUN: extract -f test
; RUN: extract -f test --delete
target triple = "x86_64-pc-linux-gnu"
@vtable = internal constant [2 x ptr] zeroinitializer, !type !0
@object = global ptr @vtable
declare i1 @llvm.type.test(ptr, metadata)

define i32 @test() {
  %table = load volatile ptr, ptr @object
  %fits = call i1 @llvm.type.test(ptr %table, metadata !1)
  %code = select i1 %fits, i32 0, i32 1
  ret i32 %code
}

!0 = !{i64 0, !1}
!1 = distinct !{}
