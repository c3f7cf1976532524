; An attached retain becomes a call of `llvm.objc.retain`. An attached claim needs no call.
; RUN: inline -f f retain.ll
; RUN: inline -f f claim.ll

;--- retain.ll
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)

define ptr @f(ptr %p) {
  ret ptr %p
}

define ptr @g(ptr %p) {
  %r = call ptr @f(ptr %p) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  ret ptr %r
}

;--- claim.ll
declare ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr)

define ptr @f(ptr %p) {
  ret ptr %p
}

define ptr @g(ptr %p) {
  %r = call ptr @f(ptr %p) [ "clang.arc.attachedcall"(ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue) ]
  ret ptr %r
}
