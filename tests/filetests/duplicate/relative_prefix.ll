; Prefix data that measures from its own function, as GHC's does, measures from the copy in a copy.
; RUN: duplicate -f entry_code --redirect
target triple = "x86_64-pc-linux-gnu"
@table = global i64 77
define void @entry_code() align 8 prefix <{i32, i32}> <{i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr @table to i64), i64 ptrtoint (ptr @entry_code to i64)) to i32)}> {
  ret void
}
define i32 @main() {
  call void @entry_code()
  %at = getelementptr i8, ptr @entry_code, i64 -4
  %off = load volatile i32, ptr %at
  %wide = sext i32 %off to i64
  %base = ptrtoint ptr @entry_code to i64
  %sum = add i64 %base, %wide
  %bad = icmp ne i64 %sum, ptrtoint (ptr @table to i64)
  %r = zext i1 %bad to i32
  ret i32 %r
}
