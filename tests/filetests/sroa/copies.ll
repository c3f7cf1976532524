; memset, memcpy and memmove.
; RUN: sroa
target datalayout = "e-i64:64-f80:128-ni:10"

@constant = private constant { i32, [2 x i16], ptr } { i32 1, [2 x i16] [i16 2, i16 3], ptr @use }
@replaceable = weak constant { i32, i32 } { i32 1, i32 2 }

declare void @use(...)

define void @filled(i8 %byte) {
  %s = alloca { i32, float, ptr }
  %second = getelementptr i8, ptr %s, i64 4
  %third = getelementptr i8, ptr %s, i64 8
  call void @llvm.memset.p0.i64(ptr %s, i8 0, i64 16, i1 false)
  call void @llvm.memset.p0.i64(ptr %s, i8 %byte, i64 4, i1 false)
  call void @llvm.memset.p0.i64(ptr %second, i8 63, i64 4, i1 false)
  call void @llvm.memset.p0.i64(ptr %third, i8 1, i64 0, i1 false)
  %a = load i32, ptr %s
  %b = load float, ptr %second
  %c = load ptr, ptr %third
  call void (...) @use(i32 %a, float %b, ptr %c)
  ret void
}

; Only what is read is loaded, at the alignment that the source has there. Scopes stay, and types go.
define i16 @copied_in(ptr %p) {
  %s = alloca [8 x i16]
  %field = getelementptr i8, ptr %s, i64 6
  call void @llvm.memcpy.p0.p0.i64(ptr align 2 %s, ptr align 8 %p, i64 16, i1 false), !tbaa.struct !0, !noalias !3, !llvm.access.group !6, !nosanitize !{}
  %r = load i16, ptr %field, !range !{i16 0, i16 9}
  ret i16 %r
}

define void @copied_out(ptr %p, i8 %a, ptr %b) {
  %s = alloca { i8, ptr }
  %second = getelementptr i8, ptr %s, i64 8
  store i8 %a, ptr %s
  store ptr %b, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr align 8 %s, i64 16, i1 false)
  ret void
}

define void @from_constants() {
  %s = alloca { i32, [2 x i16], ptr }
  %t = alloca { i32, i32 }
  %middle = getelementptr i8, ptr %s, i64 6
  %last = getelementptr i8, ptr %s, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr @constant, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %t, ptr @replaceable, i64 8, i1 false)
  %a = load i16, ptr %middle
  %b = load ptr, ptr %last
  %c = load i32, ptr %t
  call void (...) @use(i16 %a, ptr %b, i32 %c)
  ret void
}

; The slot in the middle takes its pieces and their types from its neighbours.
define ptr @through_slots(ptr %p, double %d) {
  %middle = alloca [16 x i8]
  %first = alloca { double, ptr }
  %last = alloca [3 x ptr]
  %field = getelementptr i8, ptr %first, i64 8
  %tail = getelementptr i8, ptr %last, i64 8
  %end = getelementptr i8, ptr %last, i64 16
  store double %d, ptr %first
  store ptr %p, ptr %field
  call void @llvm.memcpy.p0.p0.i64(ptr %middle, ptr %first, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %tail, ptr %middle, i64 16, i1 false)
  %r = load ptr, ptr %end
  ret ptr %r
}

; Bytes that come from memory and go back keep their own poison and every bit of a NaN, and pointers stay pointers.
define float @passing_through(ptr %to, ptr %from) {
  %s = alloca { float, ptr, ptr addrspace(10) }
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %s, ptr align 8 %from, i64 24, i1 false)
  %r = load float, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %to, ptr align 8 %s, i64 24, i1 false)
  ret float %r
}

; A large struct is not copied pointer by pointer, and no pointer is copied as bytes.
define void @passing_through_many_pointers(ptr %to, ptr %from) {
  %s = alloca { ptr, i64, [10 x ptr] }
  %number = getelementptr i8, ptr %s, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 96, i1 false)
  store i64 0, ptr %number
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 96, i1 false)
  ret void
}

define void @passing_through_without_vectors(ptr %to, ptr %from) noimplicitfloat {
  %s = alloca [16 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 16, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 16, i1 false)
  ret void
}

; An `i1` would lose seven bits of the byte.
define i1 @passing_through_a_bit(ptr %to, ptr %from) {
  %s = alloca i1
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %from, i64 1, i1 false)
  %r = load i1, ptr %s
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %s, i64 1, i1 false)
  ret i1 %r
}

define void @moved_over_itself(i32 %a, i32 %b) {
  %s = alloca [3 x i32]
  %second = getelementptr i8, ptr %s, i64 4
  %third = getelementptr i8, ptr %s, i64 8
  store i32 %a, ptr %s
  store i32 %b, ptr %second
  call void @llvm.memmove.p0.p0.i64(ptr %second, ptr %s, i64 8, i1 false)
  %x = load i32, ptr %second
  %y = load i32, ptr %third
  call void (...) @use(i32 %x, i32 %y)
  ret void
}

; The array stays in memory, with its markers and the same intrinsics.
define void @huge(ptr %p, i32 %x) {
  %s = alloca { i32, [100000 x i32] }, align 16
  call void @llvm.lifetime.start.p0(ptr %s)
  call void @llvm.memset.p0.i64(ptr align 16 %s, i8 0, i64 400004, i1 false)
  store i32 %x, ptr %s
  call void @llvm.memcpy.inline.p0.p0.i32(ptr align 8 %p, ptr align 16 %s, i32 400004, i1 false)
  call void @llvm.lifetime.end.p0(ptr %s)
  ret void
}

define void @never_read(ptr %p) {
  %s = alloca [100000 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %s, ptr %p, i64 400000, i1 false)
  ret void
}

!0 = !{i64 0, i64 16, !1}
!1 = !{!2, !2, i64 0}
!2 = !{!"short", !{!"root"}, i64 0}
!3 = !{!4}
!4 = distinct !{!4, !5}
!5 = distinct !{!5}
!6 = distinct !{}
