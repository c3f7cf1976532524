//! Adding calls of intrinsics. They follow the module's own declarations, and else LLVM 22's.

use ir_core::analysis::DataLayout;
use ir_core::inst::{Alloca, Call};
use ir_core::{
    AddrSpace, Align, AttrKind, AttrSlot, Attribute, Builder, FloatKind, FunctionId, FunctionType, InstDetails, InstId,
    MdId, MdOperand, Module, Position, Type, TypeId, Value, VectorLen,
};

/// How a type is spelled in the name of an overloaded intrinsic.
pub(crate) fn mangle(module: &Module, ty: TypeId) -> String {
    match module.ty(ty) {
        Type::Void => "isVoid".into(),
        Type::Int(bits) => format!("i{bits}"),
        Type::Float(FloatKind::BFloat) => "bf16".into(),
        Type::Float(FloatKind::PpcFp128) => "ppcf128".into(),
        Type::Float(kind) => format!("f{}", kind.bits()),
        Type::Ptr(space) => format!("p{}", space.0),
        Type::Array { len, element } => format!("a{len}{}", mangle(module, *element)),
        Type::Vector { len: VectorLen::Fixed(len), element } => format!("v{len}{}", mangle(module, *element)),
        Type::Vector { len: VectorLen::Scalable(len), element } => format!("nxv{len}{}", mangle(module, *element)),
        Type::Struct(body) => {
            format!("sl_{}s", body.fields.iter().map(|&field| mangle(module, field)).collect::<String>())
        }
        Type::Identified { name: Some(name), .. } => format!("s_{}s", module.symbol(*name)),
        // LLVM works the name out again on reading, so here it only has to differ from others.
        _ => format!("t{}", ty.index()),
    }
}

/// The first of these names that the module declares; else the first, newly declared.
pub(crate) fn declare(module: &mut Module, names: &[&str], signature: impl FnOnce() -> FunctionType) -> FunctionId {
    names.iter().find_map(|name| module.find_function(name)).unwrap_or_else(|| {
        let (ty, name) = (module.intern_type(Type::Function(signature())), module.unused_name(names[0]));
        let function = module.add_function(name, ty).expect("the name is unused");
        // LLVM adds the rest on reading.
        module.global_mut(function).attrs =
            module.with_attr(Default::default(), AttrSlot::Function, AttrKind::NoUnwind);
        function
    })
}

pub(crate) fn signature(ret: TypeId, params: &[TypeId]) -> FunctionType {
    FunctionType { ret, params: params.into(), variadic: false }
}

#[derive(Clone, Copy)]
pub(crate) enum Lifetime {
    Start,
    End,
}

/// The declarations of the lifetime markers for one type of pointer.
#[derive(Clone, Copy)]
pub(crate) struct LifetimeMarkers([FunctionId; 2]);

impl LifetimeMarkers {
    pub fn declare(module: &mut Module, pointer: TypeId) -> Self {
        let usual = |name| module.find_function(name).filter(|_| pointer == TypeId::PTR);
        if let [Some(start), Some(end)] = ["llvm.lifetime.start.p0", "llvm.lifetime.end.p0"].map(usual) {
            return Self([start, end]);
        }
        let suffix = mangle(module, pointer);
        let names = ["start", "end"]
            .map(|marker| ["", "i8"].map(|pointee| format!("llvm.lifetime.{marker}.{suffix}{pointee}")));
        // The two must agree on whether they take a size, as they did before LLVM 22.
        let known = names.iter().flatten().find_map(|name| module.find_function(name));
        let shared = known
            .map_or_else(|| signature(TypeId::VOID, &[pointer]), |known| module.function(known).signature().clone());
        Self(names.map(|[new, old]| declare(module, &[&new, &old], || shared.clone())))
    }

