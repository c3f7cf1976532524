//! Specialising a function of a module that inkwell holds.

use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use ir_core::TypeId;

/// A module with `cube`, which is `power` for an exponent of 3.
pub fn with_cube<'c>(context: &'c Context, live: &Module<'c>) -> Result<Module<'c>, Box<dyn std::error::Error>> {
    let mut module = ir_core::Module::read(live.write_bitcode_to_memory().as_slice())?;

    let power = module.find_function("power").ok_or("there is no `power`")?;
    let exponent = (module.function(power).params()[1], module.const_int(TypeId::I32, 3));
    ir_clone::specialize(&mut module, power, &[exponent], "cube", &Default::default())?;

    let bytes = module.to_bitcode()?;
    Ok(Module::parse_bitcode_from_buffer(&MemoryBuffer::create_from_memory_range_copy(&bytes, "cube"), context)?)
}

#[test]
fn the_copy_comes_back_folded() {
    let text = b"define i32 @power(i32 %x, i32 %n) {
                   %is_cube = icmp eq i32 %n, 3
                   %square = mul i32 %x, %x
                   %factor = select i1 %is_cube, i32 %x, i32 1
                   %r = mul i32 %square, %factor
                   ret i32 %r
                 }";
    let context = Context::create();
    let live = context.create_module_from_ir(MemoryBuffer::create_from_memory_range_copy(text, "power")).unwrap();
    let module = with_cube(&context, &live).unwrap();
    module.verify().unwrap();
    let cube = module.get_function("cube").unwrap();
    assert_eq!((cube.count_params(), cube.get_first_basic_block().unwrap().get_instructions().count()), (1, 3));
}
