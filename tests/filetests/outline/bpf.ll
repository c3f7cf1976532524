; BPF passes five words and returns one. A section makes a program, which the new function is not.
; RUN: outline --loops
target triple = "bpfel"

define i64 @f(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e) section "xdp" {
entry:
  br label %loop

loop:
  %x = phi i64 [ %a, %entry ], [ %z, %loop ]
  %w = xor i64 %x, %b
  %y = mul i64 %w, %c
  %z = add i64 %y, %d
  %more = icmp ult i64 %z, %e
  br i1 %more, label %loop, label %done

done:
  %r = add i64 %y, %z
  ret i64 %r
}