    pub fn mark(self, builder: &mut Builder<'_>, which: Lifetime, slot: InstId) {
        let marker = builder.module().function(self.0[which as usize]);
        let mut call = Call::new(marker.global().value_type(), marker.id().into(), [slot.into()].into())
            .with_calling_conv(marker.global().calling_conv);
        if marker.params().len() > 1 {
            call.args.insert(0, builder.module_mut().const_int(TypeId::I64, -1));
        }
        let (position, mut details) = (builder.position(), InstDetails::default());
        details.location = builder.current_location();
        let call = builder.insert_unchecked(position, call, TypeId::VOID, details);
        if let Position::Start(_) | Position::After(_) = position {
            builder.set_position(Position::after(call));
        }
    }
}

pub(crate) fn stack_save(builder: &mut Builder<'_>, layout: &DataLayout) -> InstId {
    let module = builder.module_mut();
    let pointer = module.ptr_type(layout.alloca_addr_space());
    let name = format!("llvm.stacksave.{}", mangle(module, pointer));
    let save = declare(module, &[&name, "llvm.stacksave"], || signature(pointer, &[]));
    builder.call_function(save, ())
}

pub(crate) fn stack_restore(builder: &mut Builder<'_>, saved: InstId) {
    let pointer = builder.type_of(saved);
    let name = format!("llvm.stackrestore.{}", mangle(builder.module(), pointer));
    let restore = declare(builder.module_mut(), &[&name, "llvm.stackrestore"], || signature(TypeId::VOID, &[pointer]));
    builder.call_function(restore, [saved]);
}

pub(crate) fn declare_scope(builder: &mut Builder<'_>, scopes: MdId) {
    let name = "llvm.experimental.noalias.scope.decl";
    let declaration = declare(builder.module_mut(), &[name], || signature(TypeId::VOID, &[TypeId::METADATA]));
    let scopes = builder.add_md_operand(MdOperand::Node(scopes));
    builder.call_function(declaration, [scopes]);
}

/// The private copy that a `byval` parameter stands for.
pub(crate) struct ByValCopy {
    ty: TypeId,
    size: u64,
    align: Align,
    addr_space: AddrSpace,
}

impl ByValCopy {
    /// `None` if no stack slot can stand in for the parameter: its type has no fixed size, or its pointer is not
    /// in the stack's address space.
    pub fn plan(
        module: &Module,
        layout: &DataLayout,
        pointer: TypeId,
        ty: TypeId,
        align: Option<Align>,
    ) -> Option<Self> {
        let addr_space = layout.alloca_addr_space();
        let facts = layout.type_layout(module, ty).ok().filter(|facts| !facts.is_scalable())?;
        let align = align.unwrap_or(Align::ONE).max(facts.preferred_align());
        (*module.ty(pointer) == Type::Ptr(addr_space)).then_some(Self {
            ty,
            size: facts.alloc_size(),
            align,
            addr_space,
        })
    }

    pub fn slot(&self) -> Alloca {
        Alloca::new(self.ty).with_align(self.align).with_addr_space(self.addr_space)
    }

    /// Copies every byte, padding too.
    pub fn fill(&self, builder: &mut Builder<'_>, slot: InstId, source: Value) {
        let pointer = builder.type_of(slot);
        let suffix = mangle(builder.module(), pointer);
        let names = ["", "i8"].map(|pointee| format!("llvm.memcpy.{suffix}{pointee}.{suffix}{pointee}.i64"));
        let params = [pointer, pointer, TypeId::I64, TypeId::I1];
        let memcpy = declare(builder.module_mut(), &[&names[0], &names[1]], || signature(TypeId::VOID, &params));
        let call = builder.call_function(memcpy, (slot, source, self.size, false));
        let aligned = Attribute::Int(AttrKind::Align, self.align.bytes());
        let attrs = builder.module_mut().with_attr(Default::default(), AttrSlot::Param(0), aligned);
        builder.edit(call, |call: &mut Call| call.attrs = attrs);
    }
}
