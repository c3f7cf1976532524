//! The syntax of the instructions that are too irregular for a format string, and so have `syntax = custom`.

use super::{Parsed, Parser, Printer, Syntax};
use crate::inst::*;
use crate::ir::*;
use crate::storage::list::List;
use crate::traits::Successor;

impl Syntax for Ret {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let ty = parser.ty()?;
        Ok(Self::new(if ty == TypeId::VOID { None } else { Some(parser.value(ty)?) }))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        match self.value {
            Some(value) => printer.first_value(value),
            None => printer.put(" void"),
        }
    }
}

impl Syntax for Br {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        if parser.eat_word("label") {
            return parser.block().map(Self::to);
        }
        let condition = parser.typed_value()?;
        Ok(Self::new(Branch::If { condition, if_true: next_successor(parser)?, if_false: next_successor(parser)? }))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" ");
        match self.branch {
            Branch::Always(target) => printer.successor(target),
            Branch::If { condition, if_true, if_false } => {
                printer.typed_value(condition);
                printer.put(", ");
                printer.list([if_true, if_false], Printer::successor);
            }
        }
    }
}

impl Syntax for Switch {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let mut switch = Self::new(parser.typed_value()?, next_successor(parser)?, List::new());
        parser.expect(b'[')?;
        while !parser.eat(b']') {
            switch.cases.push(Case { value: parser.typed_constant()?, target: next_successor(parser)? });
        }
        Ok(switch)
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.first_value(self.value);
        printer.put(", ");
        printer.successor(self.default);
        printer.put(" [");
        for case in &self.cases {
            printer.put("\n    ");
            printer.typed_value(case.value);
            printer.put(", ");
            printer.successor(case.target);
        }
        printer.put("\n  ]");
    }
}

impl Syntax for IndirectBr {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let address = parser.typed_value()?;
        parser.expect(b',')?;
        Ok(Self::new(address, parser.list(b"[]", Parser::successor)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.first_value(self.address);
        printer.put(", ");
        printer.successors(&self.targets);
    }
}

#[inline]
fn next_successor(parser: &mut Parser<'_>) -> Parsed<Successor> {
    parser.expect(b',')?;
    parser.successor()
}

impl Syntax for ExtractValue {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parser.typed_value()?, parse_indices(parser)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.first_value(self.aggregate);
        printer.trailing_numbers(&self.indices);
    }
}

impl Syntax for InsertValue {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parser.typed_value()?, parser.next_value()?, parse_indices(parser)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.first_value(self.aggregate);
        printer.next_value(self.element);
        printer.trailing_numbers(&self.indices);
    }
}

fn parse_indices(parser: &mut Parser<'_>) -> Parsed<List<u32>> {
    parser.expect(b',')?;
    let mut indices = List::from([parser.number()?]);
    while parser.eat_operand_comma() {
        indices.push(parser.number()?);
    }
    Ok(indices)
}

impl Syntax for Alloca {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let inalloca = parser.eat_word("inalloca");
        let swifterror = parser.eat_word("swifterror");
        let mut alloca = Self { inalloca, swifterror, ..Self::new(parser.ty()?) };
        while parser.eat_operand_comma() {
            if let Some(space) = parser.addr_space()? {
                alloca.addr_space = space;
                break;
            }
            if alloca.align.is_none() && parser.eat_word("align") {
                alloca.align = Some(parser.alignment()?);
            } else if alloca.align.is_none() && alloca.count.is_none() {
                alloca.count = Some(parser.typed_value()?);
            } else {
                return parser.expected("`addrspace` or metadata");
            }
        }
        Ok(alloca)
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put_if(self.inalloca, " inalloca");
        printer.put_if(self.swifterror, " swifterror");
        printer.put(" ");
        printer.ty(self.ty);
        self.count.into_iter().for_each(|count| printer.next_value(count));
        printer.trailing_align(self.align);
        if self.addr_space != AddrSpace::DEFAULT {
            printer.put(",");
            printer.addr_space(self.addr_space);
        }
    }
}

impl Syntax for Load {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let atomic = parser.eat_word("atomic");
        Ok(Self {
            volatile: parser.eat_word("volatile"),
            ty: parser.ty()?,
            ptr: parser.next_value()?,
            atomic: if atomic { Some(Atomicity::parse(parser)?) } else { None },
            align: parser.trailing_align()?,
        })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put_if(self.atomic.is_some(), " atomic");
        printer.put_if(self.volatile, " volatile");
        printer.put(" ");
        printer.ty(self.ty);
        printer.next_value(self.ptr);
        self.atomic.into_iter().for_each(|atomic| atomic.print(printer));
        printer.trailing_align(self.align);
    }
}

