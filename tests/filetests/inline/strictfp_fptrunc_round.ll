; llvm.fptrunc.round is not the instruction fptrunc.
; RUN: inline
declare half @llvm.fptrunc.round.f16.f32(float, metadata)

define internal half @down(float %x) {
  %r = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.downward")
  ret half %r
}

define half @top(float %x) strictfp {
  %r = call half @down(float %x) strictfp
  ret half %r
}
