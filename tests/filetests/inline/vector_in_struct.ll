; @middle has no AVX and passes the struct in two xmm registers; in @main the same call would use one ymm register. A
; vector counts wherever it lies in a type. Needs a processor with AVX.
; RUN: inline
target triple = "x86_64-pc-linux-gnu"

define i32 @leaf({ <8 x i32> } %s) noinline #0 {
  %v = extractvalue { <8 x i32> } %s, 0
  %r = extractelement <8 x i32> %v, i32 7
  ret i32 %r
}

define internal i32 @middle() #0 {
  %r = call i32 @leaf({ <8 x i32> } { <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8> })
  ret i32 %r
}

define i32 @top() #1 {
  %r = call i32 @middle()
  %bad = icmp ne i32 %r, 8
  %code = zext i1 %bad to i32
  ret i32 %code
}

attributes #0 = { "target-cpu"="x86-64" "target-features"="+sse,+sse2" }
attributes #1 = { "target-cpu"="x86-64" "target-features"="+avx,+sse,+sse2" }
