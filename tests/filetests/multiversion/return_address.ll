; A dispatcher jumps to a version that could see its frame, and is refused where it cannot. @outer is seen from @deep.
; RUN: multiversion -f who -f outer --features +popcnt
; RUN: not multiversion -f by_value --features +popcnt
; RUN: not multiversion -f forced --features +popcnt
; No forwarder can jump, as it passes other arguments. The function's own frame is no matter.
; RUN: not add-arg -f who --name more --type i32 --value 0
; RUN: not add-arg -f outer --name more --type i32 --value 0
; RUN: not undo-byval -f by_value
; RUN: add-arg -f own_frame --name more --type i32 --value 0 -o out.ll
; RUN: not inline -f who
; RUN: inline -f forced -o out.ll
target triple = "x86_64-pc-linux-gnu"

declare ptr @llvm.returnaddress(i32)
declare ptr @llvm.frameaddress.p0(i32)
declare ptr @llvm.addressofreturnaddress.p0()

define ptr @who() {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}

define ptr @deep() noinline {
  %frame = call ptr @llvm.frameaddress.p0(i32 2)
  ret ptr %frame
}

define ptr @outer() {
  %frame = call ptr @deep()
  ret ptr %frame
}

define ptr @by_value(ptr byval(i64) %p) {
  %slot = call ptr @llvm.addressofreturnaddress.p0()
  ret ptr %slot
}

define ptr @forced() alwaysinline {
  %address = call ptr @llvm.returnaddress(i32 0)
  ret ptr %address
}

define ptr @own_frame() {
  %frame = call ptr @llvm.frameaddress.p0(i32 0)
  ret ptr %frame
}

define void @caller() {
  call ptr @who()
  call ptr @forced()
  ret void
}
