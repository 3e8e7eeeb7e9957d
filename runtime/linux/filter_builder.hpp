// Builds seccomp filters with libseccomp.
#pragma once

#include <seccomp.h>

#include <memory>
#include <string>

namespace dshc::runtime {

using Condition = scmp_arg_cmp;

/// A condition that holds if the system call's argument number `argument`, ANDed with `mask`, equals `value`.
inline Condition masked(unsigned argument, scmp_datum_t mask, scmp_datum_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}
/// Compares only the low 32 bits. The kernel ignores the upper bits of an `int` argument, so a program could
/// otherwise set them to evade the rule.
inline Condition equals(unsigned argument, scmp_datum_t value) { return masked(argument, 0xFFFFFFFF, value); }
inline Condition above(unsigned argument, scmp_datum_t value) { return {argument, SCMP_CMP_GT, value, 0}; }

/// A system call's number on this processor; negative if it has no such call.
int number_of_call(const char* name);

/// Every system call is allowed unless a rule says otherwise. Methods throw Failure.
class FilterBuilder {
 public:
  using Conditions = std::initializer_list<Condition>;

  FilterBuilder();

  /// Makes the system call fail with the errno value `error` when all the `conditions` hold. With 0, the call
  /// does nothing and succeeds.
  void refuse(const char* call, int error, Conditions conditions = {});
  /// Sends the system call to the filter's listener when all the `conditions` hold.
  void notify(const char* call, Conditions conditions = {});

  /// The bytes of the BPF program.
  [[nodiscard]] std::string program() const;

 private:
  void add(std::uint32_t action, const char* call, Conditions conditions);

  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace dshc::runtime
