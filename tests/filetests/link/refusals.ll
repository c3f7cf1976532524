; RUN: not link - twice.ll
; RUN: not link - arm.ll
; RUN: not link - thread.ll
; RUN: not link - assembly.ll
; RUN: not link - comdat.ll
; RUN: not link - flag.ll
; RUN: not link - mmx.ll
; RUN: not link - list.ll
; RUN: not link - labels.ll
target triple = "x86_64-pc-linux-gnu"
$group = comdat any

@_ZN2ns5countE = global i32 0
@pinned = internal global i32 0
@group = weak global i32 0, comdat
@llvm.used = appending global [1 x ptr] [ptr @pinned]

define void @f(ptr captures(none) %p) {
  call void asm "incl pinned", ""()
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 4}
;--- twice.ll
@_ZN2ns5countE = global i32 0
;--- arm.ll
target triple = "aarch64-linux-gnu"
;--- thread.ll
@group = external thread_local global i32
@user = global ptr @group
;--- assembly.ll
@pinned = global i32 0
;--- comdat.ll
$group = comdat samesize
@group = weak global i32 0, comdat
;--- flag.ll
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"wchar_size", i32 2}
;--- mmx.ll
define void @g(x86_mmx %x) {
  ret void
}
;--- list.ll
@group = appending global [1 x i8] [i8 1]
;--- labels.ll
@table = global ptr blockaddress(@f, %target)

define weak void @f(ptr %p) {
  indirectbr ptr %p, [label %target]
target:
  ret void
}
