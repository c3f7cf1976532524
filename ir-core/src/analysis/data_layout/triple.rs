//! The layouts that LLVM's tools give a module with a triple and no `target datalayout`.

/// The parts of the triple's layout that [`DataLayout`](super::DataLayout) answers for, if they are known.
pub(super) fn layout_of(triple: &str) -> Option<&'static str> {
    let (arch, rest) = triple.split_once('-').unwrap_or((triple, ""));
    let has = |words: &[&str]| rest.split('-').any(|part| words.iter().any(|word| part.starts_with(word)));
    let apple = has(&["darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit", "macho"]);
    let windows = has(&["windows", "win32", "mingw", "cygwin", "uefi"]);
    let is_arm32 = matches!(arch, "arm" | "thumb") || arch.starts_with("armv") || arch.starts_with("thumbv");
    Some(match arch {
        "" | "unknown" => "",
        "x86_64" | "x86_64h" | "amd64" if !has(&["gnux32", "muslx32"]) => {
            "p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128"
        }
        "i386" | "i486" | "i586" | "i686" if !windows && !has(&["elfiamcu"]) => match apple {
            true => "p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:128",
            false => "p:32:32-p270:32:32-p271:32:32-p272:64:64-i128:128-f64:32:64-f80:32",
        },
        "aarch64" | "arm64" | "arm64e" if apple || windows => "p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128",
        "aarch64" | "arm64" if !has(&["gnu_ilp32"]) => {
            "p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128"
        }
        _ if is_arm32 && !arch.ends_with("eb") && !apple && has(&["eabi", "gnueabi", "musleabi", "android"]) => {
            "p:32:32-i64:64-v128:64:128-a:0:32"
        }
        "riscv32" => "p:32:32-i64:64",
        "riscv64" | "powerpc64le" | "ppc64le" | "loongarch64" | "bpfel" => "i64:64-i128:128",
        "s390x" => "E-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16",
        "avr" => "P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-a:8",
        "wasm32" if !has(&["emscripten"]) => "p:32:32-p10:8:8-p20:8:8-i64:64-i128:128-ni:1:10:20",
        "wasm64" if !has(&["emscripten"]) => "p10:8:8-p20:8:8-i64:64-i128:128-ni:1:10:20",
        "nvptx" => "p:32:32-i64:64-i128:128-i256:256",
        "nvptx64" => "p6:32:32-i64:64-i128:128-i256:256",
        "amdgcn" => concat!(
            "p2:32:32-p3:32:32-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32",
            "-i64:64-A5-G1-ni:7:8:9"
        ),
        _ => return None,
    })
}
