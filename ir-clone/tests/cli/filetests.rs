//! The tests in tests/filetests, a folder for each command.

macro_rules! folders {
    ($($folder:ident),*) => {
        $(
            #[test]
            fn $folder() {
                ir_tests::filetests::run_folder(env!("CARGO_BIN_EXE_ir-clone"), stringify!($folder));
            }
        )*

        #[test]
        fn every_folder_is_run() {
            for entry in std::fs::read_dir("../tests/filetests").unwrap() {
                let name = entry.unwrap().file_name();
                assert!([$(stringify!($folder)),*].iter().any(|&known| name == known), "list {name:?} here");
            }
        }
    };
}

folders!(
    add_arg,
    cse,
    dce,
    duplicate,
    extract,
    import,
    inline,
    link,
    mem2reg,
    multiversion,
    peel,
    print,
    simplify,
    specialize,
    undo_byval
);