impl Syntax for Store {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let atomic = parser.eat_word("atomic");
        Ok(Self {
            volatile: parser.eat_word("volatile"),
            value: parser.typed_value()?,
            ptr: parser.next_value()?,
            atomic: if atomic { Some(Atomicity::parse(parser)?) } else { None },
            align: parser.trailing_align()?,
        })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put_if(self.atomic.is_some(), " atomic");
        printer.put_if(self.volatile, " volatile");
        printer.first_value(self.value);
        printer.next_value(self.ptr);
        self.atomic.into_iter().for_each(|atomic| atomic.print(printer));
        printer.trailing_align(self.align);
    }
}

impl Syntax for GetElementPtr {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let flags = parser.flags();
        let source_type = parser.ty()?;
        let base = parser.next_value()?;
        let mut indices = List::new();
        while parser.eat_operand_comma() {
            indices.push(parser.typed_value()?);
        }
        Ok(Self { flags, source_type, base, indices })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.flags(&self.flags);
        printer.put(" ");
        printer.ty(self.source_type);
        printer.next_value(self.base);
        self.indices.iter().for_each(|&index| printer.next_value(index));
    }
}

impl Syntax for Fence {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self { scope: parser.sync_scope()?, ordering: parser.enum_keyword()? })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.sync_scope(self.scope);
        printer.word(self.ordering.keyword());
    }
}

impl Syntax for CmpXchg {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self {
            weak: parser.eat_word("weak"),
            volatile: parser.eat_word("volatile"),
            ptr: parser.typed_value()?,
            expected: parser.next_value()?,
            new: parser.next_value()?,
            scope: parser.sync_scope()?,
            success: parser.enum_keyword()?,
            failure: parser.enum_keyword()?,
            align: parser.trailing_align()?,
        })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put_if(self.weak, " weak");
        printer.put_if(self.volatile, " volatile");
        printer.first_value(self.ptr);
        printer.next_value(self.expected);
        printer.next_value(self.new);
        printer.sync_scope(self.scope);
        printer.word(self.success.keyword());
        printer.word(self.failure.keyword());
        printer.trailing_align(self.align);
    }
}

impl Syntax for AtomicRmw {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self {
            volatile: parser.eat_word("volatile"),
            elementwise: parser.eat_word("elementwise"),
            op: parser.enum_keyword()?,
            ptr: parser.typed_value()?,
            value: parser.next_value()?,
            scope: parser.sync_scope()?,
            ordering: parser.enum_keyword()?,
            align: parser.trailing_align()?,
        })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put_if(self.volatile, " volatile");
        printer.put_if(self.elementwise, " elementwise");
        printer.word(self.op.keyword());
        printer.first_value(self.ptr);
        printer.next_value(self.value);
        printer.sync_scope(self.scope);
        printer.word(self.ordering.keyword());
        printer.trailing_align(self.align);
    }
}

impl Syntax for Phi {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let mut phi = Self { flags: parser.flags(), ty: parser.ty()?, incoming: List::new() };
        let mut more = parser.peek() == b'[';
        while more {
            parser.expect(b'[')?;
            let value = parser.value(phi.ty)?;
            parser.expect(b',')?;
            phi.incoming.push(Incoming::new(value, parser.block()?));
            parser.expect(b']')?;
            more = parser.eat_operand_comma();
        }
        Ok(phi)
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.flags(&self.flags);
        printer.put(" ");
        printer.ty(self.ty);
        printer.put(" ");
        printer.list(&self.incoming, |printer, entry| {
            printer.put("[ ");
            printer.value_of_type(entry.value, self.ty);
            printer.put(", ");
            printer.block(entry.block.0);
            printer.put(" ]");
        });
    }
}

impl Syntax for Call {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let flags: FastMathFlags = parser.flags();
        parser.call_site().map(|call| call.with_flags(flags))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.flags(&self.flags);
        printer.call_site(call_site_of!(self), self.tail == Some(TailKind::MustTail));
    }
}

