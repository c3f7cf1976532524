; The file declares memcpy with an alignment argument, which LLVM 22 still reads. A new call must fit the declaration
; that it uses.
; RUN: inline
target triple = "x86_64-pc-linux-gnu"
%pair = type { i64, i64, i64 }
@one = global %pair { i64 1, i64 2, i64 3 }
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i32, i1)
define internal i64 @first(%pair* byval(%pair) %p) {
  %f = getelementptr %pair, %pair* %p, i32 0, i32 0
  %v = load i64, i64* %f
  ret i64 %v
}
define i32 @main() {
  %a = alloca %pair
  %b = bitcast %pair* %a to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %b, i8* bitcast (%pair* @one to i8*), i64 24, i32 8, i1 false)
  %v = call i64 @first(%pair* byval(%pair) @one)
  %bad = icmp ne i64 %v, 1
  %r = zext i1 %bad to i32
  ret i32 %r
}
