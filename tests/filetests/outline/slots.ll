; %own and %plain move. %ends.outside loses its markers, as does %escapes, which is still live at the exit. %around keeps
; its markers, none of which is in the loop.
; RUN: outline --loops
declare i1 @use(ptr)

define void @f() {
entry:
  %own = alloca i32
  %plain = alloca i32
  %ends.outside = alloca i32
  %escapes = alloca i32
  %around = alloca i32
  call void @llvm.lifetime.start.p0(ptr %around)
  br label %loop

loop:
  call void @llvm.lifetime.start.p0(ptr %own)
  %a = call i1 @use(ptr %own)
  call void @llvm.lifetime.end.p0(ptr %own)
  store i32 0, ptr %plain
  call void @llvm.lifetime.start.p0(ptr %ends.outside)
  call void @llvm.lifetime.start.p0(ptr %escapes)
  %b = call i1 @use(ptr %ends.outside)
  %c = call i1 @use(ptr %escapes)
  %more = call i1 @use(ptr %around)
  br i1 %more, label %latch, label %done

latch:
  call void @llvm.lifetime.end.p0(ptr %escapes)
  call void @llvm.lifetime.end.p0(ptr %ends.outside)
  br label %loop

done:
  %d = call i1 @use(ptr null)
  call void @llvm.lifetime.end.p0(ptr %ends.outside)
  call void @llvm.lifetime.end.p0(ptr %around)
  ret void
}
