//! What runs before `main` and after it: the sections that list such code, and the run-time routines that it calls.

/// When a registered function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Before `main`, as a constructor.
    Start,
    /// After `main`, as a destructor.
    Exit,
}

/// The starts of the names of the sections whose pointers are called. A priority may follow.
#[rustfmt::skip]
const SECTIONS: &[(&str, Phase)] = &[
    (".preinit_array", Phase::Start), (".init_array", Phase::Start), (".ctors", Phase::Start),
    (".fini_array", Phase::Exit), (".dtors", Phase::Exit),
    ("__mod_init_func", Phase::Start), ("__mod_term_func", Phase::Exit),
    (".CRT$XI", Phase::Start), (".CRT$XC", Phase::Start), (".CRT$XP", Phase::Exit), (".CRT$XT", Phase::Exit),
];

impl Phase {
    /// When the functions that a section points to are called, if they are.
    pub fn of_section(section: &[u8]) -> Option<Self> {
        // Mach-O's sections are `SEGMENT,NAME`.
        let name = section.split(|&byte| byte == b',').nth(1).unwrap_or(section).trim_ascii();
        SECTIONS.iter().find(|(start, _)| name.starts_with(start.as_bytes())).map(|&(_, phase)| phase)
    }
}

/// The symbols that an ELF linker defines at the start and at the end of a section.
pub fn section_bounds(section: &[u8]) -> [Vec<u8>; 2] {
    [&b"__start_"[..], b"__stop_"].map(|prefix| [prefix, section].concat())
}

/// The constructor of `std::ios_base::Init`. Before libstdc++ 13, the standard streams work only once it has run.
pub const STREAM_INITIALIZER: &str = "_ZNSt8ios_base4InitC1Ev";

const STREAMS: [&str; 8] =
    ["_ZSt3cin", "_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", "_ZSt4wcin", "_ZSt5wcout", "_ZSt5wcerr", "_ZSt5wclog"];

/// Whether it is one of the variables that [`STREAM_INITIALIZER`] constructs.
pub fn is_standard_stream(name: &[u8]) -> bool {
    STREAMS.iter().any(|stream| stream.as_bytes() == name)
}

/// The routines that hand the pointers that they get to no other code of the program. A `*` ends a prefix.
#[rustfmt::skip]
const BOOKKEEPING: &[&str] = &[
    "__cxa_atexit", "__cxa_thread_atexit", "_tlv_atexit", "atexit", "__cxa_guard_*", "_Init_thread_*",
    "_ZNSt8ios_base4Init*",
];

/// The other symbols whose use changes nothing that the program can see, except through their arguments.
#[rustfmt::skip]
const SELF_CONTAINED: &[&str] = &[
    // Allocation
    "malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "free", "strdup", "strndup",
    "_Znw*", "_Zna*", "_Zdl*", "_Zda*", "??2@*", "??3@*", "??_U@*", "??_V@*",
    // Strings and numbers
    "memcpy", "memmove", "memset", "memcmp", "memchr", "bcmp", "strlen", "strnlen", "strcmp", "strncmp", "strcpy",
    "strncpy", "strcat", "strncat", "strchr", "strrchr", "strstr", "sprintf", "snprintf", "vsnprintf",
    "atoi", "atol", "atoll", "atof", "strtol", "strtoll", "strtoul", "strtoull", "strtod", "strtof", "__isoc23_strto*",
    "tolower", "toupper", "sqrt", "sqrtf", "pow", "powf", "exp", "expf", "log", "logf", "sin", "sinf", "cos", "cosf",
    // Queries
    "getenv", "getpid", "getpagesize", "sysconf", "getauxval", "time", "clock", "clock_gettime", "__errno_location",
    // Locks
    "pthread_mutex_*", "pthread_mutexattr_*", "pthread_rwlock_*", "pthread_cond_init", "pthread_cond_destroy",
    // C++'s allocators, strings and containers, in libstdc++ and libc++
    "_ZNSa*", "_ZNSt7__cxx1112basic_string*", "_ZNKSt7__cxx1112basic_string*", "_ZNSt3__112basic_string*",
    "_ZNKSt3__112basic_string*", "_ZSt18_Rb_tree_*", "_ZSt28_Rb_tree_*", "_ZSt29_Rb_tree_*",
    "_ZNSt8__detail15_List_node_base*", "_ZNKSt8__detail20_Prime_rehash_policy*", "_ZSt11_Hash_bytes*",
    "_ZNSt3__112__next_prime*", "__dso_handle", "__libc_single_threaded",
    // Exceptions
    "__gxx_personality_*", "__gcc_personality_*", "__CxxFrameHandler*", "rust_eh_personality", "__cxa_begin_catch",
    "__cxa_end_catch", "__cxa_allocate_exception", "__cxa_free_exception",
    // Instrumentation
    "llvm_gcov_init", "llvm_gcda_*", "__sanitizer_cov_*", "__sancov_lowest_stack", "__ubsan_handle_*", "__asan_report_*",
    "__asan_mem*", "__asan_stack_*", "__asan_set_shadow_*", "__asan_handle_no_return", "__asan_option_*",
];

fn is_in(table: &[&str], name: &[u8]) -> bool {
    table.iter().any(|row| match row.strip_suffix('*') {
        Some(prefix) => name.starts_with(prefix.as_bytes()),
        None => name == row.as_bytes(),
    })
}

/// Whether a routine only guards the construction of its argument, or has it destroyed at exit.
pub fn is_bookkeeping(name: &[u8]) -> bool {
    is_in(BOOKKEEPING, name)
}

/// Whether a routine or a variable of the run-time libraries can be used once more with no effect but on the arguments.
pub fn is_self_contained(name: &[u8]) -> bool {
    is_bookkeeping(name) || is_in(SELF_CONTAINED, name)
}
