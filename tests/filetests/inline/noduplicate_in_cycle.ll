; The first body of @again is copied, and calls @once. So @once cannot move into @again and be erased.
; RUN: inline

declare void @barrier() noduplicate

define internal void @once() {
  call void @barrier()
  ret void
}

define void @again() {
  call void @once()
  call void @again()
  ret void
}
