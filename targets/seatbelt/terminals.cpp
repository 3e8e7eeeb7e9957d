// Writes the section of a Seatbelt profile that covers terminals. All of a user's terminals are /dev/ttysNNN,
// so a rule on those names would let a program read what is typed in other windows. The profile opens only
// the terminal that the launcher names, and those that were made in the sandbox, which the kernel marks.
#include "targets/seatbelt/seatbelt.hpp"
#include "targets/seatbelt/sections.hpp"

namespace dshc::seatbelt {

Section terminal_section(const EffectivePolicy& effective, const Translator& translator) {
  const auto devices_in = [&](const Set& set, bool excluding) {
    return translator.of(set.moved("/dev", "/dev"), Domain::kPath, excluding);
  };
  // `terminals`, if the policy allows `device` on `axis` and does not deny them.
  const auto implied_by = [&](const char* device, Axis axis, Filter terminals) {
    return effective.allowed(axis).contains(device)
               ? except(std::move(terminals), devices_in(effective.denied(axis), true))
               : Filter{};
  };
  const Filter any_terminal = string_filter("regex", "^/dev/ttys[0-9]");
  const Filter launching = string_filter("literal", "", kTerminalParameter);
  const Filter made_inside = implied_by(
      "/dev/ptmx", Axis::kWrite, both(any_terminal, string_filter("extension", "com.apple.sandbox.pty")));
  // Ioctls are allowed on every terminal. An ioctl needs a descriptor, so this reaches only a terminal that
  // the command may open or has inherited.
  const Filter controlled = any_of({devices_in(effective.allowed(Axis::kWrite), false),
                                    implied_by("/dev/tty", Axis::kRead, any_terminal)});
  constexpr unsigned kTiocsti = 0x80017472;

  Section section{"The command's own terminals, without the ioctl that types into one. `ttyname` lists /dev.",
                  {{"file-ioctl", except(controlled, word_filter("ioctl-command", std::to_string(kTiocsti)))},
                   {"file-read-data", implied_by("/dev/tty", Axis::kRead, string_filter("literal", "/dev"))},
                   {"file-read*", implied_by("/dev/tty", Axis::kRead, launching), kTerminalParameter},
                   {"file-write*", implied_by("/dev/tty", Axis::kWrite, launching), kTerminalParameter},
                   {"file-read* file-write*", made_inside}}};
  if (effective.allowed(Axis::kWrite).contains("/dev/ptmx")) section.rules.push_back({"pseudo-tty"});
  return section;
}

}  // namespace dshc::seatbelt
