//! The clock and the heap, read as `llvm_side.cpp` reads them.

/// The result of some work, and the nanoseconds of CPU time that it took.
pub fn timed<T>(work: impl FnOnce() -> T) -> (T, u64) {
    let start = cpu_nanoseconds();
    let result = std::hint::black_box(work());
    (result, cpu_nanoseconds() - start)
}

cfg_select! {
    all(target_os = "linux", target_env = "gnu") => {
        fn cpu_nanoseconds() -> u64 {
            let now = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
            now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
        }

        /// What malloc has handed out, with its own overhead.
        pub fn heap_bytes() -> anyhow::Result<u64> {
            use malloc_info::info::{SystemType, TotalType};

            let info = malloc_info::malloc_info()?;
            let total = |kind| info.total.iter().filter(|it| it.r#type == kind).map(|it| it.size).sum::<usize>();
            let arenas = info.system.iter().filter(|it| it.r#type == SystemType::Current).map(|it| it.size);
            let free = total(TotalType::Fast) + total(TotalType::Rest);
            Ok((arenas.sum::<usize>() + total(TotalType::Mmap) - free) as u64)
        }
    }
    _ => {
        fn cpu_nanoseconds() -> u64 {
            panic!("the benchmark needs Linux with glibc")
        }

        pub fn heap_bytes() -> anyhow::Result<u64> {
            anyhow::bail!("the benchmark needs Linux with glibc")
        }
    }
}
