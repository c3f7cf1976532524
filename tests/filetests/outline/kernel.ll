; The new function is no kernel, and its struct is in the address space of the stack.
; RUN: outline --loops --struct
target datalayout = "e-p5:32:32-A5"
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @f(i1 %c) #0 {
entry:
  br label %loop

loop:
  call void @llvm.amdgcn.s.barrier()
  br i1 %c, label %loop, label %done

done:
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,64" "device-init" }
