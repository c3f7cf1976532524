; A local alias is copied with its target, or else its target stands for it.
; RUN: import -f f --from source.ll

;--- source.ll
@cells = global [2 x i32] zeroinitializer
@own = internal global i32 0

@second = private alias i32, getelementptr (i32, ptr @cells, i64 1)
@again = private alias i32, ptr @second
@mine = private alias i32, ptr @own

define void @f() {
  store ptr @again, ptr @mine
  ret void
}
