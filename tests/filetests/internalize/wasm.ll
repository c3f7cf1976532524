; This format has no `nodeduplicate`. In a comdat of another kind, the linker could discard what is now local.
; RUN: internalize
target triple = "wasm32-unknown-unknown"

$pair = comdat any

@guard = internal global i8 0, comdat($pair)

define linkonce_odr void @pair() comdat { ret void }
