define internal i32 @filter(i32 %x, i32 %gain, ptr byval(i32) %ceiling, i32 %unused) {
entry:
  %top = load i32, ptr %ceiling, align 4
  br label %loop

loop:
  %level = phi i32 [ %x, %entry ], [ %next, %loop ], [ %boosted, %boost ]
  %a = dsp.sat_add exact = true, i32 %level, i32 %gain
  %b = dsp.sat_add exact = false, i32 %gain, i32 %level
  %next = dsp.fir samples = [i32 %a, i32 %b], weights = [3, 2], rounding = nearest, shift = 2
  dsp.route i32 %next, bands = [{ i32 100, label %loop }, { i32 %top, label %boost }], label %done

boost:
  %boosted = dsp.sat_add exact = false, i32 %next, i32 7
  br label %loop

done:
  %result = dsp.fir samples = [i32 %next, i32 %a], weights = [1, -1], rounding = down, shift = 0
  ret i32 %result
}

define i32 @main() {
entry:
  %ceiling = alloca i32, align 4
  store i32 500, ptr %ceiling, align 4
  %result = call i32 @filter(i32 1, i32 5, ptr byval(i32) %ceiling, i32 0)
  dsp.route i32 %result, bands = [{ i32 0, label %failed }], label %passed

passed:
  %status = phi i32 [ %result, %entry ]
  ret i32 %status

failed:
  ret i32 0
}
