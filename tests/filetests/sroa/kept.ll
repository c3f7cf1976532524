; No slot here is split.
; RUN: sroa
target datalayout = "e-p200:128:128:128:64"

declare void @use(ptr)

define void @escapes(i64 %n, i1 %c, ptr %p) {
  %passed = alloca [2 x i32]
  %indexed = alloca [2 x i32]
  %selected = alloca [2 x i32]
  %assumed = alloca [2 x i32]
  %faked = alloca [2 x i32]
  %invariant = alloca [2 x i32]
  %sized = alloca [2 x i32]
  call void @use(ptr %passed)
  %element = getelementptr i32, ptr %indexed, i64 %n
  store i32 0, ptr %element
  %either = select i1 %c, ptr %selected, ptr %p
  store i32 0, ptr %either
  call void @llvm.assume(i1 true) [ "align"(ptr %assumed, i64 4) ]
  call void (...) @llvm.fake.use(ptr %faked)
  %marker = call ptr @llvm.invariant.start.p0(i64 8, ptr %invariant)
  call void @llvm.memset.p0.i64(ptr %sized, i8 0, i64 %n, i1 false)
  ret void
}

define void @ordered(ptr %p) {
  %volatile = alloca [2 x i32]
  %atomic = alloca [2 x i32]
  %copied = alloca [2 x i32]
  store i8 0, ptr %volatile
  store volatile i32 0, ptr %volatile
  store i8 0, ptr %atomic
  store atomic i32 0, ptr %atomic seq_cst, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %copied, ptr %p, i64 8, i1 true)
  ret void
}

; A sanitizer is still to see these.
define void @out_of_bounds(ptr %p) {
  %before = alloca [2 x i32]
  %across = alloca [2 x i32]
  %negative = getelementptr i8, ptr %before, i64 -1
  store i8 0, ptr %negative
  call void @llvm.memcpy.p0.p0.i64(ptr %across, ptr %p, i64 9, i1 false)
  ret void
}

define void @special(i64 %n, <vscale x 2 x i32> %v, target("spirv.Event") %event) {
  %counted = alloca i32, i64 %n
  %scalable = alloca <vscale x 2 x i32>
  %fixed = alloca [64 x i32]
  %arguments = alloca inalloca [2 x i32]
  %target = alloca target("spirv.Event")
  %outside = alloca [2 x i32], !coro.outside.frame !{}
  store i8 0, ptr %counted
  store i16 0, ptr %counted
  store <vscale x 2 x i32> %v, ptr %scalable
  store i8 0, ptr %scalable
  store <vscale x 2 x i32> %v, ptr %fixed
  store i8 0, ptr %fixed
  store i8 0, ptr %arguments
  store i16 0, ptr %arguments
  store target("spirv.Event") %event, ptr %target
  call void @llvm.memset.p0.i64(ptr %target, i8 0, i64 8, i1 false)
  store i8 0, ptr %outside
  ret void
}

; Where pointers are capabilities, any bytes may be one.
define void @capabilities(ptr addrspace(200) %to, ptr addrspace(200) %from) {
  %s = alloca [16 x i8], align 16, addrspace(200)
  call void @llvm.memcpy.p200.p200.i64(ptr addrspace(200) %s, ptr addrspace(200) %from, i64 16, i1 false)
  call void @llvm.memcpy.p200.p200.i64(ptr addrspace(200) %to, ptr addrspace(200) %s, i64 16, i1 false)
  ret void
}
