; Later passes look these up by name, and coverage needs the record of @counted. Only @unused and @__const.unused go.
; RUN: dce --discardable
; UNLIKE LLVM: @__profn_never @__llvm_coverage_names @__llvm_profile_filename @__sanitizer_cov_trace_pc are for later passes.
; UNLIKE LLVM: @counted @__profn_counted @llvm.instrprof.cover wait for coverage to be lowered, which clang does before `globaldce`.
@__profn_never = linkonce_odr hidden constant [5 x i8] c"never"
@__llvm_coverage_names = internal constant [1 x ptr] [ptr @__profn_never]
@__llvm_profile_filename = linkonce_odr constant [2 x i8] c"x\00"
@__profn_counted = private constant [7 x i8] c"counted"
@__const.unused = private constant i8 0

declare void @llvm.instrprof.cover(ptr, i64, i32, i32)

define internal void @counted() {
  call void @llvm.instrprof.cover(ptr @__profn_counted, i64 0, i32 1, i32 0)
  ret void
}

define linkonce_odr void @__sanitizer_cov_trace_pc() {
  ret void
}

define internal void @unused() {
  ret void
}
