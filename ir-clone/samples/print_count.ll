; What each module of examples/count_entries.rs runs at exit. The first to run takes the count, so only that one prints.

@entry_count = external global i64
@format = private constant [23 x i8] c"%llu function entries\0A\00"

declare i32 @dprintf(i32, ptr, ...)

define internal void @print_count() {
  %count = atomicrmw xchg ptr @entry_count, i64 0 monotonic, align 8
  %is_first = icmp ne i64 %count, 0
  br i1 %is_first, label %print, label %done

print:
  %written = call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @format, i64 %count)
  br label %done

done:
  ret void
}
