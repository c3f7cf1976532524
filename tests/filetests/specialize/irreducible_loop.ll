; An irreducible loop is whole from either side.
; RUN: specialize -f f --bind 0=true --as g --redirect
; RUN: specialize -f f --bind 0=false --as g --redirect

define i32 @f(i1 %left, i32 %n) {
entry:
  br i1 %left, label %a, label %b

a:
  %i = phi i32 [ 0, %entry ], [ %j.next, %b ]
  %i.next = add i32 %i, 1
  %stop = icmp sge i32 %i.next, %n
  br i1 %stop, label %done, label %b

b:
  %j = phi i32 [ 0, %entry ], [ %i.next, %a ]
  %j.next = add i32 %j, 10
  %halt = icmp sge i32 %j.next, %n
  br i1 %halt, label %done, label %a

done:
  %r = phi i32 [ %i.next, %a ], [ %j.next, %b ]
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @f(i1 true, i32 12)
  %b = call i32 @f(i1 false, i32 11)
  %s = add i32 %a, %b
  %r = sub i32 %s, 23
  ret i32 %r
}
