//! What clang writes, retyped, goes through LLVM's back ends and computes what the source does with the new type.
#![cfg(feature = "llvm")]

use ir_clone::retype::retype;
use ir_tests::checked::{assert_holds, assert_lacks, read};
use ir_tests::llvm::{build_and_run, tool};

#[track_caller]
fn retyped(text: &str, from: &str, to: &str) -> String {
    let mut module = read(text);
    let [from, to] = [from, to].map(|text| module.parse_type(text).unwrap());
    retype(&mut module, |_, ty| (ty == from).then_some(to)).unwrap_or_else(|error| panic!("{error}\n{text}"));
    module.to_string()
}

fn compiled(flags: &[&str], source: &str) -> String {
    tool("clang-22", &[flags, &["-w", "-S", "-emit-llvm", "-o", "-", "-"]].concat(), source)
}

const KERNEL: &str = "
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    typedef struct { double mass; double2 speed; int steps; } particle;
    __constant double weights[4] = { 0.1, 0.2, 0.3, 0.4 };

    __kernel void step(__global particle *all, __global const double *forces, __global double *energy,
                       __local double *shared, double dt) {
        int id = get_global_id(0);
        double recent[4];
        for (int k = 0; k < 4; k++) recent[k] = forces[id ^ k] * weights[k];
        shared[id & 63] = recent[id & 3];
        barrier(CLK_LOCAL_MEM_FENCE);
        all[id].speed += (double2)(shared[63 - (id & 63)], 1.0) * dt / all[id].mass;
        all[id].steps++;
        energy[id] = sqrt(dot(all[id].speed, all[id].speed)) + __builtin_fabs(dt) * (float)id;
    }";

#[test]
fn a_kernel_loses_its_doubles_and_changes_its_address_space() {
    for (triple, cpu, wide) in
        [("amdgcn-amd-amdhsa", "-mcpu=gfx900", "_f64"), ("nvptx64-nvidia-nvcl", "-mcpu=sm_70", ".f64")]
    {
        for level in ["-O0", "-O2"] {
            let source = compiled(&["-x", "cl", "-cl-std=CL1.2", "-nogpulib", "-target", triple, level], KERNEL);
            let narrow = retyped(&source, "double", "float");
            assert_holds(&narrow, &["@_Z3dotDv2_fS_(", "@llvm.fabs.f32(", "ptr addrspace(1) "]);
            assert_lacks(&narrow, &["double", "fpext"]);

            let flat = retyped(&narrow, "ptr addrspace(1)", "ptr");
            assert_lacks(&flat, &["addrspace(1)"]);
            let assembly = tool("llc-22", &[cpu, level], &flat);
            assert_holds(&assembly, &["f32"]);
            assert_lacks(&assembly, &[wide]);
        }
    }
}

/// Its constants are exact as `float`s, since they follow by value.
const BODIES: &str = r#"
    int printf(const char *, ...);
    void *malloc(unsigned long), free(void *);
    real SQRT(real), SIN(real), FABS(real), FMA(real, real, real);

    struct body { int id; real mass, position[3], speed[3]; const char *name; };
    static struct body bodies[3] = {
        { 1, 2.5, { 0, 0, 1 }, { 0.5, 0, 0 }, "one" },
        { 2, 1.25, { 1, 0, 0 }, { 0, 0.25, 0 }, "two" },
        { 3, 4, { 0, 2, 0 }, { 0, 0, 0.125 }, "three" },
    };
    real table[16] = { 1, 2, 3 };

    static real distance(const real *from, const real *to) {
        real sum = 0;
        for (int k = 0; k < 3; k++) sum = FMA(from[k] - to[k], from[k] - to[k], sum);
        return SQRT(sum);
    }

    __attribute__((noinline)) static void advance(struct body *all, int count, real dt) {
        for (int i = 0; i < count; i++)
            for (int j = 0; j < count; j++) {
                real r = distance(all[i].position, all[j].position);
                for (int k = 0; k < 3 && i != j; k++)
                    all[i].speed[k] += dt * all[j].mass * (all[j].position[k] - all[i].position[k]) / (r * r * r);
            }
        for (int i = 0; i < count; i++)
            for (int k = 0; k < 3; k++) all[i].position[k] += dt * all[i].speed[k];
    }

    int main(int count, char **words) {
        real weights[4] = { 0.5, 1.5, 2.5, 3.5 }, sums[8] = { 0 };
        struct body first = bodies[0];
        real *history = malloc(count * 100 * sizeof(real));
        for (int i = 0; i < 100; i++) {
            advance(bodies, 3, 0.015625);
            sums[i % 8] += FABS(bodies[1].position[0]) * weights[i % 4];
            table[i % 16] += SIN(sums[i % 8]);
            history[i] = sums[1] / 3;
        }
        printf("%.15f %.15f %.15f\n", sums[3], table[2], history[count * 99]);
        printf("%s %.15f %s\n", first.name, first.mass + bodies[2].speed[1], words[count] ? "" : "end");
        free(history);
    }"#;

#[test]
fn a_program_of_floats_prints_what_it_does_with_doubles() {
    let source = |real: &str, suffix: &str| {
        let names =
            ["sqrt", "sin", "fabs", "fma"].map(|name| format!("#define {} {name}{suffix}\n", name.to_uppercase()));
        format!("typedef {real} real;\n{}{BODIES}", names.concat())
    };
    let wanted = build_and_run(&[&compiled(&["-x", "c"], &source("double", ""))], "-O0");
    for level in ["-O0", "-O1", "-O2"] {
        let narrow = compiled(&["-x", "c", "-g", level], &source("float", "f"));
        if level == "-O0" {
            assert_ne!(build_and_run(&[&narrow], "-O0"), wanted);
        }
        assert_eq!(build_and_run(&[&retyped(&narrow, "float", "double")], "-O0"), wanted, "{level}");
    }
}
