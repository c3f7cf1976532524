; Copies that would not fit in the budget are refused before any is made.
; RUN: peel --count 4000000000
; RUN: not peel --count 4000000000 -f f
; RUN: not peel --max-growth 1 -f f
; RUN: not peel --count 4000000000 --max-growth inf -f f

define void @f(i1 %more) {
entry:
  br label %loop

loop:
  br i1 %more, label %loop, label %done

done:
  ret void
}
