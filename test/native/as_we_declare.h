// For holding our own declarations of a library's calls to its real header.
#pragma once

#include <type_traits>

// A type as we write it: we have int for each enum, and our own names for structures.
template <typename Type, typename = void>
struct Ours {
  using type = Type;
};
template <typename Type>
struct Ours<Type, std::enable_if_t<std::is_enum_v<Type> && sizeof(Type) == sizeof(int)>> {
  using type = int;
};
template <typename Type>
struct Ours<Type*> {
  using type = typename Ours<Type>::type*;
};
template <typename Result, typename... Parameters>
struct Ours<Result(Parameters...)> {
  using type = typename Ours<Result>::type(typename Ours<Parameters>::type...);
};

#define SAME(symbol, Result, parameters) \
  static_assert(std::is_same_v<Ours<decltype(symbol)>::type, Result parameters>, #symbol);
