; A comdat comes whole, with its constructor and its entry in `llvm.used`, unless the destination has it.
; RUN: import -f f --from source.ll lacks-comdat.ll
; RUN: import -f f --from source.ll has-comdat.ll

;--- lacks-comdat.ll
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @init, ptr null }]

define internal void @init() {
  ret void
}

declare i32 @f()

define i32 @main() {
  %bad0 = or i32 0, 0
  %got0 = call i32 @f()
  %off0 = xor i32 %got0, 5
  %bad1 = or i32 %bad0, %off0
  %failed = icmp ne i32 %bad1, 0
  %r = zext i1 %failed to i32
  ret i32 %r
}

;--- has-comdat.ll
$value = comdat any

@value = linkonce_odr global i32 0, comdat

;--- source.ll
$value = comdat any

@value = linkonce_odr global i32 0, comdat
@guard = linkonce_odr global i8 0, comdat($value)
@llvm.used = appending global [2 x ptr] [ptr @value, ptr @unrelated], section "llvm.metadata"
@llvm.global_ctors = appending global [2 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @unrelated, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @init, ptr @value }]

@other_name = linkonce_odr alias i32, ptr @value

define internal void @init() comdat($value) {
  store volatile i32 5, ptr @value
  ret void
}

define void @unrelated() {
  unreachable
}

define i32 @f() {
  %v = load i32, ptr @value
  ret i32 %v
}
