#include "targets/linux/private_tmp.hpp"

namespace dshc::layers {
namespace {

Rights rights_in_tmpdir(const FileView& view) {
  const auto& directory = view.effective.bound().directory("TMPDIR");
  return directory ? Rights(view.effective, view.files->real_path("/", *directory)) : Rights();
}

}  // namespace

bool has_private_tmp(const FileView& view) {
  const EffectivePolicy& effective = view.effective;
  const auto names_tmp = [](const Term& term) {
    return term.head.pattern().is_literal() && term.head.base() == "/tmp";
  };
  return rights_in_tmpdir(view).has(Axis::kWrite) &&
         view.files->status("/tmp").kind == FileKind::kDirectory &&
         !effective.allowed(Axis::kWrite).contains("/tmp") &&
         effective.denying(Axis::kWrite, "/tmp") == nullptr &&
         std::ranges::none_of(effective.allows(Axis::kRead), names_tmp);
}

PrivateTmp plan_private_tmp(const FileView& view) {
  PrivateTmp tmp{Set::beneath("/tmp"), landlock::mask_of(rights_in_tmpdir(view))};
  const FileNode* top = view.root.child("/tmp");
  if (top == nullptr) return tmp;
  PathSet of_host;
  for (const FileNode& entry : top->children) {
    entry.for_each([&](const FileNode& node) {
      if (!node.rights.has(Axis::kRead) && !node.rights.has(Axis::kSocket)) return;
      of_host.insert(entry.path);
      tmp.access &= landlock::mask_of(node.rights) | landlock::kRead | landlock::kWrite;
      tmp.is_brokered |= view.has_broker && (!node.rights.has(Axis::kWrite) || view.is_brokered(node.path));
    });
  }
  tmp.paths = tmp.paths - beneath_any(of_host);
  if (tmp.is_brokered) tmp.access &= ~landlock::kWrite;
  return tmp;
}

}  // namespace dshc::layers
