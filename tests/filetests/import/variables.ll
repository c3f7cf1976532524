; RUN: import --from other.ll -g table
; RUN: not import --from other.ll -g own
; RUN: not import --from other.ll -g tabel
@table = external global ptr
@own = global i8 0
;--- other.ll
@table = global ptr @entry
@own = global i8 1

define internal void @entry() {
  ret void
}

define void @unrelated() {
  ret void
}
