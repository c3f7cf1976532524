; A BPF loader takes each function in such a section for a program, and refuses a local one.
; RUN: add-arg --name c --type i64 --value 7
target triple = "bpfel"
@LICENSE = global [4 x i8] c"GPL\00", section "license"
define dso_local i32 @prog(ptr %ctx) section "kprobe/x" {
  ret i32 0
}
