; The new function of @memset is in no comdat, and must not become a call of `memset`. That of @tied names a local
; member of its caller's comdat. On i386 a `double` does not come back on the x87 stack.
; RUN: outline --loops
target triple = "i386-unknown-linux-gnu"

$memset = comdat any
$tied = comdat any

@local = internal global double 0.0, comdat($tied)

define linkonce_odr fastcc void @memset(ptr %p, i1 %c) #0 section ".init.text" comdat align 64 {
entry:
  br label %loop

loop:
  store i8 0, ptr %p
  br i1 %c, label %loop, label %done

done:
  ret void
}

define linkonce_odr double @tied(i1 %c) comdat {
entry:
  br label %loop

loop:
  %x = load double, ptr @local
  br i1 %c, label %loop, label %done

done:
  ret double %x
}

attributes #0 = { alwaysinline norecurse nounwind sanitize_address strictfp willreturn memory(argmem: write) "instrument-function-entry"="hook" "min-legal-vector-width"="512" "target-features"="+avx" "unknown" }
