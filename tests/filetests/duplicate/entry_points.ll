; An external copy of a kernel is a kernel, and a local copy is an ordinary function. No copy is a security
; gateway, or joins the code that runs by its place.
; RUN: duplicate
define ptx_kernel void @kernel() "nvvm.maxntid"="64" {
  ret void
}
define weak_odr amdgpu_kernel void @template() !reqd_work_group_size !0 {
  ret void
}
define void @gateway() "cmse_nonsecure_entry" {
  ret void
}
define void @early() section ".init3" {
  ret void
}
define msp430_intrcc void @timer() "interrupt"="2" {
  ret void
}
!0 = !{i32 64, i32 1, i32 1}
