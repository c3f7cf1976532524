%record = type { i32, %hidden }
%hidden = type { ptr }

define i64 @probes(i32 %x, ptr %p, i1 %on) !dbg !3 {
entry:
  guard.probe enabled = none, captures = [], sink = discard, layout = void, note = none, tuning = none
  br i1 %on, label %left, label %right

left:
  guard.probe enabled = none, captures = [{ label = "l", i32 %x }], sink = io_port(65535), layout = i8, note = none, tuning = none
  br label %join

right:
  guard.probe enabled = none, captures = [{ label = "r", i32 %x }], sink = io_port(1), layout = i8, note = none, tuning = none
  br label %join

join:
  %mapped = guard.mapped ptr %p, !dbg !4, !mine !6
  guard.probe enabled = some(i1 %mapped), captures = [{ label = "", i32 %x }, { label = "\00\00", ptr %p }, { label = "\22\C3\A9\0A", double 1.000000e+00 }], sink = buffer(ptr %p, len = 18446744073709551615), layout = %record, note = some(!5), tuning = some({ scale = 0x7F800001, offset = -0.0, seed = 340282366920938463463374607431768211455, bias = -170141183460469231731687303715884105728, retries = some(none), marks = [{}, {}], window = [{ 255, i32 %x }, { 0, i8 1 }], math = [nnan, afn], section = "\FF", attrs = [function(nounwind "k"="v"), 1(range(i8 0, 5) byval(%hidden))] })
  loop
  %first = self
  %second = self
  %index = guard.bounds i64 %first, i64 %second
  %flipped = insert i64 %index, { 9 }
  ret i64 %flipped
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!0}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "probes.c", directory: "")
!3 = distinct !DISubprogram(name: "probes", scope: !2, file: !2, type: !7, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 3, scope: !3)
!5 = distinct !{!5, !"note"}
!6 = !{!"mine"}
!7 = !DISubroutineType(types: !8)
!8 = !{}
