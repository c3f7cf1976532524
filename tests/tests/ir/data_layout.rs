//! What `DataLayout` answers where LLVM has no answer to compare with.

use ir_core::analysis::{DataLayout, DataLayoutError, LayoutError};
use ir_core::{AddrSpace, Module, StructBody, Type, TypeId, VectorLen};

#[test]
fn padding_is_found_at_any_depth() {
    let (mut module, layout) = (Module::new(), DataLayout::default());
    let gap = module.struct_type(&[TypeId::I8, TypeId::I32]);
    let tail = module.struct_type(&[TypeId::I32, TypeId::I8]);
    let dense = module.struct_type(&[TypeId::I16, TypeId::I16, TypeId::I32]);
    let (gaps, denses) = (module.array_type(2, gap), module.array_type(2, dense));
    let (nested, three) = (module.struct_type(&[gaps]), module.vector_type(3, TypeId::I32));
    let padded = |ty| layout.type_layout(&module, ty).unwrap().has_padding();
    assert_eq!([gap, tail, nested, three, TypeId::I1].map(padded), [true; 5]);
    assert_eq!([dense, denses, TypeId::PTR].map(padded), [false; 3]);
}

#[test]
fn types_with_no_fixed_size() {
    let (mut module, layout) = (Module::new(), DataLayout::default());
    let scalable = module.intern_type(Type::Vector { len: VectorLen::Scalable(4), element: TypeId::I32 });
    let pair = module.struct_type(&[scalable, scalable]);
    let pair = layout.type_layout(&module, pair).unwrap();
    assert!(pair.is_scalable() && pair.field_offsets() == [0, 16]);

    let (opaque, cyclic) = (module.declare_struct("opaque"), module.declare_struct("cyclic"));
    let inner = module.array_type(1, cyclic);
    module.define_struct(cyclic, StructBody { fields: [inner].into(), packed: false });
    for ty in [TypeId::VOID, opaque, cyclic, module.struct_type(&[scalable, TypeId::I8])] {
        assert_eq!(layout.type_layout(&module, ty).unwrap_err(), LayoutError::Unsized);
    }
    module.define_struct(opaque, StructBody { fields: [TypeId::I16].into(), packed: false });
    assert_eq!(layout.type_layout(&module, opaque).unwrap().alloc_size(), 2);
}

#[test]
fn a_module_keeps_the_layouts_of_targets_apart() {
    let mut module = Module::new();
    let pair = module.struct_type(&[TypeId::I8, TypeId::PTR]);
    let size =
        |triple| DataLayout::on_target(&module, triple).unwrap().type_layout(&module, pair).unwrap().alloc_size();
    assert_eq!(["i686-linux", "x86_64-linux", "i686-linux"].map(size), [8, 16, 8]);
    assert!(DataLayout::on_target(&module, "abacus").unwrap_err().to_string().contains("abacus"));
}

#[test]
fn deep_and_doubling_types() {
    let (mut module, layout) = (Module::new(), DataLayout::default());
    let deep = (0..100_000).fold(TypeId::I32, |ty, _| module.struct_type(&[ty]));
    assert_eq!(layout.type_layout(&module, deep).unwrap().bits(), 32);
    let mut doubled = |times| (0..times).fold(TypeId::I8, |ty, _| module.struct_type(&[ty, ty]));
    let (large, too_large) = (doubled(60), doubled(64));
    assert_eq!(layout.type_layout(&module, large).unwrap().alloc_size(), 1 << 60);
    assert_eq!(layout.type_layout(&module, too_large).unwrap_err(), LayoutError::TooLarge);
}

#[test]
fn address_spaces() {
    let layout = DataLayout::parse("E-ni:4-p:32:32-p7(fat):160:256:256:32-A5-G1").unwrap();
    let pointer = |space| (layout.pointer_bits(space), layout.index_bits(space), layout.is_non_integral(space));
    assert_eq!([3, 4, 7].map(AddrSpace).map(pointer), [(32, 32, false), (32, 32, true), (160, 32, true)]);
    let named = ["A", "G", "P", "fat", "thin"].map(|name| layout.named_addr_space(name).map(|space| space.0));
    assert_eq!(named, [Some(5), Some(1), Some(0), Some(7), None]);
    assert!(layout.is_big_endian());
    let has_state = |text| DataLayout::parse(text).unwrap().has_pointers_with_external_state();
    assert_eq!(["pe1:64:64", "pue1:64:64", "pu1(heap):64:64-ni:2"].map(has_state), [true, true, false]);
}

#[test]
fn an_unknown_triple_is_not_guessed_at() {
    let mut module = Module::new();
    module.target_triple = b"z80".to_vec();
    assert!(matches!(DataLayout::of(&module), Err(DataLayoutError::UnknownTriple { triple, .. }) if triple == "z80"));
}

#[test]
fn a_module_remembers_only_its_present_layout() {
    let mut module = Module::new();
    let pair = module.struct_type(&[TypeId::I8, TypeId::PTR]);
    let size = |layout: &DataLayout, module: &Module| layout.type_layout(module, pair).unwrap().alloc_size();
    let wide = DataLayout::of(&module).unwrap();
    assert_eq!(size(&wide, &module), 16);
    module.data_layout = b"p:16:16".to_vec();
    let narrow = DataLayout::of(&module).unwrap();
    assert_eq!([size(&narrow, &module), size(&wide, &module), size(&narrow, &module)], [4, 16, 4]);

    // In another module the same id is another type.
    let mut other = Module::new();
    assert_eq!(other.array_type(5, TypeId::I8), pair);
    assert_eq!([size(&narrow, &other), size(&narrow, &module)], [5, 4]);
}

#[test]
fn asking_a_module_again_lays_nothing_out() {
    let mut module = Module::new();
    let deep = (0..1000).fold(TypeId::I32, |ty, _| module.struct_type(&[ty]));
    let ask = || assert_eq!(DataLayout::of(&module).unwrap().type_layout(&module, deep).unwrap().bits(), 32);
    assert!(allocation_counter::measure(ask).count_total > 1000);
    assert_eq!(allocation_counter::measure(ask).count_total, 0);
}
