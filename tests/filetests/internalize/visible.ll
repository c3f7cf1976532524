; What something other than IR may need stays visible, and a comdat stays visible as a whole.
; RUN: internalize --keep api --keep-match geo::* -v
; RUN: not internalize --keep apl
module asm "call from_assembly"

$single = comdat any
$pair = comdat any
$api = comdat any

@plain = hidden global i8 0
@common = common global i8 0
@used = global i8 0
@compiler_used = global i8 0
@registered = global i8 0, section "registry"
@loaded = externally_initialized global i8 0
@guard = linkonce_odr global i8 0, comdat($pair)
@api_guard = linkonce_odr global i8 0, comdat($api)
@llvm.used = appending global [1 x ptr] [ptr @used], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @compiler_used], section "llvm.metadata"
@other_name = alias i8, ptr @plain

declare void @declared()
define linkonce_odr void @single() comdat { ret void }
define linkonce_odr void @pair() comdat { ret void }
define linkonce_odr void @api() comdat { ret void }
define available_externally void @copy() { ret void }
define weak void @replaceable() { ret void }
define dllexport void @exported() { ret void }
define ptx_kernel void @kernel() { ret void }
define void @from_assembly() { ret void }
define void @_ZN3geo4areaEv() { ret void }
define void @memcpy() { ret void }
define i32 @main() { ret i32 0 }
