; Only a slot that is loaded and stored whole, with one type, goes. An `optnone` function is like any other.
; RUN: mem2reg -v
; UNLIKE LLVM: @jumps keeps the slot that is written after `setjmp`, since code that was built at -O0 may rely on that.
declare void @escape(ptr)
declare i32 @setjmp(ptr) returns_twice
declare void @llvm.lifetime.start.p0(ptr)

define i32 @loop(i32 %n) noinline optnone {
entry:
  %i = alloca i32
  %address = alloca ptr
  call void @llvm.lifetime.start.p0(ptr %i)
  store ptr %i, ptr %address
  store i32 0, ptr %i
  br label %head

head:
  %again = load ptr, ptr %address
  %old = load i32, ptr %again
  %new = add i32 %old, 1
  store i32 %new, ptr %i
  %more = icmp slt i32 %new, %n
  br i1 %more, label %head, label %exit

exit:
  ret i32 %new
}

define float @kept() {
  %passed = alloca i32
  %volatile = alloca i32
  %punned = alloca i32
  call void @escape(ptr %passed)
  store volatile i32 1, ptr %volatile
  store i32 1, ptr %punned
  %bits = load float, ptr %punned
  ret float %bits
}

define i32 @jumps(ptr %buffer) {
  %before = alloca i32
  %after = alloca i32
  store i32 1, ptr %before
  %code = call i32 @setjmp(ptr %buffer)
  store i32 %code, ptr %after
  %first = load i32, ptr %before
  %second = load i32, ptr %after
  %sum = add i32 %first, %second
  ret i32 %sum
}
