; This is how LLVM 14 marks a coroutine that is not split yet. After the suspension the thread may be another.
; RUN: cse
; UNLIKE LLVM: @task is no coroutine to LLVM 22, which does not know the old attribute.
declare i64 @pthread_self() readnone nounwind willreturn
declare i8 @llvm.coro.suspend(token, i1)

define i1 @task() "coroutine.presplit"="0" {
  %before = call i64 @pthread_self()
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  %after = call i64 @pthread_self()
  %same = icmp eq i64 %before, %after
  ret i1 %same
}
