; Attributes shift with their parameters, and `allocsize` goes with one that it names.
; RUN: specialize -f f --bind 0=0 --as g --redirect
; RUN: specialize -f f --bind 1=4 --as g --redirect

define ptr @f(i8 %a, i32 signext %size, i32 %count) #0 {
  ret ptr null
}

attributes #0 = { allocsize(1,2) }
