; The counters of @shared need a comdat around them, so they go into @also_shared and not into @caller. A hook that LLVM
; adds before it inlines would be lost, and one that it adds afterwards is meant to go.
; RUN: inline -v
; RUN: duplicate -f shared
; RUN: not duplicate wasm.ll -f shared
$shared = comdat any
$also_shared = comdat any

@__profn_shared = linkonce_odr hidden constant [6 x i8] c"shared"

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)

define linkonce_odr void @shared() comdat {
  call void @llvm.instrprof.increment(ptr @__profn_shared, i64 0, i32 1, i32 0)
  ret void
}

define linkonce_odr void @also_shared() comdat {
  call void @shared()
  ret void
}

define void @hooked() alwaysinline "instrument-function-exit"="__cyg_profile_func_exit" {
  ret void
}

define void @hooked_later() "instrument-function-entry-inlined"="mcount" {
  ret void
}

define void @caller() {
  call void @shared()
  call void @hooked()
  call void @hooked_later()
  ret void
}
;--- wasm.ll
target triple = "wasm32-unknown-wasip1"

$shared = comdat any

@__profn_shared = linkonce_odr hidden constant [6 x i8] c"shared"

declare void @llvm.instrprof.increment(ptr, i64, i32, i32)

define linkonce_odr void @shared() comdat {
  call void @llvm.instrprof.increment(ptr @__profn_shared, i64 0, i32 1, i32 0)
  ret void
}
