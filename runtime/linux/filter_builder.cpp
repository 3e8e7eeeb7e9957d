#include "runtime/linux/filter_builder.hpp"

#include <array>

#include "runtime/platform/posix/system_calls.hpp"

namespace dshc::runtime {
namespace {

/// The calls that libseccomp 2.5 does not know by name. Since Linux 5.1 all processors number new calls
/// alike.
constexpr std::array<std::pair<std::string_view, int>, 4> kRecentCalls{
    {{"fchmodat2", 452}, {"setxattrat", 463}, {"removexattrat", 466}, {"file_setattr", 469}}};

void check(int result) {
  errno = -result;
  must(result, "make the seccomp filter");
}

}  // namespace

int number_of_call(const char* name) {
  for (const auto& [recent, number] : kRecentCalls) {
    if (recent == name) return number;
  }
  return seccomp_syscall_resolve_name(name);
}

FilterBuilder::FilterBuilder() : context_(seccomp_init(SCMP_ACT_ALLOW), seccomp_release) {
  if (!context_) throw Failure("cannot start a seccomp filter");
}

void FilterBuilder::refuse(const char* call, int error, Conditions conditions) {
  add(SCMP_ACT_ERRNO(static_cast<unsigned>(error)), call, conditions);
}

void FilterBuilder::notify(const char* call, Conditions conditions) {
  add(SCMP_ACT_NOTIFY, call, conditions);
}

void FilterBuilder::add(std::uint32_t action, const char* call, Conditions conditions) {
  check(seccomp_rule_add_array(context_.get(), action, number_of_call(call),
                               static_cast<unsigned>(conditions.size()), conditions.begin()));
}

std::string FilterBuilder::program() const {
  // Export through a pipe: the filter fits in its buffer, so writing cannot block. Writing to a file could
  // fail under `ulimit -f`.
  auto [reader, writer] = make_pipe();
  check(seccomp_export_bpf(context_.get(), writer.get()));
  writer = Descriptor();
  return drained(reader);
}

}  // namespace dshc::runtime
