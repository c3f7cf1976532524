; BPF's back end computes this access from the debug type.
; RUN: not strip-debug
; RUN: not strip-debug --keep-lines
define ptr @f(ptr %p) {
  %field = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({ i32 }) %p, i32 0, i32 0), !llvm.preserve.access.index !0
  ret ptr %field
}

!0 = !DICompositeType(tag: DW_TAG_structure_type, name: "task")
