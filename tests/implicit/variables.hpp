// States of two and three variables, which also hold the rows and blocks of their matrices.
#pragma once

namespace fuse::testing {

template <class A, class B>
struct Two {
  A a;
  B b;
};

template <class A, class B, class C>
struct Three {
  A a;
  B b;
  C c;
};

}  // namespace fuse::testing
