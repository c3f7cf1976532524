; Locals give way to symbols, lists are joined, and a constructor goes with its data. What nothing needs is dropped.
; RUN: link - other.ll
; RUN: link - other.ll --only-needed
$shared = comdat any

@count = internal global i32 1
@shared = linkonce_odr global i32 0, comdat
@id = internal constant i8 1
@buffer = common global i32 0, align 4
@unused = internal global i32 0
@llvm.used = appending global [2 x ptr] [ptr @id, ptr @shared], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr @shared }]

define internal void @init() comdat($shared) {
  %old = atomicrmw add ptr @shared, i32 1 monotonic
  ret void
}

declare i32 @get()

define i32 @main() {
  %own = load i32, ptr @count
  %theirs = call i32 @get()
  %runs = load i32, ptr @shared
  %sum = add i32 %own, %runs
  %status = sub i32 %theirs, %sum
  ret i32 %status
}

!llvm.ident = !{!0}
!0 = !{!"one compiler"}
;--- other.ll
module asm "# assembly"
$shared = comdat any

@count = global i32 2
@shared = linkonce_odr global i32 0, comdat
@id = internal constant i8 2
@buffer = common global i64 0, align 8
@llvm.used = appending global [2 x ptr] [ptr @shared, ptr @id], section "llvm.metadata"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @init, ptr @shared }]

define internal void @init() comdat($shared) {
  %old = atomicrmw add ptr @shared, i32 1 monotonic
  ret void
}

define i32 @get() {
  %value = load i32, ptr @count
  ret i32 %value
}

define void @spare() {
  ret void
}

!llvm.ident = !{!0}
!notes = !{!1, !2}
!0 = !{!"one compiler"}
!1 = !{ptr @get, !"needed"}
!2 = !{ptr @spare, !"spare"}
