; The parameter stands for each call and invoke of the getter. What was reached through the getter's result is now
; reached through an argument, which the attributes must allow.
; RUN: add-arg -f root --name ctx --type ptr --value null --thread --replace-calls context
; RUN: not add-arg -f root --name ctx --type i32 --value 0 --replace-calls context
declare ptr @context()
declare i32 @personality(...)

define internal void @leaf() memory(readwrite, argmem: none) {
  %ctx = call ptr @context()
  store i32 1, ptr %ctx
  ret void
}

define internal ptr @root() memory(readwrite, argmem: none) personality ptr @personality {
  call void @leaf()
  %found = invoke ptr @context() to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
done:
  ret ptr %found
}

define ptr @outside() {
  %own = call ptr @context()
  %theirs = call ptr @root()
  ret ptr %theirs
}
