; LLVM calls these by names in attributes, or as library routines, even if they are local. BPF passes five arguments.
; RUN: add-arg --name c --type i64 --value 7 --whole-program
target triple = "bpfel"
define void @probe() {
  ret void
}
define internal i32 @memcmp(ptr %a, ptr %b, i64 %n) {
  ret i32 0
}
define void @five(i8, i8, i8, i8, i8) "probe-stack"="probe" {
  ret void
}
