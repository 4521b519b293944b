#pragma once

#ifndef PCRE2_CODE_UNIT_WIDTH
#define PCRE2_CODE_UNIT_WIDTH 8
#endif
#include <pcre2.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

// Every name has the suffix _8, so a program may use PCRE2 in another width as well.
namespace tokenstop::detail::regex {

struct Free {
  void operator()(pcre2_code_8* code) const { pcre2_code_free_8(code); }
  void operator()(pcre2_compile_context_8* context) const { pcre2_compile_context_free_8(context); }
  void operator()(pcre2_match_context_8* context) const { pcre2_match_context_free_8(context); }
  void operator()(pcre2_match_data_8* data) const { pcre2_match_data_free_8(data); }
  void operator()(pcre2_jit_stack_8* stack) const { pcre2_jit_stack_free_8(stack); }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline PCRE2_SPTR8 code_units(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR8>(text.empty() ? "" : text.data());
}

inline std::string error_message(int error) {
  char message[256] = {};
  pcre2_get_error_message_8(error, reinterpret_cast<PCRE2_UCHAR8*>(message), sizeof message);
  return message;
}

template <class T = std::uint32_t>
T pattern_info(const pcre2_code_8* code, std::uint32_t what) {
  T value = 0;
  pcre2_pattern_info_8(code, what, &value);
  return value;
}

struct Compiled {
  Owned<pcre2_code_8> code;  // null after an error
  int error = PCRE2_ERROR_HEAP_FAILED;
  std::size_t error_offset = 0;
};

inline Compiled compile(std::string_view source, std::uint32_t options) {
  Compiled compiled;
  const Owned<pcre2_compile_context_8> context(pcre2_compile_context_create_8(nullptr));
  if (!context) return compiled;
  pcre2_set_newline_8(context.get(), PCRE2_NEWLINE_LF);
  compiled.code.reset(pcre2_compile_8(code_units(source), source.size(), options, &compiled.error,
                                      &compiled.error_offset, context.get()));
  return compiled;
}

inline std::uint32_t options_for(std::string_view source) {
  // Without ALT_CIRCUMFLEX, (?m)^ would fail after a newline that happens to end a token.
  std::uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_ALT_CIRCUMFLEX;
  // Skipping unlikely starts, PCRE2 10.42 misses `(?=a)b*a` in "a", and `(.*?)++1` in "a1".
  for (const char* risky : {"(?=", ")++", ")*+", ",}+"}) {
    if (contains(source, risky)) options |= PCRE2_NO_START_OPTIMIZE | PCRE2_NO_DOTSTAR_ANCHOR;
  }
  return options;
}

}  // namespace tokenstop::detail::regex