impl Syntax for Invoke {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let Call { calling_conv, function_type, callee, args, attrs, bundles, .. } = parser.call_site()?;
        parser.expect_word("to")?;
        let normal = parser.successor()?;
        parser.expect_word("unwind")?;
        Ok(Self { calling_conv, function_type, callee, args, attrs, bundles, normal, unwind: parser.successor()? })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.call_site(call_site_of!(self), false);
        printer.put("\n          to ");
        printer.successor(self.normal);
        printer.put(" unwind ");
        printer.successor(self.unwind);
    }
}

impl Syntax for CallBr {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let Call { calling_conv, function_type, callee, args, attrs, bundles, .. } = parser.call_site()?;
        parser.expect_word("to")?;
        let fallthrough = parser.successor()?;
        let indirect = parser.list(b"[]", Parser::successor)?;
        Ok(Self { calling_conv, function_type, callee, args, attrs, bundles, fallthrough, indirect })
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.call_site(call_site_of!(self), false);
        printer.put("\n          to ");
        printer.successor(self.fallthrough);
        printer.put(" ");
        printer.successors(&self.indirect);
    }
}

impl Syntax for LandingPad {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let mut pad = Self { ty: parser.ty()?, cleanup: parser.eat_word("cleanup"), clauses: List::new() };
        loop {
            if parser.eat_word("catch") {
                pad.clauses.push(Clause::Catch(parser.typed_constant()?));
            } else if parser.eat_word("filter") {
                pad.clauses.push(Clause::Filter(parser.typed_constant()?));
            } else {
                return Ok(pad);
            }
        }
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" ");
        printer.ty(self.ty);
        printer.put_if(self.cleanup, "\n          cleanup");
        for clause in &self.clauses {
            let (start, value) = match *clause {
                Clause::Catch(ty) => ("\n          catch", ty),
                Clause::Filter(types) => ("\n          filter", types),
            };
            printer.put(start);
            printer.first_value(value);
        }
    }
}

impl Syntax for CatchSwitch {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "within")?, parser.list(b"[]", Parser::successor)?, parse_unwind(parser)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" within ");
        printer.value_of_type(self.parent, TypeId::TOKEN);
        printer.put(" ");
        printer.successors(&self.handlers);
        print_unwind(printer, self.unwind);
    }
}

impl Syntax for CatchPad {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "within")?, parser.list(b"[]", Parser::typed_value)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        print_pad(printer, self.parent, &self.args);
    }
}

impl Syntax for CleanupPad {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "within")?, parser.list(b"[]", Parser::typed_value)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        print_pad(printer, self.parent, &self.args);
    }
}

impl Syntax for CatchRet {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        let pad = parse_pad(parser, "from")?;
        parser.expect_word("to")?;
        Ok(Self::new(pad, parser.successor()?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" from ");
        printer.value_of_type(self.pad, TypeId::TOKEN);
        printer.put(" to ");
        printer.successor(self.target);
    }
}

impl Syntax for CleanupRet {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self::new(parse_pad(parser, "from")?, parse_unwind(parser)?))
    }

    fn print(&self, printer: &mut Printer<'_>) {
        printer.put(" from ");
        printer.value_of_type(self.pad, TypeId::TOKEN);
        print_unwind(printer, self.unwind);
    }
}

fn parse_pad(parser: &mut Parser<'_>, preposition: &str) -> Parsed<Value> {
    parser.expect_word(preposition)?;
    parser.value(TypeId::TOKEN)
}

fn print_pad(printer: &mut Printer<'_>, parent: Value, args: &[Value]) {
    printer.put(" within ");
    printer.value_of_type(parent, TypeId::TOKEN);
    printer.put(" [");
    printer.list(args.iter().copied(), Printer::typed_value);
    printer.put("]");
}

fn parse_unwind(parser: &mut Parser<'_>) -> Parsed<Option<Successor>> {
    parser.expect_word("unwind")?;
    if parser.eat_word("to") { parser.expect_word("caller").map(|()| None) } else { parser.successor().map(Some) }
}

fn print_unwind(printer: &mut Printer<'_>, unwind: Option<Successor>) {
    printer.put(" unwind ");
    match unwind {
        Some(successor) => printer.successor(successor),
        None => printer.put("to caller"),
    }
}

impl Atomicity {
    fn parse(parser: &mut Parser<'_>) -> Parsed<Self> {
        Ok(Self { scope: parser.sync_scope()?, ordering: parser.enum_keyword()? })
    }

    fn print(self, printer: &mut Printer<'_>) {
        printer.sync_scope(self.scope);
        printer.word(self.ordering.keyword());
    }
}
