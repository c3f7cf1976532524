; A callee that switches to streaming mode, or turns ZA on, does so in its prologue. It must stay a call.
; RUN: inline
target triple = "aarch64-unknown-linux-gnu"
declare void @llvm.aarch64.sme.zero(i32)

define internal void @in_streaming_mode() "aarch64_pstate_sm_body" "target-features"="+sme" {
  call void asm sideeffect "ptrue p0.b", "~{p0}"()
  ret void
}

define internal void @with_za() "aarch64_new_za" "target-features"="+sme" {
  call void @llvm.aarch64.sme.zero(i32 255)
  ret void
}

define void @mode() "target-features"="+sme" {
  call void @in_streaming_mode()
  ret void
}

define void @array() "target-features"="+sme" {
  call void @with_za()
  ret void
}
